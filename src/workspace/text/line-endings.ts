export type LineEnding = '\n' | '\r\n';

/** Returns the line ending of `bytes`, or null if they are binary, have no line ending, or mix LF and CRLF. */
export function detectLineEnding(bytes: Buffer): LineEnding | null {
  if (bytes.includes(0) || !bytes.includes('\n')) return null;
  if (!bytes.includes('\r\n')) return '\n';
  return /(?<!\r)\n/.test(bytes.toString('latin1')) ? null : '\r\n';
}

/** Converts every line ending to `lineEnding`. The Latin-1 round trip preserves all other bytes, in any charset. */
export function convertLineEndings(bytes: Buffer, lineEnding: LineEnding): Buffer {
  return Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, lineEnding), 'latin1');
}
