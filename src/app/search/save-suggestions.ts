import type { PromptDraft } from '../../contracts/admission.ts';
import type { FileSuggestion } from '../../contracts/ui/suggestions.ts';
import type { App } from '../app.ts';
import { getSelectionLocations, type PinOwner, updatePins } from '../context/pins/pins.ts';
import { previewDraft } from '../context/preview.ts';
import { buildSelection, mergeChoices } from '../context/selection.ts';
import { loadWorkspaceContext } from '../project/location.ts';
import { fitSuggestions } from './pin-suggestions.ts';

/** Pins `files` for `owner`, in views that fit the budget of its next run. Returns the lines to show. */
export async function saveSuggestedPins(
  app: App,
  owner: PinOwner,
  files: FileSuggestion[],
  options: Omit<PromptDraft, 'prompt'> = {},
): Promise<string[]> {
  const locations = getSelectionLocations(app, owner);
  const draft = { ...options, thread: owner.thread, prompt: '', suggest: false };
  const { waybill, setup } = await previewDraft(app, owner.location, draft);
  const { pins, remarks } = await fitSuggestions(app, files, {
    scope: await loadWorkspaceContext(app, locations.target),
    thread: owner.thread,
    selection: (await buildSelection(app, locations, draft, setup.agent)).selection,
    budgetTokens: waybill.budget.limit_tokens ?? setup.budget,
  });
  updatePins(app, owner, (current) => ({ ...current, choices: mergeChoices(current.choices, pins) }));
  return remarks;
}
