import type { InvalidationCause, DeliveryInput, Ledger } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import type { Usage } from '../../contracts/model.ts';
import type { CacheState } from '../../contracts/waybill.ts';
import type { ItemCopy } from './copies.ts';
import { toSeqRanges, findSummarySeq } from './history.ts';
import { estimateConversationSize } from '../request/size.ts';

/**
 * If the provider states no cache TTL, a prefix is treated as warm for an hour but reported as `likely` for only five
 * minutes.
 */
const DEFAULT_CACHE_TTL_MS = 60 * 60_000;
const DEFAULT_LIKELY_CACHED_MS = 5 * 60_000;

/** Estimates differ from the provider's count, and some providers round a cached prefix down. */
const ESTIMATE_TOLERANCE = 1.02;

export type CacheInput = Pick<DeliveryInput, 'ledger' | 'facts' | 'now' | 'explicitCache'>;

/** Returns why the prompt cache is invalid (runner, model, tools or reasoning effort changed), or null. */
export function findCacheInvalidation({ ledger, facts }: CacheInput): InvalidationCause | null {
  if (ledger.foreign) return { reason: 'the runner changed', item: null };
  if (ledger.holder && ledger.holder !== facts.holder) return { reason: 'the model changed', item: null };
  if (ledger.preamble && facts.preamble && ledger.preamble !== facts.preamble) {
    return { reason: 'the system prompt or tools changed', item: null };
  }
  const hasEffortChanged = ledger.effort !== undefined && facts.effort !== undefined && ledger.effort !== facts.effort;
  return hasEffortChanged ? { reason: 'the reasoning effort changed', item: null } : null;
}

/** Returns whether earlier reasoning is still valid. It survives a change of effort, or to a model that accepts it. */
export function isReasoningValid(input: CacheInput): boolean {
  const { ledger, facts } = input;
  const isAccepted = facts.reasoningScope !== undefined && ledger.holder?.startsWith(facts.reasoningScope);
  const holder = isAccepted ? ledger.holder! : facts.holder;
  return !findCacheInvalidation({ ...input, facts: { ...facts, holder, effort: undefined } });
}

export function isCacheWarm(input: CacheInput): boolean {
  const { ledger, facts, now, explicitCache } = input;
  if (!ledger.last || findCacheInvalidation(input)) return false;
  // Content that the last request read from an explicit cache is not in the implicit cache, so it expires with the
  // explicit one.
  if (explicitCache && explicitCache.expires_at > ledger.last.at) return explicitCache.expires_at > now;
  return now - ledger.last.at < (facts.cacheLifeMs ?? DEFAULT_CACHE_TTL_MS);
}

/** Estimates how many tokens of the next request the provider will read from its cache. */
export function estimateCachedTokens(input: CacheInput, messages: Message[], overhead: number): number {
  const { last } = input.ledger;
  if (!last || last.cached === null || !isCacheWarm(input)) return 0;
  return (
    last.size?.reported ?? overhead + (estimateConversationSize(input.ledger, messages).ends[last.cached - 1] ?? 0)
  );
}

/** Returns whether a TTL stated by the provider or set by Waybill has elapsed since the last request. */
export function hasCacheExpired(input: DeliveryInput): boolean {
  const { ledger, facts, explicitCache } = input;
  if (!ledger.last || findCacheInvalidation(input) || isCacheWarm(input)) return false;
  return facts.cacheLifeMs !== null || (explicitCache?.expires_at ?? 0) > ledger.last.at;
}

export function hasExplicitCache(input: DeliveryInput): boolean {
  return input.explicitCache !== null && input.explicitCache.expires_at > input.now && !findCacheInvalidation(input);
}

/**
 * Returns a function that maps an item's retained copy, if any, to its cache state. After a rebuild only the first
 * `reusableCount` placements stay cached.
 */
export function createCacheStateResolver(
  reusableCount: number,
  input: DeliveryInput,
): (copy: ItemCopy | undefined) => CacheState {
  const { ledger, facts, now, explicitCache } = input;
  const { last } = ledger;
  if (!last) return () => 'unknown';
  if (findCacheInvalidation(input)) return () => 'cold';

  const isHeadRetained = reusableCount >= ledger.placements.findLastIndex((placement) => placement.before === 0) + 1;
  const explicitItems = hasExplicitCache(input) ? explicitCache?.items : undefined;
  const expired = hasCacheExpired(input);
  const isUncertain = last.cached === null || now - last.at >= (facts.cacheLifeMs ?? DEFAULT_LIKELY_CACHED_MS);
  return (copy) => {
    if (expired || !copy) return 'cold';
    // An explicit cache holds exactly its items, until a run rewrites the head and deletes it.
    if (explicitItems)
      return explicitItems[copy.block.key] === copy.block.digest && (isHeadRetained || input.isPreview)
        ? 'cached'
        : 'cold';
    if (copy.index >= reusableCount) return 'cold';
    if (isUncertain) return 'unknown';
    // Most providers do not report cache writes, so an unchanged item beyond the reported prefix may be cached too.
    return copy.endIndex < (last.cached ?? 0) ? 'likely' : 'unknown';
  };
}

/** Records a completed request in the ledger. `overhead` is the token estimate for the system prompt and tools. */
export function recordRequest(
  ledger: Ledger,
  messages: Message[],
  request: { at: number; overhead: number; usage: Usage },
): Ledger {
  const { at, overhead, usage } = request;
  const { ends, total } = estimateConversationSize(ledger, messages);
  const size = usage.input_tokens ? { reported: usage.input_tokens, estimated: overhead + total } : null;

  let cached: number | null = null;
  if (size && (usage.cache_read_tokens !== null || usage.cache_write_tokens !== null)) {
    const cachedFraction = ((usage.cache_read_tokens ?? 0) + (usage.cache_write_tokens ?? 0)) / size.reported;
    const cachedPrefixTokens = cachedFraction * size.estimated * ESTIMATE_TOLERANCE - overhead;
    cached = ends.findLastIndex((end) => end <= cachedPrefixTokens) + 1;
  }
  return { ...ledger, last: { at, messages: toSeqRanges(messages), summary: findSummarySeq(messages), cached, size } };
}
