import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createTestDirectory, createTestRepo, createTempDirectory } from '../../test/support/repo.ts';
import { locateWorkspace } from './locate.ts';

it('finds the checkout from a subdirectory and through a symlink', () => {
  const repo = createTestRepo({ 'src/deep/a.ts': '' });
  const link = join(createTempDirectory(), 'link');
  symlinkSync(repo.path('src'), link);
  expect(locateWorkspace(join(link, 'deep'))).toEqual(repo.workspace);
});

it("returns a worktree's own root, with its main checkout as the origin", () => {
  const repo = createTestRepo({ 'src/a.ts': '' });
  repo.git('worktree', 'add', '-q', '.wt/a');
  expect(locateWorkspace(repo.path('.wt/a/src'))).toEqual({
    origin: repo.root,
    root: repo.path('.wt/a'),
    kind: 'worktree',
  });
});

it('treats a submodule as a separate project', () => {
  const repo = createTestRepo();
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', createTestRepo().root, 'lib');
  expect(locateWorkspace(repo.path('lib'))).toEqual({
    origin: repo.path('lib'),
    root: repo.path('lib'),
    kind: 'checkout',
  });
});

it('finds the project file outside git, and does not mistake the Waybill home for a project', () => {
  const directory = createTestDirectory({
    '.waybill/config.toml': '',
    'a/.waybill/project.toml': '',
    'a/src/x': '',
    'b/x': '',
  });
  expect(locateWorkspace(directory.path('a/src')).root).toBe(directory.path('a'));
  expect(locateWorkspace(directory.path('b')).root).toBe(directory.path('b'));
  expect(() => locateWorkspace(directory.path('gone'))).toThrow(/does not exist/);
  expect(() => locateWorkspace(directory.path('b/x'))).toThrow(/is not a directory/);
});
