// A Bloom filter of a file's word pairs and triples. It detects quoted messages and code without storing any text.

const BITS_PER_PHRASE = 14;
const HASH_COUNT = 5;
const MIN_FILTER_BYTES = 16;

/** FNV-1a. */
export function hashTerm(term: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = 0; index < term.length; index++) hash = Math.imul(hash ^ term.charCodeAt(index), 0x01000193);
  return hash;
}

/** Returns the hash of the phrase `prefixHash` followed by the term `termHash`. */
export function extendPhrase(prefixHash: number, termHash: number): number {
  const hash = Math.imul(prefixHash ^ (prefixHash >>> 15), 0x85ebca6b) + termHash;
  return Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
}

/** Builds the filter from the hashes of a file's word terms, in order. */
export function buildPhraseFilter(termHashes: number[]): Uint8Array {
  const phrases = new Int32Array(termHashes.length * 2);
  for (let index = 1, pair = 0; index < termHashes.length; index++) {
    if (index > 1) phrases[index * 2 + 1] = extendPhrase(pair, termHashes[index]!);
    phrases[index * 2] = pair = extendPhrase(termHashes[index - 1]!, termHashes[index]!);
  }
  // Most phrases repeat, so a first filter counts the distinct ones, and that count sizes the stored filter.
  const counter = createFilter(phrases.length);
  const distinctPhrases: number[] = [];
  for (const phrase of phrases) {
    if (hasPhrase(counter, phrase)) continue;
    addPhrase(counter, phrase);
    distinctPhrases.push(phrase);
  }
  const filter = createFilter(distinctPhrases.length);
  for (const phrase of distinctPhrases) addPhrase(filter, phrase);
  return filter;
}

/** Has about 0.2% false positives. */
export function hasPhrase(filter: Uint8Array, phraseHash: number): boolean {
  const bitCount = filter.length * 8;
  for (let round = 0, hash = phraseHash; round < HASH_COUNT; round++, hash = rehash(hash)) {
    const bit = (hash >>> 2) % bitCount;
    if (!(filter[bit >>> 3]! & (1 << (bit & 7)))) return false;
  }
  return true;
}

function addPhrase(filter: Uint8Array, phraseHash: number): void {
  const bitCount = filter.length * 8;
  for (let round = 0, hash = phraseHash; round < HASH_COUNT; round++, hash = rehash(hash)) {
    const bit = (hash >>> 2) % bitCount;
    filter[bit >>> 3]! |= 1 << (bit & 7);
  }
}

function createFilter(phraseCount: number): Uint8Array {
  return new Uint8Array(Math.max(MIN_FILTER_BYTES, Math.ceil((phraseCount * BITS_PER_PHRASE) / 8)));
}

function rehash(hash: number): number {
  return Math.imul(hash ^ (hash >>> 16), 0x9e3779b1);
}
