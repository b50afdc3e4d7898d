// The context that Waybill finds for a draft by itself: the pins of `--suggest`, and the map.
import type { PromptDraft } from '../../contracts/admission.ts';
import type { WorkspaceMap } from '../../contracts/ui/suggestions.ts';
import type { App } from '../app.ts';
import type { PinRequest, SuggestedPins } from './pin-suggestions.ts';
import { resolveThreadMap } from './thread-map.ts';

export interface FoundContext extends SuggestedPins {
  map: WorkspaceMap | null;
}

export async function findDraftContext(
  app: App,
  draft: PromptDraft,
  { willRun, signal, ...request }: Omit<PinRequest, 'thread'> & { willRun: boolean; signal?: AbortSignal },
): Promise<FoundContext> {
  const suggested: SuggestedPins =
    draft.suggest && draft.prompt.trim() !== ''
      ? await (
          await import('./pin-suggestions.ts')
        ).suggestPins(app, draft.prompt, { ...request, thread: draft.thread, isPreview: !willRun }, signal)
      : { pins: [], remarks: draft.suggest ? ['No files were suggested, because the draft is empty.'] : [] };
  const selection = { ...request.selection, choices: [...request.selection.choices, ...suggested.pins] };
  return { ...suggested, map: await resolveThreadMap(app, request.scope, draft, selection, willRun) };
}
