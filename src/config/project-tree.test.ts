import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory, createTestDirectory } from '../../test/support/repo.ts';
import { walkProjectTree } from './project-tree.ts';

const listPaths = (root: string) =>
  walkProjectTree(root).flatMap(({ directory, fileNames }) => fileNames.map((name) => directory + name));

test('skips installed dependencies and build caches', () => {
  const paths = ['a/b/.env', 'node_modules/c/.env', 'target/CACHEDIR.TAG', 'target/debug/.env'];
  const { root } = createTestDirectory(Object.fromEntries(paths.map((path) => [path, ''])));
  expect(listPaths(root).sort()).toEqual(['a/b/.env', 'target/CACHEDIR.TAG']);
});

test('reuses the listing of an unchanged directory only if it was read well after its last change', () => {
  const directory = createTestDirectory({ 'a/b/one': '' });
  expect(listPaths(directory.root)).toEqual(['a/b/one']);
  directory.write({ 'a/b/.env': '' });
  expect(listPaths(directory.root).sort()).toEqual(['a/b/.env', 'a/b/one']);

  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  const [listing] = walkProjectTree(directory.root);
  expect(walkProjectTree(directory.root)[0]).toBe(listing);
});

test('a new process reuses a saved walk, and still finds a new file and a directory that replaced the root', async () => {
  const files = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`d${index}/file`, '']));
  const [project, replacement] = [createTestDirectory(files), createTestDirectory({ ...files, 'd7/.env': '' })];
  const cacheDirectory = createTempDirectory();
  const walkInNewProcess = async () => {
    vi.resetModules();
    return (await import('./project-tree.ts')).walkProjectTree(project.root, cacheDirectory);
  };
  const findEnvDirectories = async () =>
    (await walkInNewProcess()).filter(({ fileNames }) => fileNames.includes('.env')).map(({ directory }) => directory);
  onTestFinished(() => void vi.useRealTimers());

  await walkInNewProcess();
  project.write({ 'd3/.env': '' });
  expect(await findEnvDirectories()).toEqual(['d3/']);

  vi.setSystemTime(Date.now() + 60_000);
  const savedWalk = await walkInNewProcess();
  vi.setSystemTime(Date.now() + 60_000);
  expect(await walkInNewProcess()).toEqual(savedWalk);

  renameSync(project.root, join(createTempDirectory(), 'moved'));
  renameSync(replacement.root, project.root);
  expect(await findEnvDirectories()).toEqual(['d7/']);
});
