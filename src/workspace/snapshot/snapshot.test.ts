import { chmodSync, readdirSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createTestDirectory, createTestRepo } from '../../../test/support/repo.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { restoreFiles } from './restore.ts';
import { compareWithSnapshot } from './compare.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';
import { decodeUtf8 } from '../../util/utf8.ts';

async function summarizeChanges(snapshot: Snapshot) {
  const decodeOrNull = (bytes?: Uint8Array) => (bytes ? decodeUtf8(bytes) : null);
  const { changes } = await compareWithSnapshot(snapshot);
  return Object.fromEntries(
    changes.map(({ path, before, after }) => [
      path,
      before?.unstoredReason ?? after?.unstoredReason ?? [decodeOrNull(before?.bytes), decodeOrNull(after?.bytes)],
    ]),
  );
}

function createUncommittedRepo(files: Record<string, string>) {
  const repo = createTestRepo();
  repo.git('update-ref', '-d', 'HEAD');
  repo.remove('.git/index');
  repo.write(files);
  return repo;
}

describe.each([
  ['a repository', createTestRepo],
  ['a repository with no commit', createUncommittedRepo],
  ['a plain directory', createTestDirectory],
])('in %s', (_name, createProject) => {
  it('finds changed, deleted and new files, and undoes them', async () => {
    const project = createProject({ 'a.txt': 'a', 'dir/é [x].sh': 'gone', '  same': 's', '.gitignore': 'out/\n' });
    chmodSync(project.path('dir/é [x].sh'), 0o755);
    const snapshot = await takeSnapshot(project.root);
    project.remove('dir');
    project.write({ 'a.txt': 'b', 'new/deep/n': 'n', '  same': 's', 'out/built': '', dir: 'now a file' });
    expect(await summarizeChanges(snapshot)).toEqual({
      'a.txt': ['a', 'b'],
      dir: [null, 'now a file'],
      'dir/é [x].sh': ['gone', null],
      'new/deep/n': [null, 'n'],
    });

    const files = (await compareWithSnapshot(snapshot)).changes.map(({ path, before, after }) => ({
      path,
      before: before?.bytes ?? null,
      after: after?.digest ?? null,
      mode: before?.mode,
    }));
    expect(restoreFiles(project.workspace, files).skipped).toEqual([]);
    expect(await summarizeChanges(snapshot)).toEqual({});
    expect(readdirSync(project.root)).not.toContain('new');
    expect(statSync(project.path('dir/é [x].sh')).mode & 0o100).toBe(0o100);
  });

  it('does not report a previously ignored file as new', async () => {
    const project = createProject({ '.gitignore': '*.db\ndata/\n', 'src/local.db': 'mine', 'data/x/rows': 'mine' });
    const snapshot = await takeSnapshot(project.root);
    project.remove('.gitignore');
    expect(Object.keys(await summarizeChanges(snapshot))).toEqual(['.gitignore']);
  });

  it('lists symlinks and oversized files without reading them', async () => {
    const project = createProject({ 'dir/secret': 'inside', huge: '' });
    truncateSync(project.path('huge'), LIMITS.fileOnDiskBytes + 1);
    const snapshot = await takeSnapshot(project.root);
    expect(await summarizeChanges(snapshot)).toEqual({});
    truncateSync(project.path('huge'), 1);
    project.remove('dir');
    symlinkSync(createTestDirectory({ secret: 'outside' }).root, project.path('dir'));
    expect(await summarizeChanges(snapshot)).toEqual({
      dir: 'link',
      'dir/secret': ['inside', null],
      huge: 'too_large',
    });
  });
});

it('captures only dirty files, and writes nothing to the repository', async () => {
  const repo = createTestRepo({ clean: '1', dirty: '1', staged: '1', deleted: '1' });
  repo.write({ dirty: '2', staged: '2', untracked: '2' });
  repo.git('add', 'staged');
  repo.remove('deleted');
  const listGitFiles = () =>
    readdirSync(repo.path('.git'), { recursive: true }).map((name) => [
      name,
      statSync(join(repo.path('.git'), String(name))).mtimeMs,
    ]);
  const before = listGitFiles();
  const snapshot = await takeSnapshot(repo.root);
  expect([...snapshot.captures.keys()].sort()).toEqual(['deleted', 'dirty', 'staged', 'untracked']);
  repo.write({ clean: '3', dirty: '1', staged: '3', deleted: '1' });
  expect(await summarizeChanges(snapshot)).toEqual({
    clean: ['1', '3'],
    dirty: ['2', '1'],
    staged: ['2', '3'],
    deleted: [null, '1'],
  });
  expect(listGitFiles()).toEqual(before);
});

it('detects changes across commits and checkouts', async () => {
  const repo = createTestRepo({ a: 'old', b: 'b' });
  repo.git('branch', 'older');
  repo.write({ a: 'main', 'only-main': 'm' });
  repo.commit();
  repo.write({ draft: 'd' });
  const snapshot = await takeSnapshot(repo.root);
  repo.git('checkout', '-q', 'older');
  repo.git('mv', 'b', 'c');
  repo.commit();
  expect(await summarizeChanges(snapshot)).toEqual({
    a: ['main', 'old'],
    b: ['b', null],
    c: [null, 'b'],
    'only-main': ['m', null],
  });
});

it("recovers the on-disk bytes of clean files despite git's conversions", async () => {
  const repo = createTestRepo();
  repo.git('config', 'filter.caps.clean', 'tr A-Z a-z');
  repo.git('config', 'filter.caps.smudge', 'tr a-z A-Z');
  const files = { crlf: 'a\r\nb\r\n', lf: 'a\nb\n', 'in.auto': 'a\r\n', 'x.caps': 'LOUD', mixed: 'a\r\nb\n' };
  repo.git('config', 'core.autocrlf', 'true');
  repo.write({ ...files, '.gitattributes': '*.caps filter=caps\n*.auto text eol=lf\n' });
  repo.commit();
  const snapshot = await takeSnapshot(repo.root);
  expect(snapshot.captures.size).toBe(0);
  for (const path of Object.keys(files)) repo.remove(path);
  const expected = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, [text, null]]));
  expect(await summarizeChanges(snapshot)).toEqual({ ...expected, mixed: 'converted' });
});

it('detects changes in submodules', async () => {
  const repo = createTestRepo();
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', createTestRepo({ a: '1' }).root, 'vendor/lib');
  repo.commit();
  const snapshot = await takeSnapshot(repo.root);
  repo.write({ 'vendor/lib/a': '2' });
  repo.git('-C', 'vendor/lib', 'commit', '-qam', 'Change');
  expect(await summarizeChanges(snapshot)).toEqual({ 'vendor/lib/a': ['1', '2'] });
});

it('rejects a directory with too many files', async () => {
  const directory = createTestDirectory();
  for (let index = 0; index <= LIMITS.snapshotFiles; index++) symlinkSync('x', directory.path(String(index)));
  await expect(takeSnapshot(directory.root)).rejects.toMatchObject({ code: 'snapshot_too_large' });
});
