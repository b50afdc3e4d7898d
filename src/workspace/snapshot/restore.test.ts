import { chmodSync, statSync, symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { createTestDirectory } from '../../../test/support/repo.ts';
import { computeDigest } from '../../util/digest.ts';
import { restoreFiles } from './restore.ts';

const createRestoreEntry = (path: string) => ({ path, before: Buffer.from('before'), after: computeDigest('after') });

it('restores the content, preserves the mode, and skips files that have changed since', () => {
  const directory = createTestDirectory({ a: 'after', later: 'later', recreated: 'new', kept: 'edited' });
  chmodSync(directory.path('a'), 0o600);
  const files = [
    createRestoreEntry('a'),
    createRestoreEntry('later'),
    createRestoreEntry('gone'),
    { ...createRestoreEntry('recreated'), after: null },
    { ...createRestoreEntry('kept'), before: null },
  ];
  const { restored, skipped } = restoreFiles(directory.workspace, files);
  expect(restored).toEqual(['a']);
  expect(skipped.map(({ path }) => path).sort()).toEqual(['gone', 'kept', 'later', 'recreated']);
  expect(['a', 'later', 'recreated', 'kept'].map(directory.read)).toEqual(['before', 'later', 'new', 'edited']);
  expect(statSync(directory.path('a')).mode & 0o777).toBe(0o600);
});

it('does not follow symlinks when restoring files', () => {
  const [directory, outside] = [createTestDirectory({ other: 'after' }), createTestDirectory({ a: 'after' })];
  symlinkSync(outside.root, directory.path('dir'));
  symlinkSync('other', directory.path('link'));
  expect(restoreFiles(directory.workspace, [createRestoreEntry('dir/a'), createRestoreEntry('link')]).skipped).toEqual([
    { path: 'dir/a', reason: 'it resolves outside the workspace' },
    { path: 'link', reason: 'it now resolves through a symlink' },
  ]);
  expect([outside.read('a'), directory.read('other')]).toEqual(['after', 'after']);
});
