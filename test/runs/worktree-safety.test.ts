import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadThreadDiffs } from '../../src/app/threads/diffs.ts';
import { dismissUnappliedWork, loadInbox } from '../../src/app/threads/inbox.ts';
import { deleteThread, forkThread } from '../../src/app/threads/threads.ts';
import {
  createDefinitionFile,
  createReadStep,
  createWriteReply,
  runWorkflow,
  trustAll,
} from '../automation/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';
import { AUTO, readFiles, runSlashLine } from './support.ts';

async function writeInWorktree(testApp: TestApp, path: string, thread?: string) {
  testApp.model.reply(createWriteReply(path, 'WORK'));
  const run = await testApp.send('go', { ...AUTO, thread, worktree: true });
  return { thread: run.thread, run: run.id, tree: createTestDirectory({}, run.waybill.workspace.root) };
}

const listUnapplied = ({ app, location }: TestApp) => loadInbox(app, location).unapplied.map(({ thread }) => thread);

test('an ignored file is unapplied work, unless it is generated or the output of setup', async () => {
  const testApp = await createTestApp({
    files: {
      '.gitignore': 'reports/\nbuild/\nnode_modules/\n*.local\n',
      '.waybill/project.toml': 'setup = "echo x > setup.local"',
    },
  });
  await trustAll(testApp);
  const { thread, tree } = await writeInWorktree(testApp, 'build/notes.md');
  tree.write({ 'reports/a.md': 'REPORT', 'node_modules/x/index.js': '', 'build/out.js': '' });
  const names = /: build\/notes\.md, reports\/a\.md$/m;
  expect((await runSlashLine(testApp, thread, '/apply')).text).toMatch(names);
  expect(await runSlashLine(testApp, thread, '/discard')).toMatchObject({
    text: expect.stringMatching(names),
    confirm: {},
  });
  expect(listUnapplied(testApp)).toEqual([thread]);

  await runSlashLine(testApp, thread, '/apply --ignored');
  expect(readFiles(testApp.repo, 'reports/a.md', 'build/notes.md', 'setup.local')).toEqual(['REPORT', 'WORK', null]);
  expect([listUnapplied(testApp), (await runSlashLine(testApp, thread, '/discard')).confirm]).toEqual([[], undefined]);
});

test('a finished workflow keeps a worktree that has only an ignored file, and the Inbox lists it', async () => {
  const steps = [createReadStep('a', { mode: 'edit' })];
  const testApp = await createTestApp({
    files: { '.gitignore': 'reports/\n', ...createDefinitionFile('workflows/w', { steps }) },
  });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('reports/a.md', 'x'));
  const { worktree, thread } = await runWorkflow(testApp);
  expect([existsSync(`${worktree}/reports/a.md`), listUnapplied(testApp)]).toEqual([true, [thread]]);
  dismissUnappliedWork(testApp.app, testApp.location, thread);
  expect(listUnapplied(testApp)).toEqual([]);
});

test('a commit that the worktree moved away from is unapplied work', async () => {
  const testApp = await createTestApp();
  const { thread, tree } = await writeInWorktree(testApp, 'a.txt');
  for (const args of ['add -A', 'commit -qm Draft', 'commit -q --amend -m Important', 'checkout -q HEAD~1'])
    testApp.repo.git('-C', tree.root, ...args.split(' '));
  for (const line of ['/apply', '/discard'])
    expect((await runSlashLine(testApp, thread, line)).text).toMatch(/commits?[^:]*: \w+ Important$/m);
  expect(existsSync(tree.root)).toBe(true);
});

test("deleting a thread names the fork that shares its worktree, and the fork's files", async () => {
  const testApp = await createTestApp();
  const { app, location } = testApp;
  const { thread } = await writeInWorktree(testApp, 'parent.txt');
  const fork = await forkThread(app, location, thread);
  testApp.model.reply(createWriteReply('fork.txt', 'x'));
  await testApp.send('go', { ...AUTO, thread: fork.id });
  await expect(deleteThread(app, location, thread, false)).rejects.toThrow(new RegExp(`fork\\.txt[^]*${fork.id}`));
  await expect(runSlashLine(testApp, fork.id, '/discard')).rejects.toThrow(`worktree of thread ${thread}`);

  await runSlashLine(testApp, fork.id, '/apply');
  expect(readFiles(testApp.repo, 'parent.txt', 'fork.txt')).toEqual(['WORK', 'x']);
  await expect(deleteThread(app, location, thread, false)).rejects.toThrow(fork.id);
});

