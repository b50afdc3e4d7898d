import {
  validateToolCallPairing,
  assertValidRequest,
  splitInHalf,
  isObject,
  joinPartText,
  formatNamedFrame,
  normalizeParts,
  computePrefixes,
  createToolBlock,
  countBlockTokens,
  countImageParts,
} from './blocks.ts';
import { clearToolResults, validateRequestOptions } from './anthropic-options.ts';
import { getMarkedIndexes, MINUTE_MS, applyPrefixCache } from './prefix-cache.ts';
import type { ResolvedReply, PromptBlock, ProtocolHandler, ModelExchange, WireJson } from './types.ts';

const LOOKBACK_BLOCK_COUNT = 20;
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export const anthropicHandler: ProtocolHandler = {
  parseBlocks: (body) => [
    ...(body.tools ?? []).map((tool: WireJson) => createToolBlock(tool.name, tool)),
    ...normalizeParts(body.system).map((part) => toPromptBlock(part, 'system', -1)),
    ...body.messages.flatMap((message: WireJson, index: number) =>
      normalizeParts(message.content).map((part) => toPromptBlock(part, message.role, index)),
    ),
  ],

  validate(exchange) {
    const { body, blocks, window } = exchange;
    assertValidRequest(exchange.headers['anthropic-version'], 'anthropic-version: header is required');
    assertValidRequest(Number.isInteger(body.max_tokens), 'max_tokens: Field required');
    assertValidRequest(body.messages[0]?.role === 'user', 'messages: first message must use the "user" role');
    const markers = getMarkedIndexes(exchange).length + (body.cache_control ? 1 : 0);
    assertValidRequest(markers <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${markers}.`);
    for (const message of body.messages) {
      assertValidRequest(
        message.content.length > 0 || message.output_config,
        'messages: all messages must have non-empty content',
      );
      for (const part of normalizeParts(message.content)) validatePart(part);
    }
    const ids = blocks.filter((block) => block.kind === 'call').map((block) => block.id);
    assertValidRequest(new Set(ids).size === ids.length, 'tool_use ids must be unique');
    validateToolCallPairing(blocks);
    for (const [index, block] of blocks.entries()) if (block.kind === 'reasoning') validateSignature(exchange, index);
    validateRequestOptions(exchange);
    // Signatures cover the request as it was sent, and the window and the cache apply after clearing.
    exchange.signedBlocks = blocks;
    clearToolResults(exchange);
    const tokens = countBlockTokens(exchange.blocks);
    assertValidRequest(tokens <= (window ?? Infinity), `prompt is too long: ${tokens} tokens > ${window} maximum`);
  },

  applyCache(exchange) {
    const { body, blocks, model } = exchange;
    const writes = [...getMarkedIndexes(exchange), ...(body.cache_control ? [blocks.length - 1] : [])];
    const reads = writes.flatMap((index) => Array.from({ length: LOOKBACK_BLOCK_COUNT }, (_, back) => index - back));
    const scope = JSON.stringify([body.tool_choice, body.thinking, body.output_config?.effort]);
    return applyPrefixCache(exchange, {
      readIndexes: reads,
      writeIndexes: writes,
      minTokens: getMinCacheTokens(model),
      ttlMs: 5 * MINUTE_MS,
      scope,
    });
  },

  buildStreamEvents(answer, exchange) {
    // Tool input is streamed later in deltas, and may be invalid JSON.
    const replyWithEmptyInputs = { ...answer, calls: answer.calls.map((call) => ({ ...call, json: '{}' })) };
    const { content, stop_reason, stop_details, context_management, usage, ...message } =
      anthropicHandler.buildResponse(replyWithEmptyInputs, exchange);
    const initialMessage = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    const calls = answer.calls.values();
    return {
      content: [
        { type: 'message_start', message: initialMessage },
        { type: 'ping' },
        ...content.flatMap((block: WireJson, index: number) =>
          buildBlockEvents(block, index, block.type === 'tool_use' ? calls.next().value?.json : undefined),
        ),
      ],
      closing: [
        {
          type: 'message_delta',
          delta: { stop_reason, stop_details, stop_sequence: null },
          context_management,
          usage: { output_tokens: usage.output_tokens },
        },
        { type: 'message_stop' },
      ],
    };
  },

  buildResponse(answer, exchange) {
    const { reasoning, text, calls, usage } = answer;
    const { cleared, signedBlocks = exchange.blocks } = exchange;
    const createSignature = () => `${getSignedPrefixKey(signedBlocks)}.${getLatestThinkingKey(signedBlocks)}`;
    return {
      id: `msg_${exchange.requestNumber}`,
      type: 'message',
      role: 'assistant',
      model: exchange.model,
      content: [
        ...(reasoning === undefined ? [] : [{ type: 'thinking', thinking: reasoning, signature: createSignature() }]),
        ...(text ? [{ type: 'text', text }] : []),
        ...calls.map(({ id, name, json }) => ({
          type: 'tool_use',
          id,
          name,
          input: JSON.parse(json),
        })),
      ],
      stop_reason: getStopReason(answer),
      stop_details:
        answer.stop === 'refusal' ? { type: 'refusal', category: null, explanation: answer.explanation ?? null } : null,
      context_management: cleared && {
        applied_edits: [
          {
            type: 'clear_tool_uses_20250919',
            cleared_tool_uses: cleared.toolUses,
            cleared_input_tokens: cleared.tokens,
          },
        ],
      },
      stop_sequence: null,
      usage: {
        input_tokens: usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens,
        cache_read_input_tokens: usage.cache_read_tokens,
        cache_creation_input_tokens: usage.cache_write_tokens,
        output_tokens: usage.output_tokens,
      },
    };
  },

  formatFrame: formatNamedFrame,
  buildError: (status, message) => ({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }),
};

function toPromptBlock(part: WireJson, role: PromptBlock['role'], message: number): PromptBlock {
  const base = { role, message, marked: Boolean(part.cache_control) };
  switch (part.type) {
    case 'image':
      return { ...base, kind: 'image', text: part.source.data };
    case 'thinking':
      return { ...base, kind: 'reasoning', text: part.thinking, signature: part.signature };
    case 'tool_use':
      return { ...base, kind: 'call', id: part.id, text: part.name + JSON.stringify(part.input) };
    case 'tool_result':
      return {
        ...base,
        role: 'tool',
        kind: 'result',
        id: part.tool_use_id,
        text: joinPartText(part.content),
        imageCount: countImageParts(part.content),
      };
    default:
      return { ...base, kind: 'text', text: part.text ?? '' };
  }
}

function validatePart(part: WireJson): void {
  if (part.type === 'text')
    assertValidRequest(part.text.trim(), 'messages: text content blocks must contain non-whitespace text');
  if (part.type === 'thinking')
    assertValidRequest(!part.cache_control, 'thinking.cache_control: Extra inputs are not permitted');
  if (part.type === 'tool_result')
    assertValidRequest(
      !part.is_error || part.content?.length,
      'tool_result: content cannot be empty if is_error is true',
    );
  if (part.type !== 'tool_use') return;
  assertValidRequest(/^[\w-]+$/.test(part.id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
  assertValidRequest(isObject(part.input), 'tool_use.input: Input should be a valid dictionary');
}

/**
 * Validates the signature of the thinking block at `index`. A signature covers all blocks before its message. Thinking
 * blocks may be dropped from either end, but not from the middle.
 */
function validateSignature(exchange: ModelExchange, index: number): void {
  const block = exchange.blocks[index];
  const before = exchange.blocks.slice(0, index).filter((earlier) => earlier.message !== block?.message);
  const [prefix, previous] = block?.signature?.split('.') ?? [];
  const latest = getLatestThinkingKey(before);
  assertValidRequest(
    prefix === getSignedPrefixKey(before) && (latest === '' || previous === latest),
    `messages.${block?.message}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
  );
}

/** The key does not depend on the model: the API drops the blocks that another model cannot read, without an error. */
function getSignedPrefixKey(blocks: PromptBlock[]): string | undefined {
  const covered = blocks.filter((block) => block.kind !== 'reasoning');
  return computePrefixes('claude', covered).at(-1)?.key;
}

function getLatestThinkingKey(blocks: PromptBlock[]): string {
  return blocks.findLast((block) => block.kind === 'reasoning')?.signature?.split('.')[0] ?? '';
}

function getMinCacheTokens(model: string): number {
  if (/opus-4-[56]|haiku-4-5/.test(model)) return 4096;
  if (/opus-4-7/.test(model)) return 2048;
  return /(opus|fable|mythos)-5|-5-5/.test(model) ? 512 : 1024;
}

function getStopReason({ stop, calls }: ResolvedReply): string {
  if (stop) return stop === 'length' ? 'max_tokens' : 'refusal';
  return calls.length > 0 ? 'tool_use' : 'end_turn';
}

function buildBlockEvents(block: WireJson, index: number, json: string | undefined): WireJson[] {
  const deltas = [
    ...splitInHalf(block.text).map((text) => ({ type: 'text_delta', text })),
    ...splitInHalf(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
    ...(block.signature ? [{ type: 'signature_delta', signature: block.signature }] : []),
    ...splitInHalf(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  ];
  const empty = block.type === 'text' ? { text: '' } : block.type === 'thinking' ? { thinking: '', signature: '' } : {};
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}
