// Finds the declarations of a ranked file that match the query.
import type { SuggestedSymbol } from '../../contracts/ui/suggestions.ts';
import { splitIntoChunks } from '../analysis/chunks.ts';
import { getLastSegment } from '../analysis/declarations.ts';
import type { FileOutline } from '../index/file-document.ts';
import { findMaximum, type RankingContext } from './signal.ts';
import type { ChunkScores } from './signals/passages.ts';
import { resolvePathReference } from './signals/references.ts';

const MAX_SYMBOLS = 5;
const MIN_RELATIVE_SCORE = 0.5;
/** Added to a declaration's score, which is at most 1 from its terms alone. */
const BONUS = { referencedLine: 0.8, qualifiedName: 0.8, titleName: 0.5, codeName: 0.2 };

export function findMatchingSymbols(
  { reader, query }: RankingContext,
  document: number,
  { lineCount, declarations }: FileOutline,
  chunkScores: ChunkScores,
): SuggestedSymbol[] {
  const scores = new Float64Array(declarations.length);
  for (const [chunk, { declarationIndex }] of splitIntoChunks(lineCount, declarations).entries()) {
    if (declarationIndex === -1) continue;
    const score = chunkScores.text[chunk]! + chunkScores.title[chunk]! + chunkScores.name[chunk]!;
    scores[declarationIndex] = Math.max(scores[declarationIndex]!, score);
  }
  const bestTermScore = findMaximum(scores) || 1;

  const references = new Map(query.names.map((reference) => [reference.name, reference]));
  const fileName = reader.paths[document]!.split('/').at(-1);
  const referencedIndexes = query.paths
    .filter(
      (reference) =>
        reference.line &&
        reference.segments.at(-1) === fileName &&
        resolvePathReference(reader, reference).includes(document),
    )
    .map(({ line = 0 }) =>
      declarations.findLastIndex(({ startLine, endLine }) => startLine <= line && line <= endLine),
    );
  const matches = declarations.map(({ name, kind, line, endLine }, index) => {
    const reference = references.get(getLastSegment(name));
    let score = scores[index]! / bestTermScore;
    if (referencedIndexes.includes(index)) score += BONUS.referencedLine;
    if (name.includes('.') && references.has(name)) score += BONUS.qualifiedName;
    if (reference?.isCode) score += reference.isInTitle ? BONUS.titleName : BONUS.codeName;
    return { score, symbol: { name, kind, lines: [line, endLine] } satisfies SuggestedSymbol };
  });
  const minScore = findMaximum(matches.map(({ score }) => score)) * MIN_RELATIVE_SCORE;
  const bestMatches = matches.filter(({ score }) => score > minScore).sort((a, b) => b.score - a.score);
  return [...Map.groupBy(bestMatches, ({ symbol }) => symbol.name).values()]
    .slice(0, MAX_SYMBOLS)
    .map(([best]) => best!.symbol);
}
