import { computePrefixes } from './blocks.ts';
import type { ModelExchange } from './types.ts';

export const MINUTE_MS = 60_000;

export interface CacheRules {
  /** The block indexes at which an existing entry is looked up. */
  readIndexes: number[];
  /** The block indexes at which this request writes an entry. */
  writeIndexes: number[];
  minTokens: number;
  ttlMs: number;
  /** Part of every entry's key, in addition to the model. */
  scope?: string;
}

/**
 * Reads the longest unexpired prefix, renews it and stores the new prefixes. Returns the token counts read and written.
 */
export function applyPrefixCache(exchange: ModelExchange, rules: CacheRules): { read: number; write: number } {
  const { prefixes, now } = exchange;
  const allPrefixes = computePrefixes(`${exchange.model}\0${rules.scope}`, exchange.blocks);
  const getCacheablePrefixes = (indexes: number[]) =>
    indexes.flatMap((index) => allPrefixes[index] ?? []).filter((prefix) => prefix.tokens >= rules.minTokens);

  const unexpired = getCacheablePrefixes(rules.readIndexes).filter((prefix) => (prefixes.get(prefix.key) ?? 0) > now);
  const hit = unexpired.toSorted((a, b) => b.tokens - a.tokens).slice(0, 1);
  const stored = [...hit, ...getCacheablePrefixes(rules.writeIndexes)];
  for (const { key } of stored) prefixes.set(key, now + rules.ttlMs);

  const read = hit[0]?.tokens ?? 0;
  return { read, write: stored.reduce((max, prefix) => Math.max(max, prefix.tokens), read) - read };
}

/** Applies a cache that needs no markers, matches any prefix of whole blocks and does not charge for writes. */
export function applyAutomaticCache(exchange: ModelExchange, minTokens: number): { read: number; write: number } {
  const allIndexes = [...exchange.blocks.keys()];
  return {
    read: applyPrefixCache(exchange, {
      readIndexes: allIndexes,
      writeIndexes: allIndexes,
      minTokens,
      ttlMs: 5 * MINUTE_MS,
    }).read,
    write: 0,
  };
}

export function getMarkedIndexes(exchange: ModelExchange): number[] {
  return exchange.blocks.flatMap((block, index) => (block.marked ? [index] : []));
}
