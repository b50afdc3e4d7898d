import type { Blocker, WaybillItem, Waybill } from '../../contracts/waybill.ts';
import { createWaybillBuilder, type OmissionNotice } from './assemble.ts';
import { openDerivedCache } from '../derive/cache.ts';
import type { Candidate } from '../selection/candidate.ts';
import { gatherCandidates } from '../selection/gather-candidates.ts';
import type { ComposeInput } from './input.ts';
import { createCandidatePreparer, type CandidatePreparer } from '../derive/prepare.ts';
import type { PreparedItem } from '../derive/prepared.ts';

/** The stages that every composition uses. A driver decides only their order and what stays in memory. */
export interface Stages {
  candidates: Candidate[];
  /** Reads, hashes, decodes, screens, takes the view and counts. */
  preparer: CandidatePreparer;
  /** Adds the next results, in sending order, to the payload's digest and totals. */
  record(this: void, results: PreparedItem[]): void;
  /** Reports that `candidateCount` more candidates are done, and throws if the composition was aborted. */
  reportProgress(this: void, candidateCount: number): void;
}

export interface DriverResult {
  items: WaybillItem[];
  notice: OmissionNotice;
  blockers: Blocker[];
}

/** Expands the selection, runs `drive` over the shared stages and returns the waybill. */
export async function runPipeline(
  input: ComposeInput,
  drive: (stages: Stages) => Promise<DriverResult>,
): Promise<Waybill> {
  const { candidates, remarks } = await gatherCandidates(input);
  const cache = openDerivedCache(input.scope.cacheDir);
  const builder = createWaybillBuilder(input);
  let doneCount = 0;
  try {
    const result = await drive({
      candidates,
      preparer: createCandidatePreparer(input.scope, cache, input),
      record: builder.add,
      reportProgress(candidateCount) {
        input.onProgress?.((doneCount += candidateCount), candidates.length);
        input.signal?.throwIfAborted();
      },
    });
    return builder.build({ ...result, remarks });
  } finally {
    cache.save();
  }
}
