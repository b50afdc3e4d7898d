import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { submitApprovalDecision } from '../../src/app/threads/approvals.ts';
import { listApprovalChoices } from '../../src/contracts/ui/approval-choices.ts';
import { createTestApp } from '../support/app.ts';
import { startEditor } from './support.ts';

const createEdit = (path: string) => ({ name: 'edit', input: { path, old: 'old', new: 'new' } });
const FILES = { 'a.txt': 'first\nold\n', 'größe b.txt': 'old' };

test('each edit shows its exact diff and location, and only an approved one is written', async () => {
  const testApp = await createTestApp({ files: FILES });
  const answers = ['approve', 'deny'];
  const editor = await startEditor(testApp, () => answers.shift()!);
  const paths = Object.keys(FILES).map((path) => join(testApp.repo.root, path));
  testApp.model.reply({ calls: Object.keys(FILES).map(createEdit) });
  await editor.prompt(await editor.createSession(), 'Edit both.');

  expect(paths.map((path) => readFileSync(path, 'utf8'))).toEqual(['first\nnew\n', 'old']);
  expect(editor.permissionRequests.map(({ toolCall }) => toolCall.content)).toEqual([
    [{ type: 'diff', path: paths[0], oldText: 'first\nold\n', newText: 'first\nnew\n' }],
    [{ type: 'diff', path: paths[1], oldText: 'old', newText: 'new' }],
  ]);
  expect(editor.listToolCalls().filter(({ kind }) => kind === 'edit')).toMatchObject(
    ['completed', 'failed'].map((status, index) => ({
      toolCallId: editor.permissionRequests[index]!.toolCall.toolCallId,
      status,
      locations: [{ path: paths[index] }],
    })),
  );
});

test("a command has the other front ends' choices, and its output and changes are shown", async () => {
  const testApp = await createTestApp();
  let expectedOptions: object[] = [];
  const editor = await startEditor(testApp, async () => {
    const choices = listApprovalChoices(await testApp.nextApproval());
    expectedOptions = choices.map(({ decision, label }) => ({ optionId: decision, name: label }));
    return 'always';
  });
  const call = { name: 'shell', input: { command: 'echo generated | tee out.txt', access: 'write' } };
  testApp.model.reply({ calls: [call] }, { calls: [call] });
  await editor.prompt(await editor.createSession(), 'Run it twice.');

  expect(editor.permissionRequests).toMatchObject([{ options: expectedOptions }]);
  const calls = editor.listToolCalls();
  expect(calls.filter(({ kind }) => kind === 'execute')).toMatchObject(
    Array(2).fill({ status: 'completed', content: [{ content: { text: expect.stringContaining('generated') } }] }),
  );
  const path = join(testApp.repo.root, 'out.txt');
  expect(calls.at(-1)!.content).toContainEqual({ type: 'diff', path, oldText: null, newText: 'generated\n' });
});

test('an answer in another front end withdraws the request', async () => {
  const testApp = await createTestApp({ files: FILES });
  const withdrawn = Promise.withResolvers<string>();
  const editor = await startEditor(testApp, async (_request, signal) => {
    signal.addEventListener('abort', () => withdrawn.resolve('deny'));
    await submitApprovalDecision(testApp.app, (await testApp.nextApproval()).id, { decision: 'approve' });
    return withdrawn.promise;
  });
  testApp.model.reply({ calls: [createEdit('a.txt')] });
  expect(await editor.prompt(await editor.createSession(), 'Edit.')).toEqual({ stopReason: 'end_turn' });
  await withdrawn.promise;
  expect(readFileSync(join(testApp.repo.root, 'a.txt'), 'utf8')).toBe('first\nnew\n');
});

test.each([
  ['a cancelled request', () => null, 'cancelled'],
  ['an unknown option', () => 'yes', 'end_turn'],
  ['an error in the editor', () => Promise.reject(new Error('No dialog.')), 'end_turn'],
])('%s writes nothing', async (_name, onPermission, stopReason) => {
  const testApp = await createTestApp();
  const editor = await startEditor(testApp, onPermission);
  testApp.model.reply({ calls: [{ name: 'write', input: { path: 'new.txt', content: 'new' } }] });
  expect(await editor.prompt(await editor.createSession(), 'Write.')).toEqual({ stopReason });
  expect(existsSync(join(testApp.repo.root, 'new.txt'))).toBe(false);
  expect(editor.listToolCalls().find(({ kind }) => kind === 'edit')?.status).toBe('failed');
});

test('a slash command that would lose work asks first', async () => {
  const testApp = await createTestApp({ files: FILES });
  const answers = ['deny', 'approve'];
  const editor = await startEditor(testApp, () => answers.shift()!);
  testApp.model.reply({ calls: [createEdit('a.txt')] });
  const { thread } = await testApp.send('Edit.', { worktree: true, settings: { mode: 'edit' } });
  await editor.loadSession(thread);
  await editor.prompt(thread, '/discard');
  expect(testApp.app.store.threads.require(thread).worktree).not.toBeNull();
  await editor.prompt(thread, '/discard');
  expect(testApp.app.store.threads.require(thread).worktree).toBeNull();
});
