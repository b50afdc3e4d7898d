import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { generateLines, applyExactPatch } from '../../../test/support/frames.ts';
import { createInMemoryThread } from '../../../test/support/ledger.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { createBlockPatch } from './patch.ts';

async function createDiff(before: string, after: string) {
  const input = createInMemoryThread().input({ before, after });
  const patch = await createBlockPatch(input.payload.blocks[0]!, input.payload.blocks[1]!, input);
  return patch && decodeUtf8(patch.bytes);
}

test('a patch reproduces the new text exactly, for any line endings and for lines that resemble diff syntax', async () => {
  const fragment = fc.constantFrom(
    'a',
    'b',
    '\n',
    '\n',
    '\r\n',
    '\r',
    '-- x',
    '++ x',
    '@@ -1 +1 @@',
    '\\',
    '\ufeff',
    '\u2028',
    '😀',
  );
  const text = fc.array(fragment, { maxLength: 30 }).map((fragments) => fragments.join(''));
  await fc.assert(
    fc.property(text, text, async (before, after) => {
      fc.pre(before !== after);
      expect(applyExactPatch(before, (await createDiff(before, after))!)).toBe(after);
    }),
    { numRuns: 500 },
  );
});

test('creates no patch for a completely rewritten file', async () => {
  expect(await createDiff(generateLines('old', 5000), generateLines('new', 5000))).toBeNull();
});
