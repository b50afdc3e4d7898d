import type { ModelPrice } from '../../contracts/model.ts';

type CachePrice = Pick<ModelPrice, 'cacheRead' | 'cacheWrite'>;

/** The usual prices of a cache read and a cache write, as multiples of the input price. */
const DEFAULT_CACHE_PRICE: CachePrice = { cacheRead: 0.1, cacheWrite: 1.25 };

/**
 * Returns the prices of a cached and an uncached token, of which only the ratio is meaningful. A `price` without a
 * cache discount usually means that the cache prices are unknown, so the usual ratio applies then too.
 */
export function getCachePrice(price: ModelPrice | null): CachePrice {
  if (!price || price.cacheRead >= price.input) return DEFAULT_CACHE_PRICE;
  return { cacheRead: price.cacheRead, cacheWrite: Math.max(price.input, price.cacheWrite) };
}
