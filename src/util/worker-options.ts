import type { WorkerOptions } from 'node:worker_threads';

/**
 * Options for every worker thread. V8 otherwise reserves 512 MiB of writable memory for each thread's compiled code,
 * which counts against a data size limit (`ulimit -d`) and aborts the process when the limit is reached.
 */
export const WORKER_OPTIONS: WorkerOptions = { execArgv: [], resourceLimits: { codeRangeSizeMb: 32 } };
