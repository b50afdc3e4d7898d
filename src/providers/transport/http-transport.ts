// Every SDK sends through this `fetch`, so all five protocols share the same key handling, timeouts and errors. It uses
// node:http because Node's fetch times out after five minutes, which a local model can spend processing a prompt.
import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Agent } from 'node:https';
import { getErrorCode } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Endpoint } from '../route.ts';
import { ProviderError, toProviderError, createHttpError } from './provider-error.ts';
import { toReadableStream } from './stream.ts';

/** What an SDK needs to reach an endpoint. */
export interface HttpTransport {
  baseUrl: string;
  fetch: typeof fetch;
  /** Reports that the reply's last event has arrived. If the server then keeps the response open, it is ended. */
  markComplete(): void;
}

/**
 * An SDK without a key looks for one in the environment or on disk. The transport replaces this with the real key, or
 * none.
 */
export const PLACEHOLDER_API_KEY = 'set-by-the-link';

/** The transport has its own timeouts, so the SDKs' timeouts are effectively disabled. */
export const SDK_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * The only SDK headers that are forwarded. SDKs add headers from variables such as OPENAI_CUSTOM_HEADERS, which may
 * contain another route's credentials.
 */
const ALLOWED_HEADERS = [
  'accept',
  'content-type',
  'user-agent',
  'anthropic-version',
  'anthropic-beta',
  'x-goog-api-client',
];
const ANTHROPIC_VERSION = '2023-06-01';
const CONNECT_TIMEOUT_MS = 10_000;
/** How long a complete response may stay open. A response that ends by itself lets its connection be reused. */
const CLOSE_GRACE_MS = 250;
const MAX_ERROR_BODY_BYTES = 64 * 1024;

/**
 * Runs one attempt with a transport. Rejects with the signal's reason or a `ProviderError`, however the SDK wrapped the
 * failure.
 */
export async function withTransport<T>(
  endpoint: Endpoint,
  signal: AbortSignal | undefined,
  callback: (transport: HttpTransport) => Promise<T>,
): Promise<T> {
  const requests: ClientRequest[] = [];
  let firstError: ProviderError | undefined;
  let closeTimer: NodeJS.Timeout | undefined;
  const closeRequests = (): void => requests.forEach((request) => request.destroy());
  const recordError = (error: ProviderError): ProviderError => (firstError ??= error);

  async function sendRequest(url: URL, init: RequestInit): Promise<Response> {
    firstError = undefined;
    const { request: createRequest } =
      url.protocol === 'https:' ? await import('node:https') : await import('node:http');
    const idleTimeoutMs =
      endpoint.idleTimeoutMs ?? (endpoint.loopback ? LIMITS.localIdleTimeoutMs : LIMITS.hostedIdleTimeoutMs);
    const agent = endpoint.proxy ? await createProxyAgent(endpoint.proxy, signal) : undefined;
    const request = createRequest(url, {
      method: init.method,
      headers: buildHeaders(endpoint, init),
      signal,
      timeout: CONNECT_TIMEOUT_MS,
      agent,
    });
    requests.push(request);
    // Replaces the connect timeout once the socket has connected.
    request.setTimeout(idleTimeoutMs, () => {
      const idleError = new ProviderError(
        'stall',
        `it sent no data within the idle timeout of ${idleTimeoutMs / 1000} s`,
      );
      request.destroy(recordError(request.socket?.connecting ? new ProviderError('connect', 'ETIMEDOUT') : idleError));
    });

    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on('response', resolve).on('error', (error) => reject(recordError(toConnectionError(error))));
      request.end(init.body ?? undefined);
    });
    const { statusCode: status = 0, headers } = incoming;
    // Redirects are treated as errors: a request body goes only to the URL that the user configured.
    if (status >= 300) throw recordError(createHttpError(status, await readErrorBody(incoming), headers));
    if (headers['content-type']?.startsWith('text/html'))
      throw recordError(createHttpError(404, 'The response is an HTML page.'));
    const onReset = (): void => {
      if (!closeTimer) throw recordError(new ProviderError('cut', 'the connection was reset'));
    };
    return new Response(toReadableStream(readBodyChunks(incoming, onReset)), {
      headers: { 'content-type': headers['content-type'] ?? 'application/json' },
    });
  }

  try {
    const result = await callback({
      baseUrl: endpoint.baseUrl,
      fetch: (url, init = {}) => sendRequest(new URL(String(url)), init),
      markComplete: () => void (closeTimer ??= setTimeout(closeRequests, CLOSE_GRACE_MS)),
    });
    signal?.throwIfAborted();
    return result;
  } catch (error) {
    signal?.throwIfAborted();
    throw firstError ?? toProviderError(error);
  } finally {
    clearTimeout(closeTimer);
    // A finished request has released its socket, so this does not affect it.
    closeRequests();
  }
}

