// Parsing is most of the cost of a skeleton, and most parsed text is then hidden. So a fast prescan removes the
// contents of bodies first, and the parser reads the rest. The parser still determines every cut.

/** A span that the parser can skip. If `guess` is `body`, the parser must confirm that it lies in a body. */
export type SkipSpan = [start: number, end: number, guess?: 'body'];

export interface ReducedText {
  text: string;
  /** Maps an offset in the reduced text to the offset in the original text. */
  toOriginalOffset(offset: number): number;
}

export function removeSkippedSpans(text: string, skips: SkipSpan[], placeholder: string = '_'): ReducedText {
  const keptParts: string[] = [];
  const placeholderOffsets: number[] = [];
  const shifts = [0];
  let readOffset = 0;
  for (const [start, end] of skips) {
    const shift = shifts.at(-1)!;
    keptParts.push(text.slice(readOffset, start));
    placeholderOffsets.push(start - shift);
    shifts.push(shift + end - start - placeholder.length);
    readOffset = end;
  }
  keptParts.push(text.slice(readOffset));
  return {
    text: keptParts.join(placeholder),
    toOriginalOffset: (offset) => offset + shifts[countBelow(placeholderOffsets, offset)]!,
  };
}

/** Returns the offset after the quote that closes a literal whose content starts at `from`, or -1. */
export function findLiteralEnd(text: string, from: number, quote: string): number {
  for (let index = text.indexOf(quote, from); index !== -1; index = text.indexOf(quote, index + 1)) {
    let backslashCount = 0;
    while (text[index - 1 - backslashCount] === '\\') backslashCount++;
    if (backslashCount % 2 === 0) return index + quote.length;
  }
  return -1;
}

/** Returns the offset after the next `closer`, or -1. */
export function findOffsetAfter(text: string, closer: string, from: number): number {
  const index = text.indexOf(closer, from);
  return index === -1 ? -1 : index + closer.length;
}

export function findLineEnd(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end === -1 ? text.length : end;
}

function countBelow(sorted: number[], value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
