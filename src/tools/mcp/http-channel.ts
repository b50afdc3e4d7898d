import {
  auth,
  InsufficientScopeError,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { createOperationError, getErrorCode, getErrorMessage, type WaybillError } from '../../contracts/errors.ts';
import { settlesWithin } from '../../util/promises.ts';
import type { McpChannel } from './channel.ts';
import { readCredentials } from './credentials.ts';
import type { HttpLaunchConfig } from './launch-config.ts';
import { createOAuthFetch, createOAuthProvider } from './oauth-provider.ts';

const REFRESH_TIMEOUT_MS = 20_000;
const TERMINATE_TIMEOUT_MS = 1000;
const MAX_DETAIL_CHARS = 400;

/** A Streamable HTTP transport. It refreshes stored OAuth tokens, and never starts a sign-in. */
export class HttpChannel implements McpChannel {
  readonly transport: StreamableHTTPClientTransport;
  isAlive: boolean = true;
  /** The access tokens that were sent, in order, so that an echo of one can be masked. */
  readonly sentTokens: Set<string> = new Set();
  readonly #launch: HttpLaunchConfig;
  #pendingRefresh: Promise<unknown> | undefined;
  #isUnauthorized = false;

  constructor(launch: HttpLaunchConfig) {
    this.#launch = launch;
    this.transport = new StreamableHTTPClientTransport(new URL(launch.url), {
      requestInit: { headers: launch.headers },
      authProvider: { token: async () => this.#readToken(), onUnauthorized: () => this.#renewToken() },
      onInsufficientScope: 'throw',
    });
  }

  /** Returns whether `error` means that the server has ended the session, and so did not execute the request. */
  isSessionExpired(error: unknown): boolean {
    return this.transport.sessionId !== undefined && error instanceof SdkHttpError && error.status === 404;
  }

  describeFailure(error: unknown): WaybillError {
    const { name, url, headers } = this.#launch;
    const server = `The MCP server ${name} (${new URL(url).origin})`;
    const signIn = `waybill mcp login ${name}`;
    if (error instanceof InsufficientScopeError) {
      const remedy = `Add it to oauth.scope under [mcp_servers.${name}], and run: ${signIn}`;
      return createOperationError('mcp_login_needed', `${server} needs the scope ${error.requiredScope}.`, remedy);
    }
    if (!this.#isUnauthorized && !(error instanceof SdkHttpError && error.status === 401))
      return createOperationError('mcp_failed', `${server} failed: ${formatHttpFailure(error).replace(/\.$/, '')}.`);
    if (headers.authorization)
      return createOperationError(
        'mcp_failed',
        `${server} rejected its Authorization header.`,
        'Check the token in it.',
      );
    return createOperationError('mcp_login_needed', `${server} needs you to sign in.`, `Run: ${signIn}`);
  }

  async close(): Promise<void> {
    if (!this.isAlive) return;
    this.isAlive = false;
    // Ignores a failure: the server also ends an idle session by itself.
    await settlesWithin(
      this.transport.terminateSession().catch(() => {}),
      TERMINATE_TIMEOUT_MS,
    );
    await this.transport.close();
  }

  /** Reads the file for each request, because another process may have refreshed the token or signed out. */
  #readToken(): string | undefined {
    if (this.#launch.headers.authorization) return undefined;
    const token = readCredentials(this.#launch.credentialsPath).tokens?.access_token;
    if (token) this.sentTokens.add(token);
    return token;
  }

  /** Refreshes the token after a 401. Throws unless a token that was not sent yet is then stored. */
  async #renewToken(): Promise<void> {
    const { url, headers, credentialsPath } = this.#launch;
    const credentials = readCredentials(credentialsPath);
    const rejectedToken = credentials.tokens?.access_token;
    if (rejectedToken && !headers.authorization && !this.sentTokens.has(rejectedToken)) return;
    if (credentials.tokens?.refresh_token && !headers.authorization) {
      const fetchFn = createOAuthFetch(AbortSignal.timeout(REFRESH_TIMEOUT_MS));
      // Ignores a failure: another process may have used the refresh token first, and stored its successor.
      this.#pendingRefresh ??= auth(createOAuthProvider(this.#launch, credentials), { serverUrl: url, fetchFn })
        .catch(() => {})
        .finally(() => (this.#pendingRefresh = undefined));
      await this.#pendingRefresh;
      if (readCredentials(credentialsPath).tokens?.access_token !== rejectedToken) return;
    }
    this.#isUnauthorized = true;
    throw new Error('The server requires authorization.');
  }
}

/** Formats the cause of a failed request. The message of a failed `fetch` is only "fetch failed". */
export function formatHttpFailure(error: unknown): string {
  let cause = error;
  while (cause instanceof Error && cause.cause instanceof Error) cause = cause.cause;
  if (cause instanceof SdkHttpError && cause.status) return `it answered with HTTP ${cause.status}`;
  if (cause instanceof Error && 'syscall' in cause) return `${cause.syscall} ${getErrorCode(cause)}`;
  return getErrorMessage(cause).slice(0, MAX_DETAIL_CHARS);
}
