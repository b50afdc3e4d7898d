// Scores a file by the commits that changed it. Every value is 0 in a workspace without history.
import { FIELD } from '../../index/fields.ts';
import {
  computeIdf,
  normalizeValues,
  type RankingContext,
  saturateFrequency,
  type Signal,
  sumValues,
} from '../signal.ts';

const TYPICAL_SUBJECT_WORDS = 8;
const SUBJECT_BM25 = { k1: 1.2, b: 0.75 };
/** Added to a file's commit count, so that one or two commits do not give an extreme average. */
const COMMIT_COUNT_SMOOTHING = 10;
/** A short history says too little to override the text, so its signals are scaled down below this many commits. */
const RELIABLE_COMMIT_COUNT = 500;

export type HistorySignalName =
  | 'bestCommitTitle'
  | 'bestCommitText'
  | 'meanCommit'
  | 'changedWithTests'
  | 'commitCount';

export function computeHistorySignals(context: RankingContext): Record<HistorySignalName, Signal> {
  const { reader, candidates } = context;
  const { pathCounts } = reader.history;
  const { titleScores, textScores } = scoreCommits(context);
  const commitLists = candidates.map(
    (document) => reader.getCommitPostings(FIELD.path + reader.paths[document]).documents,
  );
  const reliability = Math.min(1, Math.sqrt(pathCounts.length / RELIABLE_COMMIT_COUNT));
  const scaleValues = (values: number[]): number[] => normalizeValues(values).map((value) => value * reliability);

  const createBestCommitSignal = (scores: Float64Array): Signal => {
    const bestCommits = commitLists.map((commits) =>
      commits.reduce((best, commit) => (scores[commit]! > scores[best]! ? commit : best), commits[0] ?? -1),
    );
    return {
      values: scaleValues(bestCommits.map((commit) => scores[commit] ?? 0)),
      describe: (index) => `changed in "${reader.getCommit(bestCommits[index]!).subject}"`,
    };
  };
  const getMeanScore = (commits: number[]): number =>
    Math.sqrt(
      sumValues(commits.map((commit) => textScores[commit]! ** 2 / pathCounts[commit]!)) /
        (commits.length + COMMIT_COUNT_SMOOTHING),
    );
  const testCommitScores = scoreTestCommits(context);
  const getTestScore = (commits: number[], index: number): number =>
    reader.getRole(candidates[index]!) === 'source'
      ? Math.sqrt(sumValues(commits.map((commit) => testCommitScores[commit]!)))
      : 0;

  const bestCommitTitle = createBestCommitSignal(titleScores);
  return {
    bestCommitTitle,
    bestCommitText: { values: createBestCommitSignal(textScores).values },
    meanCommit: { values: scaleValues(commitLists.map(getMeanScore)) },
    changedWithTests: {
      values: scaleValues(commitLists.map(getTestScore)),
      describe: () => 'changed together with matching tests',
    },
    commitCount: { values: scaleValues(commitLists.map(({ length }) => Math.log1p(length))) },
  };
}

function scoreCommits({ reader, query }: RankingContext): { titleScores: Float64Array; textScores: Float64Array } {
  const { subjectLengths } = reader.history;
  const titleScores = new Float64Array(subjectLengths.length);
  const textScores = new Float64Array(subjectLengths.length);
  for (const { term, titleWeight, textWeight } of query.terms) {
    const { documents } = reader.getCommitPostings(term);
    const idf = computeIdf(subjectLengths.length, documents.length);
    for (const commit of documents) {
      const score = idf * saturateFrequency(1, subjectLengths[commit]! / TYPICAL_SUBJECT_WORDS, SUBJECT_BM25);
      titleScores[commit]! += score * titleWeight;
      textScores[commit]! += score * textWeight;
    }
  }
  return { titleScores, textScores };
}

/** Scores the commits that changed the most relevant tests. Tests describe behaviour in the words that users use. */
function scoreTestCommits({ reader, matchingTests, relevance }: RankingContext): Float64Array {
  const { pathCounts } = reader.history;
  const scores = new Float64Array(pathCounts.length);
  for (const test of matchingTests) {
    const { documents } = reader.getCommitPostings(FIELD.path + reader.paths[test]);
    const weight = (relevance[test]! / relevance[matchingTests[0]!]!) ** 3 / (documents.length + 3);
    for (const commit of documents) scores[commit]! += weight / Math.sqrt(pathCounts[commit]!);
  }
  return scores;
}
