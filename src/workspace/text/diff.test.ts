import { applyPatch } from 'diff';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { createUnifiedDiff } from './diff.ts';

it('formats changed, new and deleted files like git', async () => {
  expect(await createUnifiedDiff('a.ts', 'a\nb\n', 'a\nc\n')).toBe(
    '--- a/a.ts\n+++ b/a.ts\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n',
  );
  expect(await createUnifiedDiff('a.ts', null, 'a\n')).toBe('--- /dev/null\n+++ b/a.ts\n@@ -0,0 +1,1 @@\n+a\n');
  expect(await createUnifiedDiff('a\n+b', '', null)).toBe('--- "a/a\\n+b"\n+++ /dev/null\n');
  expect(await createUnifiedDiff('a.ts', 'a', 'a')).toBe('');
});

it('produces a diff that transforms the old text into the new text', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '-') });
  await fc.assert(
    fc.property(text, text, async (before, after) => {
      expect(applyPatch(before, await createUnifiedDiff('a', before, after))).toBe(after);
    }),
  );
});
