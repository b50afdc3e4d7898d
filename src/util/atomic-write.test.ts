import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { writeAtomic } from './atomic-write.ts';

test('follows a symlink, preserves the mode and leaves no temporary file', () => {
  const directory = createTestDirectory({ 'run.sh': 'old' });
  chmodSync(directory.path('run.sh'), 0o775);
  symlinkSync('run.sh', directory.path('link'));
  writeAtomic(directory.path('link'), 'new');
  expect(directory.read('run.sh')).toBe('new');
  expect(statSync(directory.path('run.sh')).mode & 0o777).toBe(0o775);
  expect(lstatSync(directory.path('link')).isSymbolicLink()).toBe(true);
  expect(readdirSync(directory.root).sort()).toEqual(['link', 'run.sh']);
});

test('creates the target of a dangling symlink, with its parent directories and the requested mode', () => {
  const directory = createTestDirectory();
  symlinkSync('a/b.txt', directory.path('link'));
  writeAtomic(directory.path('link'), 'new', { mode: 0o600 });
  expect([directory.read('a/b.txt'), statSync(directory.path('a/b.txt')).mode & 0o777]).toEqual(['new', 0o600]);
});

test('a failed write leaves the original file unchanged', () => {
  const directory = createTestDirectory({ a: 'old' });
  expect(() => writeAtomic(directory.path('a'), null as never)).toThrow(TypeError);
  expect([directory.read('a'), readdirSync(directory.root)]).toEqual(['old', ['a']]);
});
