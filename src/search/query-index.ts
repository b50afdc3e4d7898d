import type { FileSuggestion } from '../contracts/ui/suggestions.ts';
import { splitLines } from '../workspace/text/diff.ts';
import { findDeclarations } from './analysis/declarations.ts';
import type { IndexDatabase } from './index/database.ts';
import { IndexReader } from './index/reader.ts';
import { getStatSignature, type IndexSource } from './index/source.ts';
import { parseQuery } from './ranking/query.ts';
import { rankFiles, type RankOptions } from './ranking/rank.ts';

/**
 * Ranks the indexed files for `query`. The index may be outdated, so a result whose file has changed is checked against
 * the current text, and one that can no longer be read is left out.
 */
export async function queryIndex(
  database: IndexDatabase,
  source: IndexSource,
  query: string,
  options: RankOptions,
): Promise<FileSuggestion[]> {
  const results = database.readTransaction(() => {
    const reader = new IndexReader(database);
    return rankFiles(reader, parseQuery(query), options).map(({ document, suggestion }) => ({
      suggestion,
      isCurrent: reader.getStatSignature(document) === getStatSignature(source.root, suggestion.path),
    }));
  });
  const files = await Promise.all(
    results.map(async ({ suggestion, isCurrent }) => (isCurrent ? suggestion : refreshSuggestion(source, suggestion))),
  );
  return files.filter((file) => file !== null);
}

async function refreshSuggestion(source: IndexSource, suggestion: FileSuggestion): Promise<FileSuggestion | null> {
  const bytes = source.readBytes(suggestion.path);
  const text = bytes && (await source.decodeText(suggestion.path, bytes));
  if (text === null) return null;
  const lines = splitLines(text);
  const declarations = findDeclarations(suggestion.path, lines);
  const symbols = suggestion.symbols.flatMap((symbol): FileSuggestion['symbols'] => {
    const declaration = declarations.find(({ name, kind }) => name === symbol.name && kind === symbol.kind);
    return declaration ? [{ ...symbol, lines: [declaration.line, declaration.endLine] }] : [];
  });
  return { ...suggestion, symbols, line_count: lines.length };
}
