import { setImmediate } from 'node:timers/promises';

const TIME_SLICE_MS = 10;
const BATCH_SIZE = 512;
let sliceDeadline = 0;

/**
 * Yields to the event loop at most once every 10 ms. Await it between steps of a long computation, so that a streaming
 * run is not blocked.
 */
export function yieldToEventLoop(): Promise<void> | undefined {
  // The upper bound prevents a backward clock adjustment from extending the time slice.
  const remainingMs = sliceDeadline - Date.now();
  if (remainingMs > 0 && remainingMs <= TIME_SLICE_MS) return undefined;
  return setImmediate().then(() => {
    sliceDeadline = Date.now() + TIME_SLICE_MS;
  });
}

/** Calls `mapBatch` on batches of `items`, yielding to the event loop between them, and concatenates the results. */
export async function mapInBatches<T, U = never>(items: T[], mapBatch: (batch: T[]) => U[] | void): Promise<U[]> {
  const results: U[] = [];
  for (let start = 0; start < items.length; start += BATCH_SIZE) {
    results.push(...(mapBatch(items.slice(start, start + BATCH_SIZE)) ?? []));
    await yieldToEventLoop();
  }
  return results;
}
