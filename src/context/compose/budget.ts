import { LIMITS } from '../../contracts/limits.ts';
import { getItemKey, type Blocker } from '../../contracts/waybill.ts';
import type { Candidate } from '../selection/candidate.ts';
import type { BudgetLimit } from './input.ts';
import { BYTES_PER_TOKEN, createOverBudgetBlocker, formatCandidateSize, type SizedCandidate } from './over-budget.ts';
import { createOmittedItem, type ContentSize, type PreparedItem } from '../derive/prepared.ts';

/** One limit over everything composed. Candidates are offered in order, and each is accepted in full or rejected. */
export interface ContextBudget {
  /** Returns one result for each item, in the order offered. */
  getResults(): PreparedItem[];
  offer(prepared: PreparedItem): void;
  /**
   * Returns whether `candidate` can be rejected without reading it: `overflowMeasuredBytes` is exceeded, and its size
   * makes it unlikely to fit.
   */
  isUnlikelyToFit(candidate: Candidate): boolean;
  decline(candidate: Candidate): void;
  canFit(extra: ContentSize): boolean;
  /** Evicts the most recently accepted items until `extra` fits, and returns whether any were evicted. */
  evictToFit(extra: ContentSize, evictable: 'automatic' | 'all'): boolean;
  /** Returns a blocker if any explicit item did not fit. `notice` is the cost of the omission notice. */
  getBlocker(notice: ContentSize): Blocker | null;
}

export function createBudget(limit: BudgetLimit): ContextBudget {
  const [maxTokens, maxBytes] = [limit.tokens ?? Infinity, limit.bytes ?? Infinity];
  const used: ContentSize = { tokens: 0, bytes: 0 };
  const results = new Map<string, PreparedItem>();
  /** Each accepted result, with the narrower view of the same item that it replaced. */
  const accepted: { prepared: PreparedItem; narrower: PreparedItem | undefined }[] = [];
  const rejectedExplicit: SizedCandidate[] = [];
  let overflowMeasuredBytes = 0;

  const canFit = (extra: ContentSize): boolean =>
    used.tokens + extra.tokens <= maxTokens && used.bytes + extra.bytes <= maxBytes;
  const setResult = (prepared: PreparedItem): void => {
    const key = getItemKey(prepared.item);
    const { tokens, bytes } = getCostDelta(prepared, results.get(key));
    used.tokens += tokens;
    used.bytes += bytes;
    results.set(key, prepared);
  };
  const rejectCandidate = (
    candidate: Candidate,
    measured: PreparedItem | null,
    narrower: PreparedItem | undefined,
  ): void => {
    const rejected = {
      candidate,
      tokens: measured?.cost.tokens ?? null,
      bytes: measured?.cost.bytes ?? candidate.source.size!,
    };
    if (!candidate.automatic) rejectedExplicit.push(rejected);
    const message = `${candidate.id} (${formatCandidateSize(rejected)}) does not fit in what is left of the budget.`;
    const remedy = 'Raise the budget, drop something else, or select a smaller view of it.';
    const measuredItem = measured?.item;
    const sourceInfo = measuredItem && {
      digest: measuredItem.source_digest,
      size: measuredItem.source_bytes,
      encoding: measuredItem.encoding,
    };
    const omittedResult = createOmittedItem(
      measured?.candidate ?? candidate,
      { code: 'over_budget', message, remedy },
      sourceInfo,
    );
    setResult(narrower ? keepNarrowerView(narrower, omittedResult) : omittedResult);
  };

  return {
    canFit,
    getResults: () => [...results.values()],

    offer(prepared) {
      const narrower = results.get(getItemKey(prepared.item));
      if (!prepared.content) return setResult(narrower ? keepNarrowerView(narrower, prepared) : prepared);
      if (canFit(getCostDelta(prepared, narrower))) {
        accepted.push({ prepared, narrower });
        return setResult(prepared);
      }
      overflowMeasuredBytes += prepared.item.view === 'cells' ? prepared.cost.bytes : (prepared.item.source_bytes ?? 0);
      rejectCandidate(prepared.candidate, prepared, narrower);
    },

    isUnlikelyToFit({ source, viewRequest: want, id }) {
      // A file's size does not predict the size of a part of it, or of a notebook's cells.
      if (overflowMeasuredBytes <= LIMITS.overflowMeasuredBytes || !source.ok || !want.whole || id.endsWith('.ipynb'))
        return false;
      return !canFit({ tokens: source.size / BYTES_PER_TOKEN, bytes: source.size });
    },

    decline: (candidate) => rejectCandidate(candidate, null, results.get(getItemKey(candidate))),

    evictToFit(extra, evictable) {
      const initialCount = accepted.length;
      while (
        !canFit(extra) &&
        accepted.length > 0 &&
        (evictable === 'all' || accepted.at(-1)!.prepared.candidate.automatic)
      ) {
        const { prepared, narrower } = accepted.pop()!;
        rejectCandidate(prepared.candidate, prepared, narrower);
      }
      return accepted.length < initialCount;
    },

    getBlocker(notice) {
      if (rejectedExplicit.length === 0) return null;
      const acceptedSizes = accepted.map(({ prepared }) => ({ candidate: prepared.candidate, ...prepared.cost }));
      const explicitSizes = [...acceptedSizes.filter(({ candidate }) => !candidate.automatic), ...rejectedExplicit];
      return createOverBudgetBlocker(explicitSizes, limit, notice);
    },
  };
}

function getCostDelta({ cost }: PreparedItem, replaced: PreparedItem | undefined): ContentSize {
  return replaced ? { tokens: cost.tokens - replaced.cost.tokens, bytes: cost.bytes - replaced.cost.bytes } : cost;
}

/**
 * Returns the pinned `narrower` view with a remark, when the `wider` tracked view of the same file could not be sent.
 */
function keepNarrowerView(narrower: PreparedItem, wider: PreparedItem): PreparedItem {
  if (!narrower.content) return narrower;
  const remark = `Only what was chosen is sent, not the tracked view: ${wider.item.omission?.message}`;
  return { ...narrower, item: { ...narrower.item, remark } };
}
