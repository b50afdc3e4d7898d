// Selects the candidates with the signals that are cheap for every document, then computes all signals for those.
import type { IndexReader } from '../index/reader.ts';
import type { Query } from './query.ts';
import { type DocumentSignal, findMaximum, normalizeValues, type RankingContext, type Signal } from './signal.ts';
import { computeFileNameSignals, type FileNameSignalName } from './signals/file-name.ts';
import { computeHistorySignals, type HistorySignalName } from './signals/history.ts';
import { computeNeighbourSignals, type NeighbourSignalName } from './signals/neighbours.ts';
import { type ChunkScores, computePassageSignals, type PassageSignalName, scoreChunks } from './signals/passages.ts';
import { computePriorSignals, type PriorSignalName } from './signals/priors.ts';
import { computeReferenceSignals, type ReferenceSignalName } from './signals/references.ts';
import { computeTermSignals, type TermSignalName } from './signals/terms.ts';

const MIN_CANDIDATE_COUNT = 60;
const MATCHING_TEST_COUNT = 10;
/** Tests and documents repeat the words of a query more than the code does, and would crowd it out of the candidates. */
const OTHER_ROLE_FACTOR = 0.55;

type DocumentSignalName = TermSignalName | ReferenceSignalName;
export type SignalName =
  | DocumentSignalName
  | PassageSignalName
  | FileNameSignalName
  | HistorySignalName
  | NeighbourSignalName
  | PriorSignalName;

const FIRST_STAGE_WEIGHTS: Partial<Record<DocumentSignalName, number>> = {
  bodyTitle: 3,
  bodyText: 3,
  pathTitle: 1,
  pathText: 1,
  nameTitle: 1,
  nameText: 1,
  declaredName: 1,
  declaredTitleName: 1,
  declaredType: 0.5,
  modulePath: 1,
  mentionedPath: 3,
  stackFrame: 2,
};

export interface CandidateFilter {
  limit: number;
  /** Ranks only the files in this project-relative directory. */
  directory?: string;
  /** Ranks only these files. */
  paths?: Iterable<string>;
}

export interface Features {
  context: RankingContext;
  signals: Record<SignalName, Signal>;
  chunkScores: ChunkScores[];
}

export function computeFeatures(reader: IndexReader, query: Query, filter: CandidateFilter): Features {
  const termSignals = computeTermSignals(reader, query);
  const referenceSignals = computeReferenceSignals(reader, query);
  const context = selectCandidates(reader, query, { ...termSignals, ...referenceSignals }, filter);
  const details = context.candidates.map((document) => reader.getDetails(document));
  const chunkScores = scoreChunks(context, details);
  const signals = {
    ...projectSignals(context, termSignals, (scores) => normalizeValues(scores)),
    ...projectSignals(context, referenceSignals, (scores) => normalizeValues(scores, 1).map(Math.sqrt)),
    ...computePassageSignals(context, details, chunkScores),
    ...computeFileNameSignals(context),
    ...computeHistorySignals(context),
    ...computeNeighbourSignals(context),
    ...computePriorSignals(context),
  };
  return { context, signals, chunkScores };
}

function selectCandidates(
  reader: IndexReader,
  query: Query,
  signals: Record<DocumentSignalName, DocumentSignal>,
  filter: CandidateFilter,
): RankingContext {
  const relevance = new Float64Array(reader.paths.length);
  for (const [name, weight] of Object.entries(FIRST_STAGE_WEIGHTS)) {
    const { scores } = signals[name as DocumentSignalName];
    const maximum = findMaximum(scores);
    if (maximum === 0) continue;
    for (let document = 0; document < scores.length; document++)
      relevance[document]! += (weight * scores[document]!) / maximum;
  }

  const isIncluded = createPathFilter(filter);
  const maximum = findMaximum(relevance);
  const tests: number[] = [];
  const priorities = new Float64Array(relevance.length);
  for (let document = 0; document < relevance.length; document++) {
    if (relevance[document] === 0) continue;
    const role = reader.getRole(document);
    relevance[document]! /= maximum;
    if (role === 'test') tests.push(document);
    if (isIncluded(reader.paths[document]!))
      priorities[document] =
        relevance[document]! * (role === 'source' || query.requestedRoles.has(role) ? 1 : OTHER_ROLE_FACTOR);
  }
  const testScores = new Float64Array(relevance.length);
  for (const test of tests) testScores[test] = relevance[test]!;
  return {
    reader,
    query,
    relevance,
    candidates: selectBest(reader, priorities, Math.max(MIN_CANDIDATE_COUNT, filter.limit)),
    matchingTests: selectBest(reader, testScores, MATCHING_TEST_COUNT),
  };
}

/** Returns the `count` documents with the highest positive scores. Ties are ordered by path, not by document number. */
function selectBest({ paths }: IndexReader, scores: Float64Array, count: number): number[] {
  const threshold = Math.max(scores.toSorted().at(-count) ?? 0, Number.MIN_VALUE);
  const documents: number[] = [];
  for (let document = 0; document < scores.length; document++)
    if (scores[document]! >= threshold) documents.push(document);
  return documents.sort((a, b) => scores[b]! - scores[a]! || (paths[a]! < paths[b]! ? -1 : 1)).slice(0, count);
}

function createPathFilter({ directory = '.', paths }: CandidateFilter): (path: string) => boolean {
  const pathSet = paths && new Set(paths);
  return (path) => (directory === '.' || `${path}/`.startsWith(`${directory}/`)) && (pathSet?.has(path) ?? true);
}

function projectSignals<Name extends string>(
  { candidates }: RankingContext,
  signals: Record<Name, DocumentSignal>,
  scaleScores: (scores: number[]) => number[],
): Record<Name, Signal> {
  const entries = Object.entries<DocumentSignal>(signals).map(([name, signal]): [string, Signal] => [
    name,
    {
      values: scaleScores(candidates.map((document) => signal.scores[document]!)),
      describe: (index) => signal.describe(candidates[index]!),
    },
  ]);
  return Object.fromEntries(entries) as Record<Name, Signal>;
}
