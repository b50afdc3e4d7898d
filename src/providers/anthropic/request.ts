import type Anthropic from '@anthropic-ai/sdk';
import type { AssistantPart } from '../../contracts/messages.ts';
import type { ModelMessage, ModelRequest, ToolCallResult, UserPart } from '../../contracts/model.ts';
import { getRequestEffort, type ProviderRequest } from '../adapter.ts';
import { parseCallInput } from '../history.ts';
import { getVendorModelName, parseClaudeGeneration } from '../model-info/model-names.ts';
import { getOutputTokenLimit, getThinkingBudget } from '../output-limit.ts';
import { chooseCacheMarkers, type RequestBlockInfo } from './cache-markers.ts';

type Block = Anthropic.ContentBlockParam;
interface RequestEntry extends RequestBlockInfo {
  block: Block;
}

type RequestBody = Anthropic.MessageCreateParamsStreaming &
  Pick<Anthropic.Beta.MessageCreateParams, 'context_management'>;

const CLEARING_BETA = 'context-management-2025-06-27';
const MIN_THINKING_BUDGET = 1024;

export function buildAnthropicRequest(providerRequest: ProviderRequest): {
  body: RequestBody;
  headers: Record<string, string>;
} {
  const { model, request } = providerRequest;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters as Anthropic.Tool.InputSchema,
  }));
  const system: RequestEntry[] = request.system.trim()
    ? [
        {
          role: 'system',
          block: { type: 'text', text: request.system },
          bytes: Buffer.byteLength(request.system + JSON.stringify(tools)),
        },
      ]
    : [];
  const entries = [...system, ...request.messages.flatMap(toRequestEntries)];
  for (const { block } of chooseCacheMarkers(entries, getVendorModelName(model)))
    Object.assign(block, { cache_control: { type: 'ephemeral' } });

  const messages: { role: 'user' | 'assistant'; content: Block[] }[] = [];
  for (const { role, block } of entries) {
    if (role === 'system') continue;
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(block);
    else messages.push({ role, content: [block] });
  }

  const maxTokens = getOutputTokenLimit(providerRequest)!;
  const clearing = providerRequest.quirks.noClearing ? undefined : request.clearing;
  const body: RequestBody = {
    model,
    max_tokens: maxTokens,
    stream: true,
    ...buildThinkingFields(providerRequest, maxTokens),
    ...(clearing && { context_management: buildContextManagement(clearing) }),
    ...(tools.length > 0 && { tools, ...(providerRequest.forbidTools && { tool_choice: { type: 'none' } }) }),
    ...(system.length > 0 && { system: system.map(({ block }) => block as Anthropic.TextBlockParam) }),
    messages,
  };
  return { body, headers: clearing ? { 'anthropic-beta': CLEARING_BETA } : {} };
}

function buildThinkingFields(
  providerRequest: ProviderRequest,
  maxTokens: number,
): Pick<RequestBody, 'thinking' | 'output_config'> {
  const generation = parseClaudeGeneration(providerRequest.model);
  const effort = getRequestEffort(providerRequest);
  if (effort === 'none') return { thinking: { type: 'disabled' } };
  if (generation > 0 && generation < 4.6) {
    // The budget must be below `max_tokens`, and has to leave room for the reply.
    const budget_tokens = effort ? Math.min(getThinkingBudget(effort), Math.floor(maxTokens / 2)) : 0;
    return budget_tokens >= MIN_THINKING_BUDGET ? { thinking: { type: 'enabled', budget_tokens } } : {};
  }
  return {
    ...(generation > 0 && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(effort && { output_config: { effort: effort === 'minimal' ? 'low' : effort } as Anthropic.OutputConfig }),
  };
}

function buildContextManagement({
  keep,
  excludeTools,
}: NonNullable<ModelRequest['clearing']>): RequestBody['context_management'] {
  return {
    edits: [
      {
        type: 'clear_tool_uses_20250919',
        // The caller decides when to clear, so the trigger is always met.
        trigger: { type: 'tool_uses', value: 1 },
        keep: { type: 'tool_uses', value: keep },
        ...(excludeTools.length > 0 && { exclude_tools: excludeTools }),
      },
    ],
  };
}

function toRequestEntries(message: ModelMessage): RequestEntry[] {
  if (message.role === 'user') {
    return message.parts.map((part) => ({
      role: 'user',
      block: toUserBlock(part),
      bytes: getPartBytes(part),
      boundary: part.boundary,
    }));
  }
  if (message.role === 'assistant') {
    return message.parts.flatMap((part) =>
      toAssistantBlocks(part).map((block) => ({ role: 'assistant', block, bytes: getPartBytes(part) })),
    );
  }
  return message.results.map((result) => ({
    role: 'user',
    block: toResultBlock(result),
    bytes: Buffer.byteLength(result.text),
    boundary: result.boundary,
  }));
}

function toResultBlock({ call, text, failed, images = [] }: ToolCallResult): Block {
  const parts: UserPart[] = [{ type: 'text', text }, ...images.map((image) => ({ type: 'image' as const, ...image }))];
  const content = images.length > 0 ? parts.map(toUserBlock) : text;
  return { type: 'tool_result', tool_use_id: call, content, ...(failed && { is_error: true }) };
}

function toUserBlock(part: UserPart): Anthropic.TextBlockParam | Anthropic.ImageBlockParam {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const media_type = part.mediaType as Anthropic.Base64ImageSource['media_type'];
  return { type: 'image', source: { type: 'base64', media_type, data: part.base64 } };
}

function toAssistantBlocks(part: AssistantPart): Block[] {
  if (part.type === 'text') return [{ type: 'text', text: part.text }];
  if (part.type === 'call') return [{ type: 'tool_use', id: part.id, name: part.name, input: parseCallInput(part) }];
  const { signature, redacted } = (part.state ?? {}) as { signature?: string; redacted?: string };
  if (redacted !== undefined) return [{ type: 'redacted_thinking', data: redacted }];
  return signature === undefined ? [] : [{ type: 'thinking', thinking: part.text, signature }];
}

function getPartBytes(part: UserPart | AssistantPart): number {
  return part.type === 'image' ? part.base64.length : Buffer.byteLength(part.type === 'call' ? part.input : part.text);
}
