// A flat hash table from vocabulary words to ranks. Unlike a Map of 200,000 strings, it can be saved at build time and
// used without parsing, and a lookup touches one CPU cache line.

const SLOT_BITS = 19;
const RANK_BITS = 18;
const RANK_MASK = (1 << RANK_BITS) - 1;
const INDEX_MASK = (2 << SLOT_BITS) - 1;

/** Each slot is two numbers: half of the word's 64-bit hash, then 14 more bits of it above the rank plus one. */
export type RankTable = Int32Array;

export function packRanks(words: Iterable<[rank: number, word: string]>): RankTable {
  const ranks = new Int32Array(INDEX_MASK + 1);
  for (const [rank, word] of words) lookUpOrInsertRank(ranks, word, rank);
  return ranks;
}

/** Returns the rank of `word`. If `word` is absent and `rank` is given, inserts it. */
export function lookUpOrInsertRank(ranks: RankTable, word: string, rank?: number): number | undefined {
  let high = 1;
  let low = 1;
  for (let index = 0; index < word.length; index++) {
    const unit = word.charCodeAt(index);
    high = mixHashHigh(high, unit);
    low = mixHashLow(low, unit);
  }
  const checkBits = high << RANK_BITS;
  let slot = 2 * (high >>> (32 - SLOT_BITS));
  for (; ranks[slot + 1] !== 0; slot = (slot + 2) & INDEX_MASK) {
    const entry = ranks[slot + 1]!;
    if (ranks[slot] === low && (entry & ~RANK_MASK) === checkBits) return (entry & RANK_MASK) - 1;
  }
  if (rank !== undefined) ranks.set([low, checkBits | (rank + 1)], slot);
  return rank;
}

/**
 * Mixes `unit` into the high half of a word's hash; `mixHashLow` does the same for the low half. Both halves start at
 * 1.
 */
export function mixHashHigh(hash: number, unit: number): number {
  return Math.imul(((hash << 5) | (hash >>> 27)) ^ unit, 0x9e3779b1);
}

export function mixHashLow(hash: number, unit: number): number {
  return Math.imul(((hash << 13) | (hash >>> 19)) ^ unit, 0x85ebca6b);
}
