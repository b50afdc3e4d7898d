// Runs large index updates on worker threads, because the main thread may be streaming a run.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { IndexProgress } from '../contracts/ui/suggestions.ts';
import { getDistPath } from '../util/installation.ts';
import { raceWithSignal } from '../util/promises.ts';
import { WORKER_OPTIONS } from '../util/worker-options.ts';
import { getIndexPath } from './index/location.ts';
import type { UpdateOptions } from './index/update-files.ts';

const MAX_WORKERS = 4;
const MIN_FILES_PER_WORKER = 500;

interface BackgroundUpdate {
  workers: Worker[];
  cacheDirectory: string;
  getProgress(): IndexProgress;
  /** Resolves when all workers have exited, also after a failure. */
  exited: Promise<unknown>;
  waiterCount: number;
}

/** By index path. */
const updates = new Map<string, BackgroundUpdate>();

/** Starts an update unless one is running, and returns its progress. It does not keep the process alive. */
export function startBackgroundUpdate(scope: WorkspaceContext): IndexProgress {
  return getOrStartUpdate(scope, 1).getProgress();
}

export function isUpdatingInBackground(scope: WorkspaceContext): boolean {
  return updates.has(getIndexPath(scope));
}

/**
 * Starts an update of about `fileCount` files unless one is running, and waits until it ends. The index is outdated
 * afterwards if the update failed.
 */
export async function waitForBackgroundUpdate(
  scope: WorkspaceContext,
  fileCount: number,
  { signal, onProgress }: UpdateOptions,
): Promise<void> {
  const workerCount = Math.min(MAX_WORKERS, availableParallelism(), Math.floor(fileCount / MIN_FILES_PER_WORKER));
  const update = getOrStartUpdate(scope, Math.max(1, workerCount));
  const reportProgress = (): void => {
    const { done, total } = update.getProgress();
    onProgress?.(done, Math.max(total, fileCount));
  };
  for (const worker of update.workers) worker.on('message', reportProgress).ref();
  update.waiterCount++;
  try {
    await raceWithSignal(update.exited, signal);
  } finally {
    update.waiterCount--;
    for (const worker of update.workers) {
      worker.off('message', reportProgress);
      if (update.waiterCount === 0) worker.unref();
    }
  }
}

/** Terminates the updates that write to `cacheDirectory`. The segments that they have committed are kept. */
export async function stopBackgroundUpdates(cacheDirectory: string): Promise<void> {
  const running = [...updates.values()].filter((update) => update.cacheDirectory === cacheDirectory);
  await Promise.all(running.flatMap(({ workers }) => workers.map((worker) => worker.terminate())));
}

function getOrStartUpdate(scope: WorkspaceContext, count: number): BackgroundUpdate {
  return updates.getOrInsertComputed(getIndexPath(scope), (path) => {
    const progress = Array.from({ length: count }, (): IndexProgress => ({ done: 0, total: 0 }));
    const workers = progress.map((_, index) => {
      const worker = new Worker(getDistPath('index.worker.js'), {
        ...WORKER_OPTIONS,
        workerData: { scope, shard: { index, count } },
      });
      worker.on('message', (message: IndexProgress) => (progress[index] = message));
      // A caller that needs the index repeats the update on the main thread, which raises the same error.
      worker.on('error', () => {});
      worker.unref();
      return worker;
    });
    const exits = workers.map((worker) => new Promise((resolve) => worker.once('exit', resolve)));
    return {
      workers,
      cacheDirectory: scope.cacheDir,
      getProgress: () =>
        progress.reduce((sum, { done, total }) => ({ done: sum.done + done, total: sum.total + total })),
      exited: Promise.all(exits).then(() => updates.delete(path)),
      waiterCount: 0,
    };
  });
}
