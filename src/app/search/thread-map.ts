// Decides whether a draft gets a new map, keeps its thread's map, or has none.
import type { PromptDraft } from '../../contracts/admission.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Selection } from '../../contracts/selection.ts';
import type { WorkspaceMap } from '../../contracts/ui/suggestions.ts';
import { formatSelector } from '../../context/selection/selectors.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import type { App } from '../app.ts';
import { stopIndexingOnClose } from './indexing.ts';

/** `willRun` is false for a preview, whose process may exit before a background index update could finish. */
export async function resolveThreadMap(
  app: App,
  scope: WorkspaceContext,
  draft: PromptDraft,
  selection: Selection,
  willRun: boolean,
): Promise<WorkspaceMap | null> {
  if (!scope.settings.context.map) return null;
  if (draft.thread && hasDiscussion(app, draft.thread)) {
    const map = app.store.threads.state.get(draft.thread, 'map');
    return map && !map.paths.some(createDenyListChecker(scope.settings)) ? map : null;
  }
  if (draft.prompt.trim() === '' || selectsFiles(scope, selection)) return null;
  const { buildWorkspaceMap } = await import('../../search/map.ts');
  stopIndexingOnClose(app);
  return buildWorkspaceMap(scope, draft.prompt, { updateInBackground: willRun || app.resident });
}

function hasDiscussion({ store }: App, thread: string): boolean {
  return (
    store.runs.listUnfinished(thread).length > 0 ||
    store.messages.listActive(thread).some(({ role }) => role === 'user' || role === 'summary')
  );
}

function selectsFiles(
  { settings }: WorkspaceContext,
  { choices, attachments, mentions, injections }: Selection,
): boolean {
  const lastActions = new Map(choices.map(({ selector, action }) => [formatSelector(selector), action]));
  return (
    [...lastActions.values()].includes('pin') ||
    attachments.length + mentions.length + injections.length > 0 ||
    settings.tracked_files.some(({ auto_aggregate }) => auto_aggregate)
  );
}
