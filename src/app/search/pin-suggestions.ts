// Adds suggested files to a draft, a thread or the project.
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Selection, SelectionDirective } from '../../contracts/selection.ts';
import type { FileSuggestion } from '../../contracts/ui/suggestions.ts';
import { formatSelector } from '../../context/selection/selectors.ts';
import { NO_MATCH_MESSAGE } from '../../search/format.ts';
import type { App } from '../app.ts';
import { suggestFiles } from './suggest.ts';
import { createSuggestedPins, DEFAULT_PIN_COUNT, selectBestFiles } from './suggested-pins.ts';

export interface SuggestedPins {
  pins: SelectionDirective[];
  /** Names the pins, or says why there are none. */
  remarks: string[];
}

export interface PinRequest {
  scope: WorkspaceContext;
  thread: string | undefined;
  /** What is already selected. */
  selection: Selection;
  budgetTokens: number;
  /** Whether the caller only shows the pins, without saving them. */
  isPreview?: boolean;
}

/** Returns the pins that `--suggest` adds for `query`. */
export async function suggestPins(
  app: App,
  query: string,
  request: PinRequest,
  signal?: AbortSignal,
): Promise<SuggestedPins> {
  const { files, notice } = await suggestFiles(app, request.scope, query, { limit: DEFAULT_PIN_COUNT, signal });
  const { pins, remarks } = await fitSuggestions(app, selectBestFiles(files), request);
  return { pins, remarks: notice ? [notice, ...remarks] : remarks };
}

export async function fitSuggestions(
  app: App,
  files: FileSuggestion[],
  { scope, thread = '', selection, budgetTokens, isPreview }: PinRequest,
): Promise<SuggestedPins> {
  const pins = await createSuggestedPins(scope, files, {
    selection,
    tokens: budgetTokens,
    getBody: (digest) => app.store.bodies.get(thread, digest),
  });
  const label = isPreview ? 'A run with --suggest would pin' : 'Suggested and pinned';
  if (pins.length > 0) return { pins, remarks: [`${label}: ${pins.map(formatPin).join(', ')}`] };
  return {
    pins,
    remarks: [
      files.length === 0
        ? NO_MATCH_MESSAGE
        : 'The suggested files are already selected or dropped, or do not fit in the budget.',
    ],
  };
}

function formatPin(pin: SelectionDirective): string {
  return formatSelector(pin.selector) + (pin.action === 'pin' && pin.view !== 'full' ? ` (${pin.view})` : '');
}
