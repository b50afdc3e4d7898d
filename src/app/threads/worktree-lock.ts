import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomic } from '../../util/atomic-write.ts';
import type { Thread, Worktree } from '../../contracts/records.ts';
import { generateId } from '../../store/ids.ts';
import { isOwnerAlive } from '../../store/tables/leases.ts';
import { createWorktree, removeWorktree } from '../../workspace/git/worktrees/worktrees.ts';
import type { App } from '../app.ts';

/**
 * The suffix of the lock file next to a worktree that no thread has stored yet. A worktree without one is never removed
 * automatically.
 */
const LOCK_SUFFIX = '.claim';

interface WorktreeLock {
  holder: string;
  thread: string;
  home: string;
}

/**
 * Creates a worktree for a thread, and removes it afterwards unless `callback` stored it with that thread. A worktree
 * that a killed process left behind is removed on the next call.
 */
export async function withNewWorktree<T>(
  app: App,
  { id, home }: Pick<Thread, 'id' | 'home'>,
  callback: (worktree: Worktree) => Promise<T> | T,
): Promise<T> {
  mkdirSync(app.home.worktrees, { recursive: true });
  const directory = realpathSync.native(app.home.worktrees);
  // Errors are ignored: another process may be releasing the same locks, and they must not block this worktree.
  await Promise.allSettled(readdirSync(directory).map((name) => releaseLockIfAbandoned(app, join(directory, name))));

  const root = join(directory, generateId(`${id}-`, 2));
  const lock: WorktreeLock = { holder: app.queue.holder, thread: id, home };
  writeAtomic(root + LOCK_SUFFIX, JSON.stringify(lock));
  try {
    return await callback(await createWorktree(home, root));
  } finally {
    await releaseLock(app, root, lock);
  }
}

export function removeWorktreeLock(root: string): void {
  rmSync(root + LOCK_SUFFIX, { force: true });
}

async function releaseLockIfAbandoned(app: App, path: string): Promise<void> {
  if (!path.endsWith(LOCK_SUFFIX)) return;
  const lock: WorktreeLock = JSON.parse(readFileSync(path, 'utf8'));
  if (!isOwnerAlive(lock.holder)) await releaseLock(app, path.slice(0, -LOCK_SUFFIX.length), lock);
}

async function releaseLock(app: App, root: string, { thread, home }: WorktreeLock): Promise<void> {
  if (app.store.threads.get(thread)?.worktree?.root !== root) await removeWorktree(home, { root });
  removeWorktreeLock(root);
}
