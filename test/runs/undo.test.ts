import { chmodSync, existsSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadThreadDiffs } from '../../src/app/threads/diffs.ts';
import { undoThreadRun } from '../../src/app/threads/history.ts';
import { findExecutable } from '../../src/process/spawn.ts';
import { createTestApp } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';

const AUTO = { settings: { mode: 'auto' } };
const createToolCallReply = (name, input) => ({ calls: [{ name, input }] });
const createEditReply = (path, old, text) => createToolCallReply('edit', { path, old, new: text });

test('undo restores file content, file mode and the conversation, and does not change git state', async () => {
  const original = Buffer.from('\ufeffone\r\ntwo');
  const testApp = await createTestApp({ files: { 'a.txt': original, 'staged.txt': 'a\n' } });
  chmodSync(testApp.repo.path('a.txt'), 0o755);
  testApp.repo.write({ 'staged.txt': 'b\n' });
  testApp.repo.git('add', 'staged.txt');
  const readGitState = () =>
    ['ls-files -s', 'for-each-ref', 'stash list', 'count-objects'].map((args) => testApp.repo.git(...args.split(' ')));
  const before = readGitState();

  const { thread } = await testApp.send('KEPT');
  testApp.model.reply(
    createEditReply('a.txt', 'one\n', 'one\nnew\n'),
    createToolCallReply('write', { path: 'dir/new.txt', content: 'made\n' }),
    {
      text: 'DONE',
    },
  );
  const run = await testApp.send('TAKEN-BACK', { thread, ...AUTO });
  expect(testApp.repo.read('a.txt')).toBe('\ufeffone\r\nnew\r\ntwo');
  expect(run.evidence.changed_files.map(({ path, by }) => [path, by])).toEqual([
    ['a.txt', 'tool'],
    ['dir/new.txt', 'tool'],
  ]);

  expect((await testApp.cli(['thread', 'undo', thread, '--json'])).json).toMatchObject({
    restored: ['a.txt', 'dir/new.txt'],
    skipped: [],
  });
  expect(testApp.repo.bytes('a.txt').equals(original)).toBe(true);
  expect(statSync(testApp.repo.path('a.txt')).mode & 0o777).toBe(0o755);
  expect(existsSync(testApp.repo.path('dir/new.txt'))).toBe(false);
  expect(readGitState()).toEqual(before);

  await testApp.send('next', { thread });
  expect(testApp.model.requests.at(-1).text).toContain('KEPT');
  expect(testApp.model.requests.at(-1).text).not.toMatch(/TAKEN-BACK|DONE/);
});

test('the first request does not wait for a slow snapshot, and the first tool does', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'committed\n' } });
  testApp.repo.write({ 'a.txt': 'mine\n' });
  const blockingGitDirectory = createTestDirectory({
    git: `#!/bin/sh
case "$*" in *" status "*) until [ -e "$0.open" ]; do sleep 0.05; done; sleep 0.3;; esac
exec ${findExecutable('git', process.env)} "$@"`,
  });
  chmodSync(blockingGitDirectory.path('git'), 0o755);
  testApp.model.reply(createToolCallReply('shell', { command: 'echo theirs > a.txt' }));
  const env = { PATH: `${blockingGitDirectory.root}:${testApp.env.PATH}` };
  const running = testApp.cli(['run', 'go', '--mode', 'auto', '--json'], { env });
  await expect.poll(() => testApp.model.requests.length).toBe(1);
  blockingGitDirectory.write({ 'git.open': '' });
  const { thread } = (await running).json;
  expect(testApp.repo.read('a.txt')).toBe('theirs\n');
  await testApp.cli(['thread', 'undo', thread, '--all']);
  expect(testApp.repo.read('a.txt')).toBe('mine\n');
});

test("a command's changes are listed, and restored only on confirmation", async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a\n', 'b.txt': 'b\n' } });
  testApp.model.reply(createEditReply('a.txt', 'a', 'A'), createToolCallReply('shell', { command: 'rm b.txt' }));
  const run = await testApp.send('go', AUTO);
  expect(undoThreadRun(testApp.app, testApp.location, run.thread)).toMatchObject({
    restored: ['a.txt'],
    others: ['b.txt'],
  });
  expect(existsSync(testApp.repo.path('b.txt'))).toBe(false);
  expect(undoThreadRun(testApp.app, testApp.location, run.thread, { run, others: true })).toMatchObject({
    restored: ['b.txt'],
    others: [],
    skipped: [],
  });
  expect([testApp.repo.read('a.txt'), testApp.repo.read('b.txt')]).toEqual(['a\n', 'b\n']);
});

test('user changes to a file during the run are preserved by undo, whether made before or after the edit', async () => {
  const testApp = await createTestApp({ files: { 'early.txt': 'x\n', 'late.txt': 'x\n' } });
  testApp.model.reply(
    () => (testApp.repo.write({ 'early.txt': 'x\nmine\n' }), createEditReply('early.txt', 'x', 'y')),
    createEditReply('late.txt', 'x', 'y'),
    () => (testApp.repo.write({ 'late.txt': 'y\nmine\n' }), { text: 'done' }),
  );
  const { thread } = await testApp.send('go', AUTO);
  expect(undoThreadRun(testApp.app, testApp.location, thread)).toMatchObject({
    restored: ['early.txt'],
    others: [],
    skipped: [{ path: 'late.txt', reason: 'it has changed since the run' }],
  });
  expect([testApp.repo.read('early.txt'), testApp.repo.read('late.txt')]).toEqual(['x\nmine\n', 'y\nmine\n']);
});

test('a file that changed after the run is skipped and reported', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a\n' } });
  testApp.model.reply(createEditReply('a.txt', 'a', 'A'));
  const { thread } = await testApp.send('go', AUTO);
  testApp.repo.write({ 'a.txt': 'mine\n' });
  expect(undoThreadRun(testApp.app, testApp.location, thread, { others: true })).toMatchObject({
    restored: [],
    skipped: [{ path: 'a.txt' }],
  });
  expect(testApp.repo.read('a.txt')).toBe('mine\n');
  expect(() => undoThreadRun(testApp.app, testApp.location, thread)).toThrow(/no run to undo/);
});

test('an edit can be undone after its process was killed', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a\n' } });
  testApp.model.reply(createEditReply('a.txt', 'a', 'A'), { hang: true });
  const killedProcess = testApp.spawn(['run', '--mode', 'edit', 'go']);
  await testApp.model.received(2);
  killedProcess.child.kill('SIGKILL');
  await killedProcess.done;
  const [{ id }] = testApp.app.store.threads.list(testApp.location.project.id, { limit: 1 }).items;
  expect(undoThreadRun(testApp.app, testApp.location, id).restored).toEqual(['a.txt']);
  expect(testApp.repo.read('a.txt')).toBe('a\n');
});

test('a withheld file that a command changes is listed, but its content is in no diff and not in the store', async () => {
  const testApp = await createTestApp({ files: { '.env': 'DEMO=canary-7731\n' } });
  testApp.model.reply(createToolCallReply('shell', { command: 'echo MORE=1 >> .env' }));
  const { thread } = await testApp.send('go', AUTO);
  expect(await loadThreadDiffs(testApp.app, testApp.location, thread)).toMatchObject([
    { path: '.env', diff: '', hidden: expect.stringContaining('secret') },
  ]);
  expect(testApp.app.store.db.all(`SELECT 1 FROM bodies WHERE instr(data, CAST('canary-7731' AS BLOB))`)).toEqual([]);
});
