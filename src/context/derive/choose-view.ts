import { findClosestMatch } from '../../util/closest-match.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import { createOmittedResult, type LineRange } from '../../contracts/waybill.ts';
import type { ViewRequest } from '../selection/match.ts';
import type { MissingPart, ViewSpec } from './view-spec.ts';
import { applyCuts } from '../views/cuts.ts';
import { getExtension } from '../views/languages.ts';
import { renderNotebookCells } from '../views/notebook.ts';
import { countLines, extractRanges } from '../views/ranges.ts';
import { findCuts } from '../views/skeleton.ts';
import { listSymbols, matchSymbols } from '../views/symbols.ts';

export interface ChosenView {
  /** Null if the file has none of the requested parts. */
  recipe: ViewSpec | null;
  absent: MissingPart[];
  remark?: string;
}

/** Selects the view for `utf8`. Falls back to `full` if the requested view omits nothing or is unsupported. */
export async function chooseView(path: string, utf8: Uint8Array, viewRequest: ViewRequest): Promise<ChosenView> {
  const lineCount = countLines(utf8);
  const fullView: ViewSpec = { view: 'full', lineCount };
  const notebook = viewRequest.whole && getExtension(path) === 'ipynb' ? renderNotebookCells(utf8) : null;
  if (notebook) {
    return {
      recipe: { view: 'cells' },
      absent: [],
      remark: `${formatPlural(notebook.removedOutputs, 'output')} removed.`,
    };
  }
  if (viewRequest.whole === 'full') return { recipe: fullView, absent: [] };

  const { ranges, absent } = await locateParts(path, utf8, viewRequest, lineCount);
  if (viewRequest.whole === null) {
    if (ranges.length === 0) return { recipe: null, absent };
    return { recipe: extractRanges(utf8, ranges).whole ? fullView : { view: 'range', ranges }, absent };
  }
  const cutResult = await findCuts(path, utf8, viewRequest.whole);
  if ('unsupported' in cutResult)
    return { recipe: fullView, absent, remark: `${cutResult.unsupported} It is sent in full.` };
  const isCut = ranges.length > 0 ? applyCuts(utf8, cutResult.cuts, ranges).cut : cutResult.cuts.hidden.length > 0;
  if (!isCut)
    return { recipe: fullView, absent, remark: `Its ${viewRequest.whole} omits nothing, so it is sent in full.` };
  return { recipe: { view: viewRequest.whole, cuts: cutResult.cuts, keep: ranges }, absent };
}

async function locateParts(
  path: string,
  utf8: Uint8Array,
  viewRequest: ViewRequest,
  lineCount: number,
): Promise<{ ranges: LineRange[]; absent: MissingPart[] }> {
  const ranges: LineRange[] = [];
  const absent: MissingPart[] = [];
  for (const [from, to] of viewRequest.ranges) {
    if (from <= lineCount) ranges.push([from, Math.min(to, lineCount)]);
    else {
      const message = `${path} has ${formatPlural(lineCount, 'line')}, so line ${from} is out of range.`;
      absent.push({
        suffix: `:${from}-${to}`,
        ...createOmittedResult('missing', message, 'Select a line range within the file.'),
      });
    }
  }

  const symbols = viewRequest.symbols.length > 0 ? await listSymbols(path, utf8) : [];
  for (const name of viewRequest.symbols) {
    const matches = matchSymbols(symbols ?? [], name);
    ranges.push(...matches.map(({ lines }) => lines));
    if (matches.length > 0) continue;
    const suggestion = findClosestMatch(name, symbols?.map((symbol) => symbol.name) ?? []);
    const { omission } = symbols
      ? createOmittedResult(
          'symbol_not_found',
          `${path} has no symbol ${name}.`,
          suggestion ? `Did you mean ${suggestion}?` : 'Check the name.',
        )
      : createOmittedResult('unsupported', `${path} cannot be parsed for symbols.`, 'Select a range of lines instead.');
    absent.push({ suffix: `#${name}`, omission });
  }
  return { ranges, absent };
}
