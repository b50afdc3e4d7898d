import { chmodSync, existsSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createTestDirectory, createTestRepo, createTempDirectory } from '../../../../test/support/repo.ts';
import {
  applyWorktree,
  createWorktree,
  removeWorktree,
  filterUncommittedPaths,
  listWorktreeChanges,
} from './worktrees.ts';
import { applyChanges } from './apply.ts';

const LINES = '1\n2\n3\n4\n5\n6\n7\n';

async function createWorktreeFixture(repo: ReturnType<typeof createTestRepo>) {
  const worktree = await createWorktree(repo.root, join(createTempDirectory(), 'trees', 'one'));
  return { repo, worktree, tree: createTestDirectory({}, worktree.root) };
}

it('creates a detached worktree at HEAD, and lists the uncommitted files that it lacks', async () => {
  const repo = createTestRepo({ a: 'committed', same: '', '.gitignore': 'out/\n' });
  repo.write({ a: 'edited', 'new/b': '', 'out/c': '' });
  const { worktree, tree } = await createWorktreeFixture(repo);
  expect([tree.read('a'), worktree.base]).toEqual(['committed', repo.git('rev-parse', 'HEAD').trim()]);
  expect(repo.git('branch', '--format=%(refname)')).toBe('refs/heads/main\n');
  expect(await listWorktreeChanges(worktree)).toEqual([]);
  expect(await filterUncommittedPaths(repo.root, ['a', 'same', 'new/b', 'out/c'])).toEqual(['a', 'new/b', 'out/c']);
});

it('reports why a worktree cannot be created', async () => {
  const [repo, target] = [createTestRepo(), join(createTempDirectory(), 'one')];
  await expect(createWorktree(createTempDirectory(), target)).rejects.toMatchObject({ code: 'no_repository' });
  await expect(createWorktree(repo.root, repo.path('one'))).rejects.toMatchObject({ code: 'worktree_inside' });
  repo.git('update-ref', '-d', 'HEAD');
  await expect(createWorktree(repo.root, target)).rejects.toMatchObject({ code: 'no_commit' });
});

it('applies every kind of change without modifying the index, branches or stash', async () => {
  const initialFiles = {
    'old/gone': 'x',
    'run.sh': 'x',
    'a.bin': '\0a',
    'was-file': 'x',
    'was-dir/x': 'x',
    'to-link': 'x',
    mine: '1',
  };
  const { repo, worktree, tree } = await createWorktreeFixture(createTestRepo(initialFiles));
  tree.write({ 'new/line\nbreak': 'committed', 'a.bin': '\0b' });
  repo.git('-C', tree.root, 'add', '-A');
  repo.git('-C', tree.root, 'commit', '-qm', 'Inside');
  for (const path of ['old', 'was-file', 'was-dir', 'to-link']) tree.remove(path);
  tree.write({ 'was-file/x': 'y', 'was-dir': 'y' });
  chmodSync(tree.path('run.sh'), 0o755);
  symlinkSync('run.sh', tree.path('to-link'));
  repo.write({ mine: '2' });
  repo.git('stash', '-q');
  repo.write({ mine: '3' });
  repo.git('add', 'mine');
  const readGitState = () => [repo.bytes('.git/index'), repo.git('for-each-ref'), repo.git('stash', 'list')];
  const [before, objects] = [readGitState(), repo.git('count-objects')];
  const pending = (await listWorktreeChanges(worktree)).map((change) => change.path);
  expect(repo.git('count-objects')).toBe(objects);

  const result = await applyWorktree(repo.root, worktree);
  expect(result.applied).toEqual(pending);
  expect(['new/line\nbreak', 'a.bin', 'was-file/x', 'was-dir', 'mine'].map(repo.read)).toEqual([
    'committed',
    '\0b',
    'y',
    'y',
    '3',
  ]);
  expect([existsSync(repo.path('old')), readlinkSync(repo.path('to-link'))]).toEqual([false, 'run.sh']);
  expect(statSync(repo.path('run.sh')).mode & 0o100).toBe(0o100);
  expect(readGitState()).toEqual(before);
  expect(await listWorktreeChanges(result.worktree)).toEqual([]);
});

it('merges with the checkout, and can be repeated after more edits and a garbage collection', async () => {
  const { repo, worktree, tree } = await createWorktreeFixture(createTestRepo({ a: LINES }));
  repo.write({ a: LINES.replace('1', 'one') });
  tree.write({ a: LINES.replace('7', 'seven'), extra: 'x' });
  const first = await applyWorktree(repo.root, worktree);
  expect(repo.read('a')).toBe('one\n2\n3\n4\n5\n6\nseven\n');
  expect((await applyWorktree(repo.root, worktree)).applied).toEqual([]);

  repo.git('gc', '-q', '--prune=now');
  tree.write({ a: LINES.replace('7', 'SEVEN') });
  tree.remove('extra');
  expect((await applyWorktree(repo.root, first.worktree)).applied).toEqual(['a', 'extra']);
  expect(repo.read('a')).toBe('one\n2\n3\n4\n5\n6\nSEVEN\n');
});