/** Returns an agent that tunnels through `proxy`. Aborting `signal` also closes a tunnel that is still connecting. */
async function createProxyAgent(proxy: string, signal: AbortSignal | undefined): Promise<Agent> {
  const https = await import('node:https');
  const agent = new https.Agent({ proxyEnv: { HTTPS_PROXY: proxy } });
  const createConnection = agent.createConnection.bind(agent);
  // A request has no socket until the TLS handshake ends, so its own signal and timeout do not cover that period.
  agent.createConnection = (options, callback) => {
    const connectSignal = AbortSignal.any([AbortSignal.timeout(CONNECT_TIMEOUT_MS), ...(signal ? [signal] : [])]);
    const abort = (): void => void socket?.destroy(new DOMException('The proxy tunnel was aborted.', 'AbortError'));
    const socket = createConnection(options, (error, stream) => {
      connectSignal.removeEventListener('abort', abort);
      if (error) socket?.destroy();
      callback?.(error, stream);
    });
    connectSignal.addEventListener('abort', abort);
    return socket;
  };
  return agent;
}

function buildHeaders(endpoint: Endpoint, init: RequestInit): Record<string, string> {
  const sdkHeaders = Object.fromEntries(
    [...new Headers(init.headers)].filter(([name]) => ALLOWED_HEADERS.includes(name)),
  );
  const betas = [endpoint.headers['anthropic-beta'], sdkHeaders['anthropic-beta']].filter(Boolean).join(',');
  return {
    ...(endpoint.route.protocol === 'anthropic' && { 'anthropic-version': ANTHROPIC_VERSION }),
    ...sdkHeaders,
    ...buildKeyHeader(endpoint),
    ...endpoint.headers,
    ...(betas && { 'anthropic-beta': betas }),
    ...(typeof init.body === 'string' && { 'content-length': String(Buffer.byteLength(init.body)) }),
  };
}

function buildKeyHeader({ route, key }: Endpoint): Record<string, string> {
  if (key === undefined) return {};
  if (route.protocol === 'anthropic') return { 'x-api-key': key };
  return route.protocol === 'gemini' ? { 'x-goog-api-key': key } : { authorization: `Bearer ${key}` };
}

function toConnectionError(error: Error): ProviderError {
  // Node's message for a rejected tunnel contains the proxy URL, which can include a password.
  if ('statusCode' in error && typeof error.statusCode === 'number') return createHttpError(error.statusCode, '');
  const isTimeout = error.name === 'AbortError' || 'proxyTunnelTimeout' in error;
  const code = isTimeout ? 'ETIMEDOUT' : (getErrorCode(error) ?? error.message);
  return code === 'ECONNRESET' || code === 'EPIPE'
    ? new ProviderError('cut', 'the connection was reset')
    : new ProviderError('connect', code);
}

async function* readBodyChunks(incoming: IncomingMessage, onReset: () => void): AsyncGenerator<Uint8Array> {
  try {
    yield* incoming;
  } catch {
    onReset();
  }
}

async function readErrorBody(incoming: IncomingMessage): Promise<string> {
  let text = '';
  try {
    for await (const chunk of incoming.setEncoding('utf8')) if ((text += chunk).length > MAX_ERROR_BODY_BYTES) break;
  } catch {
    // The status is sufficient if the body is truncated.
  }
  return text;
}
