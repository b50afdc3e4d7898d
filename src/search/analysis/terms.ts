// Converts text to index terms. Files, commit subjects and queries all use these functions.
import { stemmer } from 'stemmer';

/** Longer tokens are usually digests or encoded data. */
const MAX_IDENTIFIER_LENGTH = 64;

// Explicit ranges (letters from U+00C0, without the punctuation and symbol blocks) match several times faster than \p{L}.
const IDENTIFIER = /[\w\u00c0-\u1fff\u3040-\ud7ff]+/g;
const NON_ASCII = /[^\0-\x7f]/;
const ASCII_WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g;
const UNICODE_WORD =
  /[\u0e00-\u0eff\u3040-\ud7ff]+|\p{Lu}+(?!\p{Ll})|\p{Lu}?(?:(?![\u3040-\ud7ff])[\p{Ll}\p{Lo}\p{M}])+/gu;
/** Thai, Lao, Chinese, Japanese and Korean, which are indexed as character bigrams. */
const UNSEGMENTED_SCRIPT = /^[\u0e00-\u0eff\u3040-\ud7ff]/;

const STOP_WORDS = new Set(
  `a about also am an and are as at be because been being but by can could did do does doing for from had has have he
  her here him his how i if in into is it its me my of on or our please self she should so some such than that the their
  them then there these they this those to too us very was we were what when where which while who why will with would
  you your`.split(/\s+/),
);

const MAX_CACHED_STEMS = 50_000;
const stems = new Map<string, string>();

/** Returns the identifiers and words of `text`, in order and with their case. */
export function findIdentifiers(text: string): string[] {
  return text.match(IDENTIFIER) ?? [];
}

/** Splits at case changes and underscores: `parseHTTPHeader` gives `parse`, `http` and `header`. */
export function splitIdentifier(identifier: string): string[] {
  if (!NON_ASCII.test(identifier)) {
    if (identifier.length > MAX_IDENTIFIER_LENGTH) return [];
    return (identifier.match(ASCII_WORD) ?? []).map((word) => word.toLowerCase());
  }
  return (identifier.match(UNICODE_WORD) ?? []).flatMap((word) =>
    UNSEGMENTED_SCRIPT.test(word) ? splitIntoBigrams(word) : word.slice(0, MAX_IDENTIFIER_LENGTH).toLowerCase(),
  );
}

/** Returns the stemmed words of `identifier`, without stop words and single ASCII characters. */
export function getWordTerms(identifier: string): string[] {
  return splitIdentifier(identifier)
    .filter((word) => (word.length > 1 || NON_ASCII.test(word)) && !STOP_WORDS.has(word))
    .map(stemWord);
}

/** Returns the term for a whole identifier of several words, which is equal for `maxAge` and `MAX_AGE`, or null. */
export function getCompoundTerm(identifier: string): string | null {
  if (NON_ASCII.test(identifier) || splitIdentifier(identifier).length < 2) return null;
  return stemWord(normalizeName(identifier));
}

/** Returns the word terms and compound terms of `text`, with repetitions. */
export function extractTerms(text: string): string[] {
  return findIdentifiers(text).flatMap((identifier) => {
    const compound = getCompoundTerm(identifier);
    return compound === null ? getWordTerms(identifier) : [...getWordTerms(identifier), compound];
  });
}

/** Removes case and word separators, so that `FileStore`, `file_store` and `file-store` are equal. */
export function normalizeName(name: string): string {
  return name.replace(/[-_]/g, '').toLowerCase();
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word.toLowerCase());
}

export function stemWord(word: string): string {
  if (word.length <= 3) return word;
  if (stems.size >= MAX_CACHED_STEMS) stems.clear();
  return stems.getOrInsertComputed(word, stemmer);
}

function splitIntoBigrams(word: string): string[] {
  return Array.from({ length: Math.max(1, word.length - 1) }, (_, index) => word.slice(index, index + 2));
}
