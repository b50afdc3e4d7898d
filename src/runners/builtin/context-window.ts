import type { Ledger } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import type { ModelInfo } from '../../contracts/model.ts';
import {
  estimateProviderTokens,
  estimateConversationSize,
  getPreambleTokens,
  getTokenizerRatio,
} from '../../conversation/request/size.ts';

/** The part of the context window that is reserved for a reply or a summary. */
const RESERVE_RATIO = 0.2;
const MAX_RESERVE_TOKENS = 32_000;
/** Compacting less than this fraction of the limit frees too little, and the next step would compact again. */
const MIN_COMPACTABLE_RATIO = 0.1;

export interface ConversationState {
  ledger: Ledger;
  messages: Message[];
}

/** Returns the messages that a summary replaces. Injections and the user messages of the run `runId` are kept. */
export function getCompactableMessages(messages: Message[], runId: string | undefined): Message[] {
  return messages.filter(({ role, run }) => role !== 'context' && !(role === 'user' && run === runId));
}

/** Estimates the provider's token count for the next request. */
export function estimateRequestTokens({ ledger, messages }: ConversationState): number {
  const estimate = getPreambleTokens(ledger.preambleSize) + estimateConversationSize(ledger, messages).total;
  return Math.max(estimate, estimateProviderTokens(ledger, estimate));
}

/**
 * Returns the limit that the next request is too close to, if compaction would help: the context window, or the size
 * above which the input price rises.
 */
export function findSizePressure(
  state: ConversationState,
  { window, priceStepTokens }: Pick<ModelInfo, 'window' | 'priceStepTokens'>,
  runId?: string,
): 'window' | 'price_step' | null {
  if (window === null && priceStepTokens === null) return null;
  const { ledger, messages } = state;
  const tokens = estimateRequestTokens(state);
  const getThreshold = (limit: number): number => limit - Math.min(limit * RESERVE_RATIO, MAX_RESERVE_TOKENS);
  if (tokens <= getThreshold(Math.min(window ?? Infinity, priceStepTokens ?? Infinity))) return null;

  const { history } = estimateConversationSize(ledger, getCompactableMessages(messages, runId));
  const estimate = getPreambleTokens(ledger.preambleSize) + estimateConversationSize(ledger, messages).total;
  const retainedTokens = (estimate - history) * getTokenizerRatio(ledger);
  const isNearLimit = (limit: number): boolean =>
    tokens > getThreshold(limit) && tokens - retainedTokens > limit * MIN_COMPACTABLE_RATIO;
  if (window !== null && (tokens >= window || isNearLimit(window))) return 'window';
  // If the selection alone reaches the step, a summary would lose the history and not lower the price.
  return priceStepTokens !== null && isNearLimit(priceStepTokens) && retainedTokens < getThreshold(priceStepTokens)
    ? 'price_step'
    : null;
}
