// Ranks files while the user types. In a large workspace, checking every file for changes takes longer than the query,
// so the check runs in the background and benefits the next keystroke.
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { FileSuggestion, IndexProgress } from '../contracts/ui/suggestions.ts';
import { isUpdatingInBackground, startBackgroundUpdate } from './background-update.ts';
import { getIndexPath } from './index/location.ts';
import { isIndexUnavailable, withIndex } from './index/open.ts';
import { countIndexedFiles } from './index/segments.ts';
import { createIndexSource } from './index/source.ts';
import { queryIndex } from './query-index.ts';
import type { RankOptions } from './ranking/rank.ts';
import { rankWithoutWaiting } from './suggest.ts';

const LARGE_WORKSPACE_FILE_COUNT = 1000;
const REFRESH_INTERVAL_MS = 3000;

export interface InteractiveSuggestions {
  files: FileSuggestion[];
  /** Set while the index is not ready. The caller should repeat the query. */
  indexing: IndexProgress | null;
}

/** The time of the last check of each large index that this process has found usable, by index path. */
const refreshTimes = new Map<string, number>();

export async function rankInteractively(
  scope: WorkspaceContext,
  query: string,
  options: RankOptions,
): Promise<InteractiveSuggestions> {
  const indexPath = getIndexPath(scope);
  const refreshTime = refreshTimes.get(indexPath);
  const unchecked = refreshTime === undefined ? null : await queryLargeIndex(scope, query, options);
  if (unchecked) {
    if (performance.now() - refreshTime! > REFRESH_INTERVAL_MS) {
      refreshTimes.set(indexPath, performance.now());
      startBackgroundUpdate(scope);
    }
    return { files: unchecked, indexing: null };
  }
  refreshTimes.delete(indexPath);
  const result = await rankWithoutWaiting(scope, query, { ...options, updateInBackground: true, isScopeNew: true });
  if (!result) return { files: [], indexing: startBackgroundUpdate(scope) };
  if (!isUpdatingInBackground(scope)) refreshTimes.set(indexPath, performance.now());
  return { files: result.files, indexing: null };
}

/** Returns null if the index is small or unavailable. */
async function queryLargeIndex(
  scope: WorkspaceContext,
  query: string,
  options: RankOptions,
): Promise<FileSuggestion[] | null> {
  try {
    return await withIndex(scope, { busyTimeoutMs: 0 }, async (database) =>
      countIndexedFiles(database) < LARGE_WORKSPACE_FILE_COUNT
        ? null
        : queryIndex(database, createIndexSource(scope), query, options),
    );
  } catch (error) {
    if (isIndexUnavailable(error)) return null;
    throw error;
  }
}
