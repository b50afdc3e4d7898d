import { type ChatRequest, type ChatResponse, type Message, Ollama } from 'ollama/browser';
import type { ModelMessage, ModelReply } from '../../contracts/model.ts';
import { getRequestEffort, type ProviderRequest } from '../adapter.ts';
import type { ReplyBuilder } from '../reply-builder.ts';
import { getToolCalls, parseCallInput, joinText, mergeUserMessages } from '../history.ts';
import { getOutputTokenLimit } from '../output-limit.ts';
import type { HttpTransport } from '../transport/http-transport.ts';
import { withLineValidation } from './validate-stream.ts';

/** Newer servers also report how much of the prompt was cached. */
type Chunk = ChatResponse & { prompt_eval_cached_count?: number };

export async function streamReply(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<ModelReply['stop'] | undefined> {
  const client = new Ollama({ host: transport.baseUrl, fetch: withLineValidation(transport.fetch) });
  const chunks: AsyncIterable<Chunk> = await client.chat(buildOllamaRequest(providerRequest));
  for await (const chunk of chunks) {
    const { thinking, content, tool_calls: calls } = chunk.message ?? {};
    builder.appendText('reasoning', thinking);
    builder.appendText('text', content);
    for (const { function: call } of calls ?? [])
      builder.addCall(undefined, call.name, JSON.stringify(call.arguments ?? {}));
    if (!chunk.done) continue;
    builder.recordUsage({
      input_tokens: chunk.prompt_eval_count,
      cache_read_tokens: chunk.prompt_eval_cached_count,
      output_tokens: chunk.eval_count,
    });
    return chunk.done_reason === 'length' ? 'length' : 'end';
  }
  return undefined;
}

export async function listModels(transport: HttpTransport): Promise<string[]> {
  const { models } = await new Ollama({ host: transport.baseUrl, fetch: transport.fetch }).list();
  return models.map((model) => model.name);
}

function buildOllamaRequest(
  providerRequest: ProviderRequest,
): ChatRequest & { stream: true; truncate: false; shift: false } {
  const { model, modelInfo, request, forbidTools } = providerRequest;
  const effort = getRequestEffort(providerRequest);
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  return {
    model,
    stream: true,
    // By default, Ollama uses a window of 4,096 tokens and silently truncates the rest.
    options: { num_ctx: modelInfo.window ?? undefined, num_predict: getOutputTokenLimit(providerRequest) },
    truncate: false,
    shift: false,
    ...(effort && { think: effort === 'none' ? false : (effort as ChatRequest['think']) }),
    ...(tools.length > 0 && !forbidTools && { tools }),
    messages: [
      ...(request.system ? [{ role: 'system', content: request.system }] : []),
      ...mergeUserMessages(request.messages).flatMap(toOllamaMessages),
    ],
  };
}

function toOllamaMessages(message: ModelMessage): Message[] {
  if (message.role === 'tool')
    return message.results.map(({ name, text }) => ({ role: 'tool', tool_name: name, content: text }));
  const content = joinText(message.parts);
  if (message.role === 'user') {
    const images = message.parts.flatMap((part) => (part.type === 'image' ? [part.base64] : []));
    return [{ role: 'user', content, ...(images.length > 0 && { images }) }];
  }
  const calls = getToolCalls(message.parts).map((call) => ({
    function: { name: call.name, arguments: parseCallInput(call) },
  }));
  const thinking = joinText(message.parts, 'reasoning') || undefined;
  return [{ role: 'assistant', content, thinking, ...(calls.length > 0 && { tool_calls: calls }) }];
}
