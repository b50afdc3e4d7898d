import { closeSync, constants, fstatSync, openSync, readSync, statSync, type Stats } from 'node:fs';
import { formatBytes } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { createOmittedResult, type OmittedResult, type Workspace } from '../../contracts/waybill.ts';
import { resolveConfinedPath, convertFileErrorToOmission, type ConfinedPath } from './paths.ts';

export interface FileBytes extends ConfinedPath {
  bytes: Uint8Array;
}

export type BufferAllocator = (size: number) => Buffer;

// The path is already resolved, so a symlink or pipe found when opening was substituted since. Windows lacks both
// flags.
const OPEN_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
const MAX_READ_ATTEMPTS = 5;

/** Reads a regular file inside `workspace`. Its type and size are checked before it is opened. */
export function readConfinedFile(workspace: Workspace, path: string): FileBytes | OmittedResult {
  const file = resolveConfinedPath(workspace, path);
  if (!file.ok) return file;
  try {
    const stats = statSync(file.absolute);
    return checkReadable(file.path, stats) ?? readResolvedFile({ ...file, size: stats.size });
  } catch (error) {
    return convertFileErrorToOmission(path, error);
  }
}

/** Returns an omission if the file type or size in `stats` prevents reading, otherwise null. */
export function checkReadable(path: string, stats: Stats): OmittedResult | null {
  if (stats.isDirectory())
    return createOmittedResult(
      'not_a_file',
      `${path} is a directory.`,
      'Select it by its own name to get the files in it.',
    );
  if (!stats.isFile()) return createOmittedResult('not_a_file', `${path} is a pipe, socket or device.`, 'Drop it.');
  if (stats.size <= LIMITS.fileOnDiskBytes) return null;
  return createOmittedResult(
    'too_large',
    `${path} is ${formatBytes(stats.size)}; the limit for a file on disk is ${formatBytes(LIMITS.fileOnDiskBytes)}.`,
    'Copy the relevant part into a smaller file.',
  );
}

/**
 * Reads a file that `resolveConfinedPath` has accepted, retrying if the number of bytes read differs from the file's
 * size. Pass `size` if `checkReadable` has just accepted the file, to save a system call.
 */
export function readResolvedFile(
  file: Pick<ConfinedPath, 'path' | 'absolute'> & { size?: number },
  allocate: BufferAllocator = Buffer.allocUnsafe,
): FileBytes | OmittedResult {
  const { path, absolute } = file;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(absolute, OPEN_FLAGS);
    for (let attempt = 0, size = file.size; attempt < MAX_READ_ATTEMPTS; attempt++, size = undefined) {
      if (size === undefined) {
        const stats = fstatSync(descriptor);
        const omission = checkReadable(path, stats);
        if (omission) return omission;
        size = stats.size;
      }
      const bytes = readExactSize(descriptor, allocate(size + 1));
      if (bytes) return { ok: true, path, absolute, bytes };
    }
    return createOmittedResult(
      'unreadable',
      `${path} kept changing while it was read.`,
      'Try again when it has been written.',
    );
  } catch (error) {
    return convertFileErrorToOmission(path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * Creates an allocator that returns consecutive slices of `arena`, and a new buffer for a request that does not fit.
 */
export function createArenaAllocator(arena: Buffer): BufferAllocator {
  let usedBytes = 0;
  return (size) =>
    usedBytes + size > arena.length ? Buffer.allocUnsafe(size) : arena.subarray(usedBytes, (usedBytes += size));
}

/**
 * Reads `buffer.length - 1` bytes, or returns null if the file size differs. The extra byte detects growth in the same
 * system call.
 */
function readExactSize(descriptor: number, buffer: Buffer): Uint8Array | null {
  const size = buffer.length - 1;
  let totalBytesRead = 0;
  let bytesRead: number;
  do {
    bytesRead = readSync(descriptor, buffer, totalBytesRead, size + 1 - totalBytesRead, totalBytesRead);
    totalBytesRead += bytesRead;
  } while (bytesRead > 0 && totalBytesRead < size);
  return totalBytesRead === size ? buffer.subarray(0, size) : null;
}
