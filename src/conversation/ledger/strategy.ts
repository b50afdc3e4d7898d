import type { InvalidationCause, DeliveryInput } from '../../contracts/ledger.ts';
import { createBlockPatch, type Patch } from './patch.ts';
import { type RewriteStart, getRewriteStart, countReusablePlacements, FULL_REWRITE } from './rebuild.ts';
import type { StaleEntry, LedgerReview } from './review.ts';
import { estimateConversationSize } from '../request/size.ts';
import {
  findCacheInvalidation,
  hasCacheExpired,
  hasExplicitCache,
  isCacheWarm,
  isReasoningValid,
} from './cache-state.ts';
import { estimateReasoningLoss } from './reasoning.ts';

/** Below this many rewritten tokens, a rebuild is cheap enough to prefer over making the model apply a patch. */
const CHEAP_REWRITE_TOKENS = 8000;
/**
 * The maximum fraction of a request that patches may take. Beyond it, they cost more model attention than they save.
 */
const MAX_PATCH_FRACTION = 0.2;

export type DeliveryStrategy = { cause: InvalidationCause | null } & (
  | { type: 'rebuild'; cut: RewriteStart }
  /** Keeps every placement. If `cut` is set, the redundant reads from that point on become references. */
  | { type: 'append'; patches: Patch[]; cut: RewriteStart | null }
);

/** Chooses between rebuilding the conversation and appending to it. */
export async function chooseDeliveryStrategy(review: LedgerReview, input: DeliveryInput): Promise<DeliveryStrategy> {
  const { ledger } = input;
  const { staleEntries } = review;
  const isNew = ledger.holder === undefined && ledger.placements.length === 0;
  if (isNew || ledger.foreign) return { type: 'rebuild', cut: FULL_REWRITE, cause: null };

  const filterBySeverity = (severity: StaleEntry['severity']): StaleEntry[] =>
    staleEntries.filter((entry) => entry.severity === severity);
  const [mandatory, retiredReads, optional] = [
    filterBySeverity('must'),
    filterBySeverity('retire'),
    filterBySeverity('may'),
  ];
  // A change of model or effort can lose the cache but keep the reasoning, which a rebuild would then strip.
  const keepsReasoning =
    findCacheInvalidation(input) !== null &&
    isReasoningValid(input) &&
    estimateReasoningLoss(ledger, input.messages, 0) > 0;
  if (staleEntries.length > 0 && !isCacheWarm(input) && !keepsReasoning) {
    const firstCause =
      findEarliestCause(mandatory) ??
      findEarliestCause([...retiredReads, ...optional]) ??
      findEarliestCause(staleEntries);
    const expired = firstCause && mandatory.length === 0 && hasCacheExpired(input);
    const cause = expired ? { ...firstCause, reason: `the cache expired, and ${firstCause.reason}` } : firstCause;
    return { type: 'rebuild', cut: FULL_REWRITE, cause };
  }

  if (shouldCreateExplicitCache(review, input))
    return {
      type: 'rebuild',
      cut: FULL_REWRITE,
      cause: { reason: 'the context is now large enough to cache', item: null },
    };

  const cut = getRewriteStart(staleEntries, ledger.placements);
  if (mandatory.length > 0) return { type: 'rebuild', cut, cause: findEarliestCause(mandatory) };
  const patches = optional.length === 0 ? [] : await createPatchesIfCheaper(review, cut, input);
  if (!Array.isArray(patches)) return { type: 'rebuild', cut, cause: patches ?? findEarliestCause(optional) };
  return {
    type: 'append',
    patches,
    cut: retiredReads.length > 0 ? getRewriteStart(retiredReads, ledger.placements) : null,
    cause: findEarliestCause(retiredReads),
  };
}

/** Only the head goes in an explicit cache, so new blocks that make the context worth caching must be moved there. */
function shouldCreateExplicitCache({ newBlocks }: LedgerReview, input: DeliveryInput): boolean {
  const { facts, ledger, messages, payload } = input;
  const minTokens = facts.explicitCacheMinTokens ?? null;
  if (minTokens === null || hasExplicitCache(input) || newBlocks.every(({ transient }) => transient)) return false;
  const tokens = payload.blocks.reduce((sum, block) => sum + (block.transient ? 0 : block.tokens), 0);
  return tokens >= Math.max(minTokens, estimateConversationSize(ledger, messages).history);
}

/**
 * Returns the patches if they are cheaper than a rebuild. Otherwise returns the item that prevents patching, or null if
 * a rebuild is cheap or `facts.updates` is `whole`.
 */
async function createPatchesIfCheaper(
  review: LedgerReview,
  cut: RewriteStart,
  input: DeliveryInput,
): Promise<Patch[] | InvalidationCause | null> {
  const { ledger, messages, facts } = input;
  const { ends, total } = estimateConversationSize(ledger, messages);
  // A new explicit cache is billed in full, however little of it changed.
  const reusableTokens =
    cut.seq === 0 && hasExplicitCache(input) ? 0 : (ends[countReusablePlacements(ledger.placements, cut) - 1] ?? 0);
  const reasoningLoss = estimateReasoningLoss(ledger, messages, cut.seq);
  if (total - reusableTokens + reasoningLoss < CHEAP_REWRITE_TOKENS || facts.updates === 'whole') return null;

  const patches: Patch[] = [];
  const existingPatchTokens = ledger.placements.reduce(
    (sum, placement) => sum + (placement.form === 'patch' ? placement.tokens : 0),
    0,
  );
  let addedTokens = 0;
  for (const { copy, block } of review.changes) {
    const patch = await createBlockPatch(copy.block, block, input);
    if (!patch) return { reason: `${block.id} changed too much for a patch`, item: block.id };
    patches.push(patch);
    addedTokens += patch.placement.tokens;
    if (existingPatchTokens + addedTokens > MAX_PATCH_FRACTION * (total + addedTokens + reasoningLoss)) {
      return { reason: `${block.id} changed, and patches passed a fifth of the request`, item: block.id };
    }
  }
  return patches;
}

/** Returns the cause of the earliest stale entry, which is the one that invalidates the cached prefix. */
function findEarliestCause(staleEntries: StaleEntry[]): InvalidationCause | null {
  const getSortIndex = (entry: StaleEntry): number => entry.index ?? Infinity;
  let first = staleEntries[0];
  if (!first) return null;
  for (const entry of staleEntries) {
    if (entry.seq < first.seq || (entry.seq === first.seq && getSortIndex(entry) < getSortIndex(first))) first = entry;
  }
  return { reason: first.reason, item: first.item };
}
