// A thread's explicit cache contains the system prompt, the tools and the rebuilt context. Everything else is sent
// after it.
import type { GoogleGenAI } from '@google/genai/web';
import { type ExplicitCache, EMPTY_USAGE } from '../../contracts/model.ts';
import { computeDigest } from '../../util/digest.ts';
import type { ProviderRequest } from '../adapter.ts';
import { addUsageCost } from '../model-info/cost.ts';
import type { Endpoint } from '../route.ts';
import { toWaybillError } from '../transport/error-messages.ts';
import { ProviderError } from '../transport/provider-error.ts';
import { withTransport } from '../transport/http-transport.ts';
import { createGeminiClient } from './client.ts';
import { toGeminiContents, buildPreamble } from './request.ts';

/** Storage is billed by the hour, so the TTL is short and is extended on use. */
const TTL_MS = 5 * 60_000;
const TTL = `${TTL_MS / 1000}s`;
/** Steps that follow each other quickly share one extension. */
const EXTEND_AFTER_MS = 30_000;
/** A cache with less remaining TTL than this could expire while the request is in flight. */
const EXPIRY_MARGIN_MS = 2000;
const DELETE_TIMEOUT_MS = 5000;
/** US dollars per million tokens per hour. The price data has no storage prices. */
const STORAGE_PRICE = { pro: 4.5, other: 1 };

/** Caches that this process could not create, so that no step uploads the context twice. */
const rejectedCacheKeys = new Set<string>();

/** Returns the name of a live cache that contains this request's prefix, creating or replacing it if needed. */
export async function ensureExplicitCache(providerRequest: ProviderRequest): Promise<string | undefined> {
  const { endpoint, model, request, call } = providerRequest;
  // `toolConfig` cannot be combined with a cache.
  if (providerRequest.forbidTools) return undefined;
  const isCacheable =
    request.context !== null && request.messages.length > 1 && endpoint.route.explicit_cache !== 'never';
  const content = { ...buildPreamble(request), contents: toGeminiContents(request.messages.slice(0, 1), model) };
  const digest = isCacheable ? computeDigest(JSON.stringify(content)) : undefined;

  const existing = call.cache.get();
  if (existing) {
    const [isSameRoute, isLive] = [
      existing.route === endpoint.route.name,
      existing.expires_at > call.now() + EXPIRY_MARGIN_MS,
    ];
    const isCurrent = isSameRoute && isLive && existing.model === model && existing.digest === digest;
    if (isCurrent && (request.textOnly || isCacheEconomical(providerRequest)))
      return extendCacheTtl(providerRequest, existing);
    // A summary request has a different history, and the cache may still serve the next request.
    if (request.textOnly) return undefined;
    // Ignores a failed deletion: the cache expires within minutes, so it must not fail the run.
    if (isSameRoute && isLive) await deleteGeminiCache(endpoint, existing.name).catch(() => {});
    call.cache.set(null);
  }

  const cacheKey = `${endpoint.baseUrl} ${model} ${digest}`;
  if (
    !digest ||
    !request.context ||
    rejectedCacheKeys.has(cacheKey) ||
    request.textOnly ||
    !isCacheEconomical(providerRequest)
  )
    return undefined;
  const createdAt = call.now();
  try {
    const { name, usageMetadata } = await withGeminiClient(providerRequest, (client) =>
      client.caches.create({ model, config: { ...content, ttl: TTL } }),
    );
    if (!name) throw new ProviderError('cut', 'the response contained no cache name');
    const reported = usageMetadata?.totalTokenCount;
    const tokens = reported ?? request.context.tokens;
    call.cache.set({
      route: endpoint.route.name,
      model,
      name,
      digest,
      items: request.context.items,
      tokens,
      expires_at: createdAt + TTL_MS,
    });
    const usage = await addUsageCost(providerRequest, {
      ...EMPTY_USAGE,
      input_tokens: reported ?? null,
      cache_write_tokens: reported ?? null,
      requests: 1,
    });
    call.onExtraUsage({
      ...usage,
      cost_usd: usage.cost_usd === null ? null : usage.cost_usd + calculateStorageCost(model, tokens, TTL_MS),
    });
    return name;
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    // The content is too small, or the account has no caching. Any other problem recurs on the request itself.
    if (error.kind === 'status' && error.status < 500) rejectedCacheKeys.add(cacheKey);
    if (endpoint.route.explicit_cache === 'always') {
      call.onNotice(
        'cache_not_created',
        `The context is sent without an explicit cache. ${toWaybillError(error, endpoint, model).message}`,
      );
    }
    return undefined;
  }
}

/**
 * Returns whether `error` reports an expired or deleted cache. That is usually a 403, which is not an auth error here.
 */
export function isCacheNotFoundError(error: unknown): boolean {
  return (
    error instanceof ProviderError &&
    [400, 403, 404].includes(error.status) &&
    /cache(d ?| )content.{0,80}(not found|expired)/i.test(error.body)
  );
}

export async function deleteGeminiCache(endpoint: Endpoint, name: string): Promise<void> {
  const endpointWithTimeout = { ...endpoint, idleTimeoutMs: DELETE_TIMEOUT_MS };
  try {
    await withTransport(endpointWithTimeout, undefined, (transport) =>
      createGeminiClient(transport).caches.delete({ name }),
    );
  } catch (error) {
    if (!isCacheNotFoundError(error)) throw error instanceof ProviderError ? toWaybillError(error, endpoint) : error;
  }
}

/** The history after an explicit cache gets no implicit hits, so the context must be the larger part of the request. */
function isCacheEconomical({ endpoint, modelInfo, request }: ProviderRequest): boolean {
  const tokens = request.context?.tokens ?? 0;
  if (tokens < (modelInfo.explicitCacheMinTokens ?? Infinity)) return false;
  return endpoint.route.explicit_cache === 'always' || tokens * 2 >= request.tokens;
}

async function extendCacheTtl(providerRequest: ProviderRequest, existing: ExplicitCache): Promise<string> {
  const { model, modelInfo, call } = providerRequest;
  const expires_at = call.now() + TTL_MS;
  if (expires_at - existing.expires_at < EXTEND_AFTER_MS) return existing.name;
  try {
    await withGeminiClient(providerRequest, (client) =>
      client.caches.update({ name: existing.name, config: { ttl: TTL } }),
    );
    call.cache.set({ ...existing, expires_at });
    if (modelInfo.price)
      call.onExtraUsage({
        ...EMPTY_USAGE,
        cost_usd: calculateStorageCost(model, existing.tokens, expires_at - existing.expires_at),
      });
  } catch (error) {
    // If the cache no longer exists, the request itself reports that.
    if (!(error instanceof ProviderError)) throw error;
  }
  return existing.name;
}

function withGeminiClient<T>(
  { endpoint, call }: ProviderRequest,
  callback: (client: GoogleGenAI) => Promise<T>,
): Promise<T> {
  return withTransport(endpoint, call.signal, (transport) => callback(createGeminiClient(transport)));
}

function calculateStorageCost(model: string, tokens: number, durationMs: number): number {
  return (tokens / 1e6) * (durationMs / 3_600_000) * STORAGE_PRICE[model.includes('-pro') ? 'pro' : 'other'];
}
