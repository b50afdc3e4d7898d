import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../../test/support/repo.ts';
import { resolveConfinedPath } from './paths.ts';
import { readConfinedFile } from './read.ts';

function createProject() {
  const outside = createTestDirectory({ 'secret.txt': 'outside' });
  const directory = createTestDirectory({ 'a/real.txt': 'real', empty: '', huge: '', '..dots': '' });
  const links = {
    link: 'a/real.txt',
    door: 'a',
    out: outside.root,
    p: 'q',
    q: 'p',
    dangling: 'a/new.txt',
    'dangling-out': outside.path('new.txt'),
    self: 'gone/../self',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, directory.path(name));
  truncateSync(directory.path('huge'), 10 * 1024 ** 3);
  execFileSync('mkfifo', [directory.path('pipe')]);
  return directory;
}

test.each([
  ['link', 'a/real.txt'],
  ['door/./real.txt', 'a/real.txt'],
  ['empty', 'empty'],
  ['..dots', '..dots'],
  ['out/secret.txt', 'outside_workspace'],
  ['../nothing', 'outside_workspace'],
  ['dangling', 'missing'],
  ['empty/below', 'missing'],
  ['nul\0', 'missing'],
  ['p', 'unreadable'],
  ['a', 'not_a_file'],
  ['pipe', 'not_a_file'],
  ['huge', 'too_large'],
])('reading %j returns %s', (path, expected) => {
  const { workspace, root } = createProject();
  const result = readConfinedFile(workspace, path);
  expect(result.ok ? result.path : result.omission.code).toBe(expected);
  expect(result.ok ? '' : result.omission.message).not.toContain(root);
});

test.each([
  ['door/b/c/new.txt', 'a/b/c/new.txt'],
  ['dangling', 'a/new.txt'],
  ['dangling-out', 'outside_workspace'],
  ['out/b/new.txt', 'outside_workspace'],
  ['self', 'missing'],
])('creating %s returns %s', (path, expected) => {
  const result = resolveConfinedPath(createProject().workspace, path, { create: true });
  expect(result.ok ? result.path : result.omission.code).toBe(expected);
});

test('rejects creating a file in a deleted workspace', () => {
  const { workspace, remove } = createTestDirectory();
  remove('.');
  expect(resolveConfinedPath(workspace, 'new.txt', { create: true })).toMatchObject({ omission: { code: 'missing' } });
});
