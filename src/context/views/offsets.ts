/**
 * Returns a function that maps a UTF-16 offset to its UTF-8 offset. Offsets must not decrease, so all calls together
 * take one pass.
 */
export function createByteOffsetLookup(text: string, utf8: Uint8Array): (offset: number) => number {
  if (text.length === utf8.length) return (offset) => offset;
  let units = 0;
  let bytes = 0;
  return (offset) => {
    bytes += Buffer.byteLength(text.slice(units, offset));
    units = offset;
    return bytes;
  };
}

/** Returns a function that moves a declaration's start offset back to include the comments directly above it. */
export function createDocCommentLookup(
  text: string,
  comments: { start: number; end: number }[],
): (start: number) => number {
  const runStarts = new Map<number, number>();
  const extendStart = (start: number): number => {
    const gap = findWhitespaceBefore(text, start);
    return (gap.lineEnds <= 1 ? runStarts.get(gap.start) : undefined) ?? start;
  };
  for (const { start, end } of comments) {
    const leadingWhitespace = findWhitespaceBefore(text, start);
    // A trailing comment belongs to the code before it.
    const followsCode =
      leadingWhitespace.lineEnds === 0 && leadingWhitespace.start > 0 && !runStarts.has(leadingWhitespace.start);
    if (!followsCode) runStarts.set(findWhitespaceBefore(text, end).start, extendStart(start));
  }
  return extendStart;
}

export function findWhitespaceBefore(text: string, offset: number): { start: number; lineEnds: number } {
  let lineEnds = 0;
  for (; offset > 0 && ' \t\r\n'.includes(text[offset - 1]!); offset--) if (text[offset - 1] === '\n') lineEnds++;
  return { start: offset, lineEnds };
}
