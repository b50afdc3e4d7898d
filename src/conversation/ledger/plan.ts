import type { DeliveryInput, DeliveryPlan, Ledger } from '../../contracts/ledger.ts';
import type { ContextBlock } from '../../contracts/waybill.ts';
import { chooseDeliveryStrategy } from './strategy.ts';
import {
  toCarriedItem,
  type ItemCopy,
  getLatestCopies,
  getUnrequestedCopies,
  createBodyPlacement,
  hasSameContent,
  updateAttachedMessages,
} from './copies.ts';
import { planAppendOnlyDelivery } from './append-only-plan.ts';
import { pruneToolResults } from '../pruning/prune.ts';
import { invalidateHistory } from '../pruning/state.ts';
import { createPendingNotices } from './notices.ts';
import { getPatchBytesByDigest } from './patch.ts';
import { rebuildLedger, countReusablePlacements, rewriteHistory } from './rebuild.ts';
import { reviewLedger } from './review.ts';
import { estimateConversationSize } from '../request/size.ts';
import { createCacheStateResolver, hasCacheExpired, findCacheInvalidation, isReasoningValid } from './cache-state.ts';

export const EMPTY_LEDGER: Ledger = { placements: [], stale: null };

/** Plans how a payload is delivered to a conversation. Pure: it reads only `input` and does not mutate it. */
export async function planDelivery(input: DeliveryInput): Promise<DeliveryPlan> {
  const { facts, messages, before } = input;
  const requested = new Map(input.payload.blocks.map((block) => [block.key, block]));
  if (!facts.rebuildable) return planAppendOnlyDelivery(requested, input);

  const copies = getLatestCopies(input.ledger);
  const ledgerReview = reviewLedger(copies, requested, input);
  const strategy = await chooseDeliveryStrategy(ledgerReview, input);
  const isAppend = strategy.type === 'append';
  const patches = isAppend ? strategy.patches : [];

  let ledger = recordRunMetadata(input, copies, requested);
  if (!isAppend) ledger = rebuildLedger(ledger, strategy.cut, ledgerReview, input);
  else if (strategy.cut) ledger = rewriteHistory(ledger, strategy.cut, ledgerReview, input);
  const newPlacements = isAppend
    ? ledgerReview.newBlocks.map((block) => createBodyPlacement(block, before, before))
    : [];
  const placements = [...ledger.placements, ...newPlacements, ...patches.map((patch) => patch.placement)];
  ledger.placements = placements
    .concat(createPendingNotices(placements, requested, input))
    .sort((a, b) => a.before - b.before);

  const pruning = pruneToolResults({ ...input, ledger });
  ledger = pruning.ledger;

  const reusableCount = strategy.cut ? countReusablePlacements(input.ledger.placements, strategy.cut) : Infinity;
  const getCacheState = createCacheStateResolver(
    Math.min(reusableCount, (pruning.pruned && ledger.last?.cached) ?? Infinity),
    input,
  );
  const patchedKeys = new Set(patches.map((patch) => patch.placement.block.key));
  const items: DeliveryPlan['items'] = {};
  for (const [key, block] of requested) {
    const copy = copies.get(key);
    const isCurrent = copy !== undefined && hasSameContent(copy.block, block);
    items[key] = patchedKeys.has(key)
      ? { delivery: 'patched', cache: 'cold' }
      : { delivery: isAppend && copy ? 'held' : 'sent', cache: getCacheState(isCurrent ? copy : undefined) };
  }

  const invalidation = findCacheInvalidation(input);
  const isCacheLost = hasCacheExpired(input) || (invalidation && input.ledger.last);
  return {
    ledger,
    items,
    carried: getUnrequestedCopies(placements, requested).map(toCarriedItem),
    added: ledger.placements.slice(isAppend ? input.ledger.placements.length : 0),
    patches: getPatchBytesByDigest(patches),
    rebuild: invalidation ?? strategy.cause,
    coldTokens: isCacheLost ? estimateConversationSize(ledger, messages).total : 0,
    pruned: pruning.pruned,
  };
}

/**
 * Returns the ledger with this run's holder, edit counts and attachments recorded, before any placement is added or
 * moved.
 */
function recordRunMetadata(
  input: DeliveryInput,
  copies: Map<string, ItemCopy>,
  requested: Map<string, ContextBlock>,
): Ledger {
  const { ledger, facts, messages, before } = input;
  const edits = Object.fromEntries(Object.entries(ledger.edits ?? {}).filter(([key]) => requested.has(key)));
  const placements = [...ledger.placements];
  for (const [key, { body, index, block: held }] of copies) {
    const block = requested.get(key);
    if (!block) continue;
    placements[index] = updateAttachedMessages(body, block, before);
    if (held.digest !== block.digest && held.source_digest !== block.source_digest) edits[key] = (edits[key] ?? 0) + 1;
  }
  const next: Ledger = {
    ...ledger,
    placements,
    stale: null,
    foreign: undefined,
    holder: facts.holder,
    effort: facts.effort,
    preamble: facts.preamble ?? ledger.preamble,
    preambleSize: facts.preambleSize ?? ledger.preambleSize,
    edits,
  };
  if (!findCacheInvalidation(input)) return next;
  const uncached = { ...next, last: undefined, clearingIgnored: undefined };
  const canKeepClearing = !ledger.cleared?.length || facts.pruning?.canClear;
  return isReasoningValid(input) && canKeepClearing ? uncached : invalidateHistory(uncached, messages, 0);
}
