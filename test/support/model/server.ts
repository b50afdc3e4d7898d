// A loopback server that emulates all five model protocols, including their providers' request validation and billing.
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { getErrorMessage } from '../../../src/contracts/errors.ts';
import type { RouteProtocol } from '../../../src/contracts/settings.ts';
import { anthropicHandler } from './anthropic.ts';
import { assertValidRequest, buildPlainTextView, countBlockTokens } from './blocks.ts';
import { handleCacheRequest } from './gemini-caches.ts';
import { geminiHandler } from './gemini.ts';
import { handleMetadataRequest } from './metadata-endpoints.ts';
import { ollamaHandler, OLLAMA_DEFAULT_WINDOW, truncateToWindow } from './ollama.ts';
import { openAiChatHandler } from './openai-chat.ts';
import { openAiResponsesHandler } from './openai-responses.ts';
import { validateOutputLimit } from './output-limit.ts';
import { sendScriptedReply, sendJson } from './scripted-reply.ts';
import {
  type ProtocolHandler,
  type ModelExchange,
  type FakeModelOptions,
  type ReceivedRequest,
  FakeProviderError,
  type ReplyScript,
  type WireJson,
} from './types.ts';

export type { ReceivedRequest, ScriptedReply, ReplyScript } from './types.ts';

export interface FakeModel {
  /** Returns the base URL in the form that the SDK for `protocol` expects. */
  baseUrl(protocol: RouteProtocol): string;
  /** Queues replies. With none queued, the model replies `ok`. */
  reply(...scripts: ReplyScript[]): void;
  /** The model requests so far, refused ones included. */
  requests: ReceivedRequest[];
  /** Every other request: probes, model lists and Gemini cache calls. */
  otherRequests: { method: string; path: string; headers: IncomingHttpHeaders; body: WireJson }[];
  /** Gemini's explicit caches, by name. Expired ones stay until they are deleted. */
  caches: ModelExchange['caches'];
  /** Waits for the `count`th model request. */
  received(count: number): Promise<ReceivedRequest>;
  close(): Promise<void>;
}

const ENDPOINTS: [RegExp, RouteProtocol, ProtocolHandler][] = [
  [/\/messages$/, 'anthropic', anthropicHandler],
  [/\/chat\/completions$/, 'openai-chat', openAiChatHandler],
  [/\/responses$/, 'openai-responses', openAiResponsesHandler],
  [/:(streamG|g)enerateContent$/, 'gemini', geminiHandler],
  [/\/api\/chat$/, 'ollama', ollamaHandler],
];

export const PROTOCOLS: RouteProtocol[] = ENDPOINTS.map(([, protocol]) => protocol);

export async function startFakeModel(options: FakeModelOptions = {}): Promise<FakeModel> {
  const queue: ReplyScript[] = [];
  const requests: ReceivedRequest[] = [];
  const otherRequests: FakeModel['otherRequests'] = [];
  const cacheState: Pick<ModelExchange, 'prefixes' | 'caches'> = { prefixes: new Map(), caches: new Map() };
  const requestEvents = new EventEmitter().setMaxListeners(0);

  async function handleRequest(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', headers, url = '/' } = incoming;
    const path = url.replace(/\?.*/, '');
    const [, protocol, handler = geminiHandler] =
      (method === 'POST' && ENDPOINTS.find(([pattern]) => pattern.test(path))) || [];
    let request: ReceivedRequest | undefined;
    try {
      const raw = (await buffer(incoming)).toString();
      const body = raw ? JSON.parse(raw) : undefined;
      const state = { ...cacheState, now: (options.now ?? Date.now)() };
      if (!protocol) {
        otherRequests.push({ method, path, headers, body });
        return sendJson(
          response,
          200,
          path.includes('/cachedContents')
            ? handleCacheRequest(method, path, body, state)
            : handleMetadataRequest(path, raw, options),
        );
      }

      const model = /models\/(.+):/.exec(path)?.[1] ?? body.model;
      const blocks = handler.parseBlocks(body, cacheState.caches);
      const exchange: ModelExchange = {
        ...state,
        requestNumber: requests.length + 1,
        headers,
        model,
        body,
        blocks,
        window: options.window,
        maxOutputTokens: options.maxOutputTokens,
      };
      if (options.emulate === 'ollama' && protocol !== 'ollama') {
        exchange.blocks = truncateToWindow(blocks, options.window ?? OLLAMA_DEFAULT_WINDOW);
      }
      const usage = { input_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 0 };
      const view = buildPlainTextView(blocks);
      const refresh = body.max_tokens === 0 || body.prompt_cache_options?.prewarm === true;
      request = { protocol, path: url, headers, body, raw, model, ...view, effective: view.messages, refresh, usage };
      requests.push(request);
      requestEvents.emit('request');

      if (options.models?.includes(model) === false)
        throw new FakeProviderError(`The model '${model}' was not found.`, 404, 'model_not_found');
      assertValidRequest(
        !blocks.some((block) => /\p{Surrogate}/u.test(block.text)),
        'The request body is not valid JSON: lone surrogate.',
      );
      validateOutputLimit(exchange);
      handler.validate(exchange);
      if (exchange.cleared) request.effective = buildPlainTextView(exchange.blocks).messages;
      usage.input_tokens = countBlockTokens(exchange.blocks);
      const script = options.intercept?.(request) ?? (refresh ? {} : (queue.shift() ?? { text: 'ok' }));
      await sendScriptedReply(
        typeof script === 'function' ? await script(request) : script,
        handler,
        exchange,
        request,
        response,
      );
    } catch (error) {
      const { status, message, code } =
        error instanceof FakeProviderError ? error : new FakeProviderError(getErrorMessage(error));
      if (request) request.refused = message;
      if (response.headersSent) response.destroy();
      else sendJson(response, status, handler.buildError(status, message, code));
    }
  }

  const server = createServer((incoming, response) => void handleRequest(incoming, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    baseUrl: (protocol) => (protocol.startsWith('openai') ? `${origin}/v1` : origin),
    reply: (...scripts) => void queue.push(...scripts),
    requests,
    otherRequests,
    caches: cacheState.caches,
    async received(count) {
      while (requests.length < count) await once(requestEvents, 'request');
      return requests[count - 1] as ReceivedRequest;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
