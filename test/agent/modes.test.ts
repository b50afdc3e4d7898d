import { existsSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { submitApprovalAnswer, readApprovalPreview } from '../../src/app/threads/inbox.ts';
import { createTestApp } from '../support/app.ts';
import { createToolCall, getLastRequest, runToolCalls, getToolResults } from './support.ts';

const files = { 'a.txt': 'one\n' };
const EDIT = createToolCall('edit', { path: 'a.txt', old: 'one', new: 'two' });
const SHELL = createToolCall('shell', { command: 'echo made> made.txt' });

test.each([
  ['read', 'edit', 'forbidden'],
  ['read', 'shell', 'forbidden'],
  ['ask', 'edit', '--mode edit'],
  ['ask', 'shell', '--mode auto'],
  ['edit', 'edit', 'done'],
  ['edit', 'shell', '--mode auto'],
  ['auto', 'edit', 'done'],
  ['auto', 'shell', 'done'],
] as const)('in mode %s with no approver, the outcome of %s is: %s', async (mode, tool, outcome) => {
  const testApp = await createTestApp({ files });
  const run = await runToolCalls(testApp, [createToolCall('read', { path: 'a.txt' }), tool === 'edit' ? EDIT : SHELL], {
    settings: { mode },
  });

  const wasExecuted =
    tool === 'edit' ? testApp.repo.read('a.txt') === 'two\n' : existsSync(testApp.repo.path('made.txt'));
  expect(wasExecuted).toBe(outcome === 'done');
  expect(testApp.model.requests[0]?.text).toContain(`Mode: ${mode}.`);
  expect(getToolResults(getLastRequest(testApp))[0]).toContain('one\n');
  if (outcome.startsWith('--')) {
    expect(run.error).toMatchObject({
      kind: 'failed',
      code: 'approval_needed',
      remedy: expect.stringContaining(outcome),
    });
    expect(testApp.model.requests).toHaveLength(2);
  } else {
    expect(run.status).toBe('completed');
    expect(run.results[1]?.includes('does not allow')).toBe(outcome === 'forbidden');
  }
});

test.each([
  ['approve', undefined, 'two\n', 'Edited'],
  ['deny', undefined, 'one\n', 'denied'],
  ['approve', 'one\nmine\n', 'one\nmine\n', 'changed in the meantime'],
] as const)(
  'an edit waits for approval with its diff: %s, while the user saves %j',
  async (decision, savedText, expectedText, expectedResult) => {
    const testApp = await createTestApp({ files });
    testApp.model.reply({ calls: [EDIT] });
    const started = await testApp.start('Go.', { approvals: 'wait' });

    const approval = await testApp.nextApproval();
    expect(readApprovalPreview(testApp.app, approval)).toContain('-one\n+two\n');
    expect(testApp.repo.read('a.txt')).toBe('one\n');
    if (savedText) testApp.repo.write({ 'a.txt': savedText });
    submitApprovalAnswer(testApp.app, approval.id, { decision });

    expect((await testApp.finish(started)).status).toBe('completed');
    expect(testApp.repo.read('a.txt')).toBe(expectedText);
    expect(getToolResults(getLastRequest(testApp))[0]).toContain(expectedResult);
  },
);

test.each(['.git/hooks/pre-commit', '.waybill/rules/x.md', '.WayBill/project.toml', 'hooks/post-merge'])(
  'a write to %s requires approval even in mode auto',
  async (path) => {
    const testApp = await createTestApp({ files });
    symlinkSync('.git/hooks', testApp.repo.path('hooks'));
    const run = await runToolCalls(testApp, [createToolCall('write', { path, content: 'x' })]);

    expect(run.error?.code).toBe('approval_needed');
    expect(existsSync(testApp.repo.path(path))).toBe(false);
  },
);

test('the system prompt and tools are under 10 KB, omit the workspace path, and are identical in every mode', async () => {
  const testApp = await createTestApp({ files });
  await testApp.send('Go.', { settings: { mode: 'read' } });
  await testApp.send('Go.', { settings: { mode: 'auto' } });

  const [first, second] = testApp.model.requests.map(({ body }) => JSON.stringify([body.system, body.tools]));
  expect(first).toBe(second);
  expect(Buffer.byteLength(first!)).toBeLessThan(10_000);
  expect(getLastRequest(testApp).raw).not.toContain(testApp.repo.root);
});
