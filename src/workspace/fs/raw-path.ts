// File names that are not UTF-8. Each non-ASCII byte of such a path segment is represented by a lone surrogate,
// U+DC80 to U+DCFF, so that the path is a string and still identifies its file.
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';

const SURROGATE_OFFSET = 0xdc00;

/** Decodes a path, or a list of NUL-separated paths, without loss. */
export function decodeRawPath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replaceAll(/[^/\0]+/g, (segment) => {
    const segmentBytes = Buffer.from(segment, 'latin1');
    if (isUtf8(segmentBytes)) return segmentBytes.toString();
    return segment.replaceAll(/[\x80-\xff]/g, (byte) => String.fromCharCode(SURROGATE_OFFSET + byte.charCodeAt(0)));
  });
}

/** The inverse of `decodeRawPath`. */
export function encodeRawPath(path: string): Buffer {
  const parts = path.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - SURROGATE_OFFSET) : Buffer.from(part))),
  );
}

/** Joins `root` and `path` into an argument for `node:fs`. */
export function joinRawPath(root: string, path: string): string | Buffer {
  return path.isWellFormed() ? join(root, path) : encodeRawPath(join(root, path));
}
