import { statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { IndexDatabase } from './database.ts';
import { isHistoryWithin, loadHistoryHeader, readHead, updateHistory } from './history.ts';
import { planUpdate } from './plan.ts';
import type { IndexSource } from './source.ts';
import { applyUpdate, type UpdateOptions } from './update-files.ts';

/** A small update takes about as long as a query. The limits are sizes, not times, so the outcome is reproducible. */
const SMALL_UPDATE = { fileCount: 200, byteCount: 500_000, commitCount: 200 };
const MAX_MISSING_FRACTION = 0.1;

/** One of `count` disjoint parts of an update, which can run in parallel. */
export interface Shard {
  index: number;
  count: number;
}

/** Brings the files and the history up to date, or the part of them that belongs to `shard`. */
export async function updateIndex(
  database: IndexDatabase,
  source: IndexSource,
  options: UpdateOptions,
  shard: Shard = { index: 0, count: 1 },
): Promise<void> {
  const updateCommits = async (): Promise<void> => {
    if (shard.index > 0) return;
    const head = await readHead(source);
    if (head !== loadHistoryHeader(database).head) await updateHistory(database, source, head);
  };
  const updateFiles = async (): Promise<void> => {
    const plan = await planUpdate(database, source);
    const changedFiles = plan.changedFiles.filter(({ path }) => crc32(path) % shard.count === shard.index);
    await applyUpdate(
      database,
      source,
      { ...plan, changedFiles, treeSignature: shard.count > 1 ? null : plan.treeSignature },
      options,
    );
  };
  // Both must settle before the caller closes `database`.
  for (const result of await Promise.allSettled([updateCommits(), updateFiles()])) {
    if (result.status === 'rejected') throw result.reason;
  }
}

export interface IndexStatus {
  areFilesCurrent: boolean;
  isHistoryCurrent: boolean;
  /** Whether the index has most of the workspace's files, although some may be outdated. */
  isUsable: boolean;
  changedFileCount: number;
}

/** Updates the files if few have changed, and the history if it is short. Returns the resulting status. */
export async function applySmallUpdates(database: IndexDatabase, source: IndexSource): Promise<IndexStatus> {
  const [head, plan] = await Promise.all([readHead(source), planUpdate(database, source)]);
  const paths = plan.changedFiles.map(({ path }) => path);
  const areFilesCurrent =
    paths.length <= SMALL_UPDATE.fileCount && getTotalSize(source.root, paths) <= SMALL_UPDATE.byteCount;
  if (areFilesCurrent) await applyUpdate(database, source, plan, {});

  let isHistoryCurrent = head === loadHistoryHeader(database).head;
  if (!isHistoryCurrent && areFilesCurrent && (await isHistoryWithin(source, head, SMALL_UPDATE.commitCount))) {
    await updateHistory(database, source, head);
    isHistoryCurrent = true;
  }
  return {
    areFilesCurrent,
    isHistoryCurrent,
    isUsable: areFilesCurrent || plan.newFraction <= MAX_MISSING_FRACTION,
    changedFileCount: paths.length,
  };
}

function getTotalSize(root: string, paths: string[]): number {
  let byteCount = 0;
  for (const path of paths) {
    try {
      byteCount += statSync(join(root, path)).size;
    } catch {
      // A file that cannot be accessed is not read either.
    }
  }
  return byteCount;
}
