// Use cases for a process that has terminated, and for a store that has failed.
import type { WaybillError } from '../contracts/errors.ts';
import { translateStoreError } from '../store/store.ts';
import { interruptOrphanedRuns } from '../runs/finalize.ts';
import type { App } from './app.ts';

export { isOwnerAlive } from '../store/tables/leases.ts';

/** Marks the runs whose owner process has terminated as interrupted, in every project. */
export function recoverOrphanedRuns(app: App): void {
  interruptOrphanedRuns(app.store);
}

/** Recovers orphaned runs, and starts the queue of every thread that still has an open run. */
export function resumeQueuedRuns(app: App): void {
  interruptOrphanedRuns(app.store);
  for (const { thread } of app.store.runs.listUnfinished()) app.queue.startProcessing(thread);
}

/** Returns the expected error for a SQLite failure of the store in `home`, or undefined for any other `error`. */
export function explainStoreError(error: unknown, home: App['home']): WaybillError | undefined {
  return translateStoreError(error, home.store);
}

/** Returns the paths of the files that SQLite keeps the store of `home` in. */
export function listStoreFiles(home: App['home']): string[] {
  return ['', '-wal', '-shm'].map((suffix) => home.store + suffix);
}
