import { linkSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { retryRun } from '../../src/app/admission/submit.ts';
import { undoThreadRun } from '../../src/app/threads/history.ts';
import { applyThreadWorktree, discardThreadWorktree } from '../../src/app/threads/worktrees.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { createToolCall, CREDENTIAL, getLastRequest, runToolCalls } from './support.ts';

const NEVER_SEND = { '.waybill/project.toml': '[context]\nnever_send = ["customers/**", "dist/**"]\n' };
const createShellCall = (command: string) => createToolCall('shell', { command });
const createHardLink = ({ repo }: TestApp, from: string, to: string) => linkSync(repo.path(from), repo.path(to));

test('a hard link to a withheld file is withheld from pins, rules, tools and diffs, and other hard links are not', async () => {
  const files = { '.gitignore': '.env\n', 'api/.env': 'canary', 'customers/a.csv': 'canary', 'open.md': 'OPEN' };
  const testApp = await createTestApp({ files: { ...files, ...NEVER_SEND } });
  createHardLink(testApp, 'api/.env', 'notes.txt');
  createHardLink(testApp, 'api/.env', 'AGENTS.md');
  createHardLink(testApp, 'customers/a.csv', 'list.csv');
  createHardLink(testApp, 'open.md', 'twin.md');
  const { waybill, thread } = await runToolCalls(
    testApp,
    [
      createToolCall('read', { path: 'notes.txt' }),
      createToolCall('search', { pattern: 'c.nary' }),
      createShellCall('ln api/.env new.txt'),
    ],
    { pins: ['notes.txt', '*.csv', 'twin.md'] },
  );

  expect(getLastRequest(testApp).raw).not.toContain('canary');
  expect(getLastRequest(testApp).text).toContain('OPEN');
  expect(waybill.items.find(({ id }) => id === 'list.csv')?.omission?.message).toContain('link to customers/a.csv');
  expect((await testApp.cli(['thread', 'diff', thread])).stdout).toMatch(/^(?![^]*canary)[^]*new\.txt/);
});

test("masks a withheld file's lines in command output, but not identical lines from other files", async () => {
  const testApp = await createTestApp({
    files: {
      'customers/a.csv': 'id,name\r\n1,canary-one\r\n2,canary-two\r\n',
      'deploy/site.key': 'canary-three',
      'dist/a.js': '// built\nconst shared = 1;\n',
      'src/a.js': 'const shared = 1;\n',
      ...NEVER_SEND,
    },
  });
  const { results } = await runToolCalls(testApp, [
    [
      'grep -rn c.nary .',
      'tail -n1 customers/*',
      'cat */*.csv',
      'cat -n deploy/site.key',
      'git show',
      'cat src/a.js',
    ].map(createShellCall),
  ]);

  expect(getLastRequest(testApp).raw).not.toContain('canary');
  expect(results[2]).toBe('[masked: text of customers/a.csv, which is withheld]\n[exit code 0]');
  expect(results[5]).toContain('const shared = 1;');
});

test('edit, apply and undo do not break hard links without approval', async () => {
  const testApp = await createTestApp({ files: { a: 'one\n' } });
  createHardLink(testApp, 'a', 'b');
  const edit = createToolCall('edit', { path: 'a', old: 'one', new: 'two' });

  expect((await runToolCalls(testApp, [edit])).error).toMatchObject({ message: expect.stringContaining('hard links') });
  const worktreeRun = await runToolCalls(testApp, [edit], { worktree: true });
  await expect(applyThreadWorktree(testApp.app, testApp.location, worktreeRun.thread)).rejects.toMatchObject({
    code: 'hard_link',
  });
  const { thread } = await runToolCalls(testApp, [createShellCall('echo three> a')]);
  expect(undoThreadRun(testApp.app, testApp.location, thread, { others: true }).skipped).toHaveLength(2);
  expect([statSync(testApp.repo.path('a')).nlink, testApp.repo.read('b')]).toEqual([2, 'three\n']);
});

test('a file with a non-UTF-8 name is reported as unsupported and blocks applying or discarding its worktree', async () => {
  const testApp = await createTestApp({ files: { 'src/ok.txt': 'OK' } });
  const toLatin1Path = (path: string) => Buffer.from(testApp.repo.path(path), 'latin1');
  mkdirSync(toLatin1Path('src/été'));
  for (const path of ['src/café.txt', 'src/été/a.txt']) writeFileSync(toLatin1Path(path), 'x');
  const { waybill } = await testApp.send('Go.', { pins: ['src'] });
  expect(waybill.items.map(({ omission }) => omission?.code)).toEqual(['unsupported', undefined, 'unsupported']);
  expect(getLastRequest(testApp).text).not.toContain('missing');

  const { thread } = await runToolCalls(testApp, [createShellCall("echo work> $'\\xe9'")], { worktree: true });
  await expect(applyThreadWorktree(testApp.app, testApp.location, thread)).rejects.toThrow('not UTF-8');
  await expect(discardThreadWorktree(testApp.app, testApp.location, thread, false)).rejects.toMatchObject({
    code: 'unapplied_work',
  });
});

test('a retry reports an omitted upload to the user and the model again', async () => {
  const testApp = await createTestApp();
  const createUpload = (name: string, text: string) => ({ name, bytes: Buffer.from(text) });
  testApp.model.reply({ status: 400 });
  const first = await testApp.send('Go.', {
    attachments: [createUpload('ok.txt', 'FINE'), createUpload('key.txt', CREDENTIAL)],
  });
  const retriedRun = await testApp.finish(await retryRun(testApp.app, testApp.location, first));

  expect(getLastRequest(testApp).text).toMatch(/FINE[^]*key\.txt/);
  expect(getLastRequest(testApp).text).not.toMatch(/ghp_|left out any more/);
  expect(retriedRun.waybill.items.map(({ omission }) => omission?.code).sort()).toEqual(['secret', undefined]);
});
