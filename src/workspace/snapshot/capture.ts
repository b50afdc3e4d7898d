import { readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { UNSTORED_REASONS } from '../../contracts/records.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { statEntry } from '../fs/entry.ts';
import { joinRawPath } from '../fs/raw-path.ts';

export type UnstoredReason = keyof typeof UNSTORED_REASONS;

/** A file's state at one point in time. It has either `bytes` or an `unstoredReason`. */
export interface FileCapture {
  /** Detects a change if there is no `digest`. */
  fingerprint: string;
  digest?: Digest;
  bytes?: Uint8Array;
  mode?: number;
  unstoredReason?: UnstoredReason;
}

/** The number of bytes that may still be captured in memory. */
export interface ByteBudget {
  remaining: number;
}

/** What the snapshots of one run share. */
export interface CaptureContext {
  /** Only the digest of a withheld file is captured. */
  isWithheld(absolutePath: string): boolean;
  /** Earlier captures by absolute path. One is reused while its file's fingerprint is unchanged. */
  captures: Map<string, FileCapture>;
  /** The permission bits of the tracked files, which git does not record, by repository root and path. */
  trackedModes: Map<string, Map<string, number>>;
}

export const PERMISSION_BITS = 0o7777;

/** The coarsest timestamp resolution of common file systems. A newer file can change and keep its fingerprint. */
const TIMESTAMP_RESOLUTION_MS = 2000;

export function createCaptureContext(isWithheld: CaptureContext['isWithheld'] = () => false): CaptureContext {
  return { isWithheld, captures: new Map(), trackedModes: new Map() };
}

export function tryReserveBytes(budget: ByteBudget, bytes: number): boolean {
  if (bytes > budget.remaining || bytes > LIMITS.fileOnDiskBytes) return false;
  budget.remaining -= bytes;
  return true;
}

/**
 * Captures `paths`, with null for a missing file. Small files are read first, so that a few large ones cannot exhaust
 * `budget`.
 */
export function captureFiles(
  root: string,
  paths: Iterable<string>,
  budget: ByteBudget,
  context: CaptureContext,
): Map<string, FileCapture | null> {
  const captures = new Map<string, FileCapture | null>();
  const directories = new Map<string, boolean>();
  const files = [];
  for (const path of paths) {
    try {
      const stats = statEntry(root, path, directories);
      if (stats?.isFile()) files.push({ path, stats });
      else if (!stats?.isSymbolicLink()) captures.set(path, null);
      else captures.set(path, { unstoredReason: 'link', fingerprint: readlinkSync(joinRawPath(root, path)) });
    } catch (error) {
      captures.set(path, { unstoredReason: 'unreadable', fingerprint: getErrorCode(error) ?? '' });
    }
  }
  for (const { path, stats } of files.sort((a, b) => a.stats.size - b.stats.size))
    captures.set(path, captureFile(root, path, stats, tryReserveBytes(budget, stats.size), context));
  return captures;
}

export function captureContent(
  bytes: Uint8Array,
  fields: Pick<FileCapture, 'fingerprint' | 'mode'>,
  isWithheld: boolean,
): FileCapture {
  return { ...fields, digest: computeDigest(bytes), ...(isWithheld ? { unstoredReason: 'secret' } : { bytes }) };
}

export function isSameCapture(a: FileCapture | null, b: FileCapture | null): boolean {
  if (a === null || b === null) return a === b;
  return a.digest && b.digest ? a.digest === b.digest : a.fingerprint === b.fingerprint;
}

function captureFile(root: string, path: string, stats: Stats, fits: boolean, context: CaptureContext): FileCapture {
  const absolutePath = join(root, path);
  const fingerprint = `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}`;
  const cached = context.captures.get(absolutePath);
  if (cached?.fingerprint === fingerprint) return cached;

  let capture: FileCapture = { fingerprint, unstoredReason: 'too_large' };
  try {
    const fields = { fingerprint, mode: stats.mode & PERMISSION_BITS };
    if (fits) capture = captureContent(readFileSync(joinRawPath(root, path)), fields, context.isWithheld(absolutePath));
  } catch {
    capture = { fingerprint, unstoredReason: 'unreadable' };
  }
  if (Date.now() - stats.ctimeMs > TIMESTAMP_RESOLUTION_MS) context.captures.set(absolutePath, capture);
  return capture;
}
