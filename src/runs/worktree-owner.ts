// A worktree has one owner: the thread that it was created for. The owner's forks and workflow steps work in it too.
import type { Thread, Worktree } from '../contracts/records.ts';
import type { Store } from '../store/store.ts';
import { findWorktreeOwnerId } from '../store/tables/work-state.ts';

export type WorktreeOwner = Thread & { worktree: Worktree };

/** Returns the owner of the worktree that `thread` works in, or undefined if it works in a checkout. */
export function findWorktreeOwner(store: Store, thread: Thread): WorktreeOwner | undefined {
  return thread.worktree ? (thread as WorktreeOwner) : findOwnerOfHome(store, thread);
}

/** Returns the user's checkout that `thread` comes from, which is the target of apply. It is never a Waybill worktree. */
export function getCheckoutRoot(store: Store, thread: Pick<Thread, 'project' | 'home'>): string {
  const owner = findOwnerOfHome(store, thread);
  return owner ? getCheckoutRoot(store, owner) : thread.home;
}

/** Lists the other threads that work in the worktree of `owner`. */
export function listWorktreeGuests(store: Store, owner: WorktreeOwner): Thread[] {
  const ids = store.threads.listIdsByHome(owner.project, owner.worktree.root);
  return ids.map((id) => store.threads.require(id)).filter((thread) => !thread.worktree);
}

function findOwnerOfHome(store: Store, { project, home }: Pick<Thread, 'project' | 'home'>): WorktreeOwner | undefined {
  if (home === store.projects.get(project)?.root) return undefined;
  const id = findWorktreeOwnerId(store.db, project, home);
  return id === undefined ? undefined : (store.threads.require(id) as WorktreeOwner);
}
