// Anthropic writes a cache entry only at a marker, and looks for an existing one only at a marker or a few blocks
// before it.

/** One block of a request. */
export interface RequestBlockInfo {
  role: 'system' | 'user' | 'assistant';
  bytes: number;
  boundary?: true;
}

const MAX_MARKERS = 4;
const LOOKBACK_BLOCKS = 20;
/** Deliberately low, so that a prefix is skipped only if it is certainly below the minimum. */
const BYTES_PER_TOKEN = 2.5;

/** The minimum cacheable prefix by model, in tokens. The first match applies. */
const MIN_CACHEABLE_TOKENS: [RegExp, number][] = [
  [/opus-4-[56]|haiku-4-5/, 4096],
  [/opus-4-7|3-5-haiku|3-haiku/, 2048],
  [/sonnet-5(?!-\d\b)|(sonnet|opus)-4|claude-3/, 1024],
];
const DEFAULT_MIN_CACHEABLE_TOKENS = 512;

/**
 * Chooses the blocks to mark, by priority: the last block, the previous request's end if it is beyond the lookback,
 * boundaries, and the system prompt.
 */
export function chooseCacheMarkers<T extends RequestBlockInfo>(blocks: T[], model: string): T[] {
  const endIndex = blocks.findLastIndex((block) => block.role === 'user');
  const replyIndex = blocks.findLastIndex((block, index) => index < endIndex && block.role === 'assistant');
  const previousEndIndex = blocks.findLastIndex((block, index) => index < replyIndex && block.role === 'user');
  const boundaries = blocks.flatMap((block, index) => (block.boundary ? [index] : [])).reverse();
  const systemIndex = blocks.findIndex((block) => block.role === 'system');

  const firstCacheableIndex = findFirstCacheableIndex(blocks, model);
  const optionalIndexes = [
    ...(endIndex - previousEndIndex >= LOOKBACK_BLOCKS ? [previousEndIndex] : []),
    ...boundaries,
    systemIndex,
  ].filter((index) => index >= firstCacheableIndex);
  return [...new Set([endIndex, ...optionalIndexes])].slice(0, MAX_MARKERS).flatMap((index) => blocks[index] ?? []);
}

function findFirstCacheableIndex(blocks: RequestBlockInfo[], model: string): number {
  const minimum = MIN_CACHEABLE_TOKENS.find(([pattern]) => pattern.test(model))?.[1] ?? DEFAULT_MIN_CACHEABLE_TOKENS;
  let bytes = 0;
  const first = blocks.findIndex((block) => (bytes += block.bytes) >= minimum * BYTES_PER_TOKEN);
  return first < 0 ? Infinity : first;
}
