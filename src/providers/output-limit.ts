import type { Effort } from '../contracts/effort.ts';
import type { ProviderRequest } from './adapter.ts';
import { parseClaudeGeneration } from './model-info/model-names.ts';

/** Nearly every model accepts this limit. */
export const SAFE_OUTPUT_LIMIT = 4096;
/** The first limit to try on a model whose maximum is unknown. If the server rejects it, a lower one is detected. */
const ASSUMED_OUTPUT_LIMIT = 64_000;
const MIN_WINDOW_ROOM_TOKENS = 1024;
/** Other tokenizers count up to this many times as many tokens as Waybill's. */
const MAX_TOKENIZER_RATIO = 1.5;

/**
 * Returns the output limit to send: the route's `max_output_tokens` or the model's maximum, lowered to what the run's
 * cost limit allows. Returns undefined if the model's maximum is the only limit and the protocol requires none.
 */
export function getOutputTokenLimit(providerRequest: ProviderRequest): number | undefined {
  const { endpoint, modelInfo, request, quirks } = providerRequest;
  const { affordable = Infinity } = request;
  const { max_output_tokens: configuredLimit, protocol } = endpoint.route;
  if (configuredLimit !== undefined) return Math.min(configuredLimit, affordable);

  const isRequired = protocol === 'anthropic';
  if (!isRequired && affordable >= (modelInfo.maxOutputTokens ?? modelInfo.window ?? Infinity)) return undefined;
  const modelLimit = quirks.outputLimit ?? modelInfo.maxOutputTokens ?? ASSUMED_OUTPUT_LIMIT;
  return Math.min(affordable, modelLimit, getWindowRoom(providerRequest));
}

/** Returns the thinking tokens for `effort`, for the older models that take a token budget instead of a level. */
export function getThinkingBudget(effort: Effort): number {
  return effort === 'low' ? 2048 : effort === 'medium' ? 8192 : 24_576;
}

/** Returns the output tokens that fit in the window with the prompt. Many servers reject a higher limit. */
function getWindowRoom({ model, modelInfo, request }: ProviderRequest): number {
  // From Claude 4.5, the limit need not fit.
  if (modelInfo.window === null || parseClaudeGeneration(model) >= 4.5) return Infinity;
  const minimum = Math.max(MIN_WINDOW_ROOM_TOKENS, (modelInfo.window - request.tokens) / 4);
  return Math.floor(Math.max(minimum, modelInfo.window - request.tokens * MAX_TOKENIZER_RATIO));
}
