import {
  assertValidRequest,
  splitInHalf,
  joinPartText,
  formatNamedFrame,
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
import type { ResolvedReply, PromptBlock, ProtocolHandler, ModelExchange, WireJson } from './types.ts';

export const openAiResponsesHandler: ProtocolHandler = {
  parseBlocks: (body) => [
    ...(body.tools ?? []).map((tool: WireJson) => createToolBlock(tool.name ?? tool.type, tool)),
    ...normalizeParts(body.instructions).map((part) => createContentBlock(part, 'system', -1)),
    ...getInputItems(body).flatMap(itemToBlocks),
  ],

  validate(exchange) {
    const items = getInputItems(exchange.body);
    for (const [index, item] of items.entries()) {
      if (item.type !== 'reasoning') continue;
      assertValidRequest(
        item.encrypted_content === createEncryptedContent(exchange),
        'The encrypted content could not be verified.',
      );
      const next = items[index + 1];
      assertValidRequest(
        next && next.role !== 'user' && (!item.id || next.id),
        "An item of type 'reasoning' was provided without its required following item.",
      );
    }
    validateOpenAiRequest(exchange, 64);
  },

  applyCache: applyOpenAiCache,

  buildStreamEvents(answer, exchange) {
    const response = openAiResponsesHandler.buildResponse(answer, exchange);
    return {
      content: [
        { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
        ...response.output.flatMap(buildItemEvents),
      ],
      closing: [{ type: `response.${response.status}`, response }],
    };
  },

  buildResponse(answer, exchange) {
    const { usage, stop } = answer;
    return {
      id: `resp_${exchange.requestNumber}`,
      object: 'response',
      created_at: 0,
      model: exchange.model,
      status: stop ? 'incomplete' : 'completed',
      incomplete_details: stop ? { reason: stop === 'length' ? 'max_output_tokens' : 'content_filter' } : null,
      output: buildOutputItems(answer, exchange),
      input_transformations: findWithheldReasoning(exchange),
      usage: {
        input_tokens: usage.input_tokens,
        input_tokens_details: { cached_tokens: usage.cache_read_tokens, cache_write_tokens: usage.cache_write_tokens },
        output_tokens: usage.output_tokens,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: usage.input_tokens + usage.output_tokens,
      },
    };
  },

  formatFrame: (event) =>
    formatNamedFrame(
      event.error
        ? { type: 'response.failed', response: { status: 'failed', error: toResponseError(event.error) } }
        : event,
    ),
  buildError: buildOpenAiError,
};

/** From GPT-6.2, reasoning is withheld if an earlier item was edited. A missing `status` counts as an edit. */
function findWithheldReasoning({ body, model }: ModelExchange): WireJson[] {
  const items = getInputItems(body);
  const editedIndex = items.findIndex((item) => isModelItem(item) && item.type !== 'reasoning' && !item.status);
  if (!/^gpt-(6\.[2-9]|[7-9])/.test(model) || editedIndex < 0) return [];
  return items
    .slice(editedIndex)
    .filter((item) => item.type === 'reasoning')
    .map(({ id }) => ({ type: 'reasoning', id, action: 'removed', reason: 'prefix_mismatch' }));
}

function toResponseError(error: WireJson): WireJson {
  return { code: error.code ?? error.type, message: error.message };
}

function getInputItems(body: WireJson): WireJson[] {
  return typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
}

function itemToBlocks(item: WireJson, index: number, items: WireJson[]): PromptBlock[] {
  const { type = 'message', call_id: id } = item;
  if (type.endsWith('_output')) return [createResultBlock(item.output, id, index)];
  if (!isModelItem(item)) return normalizeParts(item.content).map((part) => createContentBlock(part, item.role, index));

  // The items of one reply count as one message.
  let message = index;
  while (message > 0 && isModelItem(items[message - 1])) message -= 1;
  const role = 'assistant';
  if (type === 'message') return normalizeParts(item.content).map((part) => createContentBlock(part, role, message));
  if (type === 'reasoning') return [{ role, kind: 'reasoning', message, text: joinPartText(item.summary) }];
  return [{ role, kind: 'call', message, id, text: item.name + (item.arguments ?? item.input) }];
}

function isModelItem(item: WireJson): boolean {
  return item.role === 'assistant' || item.type === 'reasoning' || Boolean(item.type?.endsWith('_call'));
}

function createEncryptedContent({ model }: ModelExchange): string {
  return `sealed-for-${model}`;
}

function buildOutputItems({ reasoning, text, calls }: ResolvedReply, exchange: ModelExchange): WireJson[] {
  const { requestNumber } = exchange;
  const status = 'completed';
  const summary = [{ type: 'summary_text', text: reasoning }];
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    ...(reasoning === undefined
      ? []
      : [
          {
            type: 'reasoning',
            id: `rs_${requestNumber}`,
            summary,
            encrypted_content: createEncryptedContent(exchange),
          },
        ]),
    ...(text ? [{ type: 'message', id: `msg_${requestNumber}`, role: 'assistant', status, content }] : []),
    ...calls.map(({ id, name, json, namespace }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      name,
      namespace,
      arguments: json,
      status,
    })),
  ];
}

function buildItemEvents(item: WireJson, output_index: number): WireJson[] {
  const itemFields = { item_id: item.id, output_index };
  const buildDeltas = (type: string, text: string | undefined, indexFields = {}) =>
    splitInHalf(text).map((delta) => ({ type: `response.${type}.delta`, ...itemFields, ...indexFields, delta }));
  const empty = {
    reasoning: { summary: [], encrypted_content: null },
    message: { content: [] },
    function_call: { arguments: '' },
  };
  return [
    { type: 'response.output_item.added', output_index, item: { ...item, ...empty[item.type as keyof typeof empty] } },
    ...buildDeltas('reasoning_summary_text', item.summary?.[0].text, { summary_index: 0 }),
    ...buildDeltas('output_text', item.content?.[0].text, { content_index: 0 }),
    ...buildDeltas('function_call_arguments', item.arguments),
    { type: 'response.output_item.done', output_index, item },
  ];
}
