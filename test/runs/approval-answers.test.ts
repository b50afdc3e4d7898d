import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { submitApprovalDecision } from '../../src/app/threads/approvals.ts';
import { createToolCall, getLastRequest, getToolResults, runToolCalls } from '../agent/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';

const createShellReply = (command: string) => ({ calls: [createToolCall('shell', { command })] });
const createWriteReply = (path: string) => ({ calls: [createToolCall('write', { path, content: 'x\n' })] });
const answerNext = async (testApp: TestApp, answer) =>
  submitApprovalDecision(testApp.app, (await testApp.nextApproval()).id, answer);
const changeMode = (testApp: TestApp, thread: string, mode: string) =>
  runSlashCommand(testApp.app, { location: testApp.location, draft: { thread } }, `/mode ${mode}`);

async function isAllowed(testApp: TestApp, command: string, thread?: string): Promise<boolean> {
  const run = await runToolCalls(testApp, createShellReply(command).calls, { thread, settings: { mode: 'ask' } });
  return run.status === 'completed';
}

test('a pattern in allow_commands covers further arguments, and no other command or redirection', async () => {
  const testApp = await createTestApp({ config: 'allow_commands = ["git diff *", "git status"]' });
  const commands = ['git diff --stat && git status', 'git status -s', 'git diff; touch a', 'git diff > a'];
  expect(await Array.fromAsync(commands, (command) => isAllowed(testApp, command))).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test('a prefix is allowed for the thread only', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(createShellReply('git log -1'));
  const run = await testApp.start('Go.', { approvals: 'wait' });
  expect((await answerNext(testApp, { decision: 'allow_prefix' })).patterns).toEqual(['git log *']);
  await testApp.finish(run);
  expect([await isAllowed(testApp, 'git log -2', run.thread), await isAllowed(testApp, 'git log -2')]).toEqual([
    true,
    false,
  ]);
});

test.each(['# mine\n', 'allow_commands = [] # mine\n', 'allow_commands = [\n  "true" # mine\n]\n'])(
  'a saved prefix is added to the config %j and applies to other threads',
  async (config) => {
    const testApp = await createTestApp({ config });
    testApp.model.reply(createShellReply('git log -1'));
    const run = await testApp.start('Go.', { approvals: 'wait' });
    await answerNext(testApp, { decision: 'save_prefix' });
    await testApp.finish(run);
    const text = readFileSync(testApp.app.home.config, 'utf8');
    for (const expected of ['{ command = "git log *", access = "unsandboxed" }', '# mine'])
      expect(text).toContain(expected);
    expect(await isAllowed(testApp, 'git log -2')).toBe(true);
  },
);

test('allow_edits covers the edits of that run, but not protected paths, commands or the next run', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(
    createWriteReply('a'),
    createWriteReply('b'),
    createWriteReply('.waybill/rules/c.md'),
    createShellReply('true'),
  );
  const started = await testApp.start('Go.', { approvals: 'wait' });
  await answerNext(testApp, { decision: 'allow_edits' });
  for (const _ of ['protected path', 'command']) {
    await expect(answerNext(testApp, { decision: 'allow_edits' })).rejects.toThrow(/does not accept/);
    await answerNext(testApp, { decision: 'deny' });
  }
  await testApp.finish(started);
  expect(testApp.repo.read('b')).toBe('x\n');
  testApp.model.reply(createWriteReply('d'));
  expect((await testApp.send('More.', { thread: started.thread })).error.code).toBe('approval_needed');
});

test('the reason for a denial reaches the model, and is stored only as a body', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(createShellReply('npm install'));
  const run = await testApp.start('Go.', { approvals: 'wait' });
  const { stdout } = await testApp.cli(['deny', (await testApp.nextApproval()).id, '--reason', 'Use pnpm.', '--json']);
  await testApp.finish(run);
  expect(getToolResults(getLastRequest(testApp))).toEqual([
    'The user denied this. Nothing was done. The user says: Use pnpm.',
  ]);
  expect(stdout).not.toContain('pnpm');
});

test('/mode read during an auto run forbids the next tool call', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(createShellReply('touch started; until [ -e go ]; do sleep 0.05; done'), createWriteReply('a'));
  const run = await testApp.start('Go.', { settings: { mode: 'auto' } });
  await expect.poll(() => existsSync(testApp.repo.path('started')), { timeout: 30_000 }).toBe(true);
  await changeMode(testApp, run.thread, 'read');
  testApp.repo.write({ go: '' });
  expect((await testApp.finish(run)).evidence.notices).toMatchObject([{ code: 'mode_changed' }]);
  expect(getToolResults(getLastRequest(testApp))[1]).toContain('Mode read does not allow');
  expect(existsSync(testApp.repo.path('a'))).toBe(false);
});

test.each([
  ['edit', true],
  ['read', false],
])('/mode %s decides the waiting approval and the later edits', async (mode, isWritten) => {
  const testApp = await createTestApp();
  testApp.model.reply(createWriteReply('a'), createWriteReply('b'));
  const run = await testApp.start('Go.', { approvals: 'wait' });
  await testApp.nextApproval();
  await changeMode(testApp, run.thread, mode);
  expect((await testApp.finish(run)).status).toBe('completed');
  expect(['a', 'b'].map((path) => existsSync(testApp.repo.path(path)))).toEqual([isWritten, isWritten]);
});
