import { createOperationError } from '../contracts/errors.ts';
import { formatCount } from '../contracts/text/format.ts';
import type { ModelReply, ModelRequest, ProviderCallContext, Usage } from '../contracts/model.ts';
import type { ModelTarget, ProviderRequest } from './adapter.ts';
import { loadAdapter } from './registry.ts';
import { ReplyBuilder } from './reply-builder.ts';
import { addUsageCost } from './model-info/cost.ts';
import { getToolCalls, normalizeHistory, joinText } from './history.ts';
import { parseModelGeneration } from './model-info/model-names.ts';
import { getKnownQuirks, withQuirks } from './quirks.ts';
import { formatRoute } from './route.ts';
import { toWaybillError } from './transport/error-messages.ts';
import { ProviderError } from './transport/provider-error.ts';
import { withTransport } from './transport/http-transport.ts';
import { withRetries } from './transport/retry.ts';

/** Tokenizers differ by far less than this ratio, so a lower count means that the request was truncated. */
const MIN_REPORTED_TOKEN_RATIO = 0.6;
const MIN_USAGE_GAP_TOKENS = 1000;
/** Providers count an image as anything from a few tokens up to this value. */
const MAX_IMAGE_TOKENS = 4784;
/** The lowest output limit that OpenAI accepts. */
const MIN_OUTPUT_LIMIT = 16;
const CHARS_PER_TOKEN = 3;

export async function sendModelRequest(
  target: ModelTarget,
  request: ModelRequest,
  call: ProviderCallContext,
): Promise<ModelReply> {
  assertNoSilentTruncation(target, request);
  const providerRequest = createProviderRequest(target, request, call);

  let reply = await requestCompletion(providerRequest);
  // On most protocols, disabling tools invalidates the cached prefix, so they are disabled only after the model calls
  // one anyway.
  if (request.textOnly && getToolCalls(reply.parts).length > 0) {
    call.onExtraUsage(reply.usage);
    deductUsage(providerRequest, reply.usage, 0);
    reply = await requestCompletion({ ...providerRequest, forbidTools: true });
    reply = {
      ...reply,
      parts: reply.parts.filter((part) => part.type !== 'call'),
      stop: reply.stop === 'tool_calls' ? 'end' : reply.stop,
    };
  }
  warnOnUsageGap(request, reply, call);
  return reply;
}

export async function sendCacheRefresh(
  target: ModelTarget,
  request: ModelRequest,
  call: ProviderCallContext,
): Promise<Usage> {
  const { endpoint, model } = target;
  const { refreshCache } = await loadAdapter[endpoint.route.protocol]();
  const builder = new ReplyBuilder(() => {});
  try {
    await withTransport(endpoint, call.signal, (transport) =>
      refreshCache!(createProviderRequest(target, request, call), transport, builder),
    );
  } catch (error) {
    throw error instanceof ProviderError ? toWaybillError(error, endpoint, model) : error;
  }
  return addUsageCost(target, builder.usage);
}

function createProviderRequest(target: ModelTarget, request: ModelRequest, call: ProviderCallContext): ProviderRequest {
  const { endpoint, model, modelInfo } = target;
  const { protocol } = endpoint.route;
  const messages = normalizeHistory(request.messages, { protocol, model }, modelInfo.images, {
    sharesReasoning: modelInfo.sharesReasoning,
    hasResultImages:
      protocol === 'anthropic' ||
      protocol === 'openai-responses' ||
      (protocol === 'gemini' && parseModelGeneration(model, 'gemini') >= 3),
  });
  return { ...target, request: { ...request, messages }, call, forbidTools: false, quirks: getKnownQuirks(target) };
}

