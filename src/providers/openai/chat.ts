// The Chat Completions protocol, as implemented by OpenAI and many compatible servers.
import type OpenAI from 'openai';
import type { Json, ToolCall } from '../../contracts/messages.ts';
import type { ModelReply } from '../../contracts/model.ts';
import type { ProviderRequest } from '../adapter.ts';
import type { ReplyBuilder } from '../reply-builder.ts';
import { createStreamEventError, createHttpError } from '../transport/provider-error.ts';
import type { HttpTransport } from '../transport/http-transport.ts';
import { withNonStreamingFallback } from '../transport/non-streaming-fallback.ts';
import { buildChatRequest, type ReasoningDetail, type ReasoningState } from './chat-request.ts';
import { createOpenAiClient, getBilledCost } from './client.ts';

export { listModels } from './client.ts';

type CallDelta = OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall & { extra_content?: Json };
type Content = string | { text?: string; thinking?: Content }[] | null | undefined;
/** The standard has no field for reasoning. These are the ones in use. */
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & {
  reasoning_content?: string;
  reasoning?: string;
  reasoning_details?: ReasoningDetail[];
};

const STOP_REASONS: Record<string, ModelReply['stop']> = {
  length: 'length',
  model_length: 'length',
  model_context_window_exceeded: 'length',
  content_filter: 'refusal',
};
const FAILURE_REASONS = ['error', 'network_error', 'abort', 'insufficient_system_resource'];
/** Large enough for an error and the `[DONE]` line after it. */
const TAIL_CHARS = 4096;
const DONE_LINE = /^data: ?\[DONE\]/m;

export async function streamReply(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<ModelReply['stop'] | undefined> {
  const calls = new Map<number, { id: string | undefined; call: ToolCall }>();
  const state: ReasoningState = {};
  let finishReason: string | undefined;
  let refused = false;
  let tail = '';

  const observedTransport = withResponseObserver(transport, (text) => {
    tail = (tail + text).slice(-TAIL_CHARS);
    if (DONE_LINE.test(tail)) transport.markComplete();
  });
  for await (const chunk of await createOpenAiClient(
    withNonStreamingFallback(observedTransport, toStreamEvents),
  ).chat.completions.create(buildChatRequest(providerRequest))) {
    // Older vLLM reports an error as an object of this kind, and then closes the stream as usual.
    if ((chunk.object as string) === 'error') throw createStreamEventError(chunk);
    const { choices, usage } = chunk;
    const delta: Delta = choices?.[0]?.delta ?? {};
    const reasoning = delta.reasoning_content || delta.reasoning || getContentThinking(delta.content);
    if (reasoning)
      state.field = delta.reasoning_content ? 'reasoning_content' : delta.reasoning ? 'reasoning' : 'content';
    for (const detail of delta.reasoning_details ?? []) addReasoningDetail((state.details ??= []), detail);
    builder.appendText('reasoning', reasoning);
    builder.appendText('text', getContentText(delta.content) || delta.refusal);
    for (const fragment of delta.tool_calls ?? []) addCallDelta(fragment, calls, builder);
    refused ||= Boolean(delta.refusal);
    finishReason = choices?.[0]?.finish_reason || finishReason;
    builder.recordUsage({
      input_tokens: usage?.prompt_tokens,
      cache_read_tokens: usage?.prompt_tokens_details?.cached_tokens,
      cache_write_tokens: usage?.prompt_tokens_details?.cache_write_tokens,
      output_tokens: usage?.completion_tokens,
      cost_usd: getBilledCost(usage),
    });
  }

  finishReason ??= inferFinishReason(tail, builder);
  if (finishReason && FAILURE_REASONS.includes(finishReason))
    throw createHttpError(500, `The model stopped with "${finishReason}".`);
  attachReasoningState(state, builder);
  return finishReason === undefined ? undefined : refused ? 'refusal' : (STOP_REASONS[finishReason] ?? 'end');
}

/** Wraps `transport` to pass the raw response text to `onText`, because the SDK does not expose the `[DONE]` line. */
function withResponseObserver(transport: HttpTransport, onText: (text: string) => void): HttpTransport {
  return {
    ...transport,
    async fetch(url, init) {
      const response = await transport.fetch(url, init);
      const observer = new TransformStream<Uint8Array, Uint8Array>({
        transform(bytes, controller) {
          onText(Buffer.from(bytes).toString());
          controller.enqueue(bytes);
        },
      });
      return new Response(response.body?.pipeThrough(observer), response);
    },
  };
}

/**
 * Infers the finish reason from the end of the stream. Some gateways send none and only close the stream. So did
 * llama.cpp until 2025, after sending an `error:` field.
 */
function inferFinishReason(tail: string, builder: ReplyBuilder): string | undefined {
  const error = /^error: (.+)/m.exec(tail)?.[1];
  if (error) throw createStreamEventError(JSON.parse(error));
  const hasContent = builder.parts.some(({ type }) => type !== 'reasoning');
  return hasContent && DONE_LINE.test(tail) ? 'stop' : undefined;
}

/**
 * Merges a reasoning fragment into `details`. OpenRouter streams a block in fragments, with the signature of the whole
 * text last.
 */
function addReasoningDetail(details: ReasoningDetail[], fragment: ReasoningDetail): void {
  const last = details.at(-1);
  const field =
    fragment.type === 'reasoning.text' ? 'text' : fragment.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || !last || last.type !== fragment.type || last.index !== fragment.index || last.signature)
    details.push(fragment);
  else Object.assign(last, fragment, { [field]: `${last[field] ?? ''}${fragment[field] ?? ''}` });
}

function toStreamEvents({ choices: [choice], usage }: OpenAI.ChatCompletion): object[] {
  const calls = choice?.message.tool_calls?.map((call, index) => ({ ...call, index }));
  const delta = { ...choice?.message, tool_calls: calls };
  return [{ choices: choice ? [{ delta, finish_reason: choice.finish_reason ?? 'stop' }] : [], usage }];
}

/** Returns the text of `content`. Mistral sends an array of parts where others send a string. */
function getContentText(content: Content): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
}

/** Returns the text of the thinking parts that Mistral sends inside `content`. */
function getContentThinking(content: Content): string {
  return Array.isArray(content) ? content.map((part) => getContentText(part.thinking)).join('') : '';
}

/** Merges a tool call delta. Some servers give every call index 0, so a new id and name also start a new call. */
function addCallDelta(
  fragment: CallDelta,
  calls: Map<number, { id: string | undefined; call: ToolCall }>,
  builder: ReplyBuilder,
): void {
  const name = fragment.function?.name ?? '';
  let current = calls.get(fragment.index);
  if (!current || (name && fragment.id && fragment.id !== current.id)) {
    current = { id: fragment.id, call: builder.addCall(fragment.id, name, '') };
    calls.set(fragment.index, current);
  }
  current.call.name ||= name;
  // Some servers send the arguments as a JSON object instead of as text.
  const input: unknown = fragment.function?.arguments ?? '';
  current.call.input += typeof input === 'string' ? input : JSON.stringify(input);
  // Gemini's OpenAI-compatible endpoint sends its thought signature here.
  if (fragment.extra_content) current.call.state = fragment.extra_content;
}

function attachReasoningState(state: ReasoningState, builder: ReplyBuilder): void {
  const part = builder.parts.find(({ type }) => type === 'reasoning');
  if (part) part.state = state;
  else if (state.details) builder.parts.unshift({ type: 'reasoning', text: '', state });
}
