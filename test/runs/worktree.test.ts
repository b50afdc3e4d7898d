import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestApp } from '../support/app.ts';

const createEditReply = (old, text) => ({ calls: [{ name: 'edit', input: { path: 'a.txt', old, new: text } }] });

async function createEditedWorktree(files = {}) {
  const testApp = await createTestApp({ files: { 'a.txt': 'one\n', ...files } });
  testApp.model.reply(createEditReply('one', 'two'));
  const { thread, waybill } = await testApp.send('go', { worktree: true, settings: { mode: 'edit' } });
  return { testApp, thread, root: waybill.workspace.root };
}

test("a worktree's edits reach the checkout only through apply", async () => {
  const { testApp, thread } = await createEditedWorktree();
  expect(testApp.repo.read('a.txt')).toBe('one\n');
  expect((await testApp.cli(['thread', 'diff', thread])).stdout).toContain('-one\n+two');
  expect((await testApp.cli(['thread', 'apply', thread, '--json'])).json.applied).toEqual(['a.txt']);
  expect(testApp.repo.read('a.txt')).toBe('two\n');
  expect((await testApp.cli(['thread', 'discard', thread])).code).toBe(0);
  expect(testApp.repo.git('worktree', 'list').trim().split('\n')).toHaveLength(1);
  expect((await testApp.cli(['thread', 'undo', thread, '--json'])).json.restored).toEqual(['a.txt']);
  expect(testApp.repo.read('a.txt')).toBe('one\n');
});

test('apply changes nothing on a conflict, and unapplied work is deleted only when confirmed', async () => {
  const { testApp, thread, root } = await createEditedWorktree();
  testApp.repo.write({ 'a.txt': 'mine\n' });
  expect(await testApp.cli(['thread', 'apply', thread])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('a.txt'),
  });
  expect(testApp.repo.read('a.txt')).toBe('mine\n');
  for (const command of ['discard', 'delete'])
    expect((await testApp.cli(['thread', command, thread, '--json'])).json.error.code).toBe('unapplied_work');
  expect(existsSync(root)).toBe(true);
  expect((await testApp.cli(['thread', 'delete', thread, '--yes'])).code).toBe(0);
  expect(existsSync(root)).toBe(false);
});

test('the checkout is not used instead of a deleted worktree until the worktree is discarded', async () => {
  const { testApp, thread, root } = await createEditedWorktree();
  rmSync(root, { recursive: true });
  await expect(testApp.send('more', { thread })).rejects.toMatchObject({ code: 'workspace_missing' });
  expect((await testApp.cli(['thread', 'discard', thread])).code).toBe(0);
  expect((await testApp.send('more', { thread })).waybill.workspace.kind).toBe('checkout');
});

test('a worktree reports pinned files with uncommitted changes, and a preview leaks no worktree', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'HEAD\n', 'b.txt': 'b\n' } });
  testApp.repo.write({ 'a.txt': 'DIRTY\n', 'new.txt': 'new\n' });
  const { waybill } = await testApp.preview({ worktree: true, pins: ['a.txt', 'b.txt', 'new.txt'] });
  expect(waybill.remarks).toContainEqual(
    expect.stringMatching(/uncommitted changes to 2 pinned files: a\.txt, new\.txt/),
  );
  expect(readdirSync(join(testApp.home, 'worktrees'))).toEqual([]);
});

test('the setup command runs once in a new worktree, when trusted', async () => {
  const { testApp, thread, root } = await createEditedWorktree({
    '.waybill/project.toml': 'setup = "echo ran >> setup.log"\n',
  });
  expect(existsSync(join(root, 'setup.log'))).toBe(false);
  await testApp.cli(['trust', '--yes']);
  for (const prompt of ['one', 'two']) await testApp.send(prompt, { thread });
  expect(readFileSync(join(root, 'setup.log'), 'utf8').trim()).toBe('ran');
});

test('--continue stays in the current checkout, and a thread from another checkout reports its workspace', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'MAIN' } });
  const cwd = testApp.repo.path('.wt/a');
  testApp.repo.git('worktree', 'add', '-q', cwd);
  testApp.repo.write({ '.wt/a/a.txt': 'TREE' });
  await testApp.cli(['run', 'One.', '--pin', 'a.txt'], { cwd });
  const { thread } = await testApp.send('Two.', { pins: ['a.txt'] });

  await testApp.cli(['run', 'Three.', '--continue'], { cwd });

  expect(testApp.model.requests[2].text).toMatch(/TREE.*One\..*Three\./s);
  const { remarks } = (await testApp.cli(['context', '--thread', thread, '--json'], { cwd })).json;
  expect(remarks).toEqual([
    expect.stringContaining('No sandbox'),
    expect.stringContaining(`edits ${testApp.repo.root},`),
  ]);
});
