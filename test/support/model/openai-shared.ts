// Validation, caching and error handling shared by the two OpenAI protocols.
import {
  validateToolCallPairing,
  assertValidRequest,
  countBlockTokens,
  countImageParts,
  joinPartText,
  normalizeParts,
} from './blocks.ts';
import { applyAutomaticCache, getMarkedIndexes, MINUTE_MS, applyPrefixCache } from './prefix-cache.ts';
import { type PromptBlock, type ModelExchange, FakeProviderError, type WireJson } from './types.ts';

const MIN_CACHE_TOKENS = 1024;
const LOOKBACK_BLOCK_COUNT = 20;

export function createContentBlock(part: WireJson, role: string, message: number): PromptBlock {
  const image = part.image_url?.url ?? part.image_url;
  return {
    role: role === 'developer' ? 'system' : (role as PromptBlock['role']),
    kind: image ? 'image' : 'text',
    message,
    text: image ?? part.text ?? '',
    marked: Boolean(part.prompt_cache_breakpoint),
  };
}

export function createResultBlock(content: WireJson, id: string, message: number): PromptBlock {
  const marked = normalizeParts(content).some((part) => part.prompt_cache_breakpoint);
  return {
    role: 'tool',
    kind: 'result',
    message,
    id,
    text: joinPartText(content),
    imageCount: countImageParts(content),
    marked,
  };
}

export function validateOpenAiRequest(exchange: ModelExchange, maxCallIdLength: number): void {
  const { blocks, model, window } = exchange;
  assertValidRequest(
    hasBreakpoints(model) || getMarkedIndexes(exchange).length === 0,
    'prompt_cache_breakpoint is not supported on this model.',
  );
  for (const { kind, id } of blocks) {
    if (kind === 'call')
      assertValidRequest(
        id && id.length <= maxCallIdLength,
        `Invalid call id: expected 1 to ${maxCallIdLength} characters.`,
      );
  }
  validateToolCallPairing(blocks);
  if (countBlockTokens(blocks) > (window ?? Infinity)) {
    throw new FakeProviderError('Your input exceeds the context window of this model.', 400, 'context_length_exceeded');
  }
}

export function applyOpenAiCache(exchange: ModelExchange): { read: number; write: number } {
  const { blocks, body, model } = exchange;
  if (!hasBreakpoints(model)) {
    const { read } = applyAutomaticCache(exchange, MIN_CACHE_TOKENS);
    return { read: read - (read % 128), write: 0 };
  }
  const marked = getMarkedIndexes(exchange);
  const messageEndIndexes = blocks.flatMap((block, index) => (isMessageEnd(block, blocks[index + 1]) ? [index] : []));
  const lastSystemIndex = blocks.findLastIndex((block) => block.role === 'system');
  return applyPrefixCache(exchange, {
    readIndexes: [...marked, lastSystemIndex, ...messageEndIndexes.slice(-LOOKBACK_BLOCK_COUNT - 1)],
    writeIndexes: [...marked.slice(-3), ...messageEndIndexes.slice(-1)],
    minTokens: MIN_CACHE_TOKENS,
    ttlMs: 30 * MINUTE_MS,
    scope: JSON.stringify([body.prompt_cache_key, body.reasoning?.effort ?? body.reasoning_effort]),
  });
}

export function buildOpenAiError(status: number, message: string, code?: string): WireJson {
  const type = status >= 500 ? 'server_error' : 'invalid_request_error';
  return { error: { message, type, param: null, code: code ?? (status === 429 ? 'rate_limit_exceeded' : null) } };
}

function hasBreakpoints(model: string): boolean {
  return /^gpt-(5\.[6-9]|[6-9])/.test(model);
}

/** Returns whether `block` ends a user message or a group of tool results. */
function isMessageEnd(block: PromptBlock, next: PromptBlock | undefined): boolean {
  return block.role === 'tool' ? next?.role !== 'tool' : block.role === 'user' && next?.message !== block.message;
}
