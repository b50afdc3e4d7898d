// Formats suggestions for a model or a terminal. Every name comes from the repository, so each is kept on one line.
import type { FileSuggestion, SuggestedSymbol } from '../contracts/ui/suggestions.ts';
import { escapeSingleLine } from '../contracts/text/escape.ts';
import { formatPlural } from '../contracts/text/format.ts';

const MAX_NAME_LENGTH = 80;

export const NO_MATCH_MESSAGE = 'No file matches the query.';

export function formatSymbols(symbols: SuggestedSymbol[]): string {
  return symbols
    .map(
      ({ name, lines: [from, to] }) =>
        `${escapeSingleLine(name.slice(0, MAX_NAME_LENGTH).toWellFormed())} ${from === to ? from : `${from}-${to}`}`,
    )
    .join(', ');
}

export function formatFileHeading({ path, line_count }: FileSuggestion): string {
  return `${escapeSingleLine(path)} (${formatPlural(line_count, 'line')})`;
}

/** Returns each file's heading, followed by its reasons and its matching declarations on indented lines. */
export function formatSuggestions(files: FileSuggestion[]): string[] {
  if (files.length === 0) return [NO_MATCH_MESSAGE];
  return files.flatMap((file) => [
    formatFileHeading(file),
    `  why: ${escapeSingleLine(file.reasons.join('; '))}`,
    ...(file.symbols.length > 0 ? [`  see: ${formatSymbols(file.symbols)}`] : []),
  ]);
}
