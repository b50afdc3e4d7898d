// Decides when a batch of old tool results is worth the cache that pruning it invalidates.
import type { Ledger, PrunedBatch, PruningFacts } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import { type CacheInput, isCacheWarm } from '../ledger/cache-state.ts';
import { truncateSeqRanges } from '../ledger/history.ts';
import { estimateReasoningLoss, listSignedReplies } from '../ledger/reasoning.ts';
import { estimateConversationSize, getPreambleTokens, getTokenizerRatio } from '../request/size.ts';
import { type Batch, selectBatch } from './batch.ts';
import { getCachePrice } from './cache-price.ts';
import { invalidateHistory } from './state.ts';

/**
 * Every batch rewrites the results that stay after it, so that cost decides the batch size: the saving must repay it
 * within this many requests. Values from 6 to 9 give the lowest bill on recorded conversations.
 */
const BATCH_PAYBACK_REQUESTS = 7;
/** The messages between the pruned results are rewritten once, whatever the batch size. This bounds the whole cost. */
const TOTAL_PAYBACK_REQUESTS = 30;

export type PruningInput = CacheInput & { messages: Message[] };

export interface PruningResult {
  ledger: Ledger;
  pruned?: PrunedBatch;
}

/**
 * Prunes the old tool results if that is expected to lower the bill, or regardless of cost if `force` is set. Returns
 * `input.ledger` itself if nothing changes. Pure, so a restart or a preview makes the same decision.
 */
export function pruneToolResults(input: PruningInput, { force = false } = {}): PruningResult {
  const { ledger, messages, facts } = input;
  const batch = facts.pruning && selectBatch(ledger, messages, facts.pruning);
  if (!facts.pruning || !batch) return { ledger };

  const [first] = batch.results;
  if (first) {
    const key = batch.by === 'provider' ? 'cleared' : 'pruned';
    const next = { ...ledger, [key]: [...(ledger[key] ?? []), ...batch.results.map(({ seq }) => seq)] };
    const tokens = estimateConversationSize(ledger, messages).total - estimateConversationSize(next, messages).total;
    if (tokens > 0 && (force || isBatchWorthwhile(input, facts.pruning, batch, tokens))) {
      const stripsReasoning = losesReasoning(input, facts.pruning, batch);
      return {
        ledger: {
          ...(stripsReasoning ? invalidateHistory(next, messages, first.seq) : next),
          last: truncateLastRequest(input, first.seq),
          batchStarts: [first.seq, ...batch.remaining.slice(0, 1).map(({ seq }) => seq)],
        },
        pruned: { count: batch.results.length, tokens, by: batch.by },
      };
    }
  }

  // The marker of a batch that was just pruned stays until a request has read the cache entry there.
  const unsentStarts = (ledger.batchStarts ?? []).filter((seq) => seq > getLastSentSeq(ledger));
  const nextStart = Math.min(first?.seq ?? Infinity, batch.remaining[0]?.seq ?? Infinity);
  const batchStarts = [...new Set([...unsentStarts, nextStart])].filter(Number.isFinite);
  return { ledger: String(batchStarts) === String(ledger.batchStarts ?? []) ? ledger : { ...ledger, batchStarts } };
}

function isBatchWorthwhile(input: PruningInput, facts: PruningFacts, batch: Batch, freedTokens: number): boolean {
  const { ledger, messages } = input;
  const { cacheRead, cacheWrite } = getCachePrice(facts.price);
  const [firstSeq, lastSeq] = [batch.results[0]!.seq, batch.results.at(-1)!.seq];
  const cachedTokens = isCacheWarm(input) ? estimatePrefixTokens(input, getLastSentSeq(ledger) + 1) : 0;
  const getCachedTokensFrom = (seq: number): number => Math.max(0, cachedTokens - estimatePrefixTokens(input, seq));
  const reasoningCost = losesReasoning(input, facts, batch)
    ? estimateReasoningLoss(ledger, messages, firstSeq) * cacheWrite
    : 0;
  const batchCost = getCachedTokensFrom(lastSeq + 1) * (cacheWrite - cacheRead) + reasoningCost;
  const totalCost = (getCachedTokensFrom(firstSeq) - freedTokens) * (cacheWrite - cacheRead) + reasoningCost;
  // Results that are not cached would be written in this request, which pruning them also saves.
  const uncachedSaving = getCachedTokensFrom(firstSeq) === 0 ? freedTokens * (cacheWrite - cacheRead) : 0;
  const savingPerRequest = freedTokens * cacheRead;
  return (
    batchCost <= savingPerRequest * BATCH_PAYBACK_REQUESTS + uncachedSaving &&
    totalCost <= savingPerRequest * TOTAL_PAYBACK_REQUESTS
  );
}

function losesReasoning({ ledger, messages }: PruningInput, facts: PruningFacts, batch: Batch): boolean {
  return (
    batch.by === 'waybill' &&
    facts.bindsReasoning &&
    listSignedReplies(ledger, messages, batch.results[0]!.seq).length > 0
  );
}

function getLastSentSeq({ last }: Ledger): number {
  return last?.messages.at(-1)?.[1] ?? 0;
}

/** Estimates the tokens of the conversation before message `seq`. */
function estimatePrefixTokens({ ledger, messages }: PruningInput, seq: number): number {
  const placements = ledger.placements.filter(({ before }) => before < seq);
  const prefix = messages.filter((message) => message.seq < seq);
  return estimateConversationSize({ ...ledger, placements }, prefix).total;
}

/** Returns the record of the last request, reduced to the prefix that stays cached when message `seq` changes. */
function truncateLastRequest(input: PruningInput, seq: number): Ledger['last'] {
  const { ledger } = input;
  const { last } = ledger;
  if (!last || seq > getLastSentSeq(ledger)) return last;
  const estimated = getPreambleTokens(ledger.preambleSize) + estimatePrefixTokens(input, seq);
  return {
    ...last,
    messages: truncateSeqRanges(last.messages, seq),
    cached: last.cached && Math.min(last.cached, ledger.placements.filter(({ before }) => before < seq).length),
    size: last.size && { estimated, reported: Math.round(estimated * getTokenizerRatio(ledger)) },
  };
}