async function requestCompletion(providerRequest: ProviderRequest): Promise<ModelReply> {
  const { endpoint, request, call } = providerRequest;
  const adapter = await loadAdapter[endpoint.route.protocol]();
  let builder: ReplyBuilder;

  async function attemptCompletion(attemptRequest: ProviderRequest): Promise<ModelReply> {
    call.signal.throwIfAborted();
    builder = new ReplyBuilder(call.onDelta);
    try {
      const stop = await withTransport(endpoint, call.signal, (transport) =>
        adapter.streamReply(attemptRequest, transport, builder),
      );
      if (stop === undefined) throw new ProviderError('cut', 'the stream ended before the reply was complete');
      const normalStop = getToolCalls(builder.parts).length > 0 ? 'tool_calls' : 'end';
      return {
        parts: builder.parts,
        stop: stop === 'length' || stop === 'refusal' ? stop : normalStop,
        usage: await addUsageCost(providerRequest, builder.usage),
        ...builder.details,
      };
    } catch (error) {
      // An interrupted or cancelled reply is still billed.
      const wasRejected = error instanceof ProviderError && (error.kind === 'connect' || error.kind === 'status');
      if (builder.emittedCharCount > 0 || builder.usage.input_tokens !== null || !wasRejected) {
        const usage = await addUsageCost(providerRequest, builder.usage);
        call.onExtraUsage({ ...usage, incomplete: true });
        deductUsage(providerRequest, usage, builder.emittedCharCount);
      }
      throw error;
    }
  }

  return withRetries(
    providerRequest,
    () => !builder.hasEmittedText && (request.affordable ?? Infinity) > MIN_OUTPUT_LIMIT,
    () => {
      if (builder?.emittedCharCount) call.onRestart?.();
      return withQuirks(providerRequest, attemptCompletion);
    },
  );
}

/** Lowers `request.affordable` by the cost of a discarded attempt, so that the next one stays within the cost limit. */
function deductUsage({ request, modelInfo }: ProviderRequest, usage: Usage, emittedCharCount: number): void {
  if (request.affordable === undefined || !modelInfo.price?.output) return;
  const unreportedTokens = Math.max(0, emittedCharCount / CHARS_PER_TOKEN - (usage.output_tokens ?? 0));
  const spentTokens = ((usage.cost_usd ?? 0) * 1e6) / modelInfo.price.output + unreportedTokens;
  request.affordable = Math.max(MIN_OUTPUT_LIMIT, Math.floor(request.affordable - spentTokens));
}

function assertNoSilentTruncation({ endpoint, modelInfo, truncates }: ModelTarget, request: ModelRequest): void {
  if (!truncates || modelInfo.window === null || request.tokens <= modelInfo.window) return;
  throw createOperationError(
    'context_overflow',
    `The request has about ${formatCount(request.tokens)} tokens, and Ollama at the ${formatRoute(endpoint)} would silently truncate it to ${formatCount(modelInfo.window)}.`,
    `Set protocol = "ollama" under [routes.${endpoint.route.name}], which lets Waybill set the window.`,
  );
}

function warnOnUsageGap(request: ModelRequest, reply: ModelReply, call: ProviderCallContext): void {
  const reported = reply.usage.input_tokens;
  const expected = request.messages.reduce((tokens, message) => {
    if (message.role === 'tool')
      return tokens - message.results.flatMap(({ images = [] }) => images).length * MAX_IMAGE_TOKENS;
    // Earlier reasoning is often omitted, by Waybill or by the provider.
    const imageCount = message.parts.filter((part) => part.type === 'image').length;
    return tokens - imageCount * MAX_IMAGE_TOKENS - joinText(message.parts, 'reasoning').length / CHARS_PER_TOKEN;
  }, request.tokens);
  if (!reported || reported >= expected * MIN_REPORTED_TOKEN_RATIO || expected - reported < MIN_USAGE_GAP_TOKENS)
    return;
  call.onNotice(
    'usage_gap',
    `The server reported ${reported} prompt tokens, but about ${request.tokens} were sent. It may have truncated the request: raise its context window, and set context_tokens on the route.`,
  );
}
