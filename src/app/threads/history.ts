import { existsSync } from 'node:fs';
import { createUsageError } from '../../contracts/errors.ts';
import type { Run, Thread } from '../../contracts/records.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import type { InjectedFile } from '../../contracts/selection.ts';
import { formatSelector } from '../../context/selection/selectors.ts';
import { captureInjection } from '../../context/derive/source.ts';
import {
  findRemovalToUndo,
  findRunToUndo,
  trackRemoval,
  undoRemoval,
  type UndoResult,
  undoRun,
} from '../../runs/changes/undo.ts';
import { getCheckoutRoot } from '../../runs/worktree-owner.ts';
import type { App } from '../app.ts';
import { getSelectionLocations } from '../context/pins/pins.ts';
import {
  requireThread,
  type ProjectLocation,
  getThreadLocation,
  assertThreadIdle,
  loadWorkspaceContext,
} from '../project/location.ts';
import { resolveSelector } from '../context/selection.ts';

/** Appends the current content of the files in `rawPaths` to the conversation. */
export async function injectFiles(
  app: App,
  location: ProjectLocation,
  thread: string,
  rawPaths: string[],
): Promise<{ seq: number; file: InjectedFile }[]> {
  const locations = getSelectionLocations(app, { location, thread });
  const scope = await loadWorkspaceContext(app, locations.target);
  const captured = await Promise.all(
    rawPaths.map(async (text) => {
      const selector = await resolveSelector(locations, text);
      if (selector.type === 'file') return captureInjection(scope, selector.path);
      throw createUsageError(
        'not_a_file',
        `Only a whole file can be injected, and ${formatSelector(selector)} is a ${selector.type}.`,
        'Pin it instead.',
      );
    }),
  );
  return withIdleThread(app, thread, () =>
    captured.map(({ file, body }) => {
      app.store.bodies.put(thread, body, file.sent_digest);
      return { seq: app.store.messages.append(thread, null, { role: 'context', file }).seq, file };
    }),
  );
}

/** Clears the history, except pins, notes, rules and injections. Returns the number of removed messages. */
export function clearThreadHistory(app: App, location: ProjectLocation, thread: string): number {
  requireThread(app, location, thread);
  return withIdleThread(app, thread, () =>
    trackRemoval(app.store, thread, () => app.store.messages.clearHistory(thread)),
  );
}

/** Removes individual messages, tool results or injections from the conversation. */
export function removeMessages(app: App, location: ProjectLocation, thread: string, ids: string[]): number {
  requireThread(app, location, thread);
  return withIdleThread(app, thread, () => {
    const unknown = ids.find(
      (id) => !/^\d{1,15}$/.test(id) || app.store.messages.get(thread, Number(id))?.state !== 'active',
    );
    if (unknown !== undefined) {
      throw createUsageError(
        'unknown_message',
        `Thread ${thread} has no active message ${unknown}.`,
        `List them with: waybill thread read ${thread}`,
      );
    }
    return trackRemoval(app.store, thread, () => app.store.messages.deactivate(thread, ids.map(Number), 'removed'));
  });
}

export interface UndoOptions {
  /** By default the latest run, or a `/forget` or `/remove` that followed it. */
  run?: Run;
  /** Also reverts what changed while the run's commands ran. */
  others?: boolean;
}

/** The part of `undoThread` that runs in one transaction: the conversation, and the files of the run's own workspace. */
export function undoThreadRun(app: App, location: ProjectLocation, id: string, options: UndoOptions = {}): UndoResult {
  const thread = requireThread(app, location, id);
  return withIdleThread(app, id, () => {
    const removal = options.run ? undefined : findRemovalToUndo(app.store, id);
    if (removal) return undoRemoval(app.store, id, removal);
    const run = requireRunToUndo(app, id, options.run);
    return undoRun(app.store, findRunWorkspace(app, location, thread, run), run, options.others ?? false);
  });
}

export function requireRunToUndo({ store }: App, thread: string, requestedRun?: Run): Run {
  const run = requestedRun ? store.runs.require(requestedRun.id) : findRunToUndo(store, thread);
  if (!run) throw createUsageError('nothing_to_undo', 'This thread has no run to undo.');
  return run;
}

/** Returns the workspace that has the changes of `run`, or null if they were discarded. */
export function findRunWorkspace(app: App, location: ProjectLocation, thread: Thread, run: Run): Workspace | null {
  if (run.evidence.worktree === 'discarded') return null;
  const { workspace } = app.store.runs.getWaybill(run);
  if (existsSync(workspace.root)) return workspace;
  // The worktree was applied and then removed. A worktree that was deleted by hand has to be discarded first.
  if (run.evidence.worktree !== 'applied') return getThreadLocation(location, thread).workspace;
  return getThreadLocation(location, { ...thread, home: getCheckoutRoot(app.store, thread), worktree: null }).workspace;
}

/** Asserts that `thread` is idle and calls `change` under the write lock, so that no run can start in between. */
export function withIdleThread<T>(app: App, thread: string, change: () => T): T {
  return app.store.db.transaction(() => {
    assertThreadIdle(app, thread);
    return change();
  });
}
