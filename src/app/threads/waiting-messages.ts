// The messages of a thread that the model has not received yet. The caller has checked that the ids are in its project.
import { createOperationError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import { cancelRun } from '../../runs/finalize.ts';
import { listPendingSteering } from '../../store/tables/work-state.ts';
import type { App } from '../app.ts';

/** Lists the first open run's unconsumed steering messages, and the runs that are queued behind it. */
export function listWaitingMessages({ store }: App, threadId: string): { steeringTexts: string[]; queuedRuns: Run[] } {
  const [firstRun, ...laterRuns] = store.runs.listUnfinished(threadId);
  return {
    steeringTexts: firstRun ? listPendingSteering(store.db, firstRun.id).map(({ text }) => text) : [],
    queuedRuns: laterRuns.map(({ id }) => store.runs.require(id)),
  };
}

/** Cancels the run `runId`. Throws if it is no longer queued. */
export function withdrawQueuedRun({ store }: App, runId: string): void {
  store.db.transaction(() => {
    const { status, number } = store.runs.require(runId);
    if (status !== 'queued') throw createOperationError('not_queued', `Run ${number} is ${status}; expected queued.`);
    cancelRun(store, runId);
  });
}
