import { createArenaAllocator } from '../../workspace/fs/read.ts';
import type { Candidate } from '../selection/candidate.ts';
import type { DerivePool } from './worker-pool.ts';
import { BATCH_LIMITS, splitIntoBatches } from '../compose/batches.ts';
import { isCacheMiss, type LoadedCandidate, type CandidatePreparer } from './prepare.ts';
import type { PreparedItem } from './prepared.ts';

/**
 * Large enough to amortize the cost of a worker message, and small enough that the workers finish at about the same
 * time.
 */
const BATCH_BYTES = 96 * 1024;
/**
 * Each worker loads and compiles its own tokenizer and parsers, which takes about as long as tokenizing this many
 * bytes.
 */
const WORK_PER_THREAD = 3 * 1024 * 1024;
/** Parsing a file takes a few times as long as tokenizing it. */
const PARSE_WEIGHT = 3;

interface LoadedGroup {
  loaded: (LoadedCandidate | PreparedItem)[];
  /** The batches that workers are still processing. */
  pendingBatches: Set<Promise<unknown>>;
  buffer: Buffer;
}

/**
 * Prepares candidates that are not limited by a budget, and yields them in order, one group at a time. Groups reuse
 * their buffers, so a body is valid only until the next group is requested. Cache misses go to workers that have
 * capacity and are otherwise derived on this thread, so reading never gets far ahead of deriving.
 */
export async function* prepareCandidates(
  candidates: Candidate[],
  preparer: CandidatePreparer,
): AsyncIterable<PreparedItem[]> {
  const totalWork = sumBy(candidates, estimateWork);
  const pendingGroups: LoadedGroup[] = [];
  const freeBuffers: Buffer[] = [];
  let [seenWork, missedWork] = [0, 0];
  let pool: DerivePool | undefined;

  const startGroup = async (members: Candidate[]): Promise<LoadedGroup> => {
    const buffer = freeBuffers.pop() ?? Buffer.allocUnsafe(2 * BATCH_LIMITS.bytes);
    const group: LoadedGroup = {
      loaded: preparer.load(members, createArenaAllocator(buffer)),
      pendingBatches: new Set(),
      buffer,
    };
    const misses = group.loaded.filter(isCacheMiss);
    seenWork += sumBy(members, estimateWork);
    missedWork += sumBy(misses, ({ candidate }) => estimateWork(candidate));
    const threadCount = Math.floor(((totalWork - seenWork) * (missedWork / seenWork)) / WORK_PER_THREAD);
    // A single changed file does not predict the miss rate of the rest.
    if (!pool && misses.length > 1 && threadCount > 0)
      pool = (await import('./worker-pool.ts')).startDerivePool(threadCount);

    for (const batch of splitIntoWorkerBatches(misses)) {
      const workerResults = pool?.trySubmit(batch.map(({ job }) => job));
      if (!workerResults) await preparer.derive(batch);
      else {
        // If the worker fails, the batch is derived on this thread when its group finishes.
        const pendingBatch: Promise<unknown> = workerResults
          .then((results) => results && preparer.derive(batch, results))
          .then(() => group.pendingBatches.delete(pendingBatch));
        group.pendingBatches.add(pendingBatch);
      }
    }
    return group;
  };

  const finishGroup = async ({ loaded, pendingBatches, buffer }: LoadedGroup): Promise<PreparedItem[]> => {
    await Promise.all(pendingBatches);
    const results: PreparedItem[] = [];
    for (const entry of loaded) {
      const result = preparer.finish(entry);
      results.push(result instanceof Promise ? await result : result);
    }
    freeBuffers.push(buffer);
    return results;
  };

  try {
    for (const members of splitIntoBatches(candidates)) {
      pendingGroups.push(await startGroup(members));
      while (pendingGroups[0]?.pendingBatches.size === 0) yield await finishGroup(pendingGroups.shift()!);
    }
    for (const group of pendingGroups) yield await finishGroup(group);
  } finally {
    pool?.close();
  }
}

function* splitIntoWorkerBatches(misses: LoadedCandidate[]): Iterable<LoadedCandidate[]> {
  let [start, bytes] = [0, 0];
  for (const [index, { job }] of misses.entries()) {
    bytes += job.bytes.length;
    if (bytes < BATCH_BYTES && index + 1 < misses.length) continue;
    yield misses.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
}

function estimateWork({ source, viewRequest: want }: Candidate): number {
  return source.ok ? source.size * (want.whole === 'full' ? 1 : PARSE_WEIGHT) : 0;
}

function sumBy<T>(items: T[], getValue: (item: T) => number): number {
  return items.reduce((total, item) => total + getValue(item), 0);
}
