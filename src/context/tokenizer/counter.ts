// Code repeats its words, so the text is split at boundaries that no token can span, and gpt-tokenizer runs once per
// distinct word. That is several times faster and gives the same count.
import { BytePairEncodingCore } from 'gpt-tokenizer/BytePairEncodingCore';
import { O200KBase } from 'gpt-tokenizer/encodingParams/o200k_base';
import { lookUpOrInsertRank } from './ranks.ts';
import { byteWords, ranks } from './vocabulary.ts';
import { splitNextWords } from './words.ts';

const tokenizer = loadTokenizer();

/**
 * Each slot stores the two halves of a word's 64-bit hash and its token count. On a collision, the new word replaces
 * the old one.
 */
const SLOT_BITS = 18;
const slots = new Int32Array(3 << SLOT_BITS);

/** Counts the tokens of the complete words in the next few kilobytes of `bytes` from `start`. */
export function countChunkTokens(bytes: Buffer, start: number): { tokens: number; end: number } {
  const words = splitNextWords(bytes, start);
  let tokens = 0;
  let end = start;
  for (let index = 0; index < words.length; index += 3) {
    const high = words[index]!;
    const low = words[index + 1]!;
    const slot = 3 * (high >>> (32 - SLOT_BITS));
    if (slots[slot] !== high || slots[slot + 1] !== low || slots[slot + 2] === 0) {
      slots[slot] = high;
      slots[slot + 1] = low;
      slots[slot + 2] = tokenizer.countNative(bytes.toString('utf8', end, words[index + 2]));
    }
    tokens += slots[slot + 2]!;
    end = words[index + 2]!;
  }
  return { tokens, end };
}

/**
 * Loads the tokenizer without indexing the full vocabulary, which would take 100 ms in every process and thread. It
 * indexes only the words looked up as bytes, and its private string map is replaced by the packed table. The tests
 * compare it with an unmodified tokenizer.
 */
function loadTokenizer(): BytePairEncodingCore {
  // It only iterates the vocabulary with `forEach`. It treats `<|endoftext|>` as plain text, and its merge cache would
  // duplicate `slots`.
  const core = new BytePairEncodingCore({ ...O200KBase(new Map(byteWords) as never), mergeCacheSize: 0 });
  const indexed: Map<string, number> = core['bytePairStringRankEncoder'];
  for (const [word, rank] of indexed) lookUpOrInsertRank(ranks, word, rank);
  core['bytePairStringRankEncoder'] = { get: (word: string) => lookUpOrInsertRank(ranks, word) };
  return core;
}
