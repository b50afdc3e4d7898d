import { existsSync } from 'node:fs';
import { WaybillError } from '../../contracts/errors.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { getSqliteErrorCode, SQLITE_CODES } from '../../store/sqlite.ts';
import { deleteDatabase, type IndexDatabase, openIndexDatabase } from './database.ts';
import { copyCheckoutIndex, createIndexDirectory, getIndexPath } from './location.ts';

const { busy, readOnly, io, full, cannotOpen } = SQLITE_CODES;
const UNAVAILABLE_CODES: (number | undefined)[] = [busy, readOnly, io, full, cannotOpen];

export interface OpenOptions {
  busyTimeoutMs: number;
  signal?: AbortSignal;
}

/**
 * Calls `callback` with the workspace's index, which is created if it is missing. If the index is corrupt, it is deleted
 * and `callback` is called again with an empty one.
 */
export async function withIndex<Result>(
  scope: WorkspaceContext,
  { busyTimeoutMs, signal }: OpenOptions,
  callback: (database: IndexDatabase) => Promise<Result>,
): Promise<Result> {
  const path = getIndexPath(scope);
  if (!existsSync(path)) {
    createIndexDirectory(path, scope.workspace.root);
    copyCheckoutIndex(scope, path);
  }
  for (let isRetry = false; ; isRetry = true) {
    try {
      using database = openIndexDatabase(path, busyTimeoutMs);
      return await callback(database);
    } catch (error) {
      // Corruption can cause any error while a value is decoded, so it is assumed unless the cause is known.
      if (isRetry || signal?.aborted || error instanceof WaybillError || isIndexUnavailable(error)) throw error;
      deleteDatabase(path);
    }
  }
}

/** Returns whether `error` means that the index is locked, or that its directory cannot be written. */
export function isIndexUnavailable(error: unknown): boolean {
  return UNAVAILABLE_CODES.includes(getSqliteErrorCode(error)) || (error instanceof Error && 'syscall' in error);
}
