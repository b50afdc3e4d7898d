import type { LineRange } from '../../contracts/waybill.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { createLineNumberLookup } from './lines.ts';
import { createByteOffsetLookup, findWhitespaceBefore } from './offsets.ts';
import { loadSyntaxAnalyzer } from './syntax-loader.ts';

export interface CodeSymbol {
  /** The qualified name, joined by dots in every language: `Class.method`. */
  name: string;
  kind: string;
  /** Includes decorators and the doc comment. */
  lines: LineRange;
}

/**
 * Lists a file's declarations outside function bodies, in order. Returns null if it has no parser or cannot be parsed.
 */
export async function listSymbols(path: string, utf8: Uint8Array): Promise<CodeSymbol[] | null> {
  const syntax = await loadSyntaxAnalyzer(path);
  if (!syntax) return null;
  const text = decodeUtf8(utf8);
  const declarations = await syntax.listDeclarations(text);
  if (!declarations) return null;

  const bounds = declarations.map(({ start, end }) => [start, findWhitespaceBefore(text, end).start] as const);
  const getByteOffset = createByteOffsetLookup(text, utf8);
  const getLineNumber = createLineNumberLookup(utf8);
  const offsets = bounds.flat().sort((a, b) => a - b);
  const lineByOffset = new Map(offsets.map((offset) => [offset, getLineNumber(getByteOffset(offset))]));
  return declarations.map(({ name, kind }, index) => {
    const [start, end] = bounds[index]!;
    return { name, kind, lines: [lineByOffset.get(start)!, lineByOffset.get(end)!] };
  });
}

/**
 * Returns the symbols named exactly `query`, or else those whose name ends with it. Overloads give several matches.
 * `A::b`, `A\B`, Ruby's `A#b` and Lua's `A:b` are normalized to `A.b`.
 */
export function matchSymbols(symbols: CodeSymbol[], query: string): CodeSymbol[] {
  const normalized = query.replaceAll(/::|\\|(?<=\w)[#:]/g, '.');
  const exact = symbols.filter(({ name }) => name === query || name === normalized);
  return exact.length > 0 ? exact : symbols.filter(({ name }) => name.endsWith(`.${normalized}`));
}
