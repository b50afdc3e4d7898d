import type { Database } from './sqlite.ts';

export type Counts = Record<string, number>;

const PROJECT_THREADS_SQL = 'SELECT id FROM threads WHERE project = ?1';

/** Counts the records of `project` by category. Every key is a constant defined by Waybill, never user content. */
export function countProjectRecords(
  db: Database,
  project: string,
): Record<'threads' | 'messages' | 'approvalKinds' | 'approvalOutcomes', Counts> {
  const countByKey = (key: string, from: string): Counts =>
    Object.fromEntries(
      db
        .all<{ key: string; n: number }>(`SELECT ${key} AS key, count(*) AS n FROM ${from} GROUP BY 1`, project)
        .map(({ key, n }) => [key, n]),
    );
  return {
    threads: countByKey('source', 'threads WHERE project = ?1'),
    messages: countByKey('role', `messages WHERE thread IN (${PROJECT_THREADS_SQL})`),
    approvalKinds: countByKey(`data ->> 'kind'`, `approvals WHERE thread IN (${PROJECT_THREADS_SQL})`),
    approvalOutcomes: countByKey('status', `approvals WHERE thread IN (${PROJECT_THREADS_SQL})`),
  };
}

/** Returns how long each answered approval was pending, in milliseconds. */
export function getApprovalWaitTimes(db: Database, project: string): number[] {
  const sql = `SELECT (data ->> 'settled_at') - (data ->> 'created_at') AS wait FROM approvals WHERE thread IN (${PROJECT_THREADS_SQL}) AND status IN ('approved', 'denied')`;
  return db.all<{ wait: number }>(sql, project).map((row) => row.wait);
}
