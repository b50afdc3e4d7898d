// Sends a scripted reply or a scripted failure.
import type { ServerResponse } from 'node:http';
import { serializeEvent, estimateTokens } from './blocks.ts';
import { getOutputLimit } from './output-limit.ts';
import type { ResolvedReply, ProtocolHandler, ModelExchange, ReceivedRequest, ScriptedReply } from './types.ts';

export async function sendScriptedReply(
  reply: ScriptedReply,
  handler: ProtocolHandler,
  exchange: ModelExchange,
  request: ReceivedRequest,
  response: ServerResponse,
): Promise<void> {
  const { status, headers } = reply;
  if (status)
    return sendJson(response, status, reply.body ?? handler.buildError(status, `Scripted failure ${status}.`), headers);
  const hasNoContent = reply.text === undefined && reply.reasoning === undefined && !reply.calls;
  if (hasNoContent && reply.hang) return;
  if (hasNoContent && reply.reset) return void response.destroy();

  const answer = resolveReply(reply, handler, exchange, request);
  if (reply.whole || !isStreamRequested(request)) {
    await reply.until;
    return sendJson(response, 200, handler.buildResponse(answer, exchange));
  }

  const { content, closing } = handler.buildStreamEvents(answer, exchange);
  const formatFrames = (events: unknown[]) => events.map(handler.formatFrame).join('');
  response.writeHead(200, {
    'content-type': request.protocol === 'ollama' ? 'application/x-ndjson' : 'text/event-stream',
  });
  await new Promise((resolve) => response.write(formatFrames(content), resolve));
  await reply.until;
  if (reply.hang) return;
  if (reply.reset) return void response.socket?.end();
  if (reply.malformed)
    response.write(handler.formatFrame('{"torn": ').replace('event: error', 'event: content_block_delta'));
  if (reply.streamError)
    response.end(formatFrames([handler.buildError(reply.streamError, `Scripted failure ${reply.streamError}.`)]));
  else if (reply.keepOpen) response.write(formatFrames(closing));
  else response.end(reply.cut ? '' : formatFrames(closing));
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers?: Record<string, string>,
): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(serializeEvent(body));
}

function resolveReply(
  reply: ScriptedReply,
  handler: ProtocolHandler,
  exchange: ModelExchange,
  request: ReceivedRequest,
): ResolvedReply {
  const calls = (reply.calls ?? []).map(({ id, name, input, namespace }, index) => ({
    id: id ?? `call_${exchange.requestNumber}_${index}`,
    name,
    namespace,
    json: serializeEvent(input),
  }));
  const { read, write } = handler.applyCache(exchange);
  const output = [reply.reasoning, reply.text, ...calls.map((call) => call.name + call.json)].join('');
  Object.assign(
    request.usage,
    { cache_read_tokens: read, cache_write_tokens: write, output_tokens: estimateTokens(output) },
    reply.usage,
  );
  const limit = getOutputLimit(exchange) ?? Infinity;
  const isTruncated = request.usage.output_tokens > limit;
  if (isTruncated) request.usage.output_tokens = limit;
  return { ...reply, stop: isTruncated ? 'length' : reply.stop, calls, usage: request.usage };
}

function isStreamRequested({ protocol, path, body }: ReceivedRequest): boolean {
  if (protocol === 'gemini') return path.includes(':streamGenerateContent');
  return body.stream ?? protocol === 'ollama';
}
