// Compares a file's name with the title, allowing for abbreviations (`auth`) and joined words (`runserver`).
import { posix } from 'node:path';
import { getFileStem, isDirectoryModule } from '../../analysis/module-path.ts';
import { findIdentifiers, splitIdentifier, stemWord } from '../../analysis/terms.ts';
import { normalizeValues, type RankingContext, type Signal, sumValues } from '../signal.ts';
import { getTermIdf } from './terms.ts';

const PREFIX_SIMILARITY = 0.7;
const MAX_PART_SIMILARITY = 0.8;

export type FileNameSignalName = 'fileNameCoverage' | 'fileNameRarity' | 'fileNameLeading' | 'directoryCoverage';

export function computeFileNameSignals({
  reader,
  query,
  candidates,
}: RankingContext): Record<FileNameSignalName, Signal> {
  const titleWords = [...new Set(query.titleWords)].map((word) => ({ word, stem: stemWord(word) }));
  const titleTerms = new Set(query.terms.filter(({ titleWeight }) => titleWeight > 0).map(({ term }) => term));
  const similarities = new Map<string, number>();
  const getSimilarity = (word: string): number =>
    similarities.getOrInsertComputed(word, () =>
      titleTerms.has(stemWord(word)) ? 1 : measureSimilarity(word, titleWords),
    );
  const getCoverage = (words: string[]): number => sumValues(words.map(getSimilarity)) / Math.max(1, words.length);

  const paths = candidates.map((document) => reader.paths[document]!);
  const directoryWords = paths.map((path) => splitWords(posix.basename(posix.dirname(path))));
  const nameWords = paths.map((path, index) =>
    isDirectoryModule(path) && path.includes('/') ? directoryWords[index]! : splitWords(getFileStem(path)),
  );
  const coverages = nameWords.map(getCoverage);
  const getRarity = (word: string): number =>
    getSimilarity(word) === 0 ? 0 : getSimilarity(word) * (1 + getTermIdf(reader, stemWord(word)));
  // The subject of a title usually comes first.
  const getLeadingScore = (words: string[], index: number): number => {
    const stems = words.map(stemWord);
    const position = titleWords.findIndex(({ stem }) => stems.includes(stem));
    return position === -1 ? 0 : coverages[index]! / (1 + position);
  };
  return {
    fileNameCoverage: { values: coverages, describe: () => 'file name matches' },
    fileNameRarity: { values: normalizeValues(nameWords.map((words) => sumValues(words.map(getRarity)))) },
    fileNameLeading: { values: nameWords.map(getLeadingScore) },
    directoryCoverage: { values: directoryWords.map(getCoverage) },
  };
}

function splitWords(name: string): string[] {
  return findIdentifiers(name).flatMap(splitIdentifier);
}

function measureSimilarity(nameWord: string, titleWords: { word: string; stem: string }[]): number {
  const nameStem = stemWord(nameWord);
  let similarity = 0;
  for (const { word, stem } of titleWords) {
    const isAbbreviation =
      (nameWord.length >= 3 && word.startsWith(nameWord)) || (nameStem.length >= 4 && stem.startsWith(nameStem));
    const isPart = stem.length >= 4 ? nameWord.includes(stem) : stem.length === 3 && nameWord.startsWith(stem);
    if (isAbbreviation) similarity = Math.max(similarity, PREFIX_SIMILARITY);
    else if (isPart) similarity += Math.min(MAX_PART_SIMILARITY, word.length / nameWord.length);
  }
  return Math.min(1, similarity);
}
