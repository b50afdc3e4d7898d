import { symlinkSync, truncateSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createTestDirectory, createTestRepo } from '../../../test/support/repo.ts';
import { listFiles, listIgnoredPaths } from './list-files.ts';

describe.each([
  ['in a repository', createTestRepo],
  ['outside a repository', createTestDirectory],
])('%s', (_, createRoot) => {
  const createProject = () =>
    createRoot({
      '.gitignore': '\ufeff*.tmp\r\nbuild/\r\n',
      'pkg/.gitignore': 'gen/\n!keep.tmp\n!build/\n',
      ...Object.fromEntries(['a.ts', 'keep.tmp', 'x.tmp', 'gen/g.ts', 'build/b.ts'].map((name) => [`pkg/${name}`, ''])),
      'pkg[1]/c.ts': '',
    });

  test('nested ignore files apply from the root down', async () => {
    const { root } = createProject();
    expect(await listFiles(root, 'pkg')).toEqual(['pkg/.gitignore', 'pkg/a.ts', 'pkg/build/b.ts', 'pkg/keep.tmp']);
    expect(await listFiles(root, 'pkg/gen')).toEqual([]);
    expect(await listFiles(root, 'pkg[1]')).toEqual(['pkg[1]/c.ts']);
  });

  test('reports the rule for each ignored path', async () => {
    expect(await listIgnoredPaths(createProject().root, 'pkg')).toEqual([
      { path: 'pkg/gen/', source: 'pkg/.gitignore', pattern: 'gen/' },
      { path: 'pkg/x.tmp', source: '.gitignore', pattern: '*.tmp' },
    ]);
  });

  test('lists a symlink without following it', async () => {
    const { root, path } = createRoot({ 'a/b.txt': '' });
    symlinkSync('..', path('a/up'));
    expect(await listFiles(root)).toEqual(['a/b.txt', 'a/up']);
  });
});

test('excludes deleted files and nested worktrees, and includes submodule files', async () => {
  const repo = createTestRepo({ 'a.txt': '', 'gone.txt': '' });
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', createTestRepo({ 's.txt': '' }).root, 'lib');
  repo.git('worktree', 'add', '-q', '.wt/a');
  repo.remove('gone.txt');
  expect(await listFiles(repo.root)).toEqual(['.gitmodules', 'a.txt', 'lib/s.txt']);
  expect(await listFiles(repo.root, '.wt', { nested: true })).toEqual(['.wt/a']);
});

test('lists the same files outside a repository as git does inside one', async () => {
  const patterns = [
    '*.x',
    '!*.x',
    'd/',
    '!d/',
    'd',
    '/f.x',
    'd/*',
    '!d/f.x',
    '**/e/',
    '!e',
    '*',
    '!*/',
    'e/**',
    '!f.y',
  ];
  const rules = fc.array(fc.constantFrom(...patterns), { maxLength: 3 }).map((lines) => lines.join('\n'));
  const paths = ['', 'd/', 'd/d/', 'd/e/', 'd/e/d/', 'e/'].flatMap((directory) => [
    `${directory}f.x`,
    `${directory}f.y`,
  ]);
  const [repo, directory] = [createTestRepo(), createTestDirectory()];
  await fc.assert(
    fc.property(rules, rules, async (top, nested) => {
      const files = {
        ...Object.fromEntries(paths.map((path) => [path, ''])),
        '.gitignore': top,
        'd/.gitignore': nested,
      };
      repo.write(files);
      directory.write(files);
      expect(await listFiles(directory.root)).toEqual(await listFiles(repo.root));
    }),
    { numRuns: 80 },
  );
});

test('rejects if an ignore file cannot be read', async () => {
  const { root, path } = createTestDirectory({ '.gitignore': '' });
  truncateSync(path('.gitignore'), 10 * 1024 ** 3);
  await expect(listFiles(root)).rejects.toMatchObject({ kind: 'refused', code: 'too_large' });
});
