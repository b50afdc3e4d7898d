import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createUnifiedDiff } from '../../src/workspace/text/diff.ts';
import { parseDiff } from './parse.ts';

const linesArbitrary = fc.array(fc.constantFrom('a', '', '-- x', '++ y', '@@ -1 +1 @@', '\\ z', ' b'), {
  maxLength: 20,
});

test('keeps every diff line with its line numbers in the old and new file', async () => {
  await fc.assert(
    fc.property(linesArbitrary, linesArbitrary, async (before, after) => {
      const joinLines = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
      const diff = await createUnifiedDiff('f', joinLines(before), joinLines(after));
      const parsed = parseDiff(diff);
      expect(parsed.filter(({ kind }) => kind === 'note').length).toBeLessThanOrEqual(2);
      for (const line of parsed) {
        if (line.before !== null) expect(line.text).toBe(before[line.before - 1]);
        if (line.after !== null) expect(line.text).toBe(after[line.after - 1]);
      }
    }),
  );
});
