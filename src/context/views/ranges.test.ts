import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { LineRange } from '../../contracts/waybill.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { countLines, mergeRanges, extractRanges } from './ranges.ts';

function extractSampleRanges(...ranges: LineRange[]) {
  const { body, ...rest } = extractRanges(Buffer.from('one\r\ntwö\n\nfour\nfive'), ranges);
  return { text: decodeUtf8(body), ...rest };
}

test('returns a single range verbatim', () => {
  expect(extractSampleRanges([1, 2])).toEqual({ text: 'one\r\ntwö\n', lines: [[1, 2]], whole: false });
});

test('labels each of several ranges with its line numbers', () => {
  expect(extractSampleRanges([4, 99], [2, 2]).text).toBe('[lines 2-2]\ntwö\n[lines 4-5]\nfour\nfive');
});

test('reports ranges that cover every line as whole', () => {
  expect(extractSampleRanges([3, 9], [1, 2])).toMatchObject({ lines: [[1, 5]], whole: true });
});

test('returns nothing for a range past the end', () => {
  expect(extractSampleRanges([6, 9])).toEqual({ text: '', lines: [], whole: false });
});

test('a trailing newline does not start a line', () => {
  expect(['', '\n', 'a', 'a\n', 'a\n\n', 'a\nb'].map((text) => countLines(Buffer.from(text)))).toEqual([
    0, 1, 1, 1, 2, 2,
  ]);
});

test('merged ranges cover the same lines, sorted and non-adjacent', async () => {
  const range = fc.tuple(fc.integer({ min: 1, max: 30 }), fc.nat(5)).map(([from, n]): LineRange => [from, from + n]);
  const getCoveredLines = (ranges: LineRange[]) =>
    new Set(ranges.flatMap(([from, to]) => Array.from({ length: to - from + 1 }, (_, index) => from + index)));
  await fc.assert(
    fc.property(fc.array(range), (ranges) => {
      const merged = mergeRanges(ranges);
      expect(getCoveredLines(merged)).toEqual(getCoveredLines(ranges));
      expect(merged.every(([from], index) => index === 0 || from > merged[index - 1]![1] + 1)).toBe(true);
    }),
  );
});
