import type { PromptDraft } from '../../contracts/admission.ts';
import { createOperationError } from '../../contracts/errors.ts';
import { generateId } from '../../store/ids.ts';
import type { App } from '../app.ts';
import type { ComposedDraft, TargetThread } from './draft.ts';
import { requireThread, type ProjectLocation, assertThreadIdle } from '../project/location.ts';
import { BUILTIN_RUNNER } from '../wiring/runners.ts';
import { NO_PINS, mergePins } from '../context/selection.ts';

const MAX_TITLE_CHARS = 80;

/**
 * Calls `callback` with the draft's thread, or with an unsaved new thread, in a new worktree if `draft.worktree` is
 * set. That worktree is removed afterwards unless `callback` stored it with the thread.
 */
export async function withTargetThread<T>(
  app: App,
  location: ProjectLocation,
  draft: PromptDraft,
  callback: (target: TargetThread) => Promise<T>,
): Promise<T> {
  const target: TargetThread = draft.thread
    ? requireThread(app, location, draft.thread)
    : { id: generateId('t'), home: location.workspace.root, worktree: null, settings: {} };
  const runCallback = (resolvedTarget: TargetThread): Promise<T> =>
    callback(resolvedTarget).finally(() => app.queue.releaseRunners(target.id));
  if (!draft.worktree && !target.worktree) return runCallback(target);
  const { removeWorktreeLock, withNewWorktree } = await import('../threads/worktree-lock.ts');
  if (!target.worktree) return withNewWorktree(app, target, (worktree) => runCallback({ ...target, worktree }));
  // Remove any lock left by a killed process: after a restore drops this thread from the store, the stale lock could
  // cause the worktree and its changes to be deleted.
  removeWorktreeLock(target.worktree.root);
  return runCallback(target);
}

/**
 * Creates or updates the draft's thread. The agent and model are stored with it, so that a later change of defaults
 * does not affect it.
 */
export function saveThread(
  app: App,
  location: ProjectLocation,
  target: TargetThread,
  draft: PromptDraft,
  { setup, added, addedNotes, map }: ComposedDraft,
): void {
  const { threads } = app.store;
  const thread = draft.thread
    ? threads.require(draft.thread)
    : threads.create({ id: target.id, project: location.project.id, home: target.home });
  if (thread.worktree?.root !== target.worktree?.root) {
    assertThreadIdle(app, thread.id);
    if (!draft.worktree || thread.worktree)
      throw createOperationError(
        'workspace_changed',
        `The workspace of thread ${thread.id} changed during admission. Send the message again.`,
      );
  }
  const requestedModel = draft.settings?.model ?? thread.settings.model;
  const inheritsAgentModel =
    setup.agent !== null && (setup.agent.model === setup.model || requestedModel !== setup.model);
  const usesDefaultModel = inheritsAgentModel && setup.agent?.model === undefined;
  threads.update(thread.id, {
    title: thread.title || deriveTitle(draft.prompt),
    worktree: thread.worktree ?? target.worktree,
    automation: draft.source?.type === 'automation' ? draft.source.id : undefined,
    settings: {
      ...thread.settings,
      agent: setup.agent?.id ?? setup.runner ?? BUILTIN_RUNNER,
      model: inheritsAgentModel ? undefined : (setup.model ?? undefined),
      default_model: (usesDefaultModel && setup.model) || undefined,
    },
  });
  if (map || threads.state.get(thread.id, 'map')) threads.state.set(thread.id, 'map', map);
  if (added.length + addedNotes.length === 0) return;
  threads.state.update(thread.id, 'pins', (pins = NO_PINS) => mergePins(pins, { choices: added, notes: addedNotes }));
}

function deriveTitle(prompt: string): string {
  const characters = [
    ...prompt
      .trimStart()
      .slice(0, MAX_TITLE_CHARS * 4)
      .split('\n', 1)
      .join('')
      .replaceAll(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > MAX_TITLE_CHARS
    ? `${characters.slice(0, MAX_TITLE_CHARS - 1).join('')}…`
    : characters.join('');
}
