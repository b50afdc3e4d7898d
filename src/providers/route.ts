import { getHeaderVariables, resolveHeaders } from '../config/headers.ts';
import type { Env, RouteProtocol, RouteSettings } from '../contracts/settings.ts';
import { findProxyUrl } from './proxy.ts';

export type Route = { name: string } & RouteSettings;

/** A route with its base URL and API key resolved. No other environment variable reaches a provider. */
export interface Endpoint {
  route: Route;
  baseUrl: string;
  key: string | undefined;
  /** The route's own headers. They may contain secrets. */
  headers: Record<string, string>;
  /** The key, and the values of the variables in the headers. */
  secrets: string[];
  loopback: boolean;
  /** The address of the proxy to tunnel through. */
  proxy?: string;
  /** The maximum time without data from the server. */
  idleTimeoutMs?: number;
}

const DEFAULT_BASE_URLS: Record<RouteProtocol, string> = {
  anthropic: 'https://api.anthropic.com',
  'openai-chat': 'https://api.openai.com/v1',
  'openai-responses': 'https://api.openai.com/v1',
  gemini: 'https://generativelanguage.googleapis.com',
  ollama: 'http://127.0.0.1:11434',
};

export function resolveEndpoint(route: Route, env: Env): Endpoint {
  const baseUrl = (route.base_url ?? DEFAULT_BASE_URLS[route.protocol]).replace(/\/$/, '');
  const address = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  const loopback = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(address?.hostname ?? '');
  const key = (route.api_key_env && env[route.api_key_env]?.trim()) || undefined;
  return {
    route,
    baseUrl,
    key,
    headers: resolveHeaders(route.headers, env),
    secrets: [key, ...getHeaderVariables(route.headers).map((name) => env[name]?.trim())].flatMap(
      (value) => value ?? [],
    ),
    loopback,
    proxy: address && !loopback ? findProxyUrl(address, env) : undefined,
  };
}

/** Formats the route for a message. A URL may contain a password or a token, so only its origin is shown. */
export function formatRoute({ route, baseUrl, proxy }: Endpoint): string {
  return `route "${route.name}" (${new URL(baseUrl).origin}${proxy ? `, through the proxy ${new URL(proxy).origin}` : ''})`;
}

export function isOpenRouter({ route, baseUrl }: Endpoint): boolean {
  return route.name === 'openrouter' || /^https:\/\/(\w+\.)?openrouter\.ai\//.test(baseUrl);
}

/** Ollama reserves memory for the whole window, so a model's own, often 128k or more, is too much to ask for. */
export const OLLAMA_WINDOW = 32_768;
