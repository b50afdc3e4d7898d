const SAMPLE_WINDOW_COUNT = 8;
const SAMPLE_WINDOW_BYTES = 32;
const MAX_CONTROL_RATIO = 0.05;

/**
 * Excludes bell, backspace and escape, which appear in terminal logs, and the whitespace from tab to carriage return.
 */
const IS_CONTROL = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte === 0x7f || (byte < 0x20 && byte !== 0x1b && (byte < 0x07 || byte > 0x0d))),
);

/**
 * Returns whether `bytes`, in an ASCII-compatible charset, contain a NUL or too many control characters to be text.
 * This runs for every file, so the full count is taken only if one of a few evenly spaced samples contains a control
 * character.
 */
export function isControlHeavy(bytes: Uint8Array): boolean {
  if (findByte(bytes, 0) !== -1) return true;
  const step = Math.max(SAMPLE_WINDOW_BYTES, Math.ceil(bytes.length / SAMPLE_WINDOW_COUNT));
  for (let start = 0; start < bytes.length; start += step) {
    if (countControlBytes(bytes, start, Math.min(bytes.length, start + SAMPLE_WINDOW_BYTES)) === 0) continue;
    return countControlBytes(bytes, 0, bytes.length) > Math.max(1, bytes.length * MAX_CONTROL_RATIO);
  }
  return false;
}

/** Returns whether the first escape sequence is the one that switches ISO-2022-JP to Japanese. */
export function hasIso2022JpEscape(bytes: Uint8Array): boolean {
  const offset = findByte(bytes, 0x1b);
  return offset !== -1 && bytes[offset + 1] === 0x24 && (bytes[offset + 2] === 0x42 || bytes[offset + 2] === 0x40);
}

/** Returns the index of `byte`, or -1. Buffer's `indexOf` is native, and many times faster than Uint8Array's. */
function findByte(bytes: Uint8Array, byte: number): number {
  return Buffer.prototype.indexOf.call(bytes, byte);
}

function countControlBytes(bytes: Uint8Array, start: number, end: number): number {
  let count = 0;
  for (let offset = start; offset < end; offset++) count += IS_CONTROL[bytes[offset]!]!;
  return count;
}
