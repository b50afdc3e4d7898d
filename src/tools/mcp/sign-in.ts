// The interactive OAuth sign-in: the authorization code flow with PKCE, and a redirect to a loopback port.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { createOperationError } from '../../contracts/errors.ts';
import { formatHttpFailure } from './http-channel.ts';
import type { HttpLaunchConfig } from './launch-config.ts';
import { createOAuthFetch, createOAuthProvider } from './oauth-provider.ts';

const CALLBACK_PATH = '/callback';
const SIGN_IN_TIMEOUT_MINUTES = 10;

/** Signs in to the server and saves its tokens. `showUrl` receives the page that the user must open. */
export async function signInToServer(
  launch: HttpLaunchConfig,
  showUrl: (url: string) => Promise<void>,
  stop: AbortSignal,
): Promise<void> {
  const timeout = AbortSignal.timeout(SIGN_IN_TIMEOUT_MINUTES * 60_000);
  const signal = AbortSignal.any([stop, timeout]);
  const listener = createServer();
  try {
    await once(listener.listen(launch.oauth.callbackPort ?? 0, '127.0.0.1'), 'listening');
    await runAuthorizationFlow(launch, listener, showUrl, signal);
  } catch (error) {
    const cause = stop.aborted
      ? 'it was cancelled'
      : timeout.aborted
        ? `it was not completed within ${SIGN_IN_TIMEOUT_MINUTES} minutes`
        : formatHttpFailure(error);
    throw createOperationError(
      'mcp_failed',
      `The sign-in to the MCP server ${launch.name} failed: ${cause.replace(/\.$/, '')}.`,
      /registration|register/i.test(cause)
        ? `Register a client with the server's operator, and set oauth.client_id under [mcp_servers.${launch.name}].`
        : undefined,
    );
  } finally {
    listener.close();
    listener.closeAllConnections();
  }
}

async function runAuthorizationFlow(
  launch: HttpLaunchConfig,
  listener: Server,
  showUrl: (url: string) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const state = randomBytes(24).toString('base64url');
  const redirectUrl = `http://127.0.0.1:${(listener.address() as AddressInfo).port}${CALLBACK_PATH}`;
  let authorizationUrl: URL | undefined;
  // The stored credentials are replaced only once this sign-in has succeeded.
  const provider = createOAuthProvider(
    launch,
    {},
    { redirectUrl, state, onAuthorizationUrl: (url) => (authorizationUrl = url) },
  );
  const challenge = await fetchChallenge(launch, signal);
  const options = {
    serverUrl: launch.url,
    resourceMetadataUrl: challenge.resourceMetadataUrl,
    scope: launch.oauth.scope ?? challenge.scope,
    fetchFn: createOAuthFetch(signal),
  };

  await auth(provider, options);
  // The URL is passed to the system's opener, which would run another scheme's handler.
  if (!/^https?:$/.test(authorizationUrl?.protocol ?? ''))
    throw new Error('its sign-in page is not an http or https URL');
  const [parameters] = await Promise.all([waitForCallback(listener, state, signal), showUrl(authorizationUrl!.href)]);
  const authorizationCode = parameters.get('code');
  if (!authorizationCode)
    throw new Error(`the authorization server answered ${JSON.stringify(parameters.get('error'))}`);
  await auth(provider, { ...options, authorizationCode, iss: parameters.get('iss') ?? undefined });
}

/** Sends a request without a token. The server's 401 names its authorization metadata and the scope that it needs. */
async function fetchChallenge(
  { url, headers }: HttpLaunchConfig,
  signal: AbortSignal,
): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { ...headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }),
    redirect: 'manual',
    signal,
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Resolves to the query of the redirect that has the expected `state`. Any other request is rejected. */
function waitForCallback(listener: Server, state: string, signal: AbortSignal): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
    listener.on('request', (request, response) => {
      const url = URL.parse(request.url ?? '', 'http://127.0.0.1');
      const isExpected = url?.pathname === CALLBACK_PATH && url.searchParams.get('state') === state;
      response.writeHead(isExpected ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8' });
      if (isExpected)
        response.end('You can close this tab and return to the terminal.', () => resolve(url.searchParams));
      else response.end('This request is not part of the sign-in that Waybill started.');
    });
  });
}
