import { randomUUID } from 'node:crypto';
import { assertValidRequest, countBlockTokens } from './blocks.ts';
import { geminiHandler, getUnexpiredCache, getMinCacheTokens } from './gemini.ts';
import type { ModelExchange, WireJson } from './types.ts';

/** Creates, reads, extends or deletes a `cachedContents` resource. */
export function handleCacheRequest(
  method: string,
  path: string,
  body: WireJson,
  state: Pick<ModelExchange, 'caches' | 'now'>,
): WireJson {
  const { caches, now } = state;
  const name = method === 'POST' ? `cachedContents/${randomUUID()}` : path.slice(path.indexOf('cachedContents'));
  const expires = now + Number.parseFloat(body?.ttl ?? '3600s') * 1000;

  if (method === 'POST') {
    assertValidRequest(/gemini-(2\.5|3)/.test(body.model), `${body.model} is not supported for createCachedContent.`);
    const [tokens, minimum] = [
      countBlockTokens(geminiHandler.parseBlocks(body, caches)),
      getMinCacheTokens(body.model),
    ];
    assertValidRequest(
      tokens >= minimum,
      `Cached content is too small. total_token_count=${tokens}, min_total_token_count=${minimum}`,
    );
    caches.set(name, { body, expires });
  }
  const cache = getUnexpiredCache(state, name);
  if (method === 'PATCH') cache.expires = expires;
  if (method === 'DELETE') {
    caches.delete(name);
    return {};
  }
  return {
    name,
    model: cache.body.model,
    expireTime: new Date(cache.expires).toISOString(),
    usageMetadata: { totalTokenCount: countBlockTokens(geminiHandler.parseBlocks(cache.body, caches)) },
  };
}
