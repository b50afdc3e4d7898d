// Use cases on stored runs. The caller has already checked that a thread or run id is in its project.
import type { Run } from '../../contracts/records.ts';
import type { Waybill } from '../../contracts/waybill.ts';
import { cancelRun } from '../../runs/finalize.ts';
import { getFinalReply } from '../../runs/follow.ts';
import type { App } from '../app.ts';

export function getRun(app: App, runId: string): Run {
  return app.store.runs.require(runId);
}

export function findRunByNumber(app: App, threadId: string, runNumber: number): Run | undefined {
  return app.store.runs.findByNumber(threadId, runNumber);
}

/** Lists a thread's last `limit` runs, or all of them. */
export function listThreadRuns(app: App, threadId: string, limit?: number): Run[] {
  return app.store.runs.list(threadId, limit);
}

/** Returns the thread's running run, or else its first queued run. */
export function findFirstOpenRun(app: App, threadId: string): Run | undefined {
  const [open] = app.store.runs.listUnfinished(threadId);
  return open && getRun(app, open.id);
}

/** Returns 0 if the thread has no run. */
export function getLastRunNumber(app: App, threadId: string): number {
  return app.store.runs.list(threadId, 1)[0]?.number ?? 0;
}

export function isQueuedBehindAnotherRun(app: App, run: Run): boolean {
  return (app.store.runs.listUnfinished(run.thread)[0]?.id ?? run.id) !== run.id;
}

export function getRunWaybill(app: App, run: Run): Waybill {
  return app.store.runs.getWaybill(run);
}

export function getRunReply(app: App, run: Run): string {
  return getFinalReply(app.store, run);
}

export function listRecentPrompts(app: App, projectId: string, limit: number): string[] {
  return app.store.runs.listRecentPrompts(projectId, limit);
}

/** Cancels those of `runIds` that are open. The newest is first, so that no queued run starts when the active one ends. */
export function cancelOpenRuns(app: App, runIds: string[]): void {
  for (const { id } of app.store.runs.listUnfinished().toReversed()) if (runIds.includes(id)) cancelRun(app.store, id);
}
