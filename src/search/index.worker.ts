// Updates one workspace's index, and posts the progress.
import { parentPort, workerData } from 'node:worker_threads';
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { IndexProgress } from '../contracts/ui/suggestions.ts';
import { withIndex } from './index/open.ts';
import { createIndexSource } from './index/source.ts';
import { type Shard, updateIndex } from './index/update.ts';

const BUSY_TIMEOUT_MS = 5000;
const PROGRESS_INTERVAL_FILES = 50;

const { scope, shard } = workerData as { scope: WorkspaceContext; shard: Shard };

function postProgress(done: number, total: number): void {
  if (done % PROGRESS_INTERVAL_FILES === 0) parentPort?.postMessage({ done, total } satisfies IndexProgress);
}

void withIndex(scope, { busyTimeoutMs: BUSY_TIMEOUT_MS }, (database) =>
  updateIndex(database, createIndexSource(scope), { onProgress: postProgress }, shard),
);
