import { createUsageError } from '../../contracts/errors.ts';
import type { ThreadTotals } from '../../contracts/ui/thread-list.ts';
import type { Database } from '../sqlite.ts';

const MAX_LISTED_IDS = 10;

export function getThreadTotals(db: Database, thread: string): ThreadTotals {
  return {
    ...db.get<ThreadTotals>(
      `SELECT (SELECT sum(data ->> '$.usage.cost_usd') FROM runs INDEXED BY run_costs WHERE thread = ?1) AS cost_usd,
       (SELECT count(*) FROM threads WHERE data ->> 'forked_from' = ?1) AS fork_count`,
      thread,
    )!,
  };
}

/** Returns the ID of the thread in `project` that starts with `prefix`, if any. Throws if several do. */
export function findThreadIdByPrefix(db: Database, project: string, prefix: string): string | undefined {
  if (!/^t[0-9a-f]*$/.test(prefix)) return undefined;
  const ids = db
    .all<{ id: string }>(
      `SELECT id FROM threads WHERE id >= ?1 AND id < ?1 || 'g' AND +project = ?2 ORDER BY id LIMIT ?3`,
      prefix,
      project,
      MAX_LISTED_IDS + 1,
    )
    .map(({ id }) => id);
  if (ids.length <= 1) return ids[0];
  throw createUsageError(
    'ambiguous_thread',
    `Several thread ids start with ${prefix}: ${ids.slice(0, MAX_LISTED_IDS).join(', ')}${ids.length > MAX_LISTED_IDS ? ', …' : ''}`,
    'Type more of the id.',
  );
}

/** Returns the IDs of the automation threads in `project` that were last updated at or before `time`. */
export function listAutomationThreadIds(db: Database, project: string, time: number): string[] {
  return db
    .all<{ id: string }>(
      `SELECT id FROM threads WHERE project = ? AND updated_at <= ? AND data ->> 'automation' IS NOT NULL
       ORDER BY updated_at, id`,
      project,
      time,
    )
    .map(({ id }) => id);
}
