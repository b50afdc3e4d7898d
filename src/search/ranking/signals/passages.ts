// Scores how closely together a file has the query's terms: in one chunk, or as adjacent words.
import { hasPhrase } from '../../analysis/phrase-filter.ts';
import { FIELD } from '../../index/fields.ts';
import { CHUNK_LENGTH_UNIT, type FileDetails } from '../../index/file-document.ts';
import {
  computeIdf,
  findMaximum,
  normalizeValues,
  type RankingContext,
  saturateFrequency,
  type Signal,
} from '../signal.ts';
import { getTermIdf } from './terms.ts';

const CHUNK_BM25 = { k1: 1.2, b: 0.35 };
const TYPICAL_CHUNK_WORDS = 80;
/** In a small repository, a term that is in every file still distinguishes chunks. */
const MIN_CHUNK_IDF = 0.3;
/** The weights of the second best and following chunks. */
const OTHER_CHUNK_WEIGHTS = [1, 0.7, 0.5, 0.3];
/** A run of this many word triples is a certain quotation. */
const FULL_QUOTATION_TRIPLES = 16;

export type PassageSignalName =
  | 'titleCoverage'
  | 'bestChunkTitle'
  | 'bestChunkText'
  | 'otherChunks'
  | 'bestNameText'
  | 'titlePairs'
  | 'textPairs'
  | 'textTriples'
  | 'quotation';

export interface ChunkScores {
  title: Float64Array;
  text: Float64Array;
  /** The score of the name that each chunk declares. */
  name: Float64Array;
  /** The summed IDF of the title terms that the file contains. */
  coveredIdf: number;
}

export function scoreChunks({ reader, query, candidates }: RankingContext, details: FileDetails[]): ChunkScores[] {
  const scores = details.map(({ chunkLengths: { length } }) => ({
    title: new Float64Array(length),
    text: new Float64Array(length),
    name: new Float64Array(length),
    coveredIdf: 0,
  }));
  const indexes = new Int32Array(reader.paths.length).fill(-1);
  for (const [index, document] of candidates.entries()) indexes[document] = index;

  for (const { term, titleWeight, textWeight } of query.terms) {
    const idf = getTermIdf(reader, term) + MIN_CHUNK_IDF;
    const body = reader.getPostings(term);
    for (let position = 0; position < body.documents.length; position++) {
      const index = indexes[body.documents[position]!]!;
      if (index === -1) continue;
      const { title, text } = scores[index]!;
      const { chunkLengths } = details[index]!;
      scores[index]!.coveredIdf += idf * titleWeight;
      body.forEachChunk(position, (chunk, frequency) => {
        const score =
          idf *
          saturateFrequency(frequency, (chunkLengths[chunk]! * CHUNK_LENGTH_UNIT) / TYPICAL_CHUNK_WORDS, CHUNK_BM25);
        title[chunk]! += score * titleWeight;
        text[chunk]! += score * textWeight;
      });
    }
    const names = reader.getPostings(FIELD.nameTerm + term);
    for (let position = 0; position < names.documents.length; position++) {
      const name = scores[indexes[names.documents[position]!]!]?.name;
      if (name) names.forEachChunk(position, (chunk) => (name[chunk]! += idf * textWeight));
    }
  }
  return scores;
}

export function computePassageSignals(
  { query }: RankingContext,
  details: FileDetails[],
  chunks: ChunkScores[],
): Record<PassageSignalName, Signal> {
  const filters = details.map(({ phraseFilter }) => phraseFilter);
  const sumOtherChunks = ({ text }: ChunkScores): number => {
    const sorted = text.toSorted();
    return OTHER_CHUNK_WEIGHTS.reduce((sum, weight, rank) => sum + weight * (sorted.at(-2 - rank) ?? 0), 0);
  };
  const quotationLengths = filters.map((filter) => measureLongestRun(filter, query.textTriples));
  return {
    titleCoverage: { values: normalizeValues(chunks.map(({ coveredIdf }) => coveredIdf)) },
    bestChunkTitle: { values: normalizeValues(chunks.map(({ title }) => findMaximum(title))) },
    bestChunkText: { values: normalizeValues(chunks.map(({ text }) => findMaximum(text))) },
    otherChunks: { values: normalizeValues(chunks.map(sumOtherChunks)) },
    bestNameText: { values: normalizeValues(chunks.map(({ name }) => findMaximum(name))) },
    titlePairs: { values: normalizeValues(scorePhrases(filters, query.titlePairs), 4) },
    textPairs: { values: normalizeValues(scorePhrases(filters, query.textPairs), 4) },
    textTriples: { values: normalizeValues(scorePhrases(filters, new Set(query.textTriples)), 12) },
    quotation: {
      values: quotationLengths.map((length) =>
        Math.min(1, Math.log(Math.max(1, length)) / Math.log(FULL_QUOTATION_TRIPLES)),
      ),
      describe: (index) => `contains ${quotationLengths[index]! + 2} consecutive words of the query`,
    },
  };
}

/** A phrase counts more if fewer candidates contain it. */
function scorePhrases(filters: Uint8Array[], phrases: Iterable<number>): number[] {
  const scores = filters.map(() => 0);
  for (const phrase of phrases) {
    const matches: number[] = [];
    for (let index = 0; index < filters.length; index++) if (hasPhrase(filters[index]!, phrase)) matches.push(index);
    for (const index of matches) scores[index]! += computeIdf(filters.length, matches.length);
  }
  return scores;
}

function measureLongestRun(filter: Uint8Array, triples: number[]): number {
  let longest = 0;
  let current = 0;
  for (const triple of triples) longest = Math.max(longest, (current = hasPhrase(filter, triple) ? current + 1 : 0));
  return longest;
}
