import type { WorkspaceContext } from '../../contracts/runner.ts';
import { EMPTY_SELECTION } from '../../contracts/selection.ts';
import type { ComposedContext } from '../../contracts/waybill.ts';
import { composeContext } from '../compose/compose.ts';

/**
 * Composes all rules that apply to `touchedPaths`, including the personal and root rules. A directory needs a trailing
 * slash. The blocks equal those of a selection that has the same `touchedPaths`.
 */
export function composeTouchedRules(
  scope: WorkspaceContext,
  touchedPaths: string[],
  options: { background?: boolean; signal?: AbortSignal } = {},
): Promise<ComposedContext> {
  return composeContext({
    ...options,
    scope,
    selection: { ...EMPTY_SELECTION, touchedPaths },
    mode: 'ask',
    tier: 'full',
    limit: { tokens: null, bytes: null },
    images: false,
    automatic: { tracked: false, rules: true, skillList: false },
    getBody: () => new Uint8Array(),
  });
}
