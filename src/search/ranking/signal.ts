import type { IndexReader } from '../index/reader.ts';
import type { Query } from './query.ts';

/** One feature of the linear ranker, with a value for each candidate. Most values are between 0 and 1. */
export interface Signal {
  values: number[];
  /** Returns the reason to show for the candidate at `index`. A prior has none. */
  describe?(index: number): string;
}

/** A feature that is computed for every document, so that it can select the candidates. */
export interface DocumentSignal {
  scores: Float64Array;
  describe(document: number): string;
}

export interface RankingContext {
  reader: IndexReader;
  query: Query;
  /** The documents to rank, in descending order of their first-stage score. */
  candidates: number[];
  /** The best test files, whether or not they are candidates. */
  matchingTests: number[];
  /** The first-stage score of every document, relative to the best. */
  relevance: Float64Array;
}

/** The inverse document frequency of BM25. */
export function computeIdf(documentCount: number, matchCount: number): number {
  return Math.log(1 + (documentCount - matchCount + 0.5) / (matchCount + 0.5));
}

/** The term frequency component of BM25. `lengthRatio` is the document's length divided by the average. */
export function saturateFrequency(
  frequency: number,
  lengthRatio: number,
  { k1, b }: { k1: number; b: number },
): number {
  return (frequency * (k1 + 1)) / (frequency + k1 * (1 - b + b * lengthRatio));
}

export function findMaximum(values: ArrayLike<number>): number {
  let maximum = 0;
  for (let index = 0; index < values.length; index++) if (values[index]! > maximum) maximum = values[index]!;
  return maximum;
}

/** Divides `values` by the largest, or by `minimumDivisor` if that is larger, so that weak evidence stays weak. */
export function normalizeValues(values: number[], minimumDivisor: number = Number.MIN_VALUE): number[] {
  const divisor = Math.max(minimumDivisor, findMaximum(values));
  return values.map((value) => value / divisor);
}

export function sumValues(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}
