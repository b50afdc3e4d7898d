import type { Effort, EffortSupport } from './effort.ts';
import type { ErrorCode } from './error-codes/index.ts';
import type { AssistantPart, Json, ModelOrigin } from './messages.ts';
import type { Digest } from './waybill.ts';

/** Usage as reported by the provider. Null means unknown, not zero. */
export interface Usage {
  /** The whole prompt, cached parts included. */
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  /** Reasoning included. */
  output_tokens: number | null;
  cost_usd: number | null;
  requests: number;
  /** A request ended before the provider reported its full usage, so these values are lower bounds. */
  incomplete?: true;
}

export const EMPTY_USAGE: Usage = {
  input_tokens: null,
  cache_read_tokens: null,
  cache_write_tokens: null,
  output_tokens: null,
  cost_usd: null,
  requests: 0,
};

/**
 * Returns whether the requests ended before the provider reported any usage. Their null cost does not imply an unknown
 * price.
 */
export function isUsageUnreported(usage: Usage): boolean {
  return usage.incomplete === true && usage.input_tokens === null;
}

/**
 * Sums two usages. The cost is unknown if either has an unknown price. Token counts are the sums of the reported
 * values.
 */
export function addUsage(a: Usage, b: Usage): Usage {
  const hasUnknownPrice = [a, b].some(
    (usage) => usage.requests > 0 && usage.cost_usd === null && !isUsageUnreported(usage),
  );
  return {
    input_tokens: addNullableNumbers(a.input_tokens, b.input_tokens),
    cache_read_tokens: addNullableNumbers(a.cache_read_tokens, b.cache_read_tokens),
    cache_write_tokens: addNullableNumbers(a.cache_write_tokens, b.cache_write_tokens),
    output_tokens: addNullableNumbers(a.output_tokens, b.output_tokens),
    cost_usd: hasUnknownPrice ? null : addNullableNumbers(a.cost_usd, b.cost_usd),
    requests: a.requests + b.requests,
    ...((a.incomplete || b.incomplete) && { incomplete: true }),
  };
}

function addNullableNumbers(a: number | null, b: number | null): number | null {
  return a === null && b === null ? null : (a ?? 0) + (b ?? 0);
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema for an object. */
  parameters: { [key: string]: Json };
}

export interface ImageData {
  mediaType: string;
  base64: string;
}

/** `boundary` marks the end of a prefix that later requests are likely to keep. */
export type UserPart = ({ type: 'text'; text: string } | ({ type: 'image' } & ImageData)) & { boundary?: true };

export interface ToolCallResult {
  call: string;
  name: string;
  text: string;
  failed: boolean;
  images?: ImageData[];
  boundary?: true;
}

export type ModelMessage =
  | { role: 'user'; parts: UserPart[] }
  | { role: 'assistant'; parts: AssistantPart[]; origin: ModelOrigin }
  | { role: 'tool'; results: ToolCallResult[] };

export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  messages: ModelMessage[];
  /** Waybill's own count of the whole request. */
  tokens: number;
  /** Set when `messages[0]` contains only the rebuilt context: the body digest for each item key. */
  context: { items: Record<string, Digest>; tokens: number } | null;
  /** Forbids tool calls without changing the cached prefix. */
  textOnly?: true;
  /** The maximum number of output tokens that the run's cost limit allows. */
  affordable?: number;
  /**
   * Makes the provider clear all tool results but the last `keep`, except those of `excludeTools`. Requires
   * `ModelInfo.clearsToolResults`.
   */
  clearing?: { keep: number; excludeTools: string[] };
}

/** A provider-side cache that Waybill created for one thread. */
export interface ExplicitCache {
  route: string;
  model: string;
  name: string;
  /** The digest of its whole content: system prompt, tools and context. */
  digest: Digest;
  items: Record<string, Digest>;
  tokens: number;
  expires_at: number;
}

/** The thread state and callbacks that a provider uses during one request. */
export interface ProviderCallContext {
  thread: string;
  signal: AbortSignal;
  /** Returns the current time in milliseconds, from Waybill's clock. */
  now(): number;
  cache: { get(): ExplicitCache | null; set(cache: ExplicitCache | null): void };
  onDelta(kind: 'text' | 'reasoning', text: string): void;
  /** Reports a notice to the user, such as a retry and its delay, or a token count that suggests truncation. */
  onNotice(code: ErrorCode, message: string): void;
  /** Discards what was streamed so far, before the request is sent again. */
  onRestart?(): void;
  /**
   * Reports usage outside the reply's own request, such as creating a cache. It is counted even if `send` then fails.
   */
  onExtraUsage(usage: Usage): void;
}

export interface ModelReply {
  parts: AssistantPart[];
  stop: 'end' | 'tool_calls' | 'length' | 'refusal';
  usage: Usage;
  /** The provider's explanation of a refusal. */
  refusal?: string;
  /** What the provider reports as cleared from this request. */
  cleared?: { toolUses: number; tokens: number };
}

/** US dollars per million tokens. */
export interface ModelPrice {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface ModelInfo {
  /** The context window in tokens, if known. */
  window: number | null;
  images: boolean;
  updates: 'auto' | 'whole';
  /** The TTL of an unused cached prefix. Null if the provider does not state one. */
  cacheLifeMs: number | null;
  price: ModelPrice | null;
  /** The input tokens above which the whole request is billed at `priceAboveStep`. Null if the price is flat. */
  priceStepTokens: number | null;
  priceAboveStep: ModelPrice | null;
  /** The maximum output tokens of one reply, if known. */
  maxOutputTokens: number | null;
  /** Whether the provider supports `ModelRequest.clearing`, which keeps signed reasoning valid. */
  clearsToolResults: boolean;
  /** Whether reasoning from another model of the same vendor may be sent. The provider drops what it cannot read. */
  sharesReasoning: boolean;
  /** Whether an edit to the history invalidates the reasoning that follows it. */
  bindsReasoning: boolean;
  /** The context tokens from which the provider creates an explicit cache. Null if it never does. */
  explicitCacheMinTokens: number | null;
  effortSupport: EffortSupport;
  /** The reasoning effort that requests carry. Null if they carry none. */
  effort: Effort | null;
}

/** A model served by one route. */
export interface Model {
  origin: ModelOrigin;
  facts: ModelInfo;
  /**
   * Sends `request`, retrying as the provider specifies. Rejects with the signal's reason, or with a `WaybillError`
   * whose code is `context_overflow`, `stale_thinking`, `auth`, `unknown_model`, `rate_limited`, `unreachable`,
   * `stream_cut`, `rejected` or `provider_error`.
   */
  send(request: ModelRequest, call: ProviderCallContext): Promise<ModelReply>;
  /**
   * Renews the cached prefix of `request` without generating output. Makes one attempt, and rejects as `send` does.
   * Absent if the protocol or the model has no such request.
   */
  refresh?(request: ModelRequest, call: ProviderCallContext): Promise<Usage>;
}
