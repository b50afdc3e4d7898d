import {
  validateToolCallPairing,
  formatDataFrame,
  assertValidRequest,
  splitInHalf,
  isObject,
  estimateTokens,
  createToolBlock,
  countBlockTokens,
} from './blocks.ts';
import { applyAutomaticCache } from './prefix-cache.ts';
import {
  type ResolvedReply,
  type PromptBlock,
  type ProtocolHandler,
  type ModelExchange,
  FakeProviderError,
  type WireJson,
} from './types.ts';

const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator';
const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

export const geminiHandler: ProtocolHandler = {
  parseBlocks(body, caches) {
    const cached = caches.get(body.cachedContent)?.body;
    const { tools = [], systemInstruction } = cached ?? body;
    return [
      ...tools
        .flatMap((tool: WireJson) => tool.functionDeclarations ?? [])
        .map((tool: WireJson) => createToolBlock(tool.name, tool)),
      ...(systemInstruction?.parts ?? []).map((part: WireJson) => toPromptBlock(part, 'system', -1)),
      ...[...(cached?.contents ?? []), ...body.contents].flatMap((content: WireJson, index) =>
        content.parts.map((part: WireJson) =>
          toPromptBlock(part, content.role === 'model' ? 'assistant' : 'user', index),
        ),
      ),
    ];
  },

  validate(exchange) {
    const { body, blocks, model, window } = exchange;
    if (body.cachedContent) {
      const cache = getUnexpiredCache(exchange, body.cachedContent);
      assertValidRequest(
        cache.body.model === `models/${model}`,
        'Model used by GenerateContent request and CachedContent has to be the same.',
      );
      assertValidRequest(
        !body.systemInstruction && !body.tools && !body.toolConfig,
        'CachedContent can not be used with GenerateContent request setting system_instruction, tools or tool_config.',
      );
    }
    assertValidRequest(body.contents.length > 0, 'contents is not specified');
    for (const { parts } of body.contents) {
      assertValidRequest(parts.length > 0, 'contents.parts must not be empty.');
      for (const { functionCall } of parts)
        assertValidRequest(isObject(functionCall?.args ?? {}), 'Invalid value at function_call.args');
    }
    const { thinkingLevel, thinkingBudget } = body.generationConfig?.thinkingConfig ?? {};
    assertValidRequest(!thinkingLevel || thinkingBudget === undefined, 'Set only one of thinking budget and level.');
    assertValidRequest(!thinkingLevel || !model.startsWith('gemini-2'), 'Thinking levels need Gemini 3.');
    assertValidRequest(
      !model.startsWith('gemini-2') || !blocks.some((block) => block.imageCount),
      'Multimodal function responses are not supported for this model.',
    );
    validateToolCallPairing(blocks);
    validateSignatures(exchange);
    const tokens = countBlockTokens(blocks);
    assertValidRequest(
      tokens <= (window ?? Infinity),
      `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
    );
  },

  applyCache(exchange) {
    const cached = exchange.caches.get(exchange.body.cachedContent);
    if (!cached) return applyAutomaticCache(exchange, getMinCacheTokens(exchange.model));
    return { read: countBlockTokens(geminiHandler.parseBlocks(cached.body, exchange.caches)), write: 0 };
  },

  buildStreamEvents(answer, exchange) {
    const last = geminiHandler.buildResponse(answer, exchange);
    const parts: WireJson[] = last.candidates[0].content.parts;
    const pieces = parts.flatMap((part) =>
      part.text ? splitInHalf(part.text).map((text) => ({ text, thought: part.thought })) : [part],
    );
    // In a reply without tool calls, the signature is sent on a trailing empty part.
    const closing = {
      text: '',
      thoughtSignature: answer.calls.length === 0 && answer.reasoning ? createSignature(exchange) : undefined,
    };
    return {
      content: pieces.map((part) => ({ candidates: [{ index: 0, content: { role: 'model', parts: [part] } }] })),
      closing: [{ ...last, candidates: [{ ...last.candidates[0], content: { role: 'model', parts: [closing] } }] }],
    };
  },

  buildResponse(answer, exchange) {
    const { reasoning, text, calls, usage } = answer;
    const thoughtTokenCount = estimateTokens(reasoning ?? '');
    const parts = [
      ...(reasoning ? [{ text: reasoning, thought: true }] : []),
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, json }, index) => ({
        functionCall: { name, args: JSON.parse(json) },
        thoughtSignature: index === 0 ? createSignature(exchange) : undefined,
      })),
    ];
    return {
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: getFinishReason(answer) }],
      usageMetadata: {
        promptTokenCount: usage.input_tokens,
        cachedContentTokenCount: usage.cache_read_tokens || undefined,
        candidatesTokenCount: usage.output_tokens - thoughtTokenCount,
        thoughtsTokenCount: thoughtTokenCount || undefined,
        totalTokenCount: usage.input_tokens + usage.output_tokens,
      },
      modelVersion: exchange.model,
    };
  },

  formatFrame: formatDataFrame,
  buildError: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } }),
};

export function getUnexpiredCache(
  { caches, now }: Pick<ModelExchange, 'caches' | 'now'>,
  name: string,
): { body: WireJson; expires: number } {
  const cache = caches.get(name);
  if (!cache || cache.expires <= now)
    throw new FakeProviderError('CachedContent not found (or permission denied)', 403);
  return cache;
}

export function getMinCacheTokens(model: string): number {
  return model.includes('gemini-2.5') ? 2048 : 4096;
}

function toPromptBlock(part: WireJson, role: PromptBlock['role'], message: number): PromptBlock {
  const { functionCall: call, functionResponse: result, inlineData } = part;
  const base = { role, message, signature: part.thoughtSignature };
  if (call) return { ...base, kind: 'call', id: call.name, text: call.name + JSON.stringify(call.args) };
  if (inlineData) return { ...base, kind: 'image', text: inlineData.data };
  if (!result) return { ...base, kind: part.thought ? 'reasoning' : 'text', text: part.text ?? '' };
  const text = result.response.output ?? result.response.error;
  return {
    ...base,
    role: 'tool',
    kind: 'result',
    id: result.name,
    imageCount: result.parts?.length,
    text: typeof text === 'string' ? text : JSON.stringify(result.response),
  };
}

/**
 * Validates thought signatures. From Gemini 3, the first call of each step after the last user message requires one.
 */
function validateSignatures(exchange: ModelExchange): void {
  const { blocks, model } = exchange;
  for (const block of blocks)
    assertValidRequest(
      [undefined, PLACEHOLDER_SIGNATURE, createSignature(exchange)].includes(block.signature),
      'Corrupted thought signature.',
    );
  if (!/^gemini-[3-9]/.test(model)) return;
  const turn = blocks.slice(blocks.findLastIndex((block) => block.role === 'user') + 1);
  const calls = turn.filter((block) => block.kind === 'call');
  for (const [index, call] of calls.entries()) {
    assertValidRequest(
      call.signature || calls[index - 1]?.message === call.message,
      'Function call is missing a thought_signature in functionCall parts.',
    );
  }
}

function createSignature({ model }: ModelExchange): string {
  return Buffer.from(`signed by ${model}`).toString('base64');
}

function getFinishReason({ stop }: ResolvedReply): string {
  return stop === 'length' ? 'MAX_TOKENS' : stop === 'refusal' ? 'SAFETY' : 'STOP';
}
