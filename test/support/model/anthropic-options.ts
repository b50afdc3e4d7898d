// Anthropic's rules for the request fields other than the messages.
import { assertValidRequest, countBlockTokens } from './blocks.ts';
import type { ModelExchange, WireJson } from './types.ts';

const CLEARED_RESULT = '[Tool result cleared.]';

export function validateRequestOptions({ body, model }: ModelExchange): void {
  const { thinking, max_tokens: maxTokens, output_config: outputConfig } = body;
  if (maxTokens === 0) {
    assertValidRequest(
      !body.stream && thinking?.type !== 'enabled',
      'max_tokens: 0 cannot be combined with stream or extended thinking.',
    );
  }
  if (/-4-[015](-\d{8})?$/.test(model)) {
    assertValidRequest(thinking?.type !== 'adaptive', 'adaptive thinking is not supported on this model.');
    assertValidRequest(!outputConfig?.effort || model.includes('opus-4-5'), 'This model does not support effort.');
  }
  if (/(sonnet|opus)-5-[56]/.test(model))
    assertValidRequest(thinking?.type !== 'enabled', 'thinking.type.enabled is not supported for this model.');
  if (thinking?.type === 'enabled')
    assertValidRequest(thinking.budget_tokens >= 1024, 'thinking.budget_tokens: must be at least 1024.');
  if (thinking?.type === 'enabled')
    assertValidRequest(
      thinking.budget_tokens < maxTokens,
      '`max_tokens` must be greater than `thinking.budget_tokens`.',
    );
  assertValidRequest(
    [undefined, 'low', 'medium', 'high', 'xhigh', 'max'].includes(outputConfig?.effort),
    'effort: Input should be low, medium, high, xhigh or max.',
  );
  for (const [index, { input_schema: schema = {} }] of (body.tools ?? []).entries()) {
    assertValidRequest(
      !schema.anyOf && !schema.oneOf && !schema.allOf,
      `tools.${index}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
    );
    assertValidRequest(
      Object.keys(schema.properties ?? {}).every((name) => /^[\w.-]{1,64}$/.test(name)),
      `tools.${index}.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`,
    );
  }
}

/** Replaces the tool results that `context_management` clears. A cleared result keeps its cache marker. */
export function clearToolResults(exchange: ModelExchange): void {
  const { body, blocks, headers } = exchange;
  const edit = body.context_management?.edits?.find(({ type }: WireJson) => type === 'clear_tool_uses_20250919');
  if (!edit) return;
  assertValidRequest(
    headers['anthropic-beta']?.includes('context-management-2025-06-27'),
    'context_management: Extra inputs are not permitted',
  );
  const { trigger = { type: 'input_tokens', value: 100_000 }, keep = { value: 3 }, exclude_tools = [] } = edit;
  const calls = blocks.filter((block) => block.kind === 'call');
  const tokens = countBlockTokens(blocks);
  if ((trigger.type === 'tool_uses' ? calls.length : tokens) <= trigger.value) return;

  const clearedIds = new Set(
    calls
      .slice(0, Math.max(0, calls.length - keep.value))
      .filter(({ text }) => !exclude_tools.includes(text.slice(0, text.indexOf('{'))))
      .map(({ id }) => id),
  );
  if (clearedIds.size === 0) return;
  exchange.blocks = blocks.map((block) =>
    block.kind === 'result' && clearedIds.has(block.id) ? { ...block, text: CLEARED_RESULT, imageCount: 0 } : block,
  );
  exchange.cleared = { toolUses: clearedIds.size, tokens: tokens - countBlockTokens(exchange.blocks) };
}
