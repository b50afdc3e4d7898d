import { WaybillError } from '../../contracts/errors.ts';
import type { PruneResult } from '../../contracts/ui/thread-list.ts';
import { listAutomationThreadIds } from '../../store/search/thread-queries.ts';
import { eraseUnusedBytes } from '../../store/thread-index/erase.ts';
import type { App } from '../app.ts';
import { assertThreadIdle, type ProjectLocation } from '../project/location.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { deleteThreadResources, describeUndoneContent } from './threads.ts';
import { describeDiscardLoss } from './worktrees.ts';

const DAY_MS = 24 * 60 * 60_000;

/**
 * Deletes the threads of finished automation runs. The threads of one run are deleted together, or all kept if any of
 * them is active, was updated within `olderThanDays`, or has the only copy of a change.
 */
export async function pruneAutomationThreads(
  app: App,
  location: ProjectLocation,
  { olderThanDays = 0, dryRun = false }: { olderThanDays?: number; dryRun?: boolean },
): Promise<PruneResult> {
  assertNotInsideRun(app.env, 'Pruning threads');
  const { db, threads } = app.store;
  const project = location.project.id;
  const oldIds = new Set(listAutomationThreadIds(db, project, app.now() - olderThanDays * DAY_MS));
  const idsByRun = Map.groupBy(
    listAutomationThreadIds(db, project, Number.MAX_SAFE_INTEGER),
    (id) => threads.require(id).automation,
  );
  const result: PruneResult = { deleted: [], kept: [], warnings: [] };
  for (const ids of idsByRun.values()) {
    if (!ids.every((id) => oldIds.has(id))) continue;
    const reason = await findRetentionReason(app, ids);
    if (reason) {
      result.kept.push(...ids.map((id) => ({ id, reason })));
      continue;
    }
    // Deleting the run's own thread also deletes the threads of its steps.
    for (const id of ids)
      if (!dryRun && threads.get(id)) result.warnings.push(...(await deleteThreadResources(app, location, id, false)));
    result.deleted.push(...ids);
  }
  if (!dryRun && result.deleted.length > 0) eraseUnusedBytes(db);
  return result;
}

async function findRetentionReason(app: App, ids: string[]): Promise<string | undefined> {
  try {
    for (const id of ids) {
      assertThreadIdle(app, id);
      const loss = describeUndoneContent(app, id) ?? (await describeDiscardLoss(app, app.store.threads.require(id)));
      if (loss) return loss;
    }
    return undefined;
  } catch (error) {
    if (error instanceof WaybillError) return error.message;
    throw error;
  }
}
