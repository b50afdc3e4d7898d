import type { LineRange } from '../../contracts/waybill.ts';
import { createLineNumberLookup, createLineOffsetLookup } from './lines.ts';

/** Sorts `ranges` and merges those that overlap or are adjacent. */
export function mergeRanges(ranges: LineRange[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const [from, to] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

/** Counts lines. A trailing newline does not start a new line. */
export function countLines(utf8: Uint8Array): number {
  return utf8.length === 0 ? 0 : createLineNumberLookup(utf8)(utf8.length - 1);
}

/**
 * Extracts `ranges` from a text, clamped to its length; `lines` is empty if none of them exists. A single range is
 * verbatim. With several, each is preceded by a label such as `[lines 10-40]`.
 */
export function extractRanges(
  utf8: Uint8Array,
  ranges: LineRange[],
): { body: Uint8Array; lines: LineRange[]; whole: boolean } {
  const lineCount = countLines(utf8);
  const lines = mergeRanges(
    ranges
      .map(([from, to]): LineRange => [Math.max(1, from), Math.min(lineCount, to)])
      .filter(([from, to]) => from <= to),
  );
  const getLineOffset = createLineOffsetLookup(utf8);
  const sliceRange = ([from, to]: LineRange): Uint8Array => utf8.subarray(getLineOffset(from), getLineOffset(to + 1));
  const body =
    lines.length === 1
      ? sliceRange(lines[0]!)
      : Buffer.concat(lines.flatMap((range) => [Buffer.from(`[lines ${range.join('-')}]\n`), sliceRange(range)]));
  return { body, lines, whole: lines.length <= 1 && body.length === utf8.length };
}