it('changes nothing on conflict, and lists each conflicting file', async () => {
  const { repo, worktree, tree } = await createWorktreeFixture(
    createTestRepo({ line: LINES, bin: '\0', deleted: '1', fine: '1' }),
  );
  const outside = createTempDirectory();
  tree.write({ line: 'tree\n', bin: '\0t', deleted: '2', fine: '2', added: 't', 'link/x': 't', folder: 't' });
  repo.write({ line: 'home\n', bin: '\0h', added: 'h', 'folder/mine': 'h' });
  repo.remove('deleted');
  symlinkSync(outside, repo.path('link'));
  await expect(applyWorktree(repo.root, worktree)).rejects.toThrow(
    'changes in added, bin, deleted, folder, line, link/x.',
  );
  expect(['line', 'fine', 'added', 'folder/mine'].map(repo.read)).toEqual(['home\n', '1', 'h', 'h']);
  expect(readdirSync(outside)).toEqual([]);
});

it("preserves the checkout's line endings when the worktree has different ones", async () => {
  const convertToCrlf = (text: string) => text.replaceAll('\n', '\r\n');
  const { repo, worktree, tree } = await createWorktreeFixture(
    createTestRepo({ '.gitattributes': '* text=auto\n', a: convertToCrlf(LINES) }),
  );
  expect(tree.read('a')).toBe(LINES);
  tree.write({ a: LINES.replace('7', 'seven') });
  await applyWorktree(repo.root, worktree);
  expect(repo.read('a')).toBe(convertToCrlf(LINES.replace('7', 'seven')));
});

it('rolls back earlier writes when one fails', async () => {
  const directory = createTestDirectory({ a: 'old', b: 'old' });
  const createFileEntry = (text: string) => ({ kind: 'file' as const, bytes: Buffer.from(text), executable: false });
  const changes = [
    { path: 'a', before: createFileEntry('old'), after: createFileEntry('new') },
    { path: 'b', before: createFileEntry('old'), after: null },
    { path: 'c', before: null, after: { ...createFileEntry('no\0link'), kind: 'link' as const } },
  ];
  await expect(applyChanges(directory.root, changes)).rejects.toThrow(/c could not be written.*Nothing was applied/s);
  expect(readdirSync(directory.root).map(directory.read)).toEqual(['old', 'old']);
});

it('refuses to apply a worktree that contains a nested repository', async () => {
  const { repo, worktree, tree } = await createWorktreeFixture(createTestRepo());
  repo.git('clone', '-q', createTestRepo({ a: '' }).root, tree.path('app'));
  expect(await listWorktreeChanges(worktree)).toMatchObject([{ path: 'app' }]);
  await expect(applyWorktree(repo.root, worktree)).rejects.toMatchObject({ code: 'nested_repository' });
});

it('counts files written into a submodule as unapplied changes', async () => {
  const outer = createTestRepo();
  outer.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', createTestRepo({ a: '' }).root, 'lib');
  outer.commit();
  const { worktree, tree } = await createWorktreeFixture(outer);
  expect(await listWorktreeChanges(worktree)).toEqual([]);
  tree.write({ 'lib/new': 'work' });
  expect(await listWorktreeChanges(worktree)).toMatchObject([{ path: 'lib' }]);
});

it('reports a manually deleted worktree directory, and still removes the worktree', async () => {
  const { repo, worktree } = await createWorktreeFixture(createTestRepo({ a: '' }));
  rmSync(worktree.root, { recursive: true });
  await expect(applyWorktree(repo.root, worktree)).rejects.toThrow(/has been deleted/);
  await removeWorktree(repo.root, worktree);
  await removeWorktree(repo.root, worktree);
  expect(repo.git('worktree', 'list').trim().split('\n')).toHaveLength(1);
});

it('removes a worktree with unapplied changes, but never a checkout', async () => {
  const { repo, worktree, tree } = await createWorktreeFixture(createTestRepo({ a: '' }));
  tree.write({ a: 'work' });
  await removeWorktree(repo.root, worktree);
  expect(existsSync(worktree.root)).toBe(false);
  await expect(removeWorktree(repo.root, { ...worktree, root: repo.root })).rejects.toThrow(/not a worktree/);
});
