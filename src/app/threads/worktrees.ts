import { createOperationError, createUsageError } from '../../contracts/errors.ts';
import type { Thread } from '../../contracts/records.ts';
import { formatSystemNote } from '../../conversation/request/system-note.ts';
import {
  listWorktreeRuns,
  readUnappliedWork,
  refreshUnappliedWork,
  setUnappliedWork,
} from '../../runs/unapplied-work.ts';
import {
  findWorktreeOwner,
  getCheckoutRoot,
  listWorktreeGuests,
  type WorktreeOwner,
} from '../../runs/worktree-owner.ts';
import { type ApplyResult, isEmptyWork, type UnappliedWork } from '../../workspace/git/worktrees/unapplied-work.ts';
import { applyWorktree, removeWorktree } from '../../workspace/git/worktrees/worktrees.ts';
import type { App } from '../app.ts';
import { formatUnappliedWork } from '../format/changes.ts';
import { assertThreadIdle, getThreadLocation, type ProjectLocation, requireThread } from '../project/location.ts';
import { recoverThreadChanges } from './diffs.ts';
import { withNewWorktree } from './worktree-lock.ts';

/** Moves a thread into a new worktree at HEAD. */
export async function enterWorktree(app: App, location: ProjectLocation, id: string): Promise<Thread> {
  const thread = requireThread(app, location, id);
  if (thread.worktree) return thread;
  assertThreadIdle(app, id);
  await recoverThreadChanges(app, location, thread);
  return withNewWorktree(app, thread, (worktree) => app.store.threads.update(id, { worktree }));
}

/**
 * Merges the changes of the worktree that a thread works in into the user's checkout; on a conflict, changes nothing.
 * The thread stays in its worktree. `options.ignored` also copies the new files that git ignores.
 */
export async function applyThreadWorktree(
  app: App,
  location: ProjectLocation,
  id: string,
  options: { ignored?: boolean } = {},
): Promise<ApplyResult> {
  const { store } = app;
  const owner = await requireIdleWorktreeOwner(app, location, id);
  getThreadLocation(location, owner);
  const target = getCheckoutRoot(store, owner);
  const ignoredFiles = options.ignored ? (await readUnappliedWork(store, owner)).ignored : [];
  const { applied, worktree } = await applyWorktree(target, owner.worktree, { ignoredFiles });
  store.db.transaction(() => {
    store.threads.update(owner.id, { worktree });
    markWorktreeRuns(app, owner, 'applied', applied);
  });
  const { ignored, commits } = await refreshUnappliedWork(store, { ...owner, worktree });
  return { applied, target, worktree: worktree.root, ignored, commits };
}

/**
 * Removes a thread's worktree, and moves the threads that work in it to the checkout. Unless `confirmed`, throws
 * `unapplied_work` if that would destroy work or move a fork. Returns the paths whose changes were destroyed.
 */
export async function discardThreadWorktree(
  app: App,
  location: ProjectLocation,
  id: string,
  confirmed: boolean,
): Promise<string[]> {
  const owner = await requireIdleWorktreeOwner(app, location, id);
  if (owner.id === id) return discardIdleWorktree(app, owner, confirmed);
  const message = `Thread ${id} works in the worktree of thread ${owner.id}, and does not own it.`;
  throw createUsageError('no_worktree', message, `To remove it for both: waybill thread discard ${owner.id}`);
}

/** Like `discardThreadWorktree`, for a thread that the caller knows to be idle. */
export async function discardIdleWorktree(app: App, thread: Thread, confirmed: boolean): Promise<string[]> {
  const { store } = app;
  const { worktree } = thread;
  if (!worktree) return [];
  const owner = { ...thread, worktree };
  const guests = listWorktreeGuests(store, owner);
  for (const guest of guests) assertThreadIdle(app, guest.id);
  const work = await readUnappliedWork(store, owner).catch((error: unknown): UnappliedWork => {
    // A worktree that git cannot read must still be removable.
    if (confirmed) return { changes: [], ignored: [], commits: [] };
    throw error;
  });
  const forks = guests.filter((guest) => !guest.automation);
  if (!confirmed && (!isEmptyWork(work) || forks.length > 0)) {
    const remedy = isEmptyWork(work) ? 'Confirm with --yes.' : 'Apply them first, or confirm with --yes.';
    throw createOperationError('unapplied_work', formatUnappliedWork(work, forks), remedy);
  }

  const checkoutRoot = getCheckoutRoot(store, owner);
  await removeWorktree(checkoutRoot, worktree);
  const discardedPaths = [...work.changes, ...work.ignored];
  store.db.transaction(() => {
    markWorktreeRuns(app, owner, 'discarded', []);
    for (const id of [owner.id, ...store.threads.listIdsByHome(owner.project, worktree.root)])
      store.threads.update(id, { home: checkoutRoot });
    store.threads.update(owner.id, { worktree: null });
    setUnappliedWork(store, owner.id, false);
    for (const { id } of [owner, ...guests]) appendDiscardNote(app, id, discardedPaths);
  });
  return discardedPaths;
}

/** Names what discarding the worktree of `thread` would destroy or move. Returns an empty string if nothing. */
export async function describeDiscardLoss({ store }: App, { worktree, ...thread }: Thread): Promise<string> {
  if (!worktree) return '';
  const owner = { ...thread, worktree };
  const forks = listWorktreeGuests(store, owner).filter((guest) => !guest.automation);
  return formatUnappliedWork(await readUnappliedWork(store, owner), forks);
}

/** Throws unless every thread that works in the worktree of `owner` is idle. */
function assertWorktreeIdle(app: App, owner: WorktreeOwner): void {
  for (const { id } of [owner, ...listWorktreeGuests(app.store, owner)]) assertThreadIdle(app, id);
}

async function requireIdleWorktreeOwner(app: App, location: ProjectLocation, id: string): Promise<WorktreeOwner> {
  const thread = requireThread(app, location, id);
  const owner = findWorktreeOwner(app.store, thread);
  if (!owner) throw createUsageError('no_worktree', `Thread ${id} does not own a worktree.`);
  assertWorktreeIdle(app, owner);
  await recoverThreadChanges(app, location, thread);
  return owner;
}

/** An undone run counts as applied only if `appliedPaths` has a change that its undo left in place. */
function markWorktreeRuns(
  { store }: App,
  owner: WorktreeOwner,
  state: 'applied' | 'discarded',
  appliedPaths: string[],
): void {
  const applied = new Set(appliedPaths);
  for (const { id, thread, evidence } of listWorktreeRuns(store, owner)) {
    const isLeftOut =
      evidence.undone && !evidence.changed_files.some(({ path, by }) => by !== 'tool' && applied.has(path));
    if (evidence.worktree || (state === 'applied' && isLeftOut)) continue;
    store.runs.updateEvidence(id, () => ({ worktree: state }));
    store.events.publish(thread, id, { type: 'history' });
  }
}

const MAX_NOTED_PATHS = 50;

/** Without this message, the model would assume that its edits still exist. */
function appendDiscardNote({ store }: App, thread: string, paths: string[]): void {
  if (paths.length === 0 || store.messages.listBefore(thread, Number.MAX_SAFE_INTEGER, 1, 'active').length === 0)
    return;
  const names = paths.slice(0, MAX_NOTED_PATHS).map((path) => JSON.stringify(path));
  if (paths.length > names.length) names.push(`and ${paths.length - names.length} more`);
  const text = formatSystemNote(
    `The worktree was discarded, so its changes to these files no longer exist: ${names.join(', ')}.`,
  );
  store.messages.append(thread, null, { role: 'user', text });
}
