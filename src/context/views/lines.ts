// Lines end at LF, as they do for git and grep. All offsets are UTF-8 bytes.
export const LF = 0x0a;

/** Returns a Buffer view of `bytes` without copying. Buffer searches are native. */
export function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/**
 * Returns a function that maps a byte offset to its line number. Offsets must not decrease, so all calls together take
 * one pass.
 */
export function createLineNumberLookup(utf8: Uint8Array): (offset: number) => number {
  const bytes = toBuffer(utf8);
  let line = 1;
  let lineEnd = bytes.indexOf(LF);
  return (offset) => {
    for (; lineEnd !== -1 && lineEnd < offset; line++) lineEnd = bytes.indexOf(LF, lineEnd + 1);
    return line;
  };
}

/**
 * Returns a function that maps a line number to its start offset, or to the length beyond the last line. Line numbers
 * must not decrease.
 */
export function createLineOffsetLookup(utf8: Uint8Array): (line: number) => number {
  const bytes = toBuffer(utf8);
  let current = 1;
  let offset = 0;
  return (line) => {
    for (; current < line && offset < bytes.length; current++) offset = bytes.indexOf(LF, offset) + 1 || bytes.length;
    return offset;
  };
}

export function isWhitespace(byte: number | undefined): boolean {
  return byte === 0x20 || (byte !== undefined && byte >= 0x09 && byte <= 0x0d);
}

/** Returns whether there is only whitespace between `offset` and the end (`direction` 1) or start (-1) of its line. */
export function isAtLineEdge(utf8: Uint8Array, offset: number, direction: 1 | -1): boolean {
  let index = direction === 1 ? offset : offset - 1;
  while (utf8[index] !== LF && isWhitespace(utf8[index])) index += direction;
  return utf8[index] === LF || utf8[index] === undefined;
}

export function isBlank(utf8: Uint8Array, start: number, end: number): boolean {
  while (start < end && isWhitespace(utf8[start])) start++;
  return start >= end;
}
