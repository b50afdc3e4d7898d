import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildTreeRows } from './tree-rows.ts';

const pathArbitrary = fc
  .array(fc.constantFrom('a', 'a.b', 'a-', 'a0', 'é'), { maxLength: 3 })
  .map((directories) => [...directories, 'f.ts'].join('/'));

test('an expanded tree lists each file and directory once, with the file count of each directory', async () => {
  await fc.assert(
    fc.property(fc.uniqueArray(pathArbitrary), (unsorted) => {
      const paths = unsorted.toSorted();
      const directories = new Set(
        paths.flatMap((filePath) => [...filePath.matchAll(/\//g)].map(({ index }) => filePath.slice(0, index + 1))),
      );
      const rows = buildTreeRows(paths, directories);
      expect(rows.map((row) => row.path).sort()).toEqual([...paths, ...directories].sort());
      for (const row of rows)
        if (row.fileCount !== null)
          expect(row.fileCount).toBe(paths.filter((filePath) => filePath.startsWith(row.path)).length);
    }),
  );
});
