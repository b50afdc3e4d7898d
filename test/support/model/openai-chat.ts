import {
  formatDataFrame,
  assertValidRequest,
  splitInHalf,
  isObject,
  normalizeParts,
  createToolBlock,
} from './blocks.ts';
import {
  validateOpenAiRequest,
  createContentBlock,
  createResultBlock,
  applyOpenAiCache,
  buildOpenAiError,
} from './openai-shared.ts';
import type { ResolvedReply, PromptBlock, ProtocolHandler, WireJson } from './types.ts';

export const openAiChatHandler: ProtocolHandler = {
  parseBlocks: (body) => [
    ...(body.tools ?? []).map((tool: WireJson) => createToolBlock(tool.function.name, tool.function)),
    ...body.messages.flatMap(messageToBlocks),
  ],

  validate(exchange) {
    const { body } = exchange;
    assertValidRequest(body.tools?.length !== 0, "Invalid 'tools': empty array.");
    assertValidRequest(body.tools || !body.tool_choice, "'tool_choice' is only allowed when 'tools' are specified.");
    for (const { content, tool_calls: calls } of body.messages) {
      assertValidRequest(
        calls?.length > 0 || typeof content === 'string' || content?.length > 0,
        "Invalid value for 'content'.",
      );
      // Servers that render a chat template, such as llama.cpp and vLLM, parse the arguments.
      for (const call of calls ?? [])
        assertValidRequest(isObject(JSON.parse(call.function.arguments)), 'Arguments must be an object.');
    }
    assertValidRequest(
      !exchange.blocks.some((block) => block.imageCount),
      "Image URLs are only allowed for messages with role 'user'.",
    );
    if (body.model.includes('stral')) {
      const roles = body.messages.map((message: WireJson) => message.role).join();
      assertValidRequest(!/(tool|user),user/.test(roles), "Unexpected role 'user' after role 'tool' or 'user'.");
      for (const { kind, id = '' } of exchange.blocks)
        assertValidRequest(kind !== 'call' || /^[a-z\d]{9}$/i.test(id), 'Tool call id must be 9 letters or digits.');
    }
    validateOpenAiRequest(exchange, 40);
  },

  applyCache: applyOpenAiCache,

  buildStreamEvents(answer, exchange) {
    const { choices, usage, ...rest } = openAiChatHandler.buildResponse(answer, exchange);
    const head = { ...rest, object: 'chat.completion.chunk' };
    const createChunk = (delta: WireJson, finish_reason: string | null = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    return {
      content: [
        createChunk({ role: 'assistant', content: '' }),
        ...splitInHalf(answer.reasoning).map((text) => createChunk({ reasoning_content: text })),
        ...splitInHalf(answer.text).map((content) => createChunk({ content })),
        ...answer.calls.flatMap(({ id, name, json }, index) => [
          createChunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
          ...splitInHalf(json).map((half) => createChunk({ tool_calls: [{ index, function: { arguments: half } }] })),
        ]),
      ],
      closing: [
        createChunk({}, choices[0].finish_reason),
        ...(exchange.body.stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
        '[DONE]',
      ],
    };
  },

  buildResponse(answer, { requestNumber, model }) {
    const { usage } = answer;
    const calls = answer.calls.map(({ id, name, json }) => ({
      id,
      type: 'function',
      function: { name, arguments: json },
    }));
    const message = {
      role: 'assistant',
      content: answer.text ?? null,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    return {
      id: `chatcmpl-${requestNumber}`,
      object: 'chat.completion',
      created: 0,
      model,
      choices: [{ index: 0, message, finish_reason: getFinishReason(answer) }],
      usage: {
        prompt_tokens: usage.input_tokens,
        completion_tokens: usage.output_tokens,
        cost: answer.cost,
        total_tokens: usage.input_tokens + usage.output_tokens,
        prompt_tokens_details: { cached_tokens: usage.cache_read_tokens, cache_write_tokens: usage.cache_write_tokens },
      },
    };
  },

  formatFrame: formatDataFrame,
  buildError: buildOpenAiError,
};

function messageToBlocks(entry: WireJson, message: number): PromptBlock[] {
  const { role, content } = entry;
  if (role === 'tool') return [createResultBlock(content, entry.tool_call_id, message)];
  return [
    ...(entry.reasoning_content ? [{ role, kind: 'reasoning', message, text: entry.reasoning_content }] : []),
    ...normalizeParts(content).map((part) => createContentBlock(part, role, message)),
    ...(entry.tool_calls ?? []).map(({ id, function: call }: WireJson) => ({
      role,
      kind: 'call',
      message,
      id,
      text: call.name + call.arguments,
    })),
  ];
}

function getFinishReason({ stop, calls }: ResolvedReply): string {
  if (stop) return stop === 'length' ? 'length' : 'content_filter';
  return calls.length > 0 ? 'tool_calls' : 'stop';
}
