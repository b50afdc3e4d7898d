import type { Excerpt } from '../../contracts/ui/thread-list.ts';
import { iterateTokens, parseSearchQuery, type Phrase, type Token } from '../thread-index/terms.ts';

const CONTEXT_CHARS = { before: 30, after: 110 };

/** Returns the part of `text` around the first match of `query`, or null unless every phrase of `query` occurs. */
export function findExcerpt(text: string, query: string): Excerpt | null {
  const line = text
    .normalize()
    .replaceAll(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  const ranges = findMatchRanges(line, parseSearchQuery(query));
  if (!ranges[0]) return null;
  const start = alignToCodePoint(line, Math.max(0, ranges[0][0] - CONTEXT_CHARS.before));
  const end = alignToCodePoint(line, Math.min(line.length, ranges[0][0] + CONTEXT_CHARS.after));
  const prefix = start > 0 ? '…' : '';
  const offset = prefix.length - start;
  return {
    excerpt: `${prefix}${line.slice(start, end)}${end < line.length ? '…' : ''}`,
    highlights: ranges.filter(([from]) => from < end).map(([from, to]) => [from + offset, Math.min(to, end) + offset]),
  };
}

/** Returns the merged ranges of the matches near the first one, in order. Returns none if a phrase is absent. */
function findMatchRanges(text: string, phrases: Phrase[]): [number, number][] {
  const unmatched = new Set(phrases);
  const words: Token[] = [];
  const ranges: [number, number][] = [];
  for (const token of iterateTokens(text)) {
    if (unmatched.size === 0 && token.start > (ranges[0]?.[0] ?? 0) + CONTEXT_CHARS.after) break;
    if (!token.isSymbol) words.push(token);
    const tokens = token.isSymbol ? [token] : words;
    for (const phrase of phrases) {
      if (!endsWithPhrase(tokens, phrase)) continue;
      unmatched.delete(phrase);
      let { start } = tokens.at(-phrase.terms.length)!;
      while (ranges.length > 0 && ranges.at(-1)![1] >= start) start = Math.min(start, ranges.pop()![0]);
      ranges.push([start, token.end]);
    }
  }
  return unmatched.size === 0 ? ranges : [];
}

function endsWithPhrase(tokens: Token[], { terms, isPrefix }: Phrase): boolean {
  return terms.every((term, index) => {
    const actual = tokens[tokens.length - terms.length + index]?.term;
    return isPrefix && index === terms.length - 1 ? actual?.startsWith(term) : actual === term;
  });
}

function alignToCodePoint(text: string, index: number): number {
  return /[\udc00-\udfff]/.test(text[index] ?? '') ? index - 1 : index;
}
