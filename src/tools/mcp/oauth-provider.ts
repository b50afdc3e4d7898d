import type { OAuthClientProvider } from '@modelcontextprotocol/client';
import { type OAuthCredentials, writeCredentials } from './credentials.ts';
import type { HttpLaunchConfig } from './launch-config.ts';

/** The values of one interactive sign-in. */
export interface SignInContext {
  redirectUrl: string;
  state: string;
  onAuthorizationUrl(url: URL): void;
}

/**
 * Creates the SDK's OAuth provider over `credentials`, which it mutates, and saves with each new token. Without
 * `signIn`, it can only refresh tokens.
 */
export function createOAuthProvider(
  { oauth, credentialsPath }: HttpLaunchConfig,
  credentials: OAuthCredentials,
  signIn?: SignInContext,
): OAuthClientProvider {
  // The SDK takes a provider without a redirect URL for one that uses the client credentials grant.
  const redirectUrl = signIn?.redirectUrl ?? 'http://127.0.0.1/callback';
  let codeVerifier = '';
  return {
    redirectUrl,
    clientMetadata: {
      client_name: 'Waybill',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: oauth.clientSecret ? undefined : 'none',
      scope: oauth.scope,
    },
    // The SDK would log to the console, in the middle of the chat.
    sdkLogger: {},
    state: () => signIn?.state ?? '',
    clientInformation: () =>
      oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : credentials.client,
    ...(signIn && !oauth.clientId && { saveClientInformation: (client) => void (credentials.client = client) }),
    tokens: () => credentials.tokens,
    saveTokens: (tokens) => writeCredentials(credentialsPath, Object.assign(credentials, { tokens })),
    discoveryState: () => credentials.discovery,
    saveDiscoveryState: (discovery) => void (credentials.discovery = discovery),
    codeVerifier: () => codeVerifier,
    saveCodeVerifier: (verifier) => void (codeVerifier = verifier),
    redirectToAuthorization: (url) => signIn?.onAuthorizationUrl(url),
  };
}

/** Returns the `fetch` for the authorization server. It does not send the MCP server's configured headers. */
export function createOAuthFetch(signal: AbortSignal): typeof fetch {
  return (url, init) => fetch(url, { ...init, signal });
}
