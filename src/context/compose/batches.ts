import type { Candidate } from '../selection/candidate.ts';

/** The limits of one read and cache lookup batch: a few milliseconds of work, on data that fits in the CPU cache. */
export const BATCH_LIMITS = { files: 128, bytes: 512 * 1024 };

/** Splits `candidates` into batches. Adjacent candidates with the same ID stay in one batch. */
export function* splitIntoBatches(candidates: Candidate[]): Iterable<Candidate[]> {
  let batch: Candidate[] = [];
  let batchBytes = 0;
  for (const candidate of candidates) {
    if ((batch.length >= BATCH_LIMITS.files || batchBytes >= BATCH_LIMITS.bytes) && candidate.id !== batch.at(-1)!.id) {
      yield batch;
      [batch, batchBytes] = [[], 0];
    }
    batch.push(candidate);
    batchBytes += candidate.source.size ?? 0;
  }
  if (batch.length > 0) yield batch;
}
