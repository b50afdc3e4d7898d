import { readdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { initTempFileTracking, reserveTempPath } from './temp-files.ts';

test('removes a temporary file after its process has exited, and ignores a marker with an unrecognized name', () => {
  const project = createTestDirectory({ 'mine.txt': 'mine' });
  const markers = createTestDirectory({ 'mine.txt': project.root });
  initTempFileTracking(markers.root, () => true);
  writeFileSync(reserveTempPath(project.root).path, 'half');

  initTempFileTracking(markers.root, () => true);
  expect(readdirSync(project.root)).toHaveLength(2);
  initTempFileTracking(markers.root, () => false);
  expect([readdirSync(project.root), readdirSync(markers.root)]).toEqual([['mine.txt'], ['mine.txt']]);
});
