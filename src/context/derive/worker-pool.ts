import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { getDistPath } from '../../util/installation.ts';
import { WORKER_OPTIONS } from '../../util/worker-options.ts';
import type { DeriveResult, DeriveJob } from './derive.ts';

const MAX_WORKERS = 3;
/** Large enough that a worker does not go idle while the main thread processes its own batch. */
const MAX_BATCHES_IN_FLIGHT = 6;

export interface DerivePool {
  /** Submits `jobs` to a worker, or returns null if all are busy. The promise resolves to null if the worker fails. */
  trySubmit(jobs: DeriveJob[]): Promise<DeriveResult[] | null> | null;
  close(): void;
}

interface PoolWorker {
  worker: Worker;
  pendingResolvers: ((results: DeriveResult[] | null) => void)[];
}

let backgroundPool: DerivePool | undefined;

/**
 * Derives `jobs` on a worker that lives as long as the process, without keeping it alive. Returns null if no worker is
 * available.
 */
export function deriveInBackground(jobs: DeriveJob[]): Promise<DeriveResult[] | null> | null {
  return (backgroundPool ??= startDerivePool(1)).trySubmit(jobs);
}

/** Starts up to `requestedCount` workers, limited by the number of spare cores. */
export function startDerivePool(requestedCount: number): DerivePool {
  const workerCount = Math.min(MAX_WORKERS, availableParallelism() - 1, requestedCount);
  const threads = new Set<PoolWorker>();
  for (let index = 0; index < workerCount; index++) {
    const thread: PoolWorker = {
      worker: new Worker(getDistPath('derive.worker.js'), WORKER_OPTIONS),
      pendingResolvers: [],
    };
    threads.add(thread);
    thread.worker.on('message', (results: DeriveResult[]) => {
      thread.pendingResolvers.shift()?.(results);
      if (thread.pendingResolvers.length === 0) thread.worker.unref();
    });
    // Ignores the error: the main thread repeats the work, and so raises any real error itself.
    thread.worker.on('error', () => {});
    thread.worker.on('exit', () => {
      threads.delete(thread);
      for (const resolve of thread.pendingResolvers.splice(0)) resolve(null);
    });
  }
  return {
    trySubmit(jobs) {
      const thread = [...threads].find(({ pendingResolvers: waiting }) => waiting.length < MAX_BATCHES_IN_FLIGHT);
      if (!thread) return null;
      thread.worker.ref();
      // `bytes` may be a view of a much larger buffer, all of which `postMessage` would copy.
      const copies = jobs.map((job) => ({ ...job, bytes: new Uint8Array(job.bytes) }));
      thread.worker.postMessage(
        copies,
        copies.map(({ bytes }) => bytes.buffer),
      );
      return new Promise((resolve) => thread.pendingResolvers.push(resolve));
    },
    close() {
      for (const { worker } of threads) void worker.terminate();
    },
  };
}
