// Scores a file by the relevance of the files that are related to it.
import { posix } from 'node:path';
import { getFileStem, getModuleKey, getModuleSegments } from '../../analysis/module-path.ts';
import { normalizeName } from '../../analysis/terms.ts';
import { FIELD } from '../../index/fields.ts';
import { findMaximum, normalizeValues, type RankingContext, type Signal, sumValues } from '../signal.ts';

const TEST_AFFIX = /^test_|[_-]?(?:tests?|spec)$/i;
const LEADING_SOURCE_COUNT = 10;

export type NeighbourSignalName =
  | 'importedByMatches'
  | 'importedByTests'
  | 'importsMatches'
  | 'importerCount'
  | 'testSubject'
  | 'sibling';

export function computeNeighbourSignals({
  reader,
  candidates,
  matchingTests,
  relevance,
}: RankingContext): Record<NeighbourSignalName, Signal> {
  const getPath = (document: number): string => reader.paths[document]!;
  const isSource = (document: number): boolean => reader.getRole(document) === 'source';
  const importerLists = candidates.map((document) =>
    reader
      .getPostings(FIELD.importedModule + getModuleKey(getPath(document)))
      .documents.filter((importer) => importer !== document),
  );

  const createImporterSignal = (role: 'source' | 'test'): Signal => {
    const lists = importerLists.map((importers) => importers.filter((importer) => reader.getRole(importer) === role));
    const scores = lists.map(
      (importers, index) =>
        sumValues(importers.map((importer) => relevance[importer]! ** 4)) / Math.sqrt(importerLists[index]!.length + 1),
    );
    return {
      values: normalizeValues(scores.map(Math.sqrt), 0.2),
      describe: (index) =>
        `imported by ${getPath(lists[index]!.reduce((best, importer) => (relevance[importer]! > relevance[best]! ? importer : best)))}`,
    };
  };
  const importScores = new Map<number, number>();
  for (const [index, importers] of importerLists.entries()) {
    const score = relevance[candidates[index]!]! ** 4 / Math.sqrt(importers.length + 1);
    for (const importer of importers) importScores.set(importer, (importScores.get(importer) ?? 0) + score);
  }

  const getSubjectName = (path: string): string =>
    normalizeName(getFileStem(path).replace(TEST_AFFIX, '') || posix.basename(posix.dirname(path)));
  const testsBySubject = Map.groupBy(matchingTests, (test) => getSubjectName(getPath(test)));
  const subjectTests = candidates.map((document) =>
    isSource(document) ? testsBySubject.get(getModuleSegments(getPath(document)).at(-1)!)?.[0] : undefined,
  );

  const leadingSources = Map.groupBy(candidates.filter(isSource).slice(0, LEADING_SOURCE_COUNT), (document) =>
    posix.dirname(getPath(document)),
  );
  const getSiblingScore = (document: number): number => {
    const siblings = leadingSources.get(posix.dirname(getPath(document))) ?? [];
    return findMaximum(siblings.map((sibling) => (sibling === document ? 0 : relevance[sibling]! ** 3)));
  };
  return {
    importedByMatches: createImporterSignal('source'),
    importedByTests: createImporterSignal('test'),
    importsMatches: {
      values: normalizeValues(
        candidates.map((document) => Math.sqrt(importScores.get(document) ?? 0)),
        0.2,
      ),
    },
    importerCount: {
      values: normalizeValues(
        importerLists.map(({ length }) => Math.log1p(length)),
        2,
      ),
    },
    testSubject: {
      values: subjectTests.map((test) =>
        test === undefined ? 0 : (relevance[test]! / relevance[matchingTests[0]!]!) ** 3,
      ),
      describe: (index) => `tested by ${getPath(subjectTests[index]!)}`,
    },
    sibling: { values: candidates.map(getSiblingScore) },
  };
}
