import type {
  ResponseCreateParamsStreaming,
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
} from 'openai/resources/responses/responses';
import type { ReasoningEffort } from 'openai/resources/shared';
import type { ModelMessage, ToolCallResult, UserPart } from '../../contracts/model.ts';
import { getRequestEffort, type ProviderRequest } from '../adapter.ts';
import { getOutputTokenLimit } from '../output-limit.ts';
import { parseModelGeneration } from '../model-info/model-names.ts';
import { createBreakpointLookup, buildCacheKeyField } from './caching.ts';
import { toDataUrl } from './client.ts';
import { toAssistantItems } from './responses-items.ts';

export function buildResponsesRequest(providerRequest: ProviderRequest): ResponseCreateParamsStreaming {
  const { model, request, quirks } = providerRequest;
  const isReasoningModel = (parseModelGeneration(model, 'gpt') >= 5 && !model.includes('-chat')) || /^o\d/.test(model);
  const effort = getRequestEffort(providerRequest);
  // OpenAI streams reasoning only as a summary, and only on request.
  const summary = isReasoningModel && effort !== 'none' && !quirks.noReasoningSummary ? 'auto' : undefined;
  const getBreakpointFields = createBreakpointLookup(providerRequest);

  function toInputItems(message: ModelMessage): ResponseInputItem[] {
    if (message.role === 'assistant') return toAssistantItems(message.parts);
    if (message.role === 'tool') return message.results.map(toResultItem);
    const content = message.parts.map((part) => ({ ...toInputContent(part), ...getBreakpointFields(part) }));
    return [{ type: 'message', role: 'user', content }];
  }

  function toResultItem(result: ToolCallResult): ResponseInputItem {
    const { call, text, images = [] } = result;
    const breakpoint = getBreakpointFields(result);
    const parts = [{ type: 'text' as const, text }, ...images.map((image) => ({ type: 'image' as const, ...image }))];
    const content = parts.map((part, index) => ({
      ...toInputContent(part),
      ...(index === images.length && breakpoint),
    }));
    return { type: 'function_call_output', call_id: call, output: breakpoint || images.length > 0 ? content : text };
  }

  return {
    model,
    stream: true,
    // By default OpenAI stores the request, including file contents.
    store: false,
    max_output_tokens: getOutputTokenLimit(providerRequest),
    ...(isReasoningModel && { include: ['reasoning.encrypted_content'] }),
    ...((effort || summary) && { reasoning: { effort: (effort ?? undefined) as ReasoningEffort, summary } }),
    ...buildCacheKeyField(providerRequest),
    ...(request.tools.length > 0 && {
      // Strict tools would have to declare every parameter as required.
      tools: request.tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        parameters,
        strict: false,
      })),
      ...(request.textOnly && { tool_choice: 'none' }),
    }),
    instructions: request.system || undefined,
    input: request.messages.flatMap(toInputItems),
  };
}

function toInputContent(part: UserPart): ResponseInputText | ResponseInputImage {
  return part.type === 'text'
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', image_url: toDataUrl(part), detail: 'auto' };
}
