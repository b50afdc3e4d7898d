// Using the base client and plain paths keeps the SDK's other resources out of the bundle and out of startup.
import type Anthropic from '@anthropic-ai/sdk';
import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { AssistantPart } from '../../contracts/messages.ts';
import type { ModelReply } from '../../contracts/model.ts';
import type { ProviderRequest } from '../adapter.ts';
import type { ReplyBuilder } from '../reply-builder.ts';
import { type HttpTransport, SDK_TIMEOUT_MS, PLACEHOLDER_API_KEY } from '../transport/http-transport.ts';
import { withNonStreamingFallback } from '../transport/non-streaming-fallback.ts';
import { buildAnthropicRequest } from './request.ts';

const STOP_REASONS: Record<string, ModelReply['stop']> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'refusal',
};

export async function streamReply(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<ModelReply['stop'] | undefined> {
  const blocks = new Map<number, AssistantPart | undefined>();
  let reportedUsage: Partial<Anthropic.MessageDeltaUsage> = {};
  let stop: ModelReply['stop'] | undefined;
  let ended = false;

  const options = { ...buildAnthropicRequest(providerRequest), stream: true };
  const client = createAnthropicClient(withNonStreamingFallback(transport, toStreamEvents));
  for await (const event of await client.post<AsyncIterable<Anthropic.RawMessageStreamEvent>>(
    '/v1/messages',
    options,
  )) {
    if (event.type === 'content_block_start') blocks.set(event.index, startBlock(event.content_block, builder));
    if (event.type === 'content_block_delta') addDelta(blocks.get(event.index), event.delta, builder);
    if (event.type === 'message_delta') {
      if (event.delta.stop_reason) stop = STOP_REASONS[event.delta.stop_reason] ?? 'end';
      recordReplyDetails(event as Anthropic.Beta.BetaRawMessageDeltaEvent, builder);
    }
    if (event.type === 'message_stop') {
      ended = true;
      transport.markComplete();
    }
    if (event.type === 'message_start' || event.type === 'message_delta') {
      const usage = event.type === 'message_start' ? event.message.usage : event.usage;
      reportedUsage = {
        ...reportedUsage,
        ...Object.fromEntries(Object.entries(usage ?? {}).filter(([, value]) => value !== null)),
      };
      recordUsage(reportedUsage, builder);
    }
  }
  // A call without arguments streams no input at all.
  for (const part of builder.parts) if (part.type === 'call') part.input ||= '{}';
  return ended ? (stop ?? 'end') : undefined;
}

export async function refreshCache(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<void> {
  const { body, headers } = buildAnthropicRequest(providerRequest);
  const { usage } = await createAnthropicClient(transport).post<Anthropic.Message>('/v1/messages', {
    body: { ...body, max_tokens: 0, stream: undefined },
    headers,
  });
  recordUsage(usage ?? {}, builder);
}

export async function listModels(transport: HttpTransport): Promise<string[]> {
  const { data } = await createAnthropicClient(transport).get<{ data: Anthropic.ModelInfo[] }>('/v1/models', {
    query: { limit: 1000 },
  });
  return data.map((model) => model.id);
}

function createAnthropicClient(transport: HttpTransport): BaseAnthropic {
  return new BaseAnthropic({
    baseURL: transport.baseUrl,
    fetch: transport.fetch,
    apiKey: PLACEHOLDER_API_KEY,
    maxRetries: 0,
    timeout: SDK_TIMEOUT_MS,
    streamIdleTimeout: null,
    openTelemetry: false,
    logLevel: 'off',
  });
}

function toStreamEvents(message: Anthropic.Beta.BetaMessage): object[] {
  const { stop_reason, stop_details, context_management } = message;
  return [
    { type: 'message_start', message },
    ...message.content.map((content_block, index) => ({ type: 'content_block_start', index, content_block })),
    { type: 'message_delta', delta: { stop_reason: stop_reason ?? 'end_turn', stop_details }, context_management },
    { type: 'message_stop' },
  ];
}

function startBlock(block: Anthropic.ContentBlock, builder: ReplyBuilder): AssistantPart | undefined {
  if (block.type === 'tool_use') {
    return builder.addCall(
      block.id,
      block.name,
      Object.keys(block.input ?? {}).length > 0 ? JSON.stringify(block.input) : '',
    );
  }
  let part: Exclude<AssistantPart, { type: 'call' }>;
  if (block.type === 'text') part = { type: 'text', text: block.text ?? '' };
  else if (block.type === 'thinking')
    part = {
      type: 'reasoning',
      text: block.thinking ?? '',
      ...(block.signature && { state: { signature: block.signature } }),
    };
  else if (block.type === 'redacted_thinking') part = { type: 'reasoning', text: '', state: { redacted: block.data } };
  else return undefined;
  builder.parts.push(part);
  builder.emitDelta(part.type, part.text);
  return part;
}

function addDelta(part: AssistantPart | undefined, delta: Anthropic.RawContentBlockDelta, builder: ReplyBuilder): void {
  if (part?.type === 'call') {
    if (delta.type === 'input_json_delta') part.input += delta.partial_json;
  } else if (part && delta.type === 'signature_delta') {
    part.state = { signature: delta.signature };
  } else if (part && (delta.type === 'text_delta' || delta.type === 'thinking_delta')) {
    const text = delta.type === 'text_delta' ? delta.text : delta.thinking;
    part.text += text;
    builder.emitDelta(part.type, text);
  }
}

function recordReplyDetails(event: Anthropic.Beta.BetaRawMessageDeltaEvent, { details }: ReplyBuilder): void {
  const { stop_details: stopDetails } = event.delta;
  const { explanation, category } = stopDetails?.type === 'refusal' ? stopDetails : {};
  if (explanation || category) details.refusal = explanation || `The request is in the category "${category}".`;
  for (const edit of event.context_management?.applied_edits ?? []) {
    if (edit.type === 'clear_tool_uses_20250919')
      details.cleared = { toolUses: edit.cleared_tool_uses, tokens: edit.cleared_input_tokens };
  }
}

/** Records the reported usage. Anthropic's `input_tokens` excludes cache reads and writes, so they are added. */
function recordUsage(usage: Partial<Anthropic.MessageDeltaUsage>, builder: ReplyBuilder): void {
  const { input_tokens: uncached, cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage;
  builder.recordUsage({
    input_tokens: typeof uncached === 'number' ? uncached + (read ?? 0) + (written ?? 0) : null,
    cache_read_tokens: read,
    cache_write_tokens: written,
    output_tokens: usage.output_tokens,
  });
}
