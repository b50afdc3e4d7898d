// Parses free text into what the ranker uses. No character has a special meaning, so no query is a syntax error.
import { FILE_ROLES, type FileRole } from '../analysis/file-role.ts';
import { extendPhrase, hashTerm } from '../analysis/phrase-filter.ts';
import {
  findIdentifiers,
  getCompoundTerm,
  getWordTerms,
  isStopWord,
  splitIdentifier,
  stemWord,
} from '../analysis/terms.ts';
import {
  findNameReferences,
  findPathReferences,
  findQualifiedNames,
  type NameReference,
  type PathReference,
} from './query-references.ts';
import { prepareQueryText } from './query-text.ts';

const MAX_TERMS = 80;
const MAX_PHRASE_WORDS = 1000;
/** An occurrence this many terms into the query counts half as much as one at its start. */
const HALF_WEIGHT_POSITION = 200;
/** The k3 parameter of BM25, which limits the effect of repeating a term. */
const QUERY_SATURATION = 3;

/** A bare "test" or "docs" is not enough: in a test runner or a documentation tool, most tasks have those words. */
const ROLE_REQUESTS: Partial<Record<FileRole, RegExp>> = {
  test: /^\W*(?:tests?|tst)(?:\(.*\))?[:\]]|\b(?:add(?:ed)?|write|fix(?:ed)?|update|missing|more)(?: (?!for|to|in|of|when)\w+){0,2} (?:tests?|specs?)(?: (?:for|of|to|that|in|on|cases?|coverage)\b|\W*$)|\b(?:tests?|specs) (?:for|of|that cover)\b|\b(?:unit|integration|e2e|regression|flaky|failing) tests?\b|^(?:\S+ ){1,3}tests$|\btested\b/i,
  documentation:
    /^\W*docs?(?:\(.*\))?[:\]]|\b(?:readme|changelog|release notes|tutorial)\b|^document\b|\b(?:docs|documentation|guide) (?:for|of|on|about|page)\b|\b(?:update|improve|write|fix|in)(?: the)?(?: \w+)? (?:docs|documentation|guide)\b|^(?:\S+ ){1,3}(?:docs|documentation|guide)$|\bdocumented\b/i,
  example:
    /\b(?:examples?|demo|benchmarks?) (?:for|of|app|that)\b|\b(?:add|update|fix|in)(?: \w+){0,2} (?:examples?|demo|benchmarks?)\b/i,
  data: /^\W*(?:ci|build|chore)(?:\(.*\))?[:\]]|\b(?:ci|github actions?|workflows?|translations?|bump)\b|\b(?:config|configuration|settings) files?\b/i,
};

export interface QueryTerm {
  term: string;
  /** The query's spelling of the term, for reasons. */
  word: string;
  /** 1 if the term is in the title, otherwise 0. */
  titleWeight: number;
  /** Rises with the number of occurrences, and falls with the distance of the first from the start. */
  textWeight: number;
}

export interface Query {
  title: string;
  terms: QueryTerm[];
  /** Lowercase and not stemmed. */
  titleWords: string[];
  names: NameReference[];
  paths: PathReference[];
  qualifiedNames: string[][];
  /** Phrase hashes, as in the phrase filters. */
  titlePairs: number[];
  textPairs: number[];
  textTriples: number[];
  /** The kinds of file, other than source code, that the title asks for. */
  requestedRoles: Set<FileRole>;
  /** The number of word terms in the whole query. */
  wordCount: number;
}

export function parseQuery(rawQuery: string): Query {
  const { title, text } = prepareQueryText(rawQuery);
  const titleWords = findIdentifiers(title).flatMap(splitIdentifier);
  const wordHashes = hashWords(text).slice(0, MAX_PHRASE_WORDS);
  const pairs = getPairs(wordHashes);
  return {
    title,
    terms: weighTerms(title, titleWords, text),
    titleWords: titleWords.filter((word) => !isStopWord(word)),
    names: findNameReferences(title, text),
    paths: findPathReferences(text),
    qualifiedNames: findQualifiedNames(text),
    titlePairs: [...new Set(getPairs(hashWords(title)))],
    textPairs: [...new Set(pairs)].slice(0, 200),
    textTriples: pairs.slice(0, -1).map((pair, index) => extendPhrase(pair, wordHashes[index + 2]!)),
    requestedRoles: new Set(FILE_ROLES.filter((role) => ROLE_REQUESTS[role]?.test(title))),
    wordCount: wordHashes.length,
  };
}

function weighTerms(title: string, titleWords: string[], text: string): QueryTerm[] {
  // "connection pool" also matches the identifier `ConnectionPool`.
  const joinedWords = titleWords
    .slice(1)
    .flatMap((word, index) => (isStopWord(word) || isStopWord(titleWords[index]!) ? [] : titleWords[index] + word));
  const titleTerms = new Set([...listTerms(title).map(({ term }) => term), ...joinedWords.map(stemWord)]);
  const entries = new Map<string, { word: string; count: number }>();
  for (const [position, { term, word }] of listTerms(text).entries()) {
    entries.getOrInsert(term, { word, count: 0 }).count += 1 / (1 + position / HALF_WEIGHT_POSITION);
  }
  for (const word of joinedWords) entries.getOrInsert(stemWord(word), { word, count: 1 });
  return [...entries]
    .map(([term, { word, count }]) => ({
      term,
      word,
      titleWeight: titleTerms.has(term) ? 1 : 0,
      textWeight: (count * (QUERY_SATURATION + 1)) / (count + QUERY_SATURATION),
    }))
    .sort((a, b) => b.titleWeight - a.titleWeight || b.textWeight - a.textWeight)
    .slice(0, MAX_TERMS);
}

function listTerms(text: string): Pick<QueryTerm, 'term' | 'word'>[] {
  return findIdentifiers(text).flatMap((identifier) => {
    const words = splitIdentifier(identifier).flatMap((word) => getWordTerms(word).map((term) => ({ term, word })));
    const compound = getCompoundTerm(identifier);
    return compound === null ? words : [...words, { term: compound, word: identifier }];
  });
}

function hashWords(text: string): number[] {
  return findIdentifiers(text).flatMap(getWordTerms).map(hashTerm);
}

function getPairs(wordHashes: number[]): number[] {
  return wordHashes.slice(1).map((hash, index) => extendPhrase(wordHashes[index]!, hash));
}
