import type OpenAI from 'openai';
import type { AssistantPart, Json } from '../../contracts/messages.ts';
import type { ModelMessage } from '../../contracts/model.ts';
import { getRequestEffort, type ProviderRequest } from '../adapter.ts';
import { getToolCalls, joinText, mergeUserMessages } from '../history.ts';
import { getOutputTokenLimit } from '../output-limit.ts';
import { needsCacheMarkers } from '../model-info/model-names.ts';
import {
  createBreakpointLookup,
  buildCacheKeyField,
  CLAUDE_CACHE_MARKER,
  supportsBreakpoints,
  isOpenAiModel,
} from './caching.ts';
import { toDataUrl } from './client.ts';

/** Reasoning is sent back in the fields in which it was received. */
export type ReasoningState = { field?: 'reasoning_content' | 'reasoning' | 'content'; details?: ReasoningDetail[] };
export type ReasoningDetail = { [key: string]: Json };

/** Mistral's models refuse a user message directly after a tool result. */
const MISTRAL_MODELS = /(mis|mix|pix|devs|codes|magis|minis)tral/i;
const INTERRUPTION_MESSAGE = { role: 'assistant', content: '[The user spoke before I could go on.]' } as const;

export function buildChatRequest(providerRequest: ProviderRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, request, quirks } = providerRequest;
  const effort = getRequestEffort(providerRequest);
  const limit = getOutputTokenLimit(providerRequest);
  // An empty string is rejected too.
  const blankReasoning = quirks.needsReasoning && { reasoning_content: ' ' };
  const getBreakpointFields = createBreakpointLookup(providerRequest);
  // Merging into a message moves its end, so OpenAI's cache would miss.
  const history = isOpenAiModel(model) ? request.messages : mergeUserMessages(request.messages);

  function toChatMessages(message: ModelMessage, index: number): OpenAI.ChatCompletionMessageParam[] {
    if (message.role === 'assistant') return [{ ...blankReasoning, ...toAssistantMessage(message.parts) }];
    if (message.role === 'tool') {
      return message.results.map((result) => {
        const [{ call, text }, breakpoint] = [result, getBreakpointFields(result)];
        return {
          role: 'tool',
          tool_call_id: call,
          content: breakpoint ? [{ type: 'text', text, ...breakpoint }] : text,
        };
      });
    }
    const separator = history[index - 1]?.role === 'tool' && MISTRAL_MODELS.test(model) ? [INTERRUPTION_MESSAGE] : [];
    // Every server accepts a string as content, but not all accept an array.
    if (
      !supportsBreakpoints(model) &&
      !needsCacheMarkers(model) &&
      message.parts.every((part) => part.type === 'text')
    ) {
      return [...separator, { role: 'user', content: joinText(message.parts) }];
    }
    const content = message.parts.map((part): OpenAI.ChatCompletionContentPart =>
      part.type === 'text'
        ? { type: 'text', text: part.text, ...getBreakpointFields(part) }
        : { type: 'image_url', image_url: { url: toDataUrl(part) }, ...getBreakpointFields(part) },
    );
    return [...separator, { role: 'user', content }];
  }

  const messages = history.flatMap(toChatMessages);
  if (needsCacheMarkers(model)) markLastMessage(messages);
  return {
    model,
    stream: true,
    ...(!quirks.noStreamOptions && { stream_options: { include_usage: true } }),
    ...(limit && (isOpenAiModel(model) ? { max_completion_tokens: limit } : { max_tokens: limit })),
    ...(effort && { reasoning_effort: effort as OpenAI.ReasoningEffort }),
    ...buildCacheKeyField(providerRequest),
    ...(request.tools.length > 0 && {
      tools: request.tools.map(({ name, description, parameters }) => ({
        type: 'function',
        function: { name, description, parameters },
      })),
      ...(request.textOnly && { tool_choice: 'none' }),
    }),
    messages: [...(request.system ? [{ role: 'system' as const, content: request.system }] : []), ...messages],
  };
}

/**
 * Adds the Claude cache marker to the last message. A marker is valid only on a part, so a tool's text is converted to
 * one.
 */
function markLastMessage(messages: OpenAI.ChatCompletionMessageParam[]): void {
  const last = messages.at(-1);
  if (typeof last?.content === 'string') last.content = [{ type: 'text', text: last.content }];
  Object.assign(last?.content?.at(-1) ?? {}, CLAUDE_CACHE_MARKER);
}

function toAssistantMessage(parts: AssistantPart[]): OpenAI.ChatCompletionAssistantMessageParam {
  const { field, details } = (parts.find((part) => part.type === 'reasoning')?.state ?? {}) as ReasoningState;
  const calls = getToolCalls(parts).map(({ id, name, input, state }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: input },
    ...(state !== undefined && { extra_content: state }),
  }));
  const [text, reasoning] = [joinText(parts), joinText(parts, 'reasoning')];
  const reasoningValue =
    field === 'content'
      ? [{ type: 'thinking', thinking: [{ type: 'text', text: reasoning }] }, ...(text ? [{ type: 'text', text }] : [])]
      : reasoning;
  return {
    role: 'assistant',
    content: text || null,
    ...(details ? { reasoning_details: details } : field && { [field]: reasoningValue }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
