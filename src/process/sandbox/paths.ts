import { type BigIntStats, lstatSync, realpathSync } from 'node:fs';
import { isUtf8 } from 'node:buffer';
import { dirname } from 'node:path';
import { ignoreErrors } from '../../util/ignore-errors.ts';

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE_PATTERN = /([\udc80-\udcff])/u;

/** Longer than a tick of the kernel's timestamp clock, and of a file system that stores whole seconds. */
const TIMESTAMP_RESOLUTION_MS = { fine: 20, coarse: 2000 };

/** Decodes a file name losslessly: in a name that is not UTF-8, each high byte becomes a lone surrogate. */
export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : ESCAPE_BASE + byte)).join('');
}

/** Reverses `decodePath`, for the file system functions. */
export function encodePath(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const parts = path.split(ESCAPED_BYTE_PATTERN);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** Encodes `values` as NUL-terminated records. */
export function encodeRecords(values: string[]): Buffer {
  return Buffer.from(encodePath(values.map((value) => `${value}\0`).join('')));
}

export function decodeRecords(bytes: Buffer): string[] {
  if (isUtf8(bytes)) return bytes.toString().split('\0').slice(0, -1);
  const records = bytes.toString('latin1').split('\0').slice(0, -1);
  return records.map((record) => decodePath(Buffer.from(record, 'latin1')));
}

export function isAtOrUnder(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === '/' ? '/' : `${directory}/`);
}

/** Returns the directories between `root` and `path`, excluding both. */
export function listAncestors(path: string, root: string): string[] {
  const ancestors: string[] = [];
  for (let parent = dirname(path); parent !== root && isAtOrUnder(parent, root); parent = dirname(parent))
    ancestors.push(parent);
  return ancestors;
}

export function findRealPath(path: string): string | undefined {
  return ignoreErrors(() => decodePath(realpathSync.native(encodePath(path), 'buffer')));
}

export function findStats(path: string): BigIntStats | undefined {
  return ignoreErrors(() => lstatSync(encodePath(path), { bigint: true, throwIfNoEntry: false }));
}

/**
 * Returns a value that changes whenever the file or directory listing at `path` does. It uses the inode change time,
 * which a program cannot set. A change so recent that the next one could get the same timestamp gives a unique value.
 */
export function getChangeSignature(path: string): string {
  const stats = ignoreErrors(() => lstatSync(encodePath(path), { throwIfNoEntry: false }));
  if (!stats) return '';
  const resolutionMs = stats.ctimeMs % 1000 === 0 ? TIMESTAMP_RESOLUTION_MS.coarse : TIMESTAMP_RESOLUTION_MS.fine;
  return Math.abs(Date.now() - stats.ctimeMs) < resolutionMs ? crypto.randomUUID() : `${stats.ino}:${stats.ctimeMs}`;
}
