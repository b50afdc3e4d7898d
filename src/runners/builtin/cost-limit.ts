import { createOperationError, type WaybillError } from '../../contracts/errors.ts';
import { formatCost } from '../../contracts/text/format.ts';
import type { DeliveryFacts } from '../../contracts/ledger.ts';
import type { Model, ModelInfo, ModelPrice, ModelRequest, Usage } from '../../contracts/model.ts';
import { estimateCachedTokens } from '../../conversation/ledger/cache-state.ts';
import { estimateProviderTokens } from '../../conversation/request/size.ts';
import type { RunHost } from '../../contracts/runner.ts';

/** The lowest output token limit that OpenAI accepts. */
const MIN_OUTPUT_TOKENS = 16;

/** The part of a session that the cost limit depends on. */
export interface CostContext {
  host: RunHost;
  model: Model;
  facts: DeliveryFacts;
  /** The estimated tokens of the system prompt and tools. */
  overhead: number;
  /** US dollars. Null once a request's cost is unknown. */
  spent: number | null;
}

/**
 * Returns the output tokens that the run can still pay for after the input of `request`. Throws if that is below
 * `MIN_OUTPUT_TOKENS`.
 */
export function getAffordableOutputTokens(session: CostContext, request: ModelRequest): number | undefined {
  const { host, model, spent: spentUsd } = session;
  const limit = host.run.limits.cost_usd;
  if (limit === undefined || model.facts.price === null) return undefined;
  if (spentUsd === null) {
    throw createOperationError(
      'cost_unknown',
      'The run was stopped: the provider reported no usage, so its cost limit cannot be enforced.',
      'Use --max-steps or --timeout instead.',
    );
  }

  const ledger = host.conversation.getLedger();
  const tokens = estimateProviderTokens(ledger, request.tokens);
  const price = getPriceForSize(model.facts, tokens)!;
  const input = { ledger, facts: session.facts, now: host.now(), explicitCache: host.conversation.cache.get() };
  // A transcript request has no tools, so it shares no prefix with the conversation.
  const cachedPrefixTokens =
    request.tools.length > 0 ? estimateCachedTokens(input, host.conversation.getMessages(), session.overhead) : 0;
  const cached = Math.min(tokens, cachedPrefixTokens);
  const inputCost = (cached * price.cacheRead + (tokens - cached) * Math.max(price.input, price.cacheWrite)) / 1e6;
  const affordable = Math.floor(((limit - spentUsd - inputCost) * 1e6) / price.output);
  if (affordable >= MIN_OUTPUT_TOKENS) return affordable;
  throw createCostLimitError(
    session,
    `The next request would cost about ${formatCost(inputCost)} for its input alone.`,
  );
}

/** Returns whether the cost limit covers a refresh of the request that reported `usage`, and the request after it. */
export function canAffordRefresh({ host, model, spent: spentUsd }: CostContext, usage: Usage): boolean {
  const limit = host.run.limits.cost_usd;
  if (limit === undefined) return true;
  const tokens = usage.input_tokens ?? 0;
  const price = getPriceForSize(model.facts, tokens);
  if (price === null || spentUsd === null) return false;
  const cachedTokens = (usage.cache_read_tokens ?? 0) + (usage.cache_write_tokens ?? 0);
  const readCost = cachedTokens * price.cacheRead + (tokens - cachedTokens) * price.input;
  const replyCost = (usage.output_tokens ?? 0) * price.cacheWrite + MIN_OUTPUT_TOKENS * price.output;
  return spentUsd + (2 * readCost + replyCost) / 1e6 <= limit;
}

function getPriceForSize({ price, priceStepTokens, priceAboveStep }: ModelInfo, tokens: number): ModelPrice | null {
  return tokens > (priceStepTokens ?? Infinity) ? (priceAboveStep ?? price) : price;
}

export function createCostLimitError({ host, spent: spentUsd }: CostContext, cause: string): WaybillError {
  return createOperationError(
    'cost_limit',
    `The run was stopped at its cost limit of ${formatCost(host.run.limits.cost_usd ?? 0)}, having spent ${formatCost(spentUsd ?? 0)}. ${cause}`,
    'Raise --max-cost, or /drop some context, and send another message.',
  );
}
