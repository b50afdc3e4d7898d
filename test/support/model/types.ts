import type { IncomingHttpHeaders } from 'node:http';
import type { RouteProtocol } from '../../../src/contracts/settings.ts';

/** Untyped JSON in a provider's wire format. Tests may access any field. */
export type WireJson = any;

/** The model's next reply, or the provider's next failure. */
export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  /** A string `input` is sent verbatim, so it can be malformed JSON. */
  calls?: { name: string; input: unknown; id?: string; namespace?: string }[];
  stop?: 'length' | 'refusal';
  /** The provider's explanation of a refusal. */
  explanation?: string;
  /** The billed cost that OpenRouter reports. */
  cost?: number;
  /** Sends the whole reply, and leaves the connection open. */
  keepOpen?: boolean;
  /** Overrides the computed usage. */
  usage?: Partial<BilledUsage>;
  /** Sends a plain HTTP response with this status. Without `body`, it uses the protocol's error format. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Responds with one JSON value, even when a stream was requested. */
  whole?: boolean;
  /** Sends the content, if there is any, and leaves the connection open. */
  hang?: boolean;
  /** Sends the content, and ends the reply once this settles. */
  until?: Promise<unknown>;
  /** Ends the stream cleanly but without its closing events. */
  cut?: boolean;
  /** Sends the content, if there is any, and drops the connection. */
  reset?: boolean;
  /** Puts an event that is not JSON before the closing events. */
  malformed?: boolean;
  /** Ends the stream with the protocol's error event for this status. */
  streamError?: number;
}

export type ReplyScript = ScriptedReply | ((request: ReceivedRequest) => ScriptedReply | Promise<ScriptedReply>);

/** Tokens at four bytes each. The input count includes the cached parts. */
export interface BilledUsage {
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
}

/** One model request. The plain-text fields hold the model's full input, including a Gemini explicit cache. */
export interface ReceivedRequest {
  protocol: RouteProtocol;
  path: string;
  headers: IncomingHttpHeaders;
  body: WireJson;
  raw: string;
  model: string;
  system: string;
  tools: string[];
  /** Roles are `user`, `assistant` and `tool`. The parts of a message are joined by a blank line. */
  messages: { role: string; text: string }[];
  /** The text of all messages. */
  text: string;
  /** `messages` after server-side clearing. */
  effective: { role: string; text: string }[];
  /** Whether the request only renews the cache. It does not consume a queued reply. */
  refresh: boolean;
  images: number;
  usage: BilledUsage;
  /** The validation error message, if the provider rejected the request. */
  refused?: string;
}

/** The smallest unit of a prompt at which a cached prefix can end. */
export interface PromptBlock {
  role: 'tools' | 'system' | 'user' | 'assistant' | 'tool';
  kind: 'text' | 'image' | 'reasoning' | 'call' | 'result' | 'tool';
  /** The index of its message on the wire. Tools and a top-level system prompt have -1. */
  message: number;
  text: string;
  /** A tool call's ID, the call ID of a tool result, or a tool's name. */
  id?: string;
  signature?: string;
  marked?: boolean;
  /** The number of images inside a tool result. */
  imageCount?: number;
}

/** One request, and the provider state that persists between requests. */
export interface ModelExchange {
  requestNumber: number;
  headers: IncomingHttpHeaders;
  model: string;
  body: WireJson;
  blocks: PromptBlock[];
  now: number;
  window: number | undefined;
  maxOutputTokens?: number;
  /** `blocks` before server-side clearing. */
  signedBlocks?: PromptBlock[];
  /** What server-side clearing removed from `blocks`. */
  cleared?: { toolUses: number; tokens: number };
  prefixes: PrefixCache;
  caches: Map<string, { body: WireJson; expires: number }>;
}

export interface ResolvedReply extends Pick<ScriptedReply, 'text' | 'reasoning' | 'stop' | 'explanation' | 'cost'> {
  calls: { id: string; name: string; json: string; namespace?: string }[];
  usage: BilledUsage;
}

export interface ProtocolHandler {
  parseBlocks(body: WireJson, caches: ModelExchange['caches']): PromptBlock[];
  /** Throws a `FakeProviderError` for a request that violates the provider's rules. */
  validate(exchange: ModelExchange): void;
  applyCache(exchange: ModelExchange): { read: number; write: number };
  /** Returns the events up to the end of the content, and the events that close the reply. */
  buildStreamEvents(answer: ResolvedReply, exchange: ModelExchange): { content: WireJson[]; closing: WireJson[] };
  buildResponse(answer: ResolvedReply, exchange: ModelExchange): WireJson;
  /** Returns `event` in the wire format. A string is sent as the event's data without encoding. */
  formatFrame(event: WireJson): string;
  buildError(status: number, message: string, code?: string): WireJson;
}

export class FakeProviderError extends Error {
  readonly status: number;
  readonly code: string | undefined;

  constructor(message: string, status: number = 400, code?: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** When each stored prefix expires. */
export type PrefixCache = Map<string, number>;

export interface FakeModelOptions {
  /** The provider's clock, for cache expiry. */
  now?(): number;
  /** Tokens. A longer request gets the provider's overflow error, or Ollama's silent truncation. */
  window?: number;
  /** A higher output limit is rejected. */
  maxOutputTokens?: number;
  /** More fields for each entry of the model list. */
  modelFields?: WireJson;
  /** The models that exist. Without it any name is served, and the lists show `fake`. */
  models?: string[];
  /** Answers the endpoints by which that local server is recognised. As Ollama, every protocol truncates. */
  emulate?: 'llama.cpp' | 'ollama';
  /** Asked before the queue, for requests that should not use it up, such as another agent's side requests. */
  intercept?(request: ReceivedRequest): ScriptedReply | undefined;
}
