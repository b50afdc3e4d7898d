// Turns suggestions into pins, each in the widest view that fits.
import { LIMITS } from '../../contracts/limits.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { EMPTY_SELECTION, type Selection, type SelectionDirective, type Selector } from '../../contracts/selection.ts';
import type { FileSuggestion } from '../../contracts/ui/suggestions.ts';
import type { Digest, Waybill } from '../../contracts/waybill.ts';
import { composeContext } from '../../context/compose/compose.ts';
import { matchSymbols } from '../../context/views/symbols.ts';
import { listFileSymbols } from '../context/files.ts';

export const DEFAULT_PIN_COUNT = 5;
/** A file with less than this fraction of the best score is unlikely to be worth its tokens. */
const MIN_RELATIVE_SCORE = 0.05;
/** Leaves room for the rule files that the new pins bring, and for the pinned files to grow. */
const USABLE_BUDGET_FRACTION = 0.8;

export interface PinBudget {
  /** What is already selected. */
  selection: Selection;
  tokens: number;
  getBody(digest: Digest): Uint8Array;
}

export function selectBestFiles(files: FileSuggestion[]): FileSuggestion[] {
  return files.slice(0, DEFAULT_PIN_COUNT).filter(({ score }) => score >= files[0]!.score * MIN_RELATIVE_SCORE);
}

/** Returns pins for as many of `files` as fit, in order. A file that is already selected or dropped is left as it is. */
export async function createSuggestedPins(
  scope: WorkspaceContext,
  files: FileSuggestion[],
  budget: PinBudget,
): Promise<SelectionDirective[]> {
  const measure = async (selection: Selection, includeRules: boolean): Promise<Waybill> => {
    const { waybill } = await composeContext({
      scope,
      selection,
      mode: 'ask',
      tier: 'full',
      limit: { tokens: null, bytes: null },
      images: true,
      automatic: { tracked: false, rules: includeRules, skillList: false },
      getBody: budget.getBody,
    });
    return waybill;
  };
  const current = await measure(budget.selection, true);
  const selectedPaths = new Set(current.items.map(({ id }) => id));
  let availableTokens = Math.min(
    LIMITS.suggestedTokens,
    (budget.tokens - current.budget.used_tokens) * USABLE_BUDGET_FRACTION,
  );

  const pins: SelectionDirective[] = [];
  for (const file of files.filter(({ path }) => !selectedPaths.has(path))) {
    for await (const choices of generateViews(scope, file)) {
      const { items, budget: size } = await measure({ ...EMPTY_SELECTION, choices }, false);
      if (size.used_tokens > availableTokens || items.some(({ omission }) => omission)) continue;
      availableTokens -= size.used_tokens;
      pins.push(...choices);
      break;
    }
  }
  return pins;
}

/** Yields the views of `file` from widest to narrowest. */
async function* generateViews(scope: WorkspaceContext, file: FileSuggestion): AsyncGenerator<SelectionDirective[]> {
  const { path } = file;
  const pinFile = (view: 'full' | 'skeleton' | 'outline'): SelectionDirective => ({
    action: 'pin',
    selector: { type: 'file', path },
    view,
  });
  yield [pinFile('full')];

  // A symbol pin follows its declaration when the file is edited, but needs a parser for the language.
  const parsedSymbols = await listFileSymbols(scope, path);
  const members = file.symbols.filter(({ kind }) => kind !== 'type');
  const parts = (members.length > 0 ? members : file.symbols).map(({ name, lines: [from, to] }): SelectionDirective => {
    const selector: Selector =
      matchSymbols(parsedSymbols, name).length > 0
        ? { type: 'symbol', path, symbol: name }
        : { type: 'range', path, from, to };
    return { action: 'pin', selector, view: 'full' };
  });
  yield [pinFile('skeleton'), ...parts];
  yield [pinFile('outline'), ...parts];
  for (let count = parts.length; count > 0; count--) yield parts.slice(0, count);
  yield [pinFile('outline')];
}
