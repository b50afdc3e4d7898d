import { WaybillError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import { listCommandChanges } from '../../runs/changes/revert-files.ts';
import {
  assertUndoable,
  findRemovalToUndo,
  redoRun,
  requireRunToRedo,
  type UndoResult,
} from '../../runs/changes/undo.ts';
import { refreshUnappliedWork } from '../../runs/unapplied-work.ts';
import { findWorktreeOwner, getCheckoutRoot, type WorktreeOwner } from '../../runs/worktree-owner.ts';
import { applyWorktree } from '../../workspace/git/worktrees/worktrees.ts';
import { readCurrentDigest } from '../../workspace/snapshot/restore.ts';
import type { App } from '../app.ts';
import { formatPathList } from '../format/run.ts';
import { type ProjectLocation, requireThread } from '../project/location.ts';
import { recoverThreadChanges } from './diffs.ts';
import { findRunWorkspace, requireRunToUndo, type UndoOptions, undoThreadRun, withIdleThread } from './history.ts';

/** Restores the files and the conversation, in the checkout too if the run's worktree was applied to it. */
export async function undoThread(
  app: App,
  location: ProjectLocation,
  id: string,
  options: UndoOptions = {},
): Promise<UndoResult> {
  await recoverThreadChanges(app, location, requireThread(app, location, id));
  return synchronizeCheckout(app, undoThreadRun(app, location, id, options));
}

/** Reverts the last undo, or the undo of `requestedRun`. */
export async function redoThread(
  app: App,
  location: ProjectLocation,
  id: string,
  requestedRun?: Run,
): Promise<UndoResult> {
  const thread = requireThread(app, location, id);
  const result = withIdleThread(app, id, () => {
    const run = requireRunToRedo(app.store, id, requestedRun);
    return redoRun(app.store, findRunWorkspace(app, location, thread, run), run);
  });
  return synchronizeCheckout(app, result);
}

/** Returns the run that `undoThread` would revert, and the paths that it restores only with `others`. Changes nothing. */
export async function previewUndo(
  app: App,
  location: ProjectLocation,
  id: string,
  requestedRun?: Run,
): Promise<{ number: number; others: string[] } | undefined> {
  const thread = requireThread(app, location, id);
  await recoverThreadChanges(app, location, thread);
  if (!requestedRun && findRemovalToUndo(app.store, id)) return undefined;
  const run = requireRunToUndo(app, id, requestedRun);
  assertUndoable(app.store, run);
  const workspace = findRunWorkspace(app, location, thread, run);
  return { number: run.number, others: workspace ? listCommandChanges(workspace, run) : [] };
}

/** Completes an undo or redo in a worktree. If the run was applied, applies the files that it changed, and no others. */
async function synchronizeCheckout(app: App, result: UndoResult): Promise<UndoResult> {
  const { store } = app;
  const run = store.runs.get(result.run ?? '');
  if (!run || result.restored.length === 0) return result;
  const { workspace } = store.runs.getWaybill(run);
  const owner = findWorktreeOwner(store, {
    ...store.threads.require(run.thread),
    home: workspace.root,
    worktree: null,
  });
  if (!owner) return result;
  const checkoutResult = run.evidence.worktree === 'applied' && (await applyPaths(app, owner, workspace, result));
  await refreshUnappliedWork(store, findWorktreeOwner(store, store.threads.require(owner.id))!);
  return { ...result, ...checkoutResult };
}

async function applyPaths(
  { store }: App,
  owner: WorktreeOwner,
  workspace: Workspace,
  { restored, warnings }: UndoResult,
): Promise<Pick<UndoResult, 'checkout' | 'warnings'>> {
  const checkoutRoot = getCheckoutRoot(store, owner);
  try {
    const { applied, worktree } = await applyWorktree(checkoutRoot, owner.worktree, { onlyPaths: restored });
    store.threads.update(owner.id, { worktree });
    const appliedPaths = new Set(applied);
    const isKeptInCheckout = (path: string): boolean => {
      const digest = readCurrentDigest({ ...workspace, root: checkoutRoot }, path);
      return digest !== null && digest !== readCurrentDigest(workspace, path);
    };
    const keptPaths = restored.filter((path) => !appliedPaths.has(path) && isKeptInCheckout(path));
    return {
      checkout: applied,
      warnings: [...warnings, ...formatPathList('The checkout keeps its own version of', keptPaths)],
    };
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    return {
      checkout: [],
      warnings: [...warnings, `Only the worktree changed, and not the checkout. ${error.message}`],
    };
  }
}
