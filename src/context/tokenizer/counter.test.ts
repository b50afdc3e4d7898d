import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import vocabulary from 'gpt-tokenizer/bpeRanks/o200k_base';
import { countTokens as reference } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { countTokens } from './count-tokens.ts';
import { lookUpOrInsertRank } from './ranks.ts';
import { ranks } from './vocabulary.ts';

const countReferenceTokens = (text: string) => reference(text, { disallowedSpecial: new Set() });

test('counting word by word matches the reference tokenizer', async () => {
  const edgeCaseFragments = [
    ..."\n\r \t\v/;}_-'aZs09éЖ表あ٣²😀\u0301\u0085\u00a0\u1680\u2028\u3000\ufeff\0",
    'word',
    "'ll",
    "'lL",
    "'v",
    'E',
    '\r\n',
    '  ',
    '1234',
  ];
  const texts = fc
    .array(fc.constantFrom(...edgeCaseFragments), { maxLength: 24, size: 'max' })
    .map((parts) => parts.join(''));
  await fc.assert(
    fc.property(fc.oneof(texts, texts, fc.string({ unit: 'grapheme' })), async (text) => {
      expect(await countTokens(text)).toBe(countReferenceTokens(text));
    }),
    { numRuns: 8000 },
  );
});

test('matches the reference tokenizer on a large real file', async () => {
  const bytes = readFileSync(new URL('../../../package-lock.json', import.meta.url));
  expect(await countTokens(bytes)).toBe(countReferenceTokens(bytes.toString()));
});

test('the packed table maps every word to its rank and contains no other text', () => {
  const words = vocabulary.filter((word) => typeof word === 'string');
  const expectedRanks = new Map(vocabulary.map((word, rank) => [word, rank]));
  const lookups = words.flatMap((word, index) => [word, word.slice(1), word.slice(0, -1), word + words.at(index - 1)]);
  // Words that start with a BOM are listed as bytes, and the tokenizer adds them as text.
  const mismatches = lookups.filter(
    (word) => !word.startsWith('\ufeff') && lookUpOrInsertRank(ranks, word) !== expectedRanks.get(word),
  );
  expect(mismatches).toEqual([]);
});

test('counts a special token as plain text', async () => {
  expect(await countTokens('<|endoftext|>')).toBeGreaterThan(1);
});

test.each(['a', ' ', '=', '😀'])('a 2 MiB line of %j is counted', async (character) => {
  const repeats = (2 * 1024 * 1024) / Buffer.byteLength(character);
  const count = await countTokens(character.repeat(repeats));
  expect(count / (countReferenceTokens(character.repeat(4096)) * (repeats / 4096))).toBeCloseTo(1, 1);
});
