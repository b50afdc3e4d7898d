// The per-thread state that undo, verify and apply depend on.
import type { Database } from '../sqlite.ts';
import type { MessageStateChange } from './messages.ts';
import { StateRepository } from './state.ts';

/** A reversible change to a thread's conversation. */
export interface HistoryEdit {
  /** The number of the thread's latest run at that time. */
  last_run: number;
  messages: MessageStateChange[];
}

interface WorkState {
  /** The `/forget` and `/remove` commands that undo can revert, oldest first. */
  removals: HistoryEdit[];
  /** The undos that redo can revert, oldest first. */
  undos: (HistoryEdit & { run: string })[];
  /** The runs whose changes to the workspace at `root` have not passed the verify command. */
  unverified: { run: string; root: string }[];
  /** When the thread's worktree last received work that is not applied. Null if there is none, or it was dismissed. */
  unapplied: number | null;
}

export function getWorkState({ db }: { db: Database }): StateRepository<WorkState> {
  return new StateRepository(db, 'thread_state');
}

/** Returns the id of the thread whose worktree is at `root`. */
export function findWorktreeOwnerId(db: Database, project: string, root: string): string | undefined {
  const sql = `SELECT id FROM threads WHERE project = ? AND data ->> '$.worktree.root' = ?`;
  return db.get<{ id: string }>(sql, project, root)?.id;
}

/** Lists the threads of `project` whose worktree has unapplied work, newest first. */
export function listUnappliedWork(db: Database, project: string): { thread: string; at: number }[] {
  return db.all(
    `SELECT owner AS thread, value ->> '$' AS at FROM threads JOIN thread_state ON owner = id AND key = 'unapplied'
     WHERE project = ? AND value != 'null' ORDER BY at DESC`,
    project,
  );
}

/** Lists the steering messages that `run` has accepted and not yet consumed, oldest first. */
export function listPendingSteering(db: Database, run: string): { id: number; text: string; from: string | null }[] {
  const columns = `id, content ->> 'text' AS text, content ->> '$.source.title' AS "from"`;
  return db.all(`SELECT ${columns} FROM steering WHERE run = ? ORDER BY id`, run);
}
