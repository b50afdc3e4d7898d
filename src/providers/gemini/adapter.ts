import { FunctionCallingConfigMode, type GenerateContentResponse, type Part } from '@google/genai/web';
import type { ModelReply } from '../../contracts/model.ts';
import type { ProviderRequest } from '../adapter.ts';
import type { ReplyBuilder } from '../reply-builder.ts';
import { getOutputTokenLimit } from '../output-limit.ts';
import { createHttpError } from '../transport/provider-error.ts';
import { type HttpTransport, withTransport } from '../transport/http-transport.ts';
import { withNonStreamingFallback } from '../transport/non-streaming-fallback.ts';
import { ensureExplicitCache, isCacheNotFoundError } from './cache.ts';
import { createGeminiClient } from './client.ts';
import { toGeminiContents, type PartState, buildPreamble, buildThinkingConfig } from './request.ts';

const REFUSAL_REASONS = /SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII/;
const STOP_REASONS: Record<string, ModelReply['stop']> = { STOP: 'end', MAX_TOKENS: 'length', CONTINUATION: 'length' };

export async function streamReply(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<ModelReply['stop'] | undefined> {
  const { endpoint, call } = providerRequest;
  // A cache can disappear at any time. It is recreated once, and after that the request is sent without one.
  for (let attempt = 0; attempt < 2; attempt++) {
    const cache = await ensureExplicitCache(providerRequest);
    if (cache === undefined) break;
    try {
      return await withTransport(endpoint, call.signal, (attemptTransport) =>
        generateReply(providerRequest, cache, attemptTransport, builder),
      );
    } catch (error) {
      if (!isCacheNotFoundError(error)) throw error;
      call.cache.set(null);
    }
  }
  return generateReply(providerRequest, undefined, transport, builder);
}

export async function listModels(transport: HttpTransport): Promise<string[]> {
  const { page } = await createGeminiClient(transport).models.list({ config: { pageSize: 1000 } });
  return page
    .filter((model) => model.supportedActions?.includes('generateContent'))
    .map((model) => model.name?.replace(/^models\//, '') ?? '');
}

async function generateReply(
  providerRequest: ProviderRequest,
  cachedContent: string | undefined,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<ModelReply['stop'] | undefined> {
  const { model, request } = providerRequest;
  const client = createGeminiClient(withNonStreamingFallback(transport, (response: object) => [response].flat()));
  const chunks = await client.models.generateContentStream({
    model,
    contents: toGeminiContents(request.messages.slice(cachedContent ? 1 : 0), model),
    config: {
      ...(cachedContent ? { cachedContent } : buildPreamble(request)),
      ...(providerRequest.forbidTools && {
        toolConfig: { functionCallingConfig: { mode: FunctionCallingConfigMode.NONE } },
      }),
      thinkingConfig: buildThinkingConfig(providerRequest),
      maxOutputTokens: getOutputTokenLimit(providerRequest),
    },
  });

  let finishReason: string | undefined;
  let explanation: string | undefined;
  for await (const chunk of chunks) {
    const candidate = chunk.candidates?.[0];
    for (const part of candidate?.content?.parts ?? []) addPart(part, builder);
    recordUsage(chunk, builder);
    const { blockReason, blockReasonMessage } = chunk.promptFeedback ?? {};
    finishReason = blockReason ? 'SAFETY' : (candidate?.finishReason ?? finishReason);
    explanation = blockReasonMessage ?? blockReason ?? candidate?.finishMessage ?? explanation;
    if (finishReason && builder.usage.input_tokens !== null) transport.markComplete();
  }
  if (finishReason === undefined) return undefined;
  const stop = REFUSAL_REASONS.test(finishReason) ? 'refusal' : STOP_REASONS[finishReason];
  // Other reasons, such as MALFORMED_FUNCTION_CALL, are model failures, and a retry often succeeds.
  if (!stop) throw createHttpError(500, `The model stopped with ${finishReason}.`);
  if (stop === 'refusal') builder.details.refusal = explanation ?? `The model stopped with ${finishReason}.`;
  const outputParts = builder.parts.filter((part) => part.type === 'call' || part.text.trim());
  if (stop === 'end' && outputParts.length > 0 && outputParts.every((part) => part.type === 'reasoning'))
    throw createHttpError(500, 'The model stopped after thinking, without a reply.');
  return stop;
}

function addPart({ functionCall, text, thought, thoughtSignature: signature }: Part, builder: ReplyBuilder): void {
  if (functionCall) {
    const { id, name = '', args = {} } = functionCall;
    const state: PartState = { ...(signature && { signature }), ...(id && { id }) };
    Object.assign(builder.addCall(id, name, JSON.stringify(args)), signature || id ? { state } : {});
    return;
  }
  const type = thought ? 'reasoning' : 'text';
  if (!signature) return builder.appendText(type, text);
  // A signature must be sent back on the part that carried it, even an empty one.
  builder.parts.push({ type, text: text ?? '', state: { signature } });
  builder.emitDelta(type, text ?? '');
}

/** Records the reported usage. Gemini omits zero counts, and reports thought tokens separately from the reply. */
function recordUsage({ usageMetadata: usage }: GenerateContentResponse, builder: ReplyBuilder): void {
  if (usage?.promptTokenCount === undefined) return;
  builder.recordUsage({
    input_tokens: usage.promptTokenCount,
    cache_read_tokens: usage.cachedContentTokenCount ?? 0,
    output_tokens: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
  });
}
