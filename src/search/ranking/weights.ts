import type { SignalName } from './features.ts';
import type { Query } from './query.ts';

/** Between these word counts, the weights move from those of a short query to those of a long one. */
const SHORT_QUERY_WORDS = 7;
const LONG_QUERY_WORDS = 40;

/** Fitted by softmax regression on public queries. docs/finding-files.md names the data. */
export const WEIGHTS: Record<SignalName, [shortQuery: number, longQuery: number]> = {
  bodyTitle: [0.31, 0.76],
  bodyText: [0.84, 1.05],
  pathTitle: [0.02, 0.08],
  pathText: [0.86, 1.08],
  nameTitle: [0.07, 0.63],
  nameText: [0.89, 0.38],
  declaredName: [0.78, 0.5],
  declaredTitleName: [0.34, 0.39],
  declaredMember: [0.33, 0.53],
  declaredType: [0.73, 0.28],
  declaredQuery: [2.3, 1.79],
  usedName: [0.5, 0.48],
  moduleName: [0.19, 0.19],
  mentionedPath: [3.59, 2.21],
  stackFrame: [1.3, 0.96],
  modulePath: [0.93, 0.02],
  titleCoverage: [0.14, 0.87],
  bestChunkTitle: [0.56, 0.53],
  bestChunkText: [1.39, 0.97],
  otherChunks: [0.87, 0.16],
  bestNameText: [0.05, 0.26],
  titlePairs: [0.17, 0.74],
  textPairs: [0.41, 0.65],
  textTriples: [0.78, 0],
  quotation: [0.89, 0],
  fileNameCoverage: [0.64, 0],
  fileNameRarity: [0.57, 0.49],
  fileNameLeading: [1.14, 0.03],
  directoryCoverage: [0.94, 0.44],
  bestCommitTitle: [1.03, 0.72],
  bestCommitText: [0.81, 1.04],
  meanCommit: [0.68, 0.61],
  changedWithTests: [0, 0.48],
  commitCount: [-0.1, -1.19],
  importedByMatches: [0.89, 1.34],
  importedByTests: [0, 0.34],
  importsMatches: [0.3, 0.31],
  importerCount: [0.36, 0],
  testSubject: [0.08, 0.16],
  sibling: [0.27, 0.11],
  testRole: [-2.94, -4.17],
  documentationRole: [-2.08, -3.45],
  exampleRole: [-1.46, -1.52],
  dataRole: [-0.02, -0.75],
  vendoredRole: [-2.03, -2],
  requestedRole: [0.65, 0.14],
  size: [0.81, -0.61],
  noDeclarations: [0.84, -0.48],
  depth: [-1.13, 0.31],
  directoryModule: [0, -0.64],
  interfaceFile: [-0.9, -0.56],
};

/** Returns 0 for a short query, 1 for a long one, and a value between them otherwise. */
export function getLengthFactor({ wordCount }: Query): number {
  const factor = Math.log(Math.max(1, wordCount) / SHORT_QUERY_WORDS) / Math.log(LONG_QUERY_WORDS / SHORT_QUERY_WORDS);
  return Math.min(1, Math.max(0, factor));
}
