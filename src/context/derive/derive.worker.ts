import { parentPort } from 'node:worker_threads';
import { runDeriveJob, type DeriveResult, type DeriveJob } from './derive.ts';

// Batches are processed in arrival order. An error terminates the worker, and its batches are then processed on the
// main thread.
let previous = Promise.resolve();
parentPort?.on('message', (jobs: DeriveJob[]) => {
  previous = previous.then(async () => {
    const results: DeriveResult[] = [];
    for (const job of jobs) results.push(await runDeriveJob(job));
    parentPort?.postMessage(results);
  });
});
