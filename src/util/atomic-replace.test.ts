import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTempDirectory } from '../../test/support/repo.ts';
import { writeAtomic } from './atomic-write.ts';

vi.mock(import('node:fs'), async (importOriginal) => {
  const fs = await importOriginal();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});

test.each([true, false])('the earlier file exists until the rename, with disposable set to %s', (disposable) => {
  const path = join(createTempDirectory(), 'pack.txt');
  writeFileSync(path, 'earlier');
  vi.mocked(renameSync).mockImplementationOnce(() => {
    throw new Error('Interrupted before the rename.');
  });
  expect(() => writeAtomic(path, 'new', { disposable })).toThrow('Interrupted');
  expect(readFileSync(path, 'utf8')).toBe('earlier');
});
