import { composeContext } from '../../src/context/compose/compose.ts';
import type { ComposeInput } from '../../src/context/compose/input.ts';
import { renderPayload } from '../../src/context/compose/render.ts';
import { parseSelector } from '../../src/context/selection/selectors.ts';
import type { WorkspaceContext } from '../../src/contracts/runner.ts';
import { EMPTY_SELECTION, type SelectionDirective, type Selection, type Tier } from '../../src/contracts/selection.ts';
import { loadTestWorkspaceContext } from './workspace-context.ts';

export interface ComposeTestOptions extends Partial<Omit<ComposeInput, 'selection'>>, Partial<Selection> {
  budget?: number;
}

/** Composes `rawSelectors` in `root`. A leading `-` drops the selector, and a trailing ` as VIEW` sets a pin's view. */
export async function composeSelectors(root: string, rawSelectors: string[] = [], options: ComposeTestOptions = {}) {
  const scope: WorkspaceContext = options.scope ?? (await loadTestWorkspaceContext(root));
  const choices: SelectionDirective[] = [];
  for (const text of rawSelectors) {
    const [, drop, name, view = 'full'] = /^(-?)(.*?)(?: as (\w+))?$/s.exec(text)!;
    const selector = await parseSelector(scope.workspace, '.', name!, { lenient: true });
    choices.push(drop ? { action: 'drop', selector } : { action: 'pin', selector, view: view as Tier });
  }
  const { waybill, payload } = await composeContext({
    scope,
    selection: { ...EMPTY_SELECTION, choices, ...options },
    mode: 'ask',
    tier: scope.settings.context.tier,
    limit: { tokens: options.budget ?? 128_000, bytes: 2 * 1024 * 1024 },
    images: true,
    automatic: { tracked: true, rules: true, skillList: true },
    getBody: () => new Uint8Array(),
    ...options,
  });
  return {
    waybill,
    payload,
    text: [...renderPayload(payload)].join(''),
    item: (id: string) => waybill.items.find((item) => item.id === id)!,
    /** Each item's omission code, or else its view. */
    outcomes: Object.fromEntries(waybill.items.map((item) => [item.id, item.omission?.code ?? item.view])),
  };
}

/** Returns text of about `tokenCount` tokens. */
export const generateWords = (tokenCount: number) => 'word '.repeat(tokenCount);
