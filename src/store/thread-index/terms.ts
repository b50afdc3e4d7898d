// The index, the queries and the excerpts all use this tokenizer. SQLite's own cannot split Chinese or Japanese text.

export interface Token {
  term: string;
  start: number;
  end: number;
  /** A punctuation character or a symbol. It is not part of any phrase of words. */
  isSymbol: boolean;
}

/** Consecutive terms. If `isPrefix` is set, the last one also matches longer terms. */
export interface Phrase {
  terms: string[];
  isPrefix: boolean;
}

const MIN_PREFIX_LENGTH = 2;
const MAX_TERM_LENGTH = 64;

/** Emoji, and the letters of scripts that do not separate words with spaces. Each character is one token. */
const UNSPACED_CLASS = String.raw`[[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]&&\p{L}]\p{Emoji_Presentation}]`;
const TOKEN_PATTERN = new RegExp(
  String.raw`${UNSPACED_CLASS}[\p{M}\uff9e\uff9f]*|[[\p{L}\p{N}\p{M}]--${UNSPACED_CLASS}]+|([\p{P}\p{S}])`,
  'gv',
);
const STROKED_LETTERS: Record<string, string> = { Ø: 'O', Ł: 'L', Đ: 'D' };

/** Yields the tokens of `text`, which must be in Unicode normalization form C. */
export function* iterateTokens(text: string): Generator<Token> {
  for (const { 0: word, 1: symbol, index } of text.matchAll(TOKEN_PATTERN)) {
    const term = symbol ? `§${symbol.codePointAt(0)!.toString(16)}§` : normalizeTerm(word);
    if (term) yield { term, start: index, end: index + word.length, isSymbol: symbol !== undefined };
  }
}

/** Returns the terms of the words in `text`, in order, and those of its distinct symbols. */
export function listTerms(text: string): { words: string[]; symbols: string[] } {
  const [words, symbols] = [[] as string[], new Set<string>()];
  for (const { term, isSymbol } of iterateTokens(text.normalize()))
    if (isSymbol) symbols.add(term);
    else words.push(term);
  return { words, symbols: [...symbols] };
}

/**
 * Parses each whitespace-separated part of `query` as a phrase of its words. A part without words matches its symbols.
 * No character is an operator.
 */
export function parseSearchQuery(query: string): Phrase[] {
  return [...new Set(query.split(/\s+/))]
    .map(listTerms)
    .flatMap(({ words, symbols }) =>
      words.length > 0
        ? [{ terms: words, isPrefix: Array.from(words.at(-1)!).length >= MIN_PREFIX_LENGTH }]
        : symbols.map((symbol) => ({ terms: [symbol], isPrefix: false })),
    );
}

/** Removes case and accents. Upper case unifies `ß` with `ss`, and the two Greek sigmas. */
function normalizeTerm(word: string): string {
  if (/^\w+$/.test(word)) return word.slice(0, MAX_TERM_LENGTH).toUpperCase();
  const term = word
    .normalize('NFKD')
    .replaceAll(/[\u0300-\u036f\p{Variation_Selector}\p{P}\p{Z}]/gu, '')
    .toUpperCase()
    .replaceAll(/[ØŁĐ]/g, (letter) => STROKED_LETTERS[letter]!)
    .normalize();
  return [...term].slice(0, MAX_TERM_LENGTH).join('');
}