test("a fork's own worktree is applied to the checkout, and discarding it leads there", async () => {
  const testApp = await createTestApp();
  const parent = await writeInWorktree(testApp, 'parent.txt');
  const { id } = await forkThread(testApp.app, testApp.location, parent.thread);
  await writeInWorktree(testApp, 'fork.txt', id);
  expect((await runSlashLine(testApp, id, '/apply')).text).toContain(testApp.repo.root);
  expect([...readFiles(testApp.repo, 'fork.txt'), ...readFiles(parent.tree, 'fork.txt')]).toEqual(['WORK', null]);
  await runSlashLine(testApp, id, '/discard');
  expect((await testApp.preview({ thread: id })).waybill.workspace.root).toBe(testApp.repo.root);
});

test('undo and redo after apply change the checkout too, and apply nothing else', async () => {
  const testApp = await createTestApp();
  const { thread, run, tree } = await writeInWorktree(testApp, 'a.txt');
  await runSlashLine(testApp, thread, '/apply');
  expect(testApp.app.store.runs.require(run).evidence.worktree).toBe('applied');
  tree.write({ 'manual.txt': 'x' });

  expect((await runSlashLine(testApp, thread, '/undo')).text).toContain('in your checkout too: a.txt');
  expect([...readFiles(testApp.repo, 'a.txt', 'manual.txt'), ...readFiles(tree, 'a.txt')]).toEqual([null, null, null]);
  expect(await loadThreadDiffs(testApp.app, testApp.location, thread)).toMatchObject([{ path: 'manual.txt' }]);
  await runSlashLine(testApp, thread, '/redo');
  expect(testApp.repo.read('a.txt')).toBe('WORK');

  testApp.repo.write({ 'a.txt': 'MINE' });
  expect((await runSlashLine(testApp, thread, '/undo')).text).toMatch(/not the checkout.*a\.txt/);
  expect(testApp.repo.read('a.txt')).toBe('MINE');
});

test('redo of a run that was undone before apply changes only the worktree', async () => {
  const testApp = await createTestApp();
  const { thread, tree } = await writeInWorktree(testApp, 'a.txt');
  for (const line of ['/undo', '/apply', '/redo']) await runSlashLine(testApp, thread, line);
  expect([...readFiles(testApp.repo, 'a.txt'), tree.read('a.txt')]).toEqual([null, 'WORK']);
  expect(listUnapplied(testApp)).toEqual([thread]);
});

test('discarded edits leave the diff, the model is told, and undo does not touch the checkout', async () => {
  const testApp = await createTestApp();
  const { thread } = await writeInWorktree(testApp, 'a.txt');
  await runSlashLine(testApp, thread, '/discard --yes');
  expect([await loadThreadDiffs(testApp.app, testApp.location, thread), listUnapplied(testApp)]).toEqual([[], []]);
  await testApp.send('next', { thread });
  expect(testApp.model.requests.at(-1)!.text).toMatch(/worktree was discarded.*a\.txt/);

  testApp.repo.write({ 'a.txt': 'WORK' });
  for (const line of ['/undo', '/undo']) await runSlashLine(testApp, thread, line);
  expect(testApp.repo.read('a.txt')).toBe('WORK');
});

test('a new repository without commits, and files outside a sparse cone, are applied', async () => {
  const testApp = await createTestApp({ files: { 'inside/a': '1', 'outside/b': '1', '.gitignore': '*.log\n' } });
  testApp.repo.git('sparse-checkout', 'set', 'inside');
  const { thread, tree } = await writeInWorktree(testApp, 'outside/new');
  tree.write({ 'outside/b': '2', 'app/main': '3', 'app/debug.log': '', 'app/lib/deep': '4' });
  for (const path of ['app', 'app/lib']) testApp.repo.git('init', '-q', tree.path(path));
  const paths = ['app/lib/deep', 'app/main', 'outside/b', 'outside/new'];
  expect((await loadThreadDiffs(testApp.app, testApp.location, thread)).map(({ path }) => path)).toEqual(paths);
  await runSlashLine(testApp, thread, '/apply');
  expect(readFiles(testApp.repo, ...paths)).toEqual(['4', '3', '2', 'WORK']);
  await deleteThread(testApp.app, testApp.location, thread, false);
  expect(existsSync(tree.root)).toBe(false);
});
