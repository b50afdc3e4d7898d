import {
  serializeEvent,
  assertValidRequest,
  splitInHalf,
  isObject,
  createToolBlock,
  countBlockTokens,
} from './blocks.ts';
import { applyAutomaticCache } from './prefix-cache.ts';
import type { PromptBlock, ProtocolHandler, WireJson } from './types.ts';

export const OLLAMA_DEFAULT_WINDOW = 4096;

export const ollamaHandler: ProtocolHandler = {
  parseBlocks: (body) => [
    ...(body.tools ?? []).map((tool: WireJson) => createToolBlock(tool.function.name, tool.function)),
    ...body.messages.flatMap(messageToBlocks),
  ],

  validate(exchange) {
    const { body } = exchange;
    for (const { content = '', tool_calls: calls = [] } of body.messages) {
      assertValidRequest(
        typeof content === 'string',
        'json: cannot unmarshal into ChatRequest.messages.content of type string',
      );
      for (const call of calls)
        assertValidRequest(isObject(call.function.arguments), 'json: cannot unmarshal tool call arguments');
    }
    const window = Math.min(body.options?.num_ctx ?? OLLAMA_DEFAULT_WINDOW, exchange.window ?? Infinity);
    if (body.truncate === false)
      assertValidRequest(countBlockTokens(exchange.blocks) <= window, 'the input length exceeds the context length');
    else exchange.blocks = truncateToWindow(exchange.blocks, window);
  },

  applyCache: (exchange) => applyAutomaticCache(exchange, 0),

  buildStreamEvents(answer, exchange) {
    const last = ollamaHandler.buildResponse(answer, exchange);
    const createChunk = (message: WireJson) => ({
      model: last.model,
      message: { role: 'assistant', content: '', ...message },
      done: false,
    });
    return {
      content: [
        ...splitInHalf(answer.reasoning).map((thinking) => createChunk({ thinking })),
        ...splitInHalf(answer.text).map((content) => createChunk({ content })),
        ...last.message.tool_calls.map((call: WireJson) => createChunk({ tool_calls: [call] })),
      ],
      closing: [{ ...last, message: { role: 'assistant', content: '' } }],
    };
  },

  buildResponse: ({ text = '', calls, stop, usage }, { model }) => ({
    model,
    message: {
      role: 'assistant',
      content: text,
      tool_calls: calls.map(({ name, json }) => ({ function: { name, arguments: JSON.parse(json) } })),
    },
    done: true,
    done_reason: stop === 'length' ? 'length' : 'stop',
    prompt_eval_count: usage.input_tokens,
    prompt_eval_cached_count: usage.cache_read_tokens,
    eval_count: usage.output_tokens,
  }),

  formatFrame: (event) => `${serializeEvent(event)}\n`,
  buildError: (_status, message) => ({ error: message }),
};

/**
 * Silently drops the oldest messages until `blocks` fit `window`, keeping the system prompt and the last message.
 * Truncates the last message if it still does not fit.
 */
export function truncateToWindow(blocks: PromptBlock[], window: number): PromptBlock[] {
  const last = blocks.at(-1)?.message;
  let kept = blocks;
  while (countBlockTokens(kept) > window) {
    const oldest = kept.find((block) => block.role !== 'tools' && block.role !== 'system')?.message;
    if (oldest === last || oldest === undefined)
      return kept.slice(-1).map((block) => ({ ...block, text: block.text.slice(-window * 2) }));
    kept = kept.filter((block) => block.message !== oldest);
  }
  return kept;
}

function messageToBlocks(entry: WireJson, message: number): PromptBlock[] {
  const { role, content: text = '' } = entry;
  if (role === 'tool') return [{ role, kind: 'result', message, id: entry.tool_name, text }];
  return [
    ...(entry.thinking ? [{ role, kind: 'reasoning', message, text: entry.thinking }] : []),
    { role, kind: 'text', message, text },
    ...(entry.images ?? []).map((image: string) => ({ role, kind: 'image', message, text: image })),
    ...(entry.tool_calls ?? []).map(({ function: call }: WireJson) => ({
      role,
      kind: 'call',
      message,
      id: call.name,
      text: call.name + JSON.stringify(call.arguments),
    })),
  ];
}
