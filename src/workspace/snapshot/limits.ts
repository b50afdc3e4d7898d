import { createOperationError, type WaybillError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ByteBudget, CaptureContext } from './capture.ts';

export interface SnapshotLimits {
  budget: ByteBudget;
  /** A separate budget, so that ignored files cannot displace uncommitted ones. */
  ignoredBudget: ByteBudget;
  signal: AbortSignal;
  context: CaptureContext;
}

export async function runWithLimits<T>(
  maxBytes: number,
  context: CaptureContext,
  callback: (limits: SnapshotLimits) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(LIMITS.snapshotTimeoutMs);
  const ignoredBudget = { remaining: LIMITS.snapshotIgnoredBytes };
  try {
    return await callback({ budget: { remaining: maxBytes }, ignoredBudget, signal, context });
  } catch (error) {
    throw signal.aborted
      ? createSnapshotTooLargeError(`Listing the workspace took more than ${LIMITS.snapshotTimeoutMs / 1000} s.`)
      : error;
  }
}

/** Lists a directory that is not a repository. */
export async function listDirectory(
  root: string,
  signal: AbortSignal,
): Promise<{ files: string[]; ignored: string[] }> {
  const { walkDirectory } = await import('../fs/walk.ts');
  const keep = (): boolean => {
    signal.throwIfAborted();
    return true;
  };
  const { files, ignored } = await walkDirectory(root, '.', { limit: LIMITS.snapshotFiles, keep });
  if (files.length > LIMITS.snapshotFiles) throw createFileLimitError();
  return { files, ignored: ignored.map((entry) => entry.path) };
}

/** Returns the paths within `LIMITS.snapshotFiles` and the rest, which are those in the largest top-level directories. */
export function splitAtFileLimit(paths: string[]): [included: string[], overflow: string[]] {
  if (paths.length <= LIMITS.snapshotFiles) return [paths, []];
  const groups = Map.groupBy(paths, (path) => path.split('/', 1)[0]);
  const sorted = [...groups.values()].sort((a, b) => a.length - b.length).flat();
  return [sorted.slice(0, LIMITS.snapshotFiles), sorted.slice(LIMITS.snapshotFiles)];
}

/** Returns false for a nested repository, which git lists as a directory. */
export function isFilePath(path: string): boolean {
  return !path.endsWith('/');
}

export function createFileLimitError(): WaybillError {
  return createSnapshotTooLargeError(
    `The workspace has more than ${LIMITS.snapshotFiles} files that are neither committed nor ignored.`,
  );
}

function createSnapshotTooLargeError(message: string): WaybillError {
  return createOperationError(
    'snapshot_too_large',
    message,
    'Add generated directories to .gitignore, or work in a smaller directory.',
  );
}
