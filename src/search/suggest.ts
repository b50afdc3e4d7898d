// The entry points for ranking a workspace's files. They differ in how long they wait for the index.
import { existsSync } from 'node:fs';
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { FileSuggestion } from '../contracts/ui/suggestions.ts';
import { isUpdatingInBackground, startBackgroundUpdate, waitForBackgroundUpdate } from './background-update.ts';
import { IN_MEMORY, type IndexDatabase, openIndexDatabase } from './index/database.ts';
import { getIndexPath } from './index/location.ts';
import { isIndexUnavailable, withIndex } from './index/open.ts';
import { listIndexedPaths } from './index/segments.ts';
import { createIndexSource } from './index/source.ts';
import type { UpdateOptions } from './index/update-files.ts';
import { applySmallUpdates, updateIndex } from './index/update.ts';
import { queryIndex } from './query-index.ts';
import type { RankOptions } from './ranking/rank.ts';

const BUSY_TIMEOUT_MS = 1000;
const NO_WAIT_BUSY_TIMEOUT_MS = 25;

export interface Suggestions {
  files: FileSuggestion[];
  /** Set if the stored index could not be used. */
  notice?: string;
}

/** Brings the index up to date, however long that takes, and ranks the files for `query`. */
export async function rankWorkspaceFiles(
  scope: WorkspaceContext,
  query: string,
  options: RankOptions & UpdateOptions & { isScopeNew?: boolean },
): Promise<Suggestions> {
  const source = createIndexSource(scope, options);
  const openOptions = { busyTimeoutMs: BUSY_TIMEOUT_MS, signal: options.signal };
  const updateAndQuery = async (database: IndexDatabase): Promise<Suggestions> => {
    // The tree may have changed while the workers ran, so it is walked again.
    await updateIndex(database, createIndexSource(scope), options);
    return { files: await queryIndex(database, source, query, options) };
  };
  try {
    let changedFileCount = 0;
    const files = await withIndex(scope, openOptions, async (database) => {
      if (isUpdatingInBackground(scope)) return null;
      const status = await applySmallUpdates(database, source);
      changedFileCount = status.changedFileCount;
      return status.areFilesCurrent && status.isHistoryCurrent ? queryIndex(database, source, query, options) : null;
    });
    if (files) return { files };
    await waitForBackgroundUpdate(scope, changedFileCount, options);
    return await withIndex(scope, openOptions, updateAndQuery);
  } catch (error) {
    if (!isIndexUnavailable(error)) throw error;
    using database = openIndexDatabase(IN_MEMORY, 0);
    const notice = `The search index ${getIndexPath(scope)} is locked or cannot be written, so a temporary index was built.`;
    return { ...(await updateAndQuery(database)), notice };
  }
}

export interface ImmediateSuggestions {
  files: FileSuggestion[];
  indexedPaths: string[];
}

export interface ImmediateOptions extends RankOptions {
  /** See `createIndexSource`. */
  isScopeNew?: boolean;
  /** Whether a large update is started in the background. A process that is about to exit would not finish it. */
  updateInBackground: boolean;
}

/** Ranks the files for `query` after at most a small update. Returns null if the index is not ready. */
export async function rankWithoutWaiting(
  scope: WorkspaceContext,
  query: string,
  options: ImmediateOptions,
): Promise<ImmediateSuggestions | null> {
  const source = createIndexSource(scope, options);
  const runQuery = async (database: IndexDatabase): Promise<ImmediateSuggestions> => ({
    files: await queryIndex(database, source, query, options),
    indexedPaths: listIndexedPaths(database),
  });
  const checkoutScope = { ...scope, workspace: { ...scope.workspace, root: scope.workspace.origin } };
  const openOptions = { busyTimeoutMs: NO_WAIT_BUSY_TIMEOUT_MS };
  try {
    // A new worktree has nearly the same files as its checkout, and `queryIndex` checks each result against them.
    if (!existsSync(getIndexPath(scope)) && existsSync(getIndexPath(checkoutScope))) {
      const result = await withIndex(checkoutScope, openOptions, runQuery);
      if (result.files.length > 0) return result;
    }
    return await withIndex(scope, openOptions, async (database) => {
      const { areFilesCurrent, isHistoryCurrent, isUsable } = await applySmallUpdates(database, source);
      const result = isUsable ? await runQuery(database) : null;
      if (options.updateInBackground && !(areFilesCurrent && isHistoryCurrent)) startBackgroundUpdate(scope);
      return result;
    });
  } catch (error) {
    if (isIndexUnavailable(error)) return null;
    throw error;
  }
}
