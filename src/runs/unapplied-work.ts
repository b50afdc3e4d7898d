import type { Run } from '../contracts/records.ts';
import type { Store } from '../store/store.ts';
import { getWorkState } from '../store/tables/work-state.ts';
import { findUnappliedWork, isEmptyWork, type UnappliedWork } from '../workspace/git/worktrees/unapplied-work.ts';
import { getCheckoutRoot, listWorktreeGuests, type WorktreeOwner } from './worktree-owner.ts';

/** Lists the runs, of any thread, that changed files in the worktree of `owner`. */
export function listWorktreeRuns(store: Store, owner: WorktreeOwner): Run[] {
  return [owner.id, ...store.threads.listIdsByHome(owner.project, owner.worktree.root)]
    .flatMap((thread) => store.runs.list(thread))
    .filter((run) => run.evidence.changed_files.length > 0)
    .filter((run) => store.runs.getWaybill(run).workspace.root === owner.worktree.root);
}

/** Reads from the disk what the worktree of `owner` has and its checkout lacks. */
export function readUnappliedWork(store: Store, owner: WorktreeOwner): Promise<UnappliedWork> {
  const changes = listWorktreeRuns(store, owner).flatMap((run) => run.evidence.changed_files);
  const editedPaths = changes.filter((change) => change.by === 'tool').map((change) => change.path);
  return findUnappliedWork(getCheckoutRoot(store, owner), owner.worktree, editedPaths);
}

/** Like `readUnappliedWork`, and makes the Inbox agree with the result. */
export async function refreshUnappliedWork(store: Store, owner: WorktreeOwner): Promise<UnappliedWork> {
  const work = await readUnappliedWork(store, owner);
  setUnappliedWork(store, owner.id, !isEmptyWork(work));
  return work;
}

export function setUnappliedWork(store: Store, thread: string, hasWork: boolean): void {
  store.db.transaction(() => {
    getWorkState(store).set(thread, 'unapplied', hasWork ? store.now() : null);
    store.events.publish(thread, null, { type: 'thread', change: 'updated' });
  });
}

/** Returns whether a run or a workflow is still at work in the worktree of `owner`. */
export function isWorktreeBusy(store: Store, owner: WorktreeOwner): boolean {
  if (store.automations.findRunningByThread(owner.id)) return true;
  return [owner, ...listWorktreeGuests(store, owner)].some(({ id }) => store.runs.listUnfinished(id).length > 0);
}
