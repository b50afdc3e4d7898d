// Prompt cache fields. They are sent only to models that support them, because other servers may reject unknown fields.
import { hash } from 'node:crypto';
import type { ToolCallResult, UserPart } from '../../contracts/model.ts';
import type { ProviderRequest } from '../adapter.ts';
import { needsCacheMarkers, parseModelGeneration } from '../model-info/model-names.ts';
import { isOpenRouter } from '../route.ts';

/** OpenAI caches at the end of the request automatically, and at the last three breakpoints. */
const MAX_BREAKPOINTS = 3;

/** Claude accepts four markers: those three breakpoints and the end. */
export const CLAUDE_CACHE_MARKER = { cache_control: { type: 'ephemeral' } };

export function isOpenAiModel(model: string): boolean {
  return /^(gpt-\d|o\d|chatgpt-|codex-)/.test(model);
}

export function supportsBreakpoints(model: string): boolean {
  return parseModelGeneration(model, 'gpt') >= 5.6;
}

/**
 * Builds the field that keeps a thread on one cache. OpenRouter keeps a `session_id` on one provider.
 *
 * OpenAI takes `prompt_cache_key`. Before GPT-5.6 the key routes a thread to one machine. From 5.6 it partitions
 * caches, so all threads share one key, and a fork or a new thread with the same files starts with a warm cache.
 */
export function buildCacheKeyField({ endpoint, model, call }: ProviderRequest): object {
  const threadKey = hash('sha256', call.thread).slice(0, 32);
  if (isOpenRouter(endpoint)) return { session_id: threadKey };
  if (!isOpenAiModel(model)) return {};
  return { prompt_cache_key: supportsBreakpoints(model) ? 'waybill' : threadKey };
}

/** Returns a function that gives the breakpoint fields of a part, or undefined if it is not a breakpoint. */
export function createBreakpointLookup({
  endpoint,
  model,
  request,
}: ProviderRequest): (part: UserPart | ToolCallResult) => object | undefined {
  const usesMarkers = needsCacheMarkers(model) && endpoint.route.protocol === 'openai-chat';
  if (!supportsBreakpoints(model) && !usesMarkers) return () => undefined;
  const fields = usesMarkers ? CLAUDE_CACHE_MARKER : { prompt_cache_breakpoint: { mode: 'explicit' } };
  const parts = request.messages.flatMap((message): (UserPart | ToolCallResult)[] =>
    message.role === 'user' ? message.parts : message.role === 'tool' ? message.results : [],
  );
  const marked = new Set(parts.filter((part) => part.boundary).slice(-MAX_BREAKPOINTS));
  return (part) => (marked.has(part) ? fields : undefined);
}
