// The parts of the `read` tool that need a parser: symbols, skeletons and outlines.
import { createOperationError } from '../../contracts/errors.ts';
import type { ToolResult } from '../../contracts/messages.ts';
import type { LineRange } from '../../contracts/waybill.ts';
import { createFrame, quoteString } from '../../context/compose/render.ts';
import { chooseView } from '../../context/derive/choose-view.ts';
import type { SourceText } from '../../context/derive/source.ts';
import { applyViewSpec } from '../../context/derive/view-spec.ts';
import { listSymbols, matchSymbols } from '../../context/views/symbols.ts';
import { findDeclarations } from '../../search/analysis/declarations.ts';
import { findClosestMatch } from '../../util/closest-match.ts';
import { computeDigest } from '../../util/digest.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { splitLines } from '../../workspace/text/diff.ts';
import { createSuccessResult } from '../tool.ts';

/** Returns the lines from the first to the last declaration named `symbol`. Overloads are usually adjacent. */
export async function locateSymbol(source: SourceText, symbol: string): Promise<LineRange> {
  const symbols = await listDeclarations(source);
  const matches = matchSymbols(symbols, symbol);
  const names = [...new Set(matches.map(({ name }) => name))];
  if (names.length === 1) return [matches[0]!.lines[0], Math.max(...matches.map(({ lines }) => lines[1]))];
  if (names.length > 1) {
    throw createOperationError(
      'bad_arguments',
      `${symbol} is ambiguous in ${source.path}.`,
      `Use one of: ${names.join(', ')}.`,
    );
  }
  const closestName = findClosestMatch(
    symbol,
    symbols.map(({ name }) => name),
  );
  throw createOperationError(
    'symbol_not_found',
    `${source.path} has no symbol ${symbol}.`,
    closestName ? `Did you mean ${closestName}?` : 'Read its outline.',
  );
}

/**
 * Returns `view` of `source`. If that has no parser or exceeds `limit`, returns a list of the declarations instead.
 * Returns null if neither would be shorter than the file.
 */
export async function readView(
  source: SourceText,
  view: 'skeleton' | 'outline',
  limit: { bytes: number; lines: number },
): Promise<ToolResult | null> {
  const { path } = source;
  const utf8 = Buffer.from(source.text);
  const { recipe } = await chooseView(path, utf8, { whole: view, ranges: [], symbols: [] });
  if (recipe?.view === view) {
    const { body, lines } = applyViewSpec(utf8, recipe);
    const text = decodeUtf8(body);
    if (body.length <= limit.bytes && splitLines(text).length <= limit.lines) {
      const { open, close } = createFrame({
        kind: 'file',
        id: path,
        role: 'data',
        view,
        lines,
        digest: computeDigest(body),
      });
      return { ...createSuccessResult(open + text + close), quotes: [{ path, source_digest: source.digest, lines }] };
    }
  }
  const listing = (await listDeclarations(source))
    .map(({ name, kind, lines }) => `${lines.join('-')} ${kind} ${name}`)
    .join('\n');
  if (listing === '' || listing.length >= source.text.length) return null;
  return {
    ...createSuccessResult(`The declarations of ${quoteString(path)}, with their lines:\n${listing}`),
    quotes: [{ path, source_digest: source.digest, lines: [] }],
  };
}

/** Falls back to the line patterns of the search index, which cover every language and the sections of documents. */
async function listDeclarations({
  path,
  text,
}: SourceText): Promise<{ name: string; kind: string; lines: LineRange }[]> {
  return (
    (await listSymbols(path, Buffer.from(text))) ??
    findDeclarations(path, splitLines(text)).map(({ name, kind, startLine, endLine }) => ({
      name,
      kind,
      lines: [startLine, endLine],
    }))
  );
}
