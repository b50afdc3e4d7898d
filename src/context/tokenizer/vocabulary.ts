// The build evaluates this module and bundles its exports, so none of this runs at startup.
import words from 'gpt-tokenizer/bpeRanks/o200k_base';
import { packRanks, type RankTable } from './ranks.ts';

const entries = [...words.entries()];

/** The words that the tokenizer looks up by bytes: single bytes, and sequences that are not complete characters. */
export const byteWords: [number, string | number[]][] = entries.filter(
  ([, word]) => typeof word !== 'string' || Buffer.byteLength(word) === 1,
);

export const ranks: RankTable = packRanks(
  entries.filter((entry): entry is [number, string] => typeof entry[1] === 'string'),
);
