import type { Database } from '../sqlite.ts';

export const SERVERS_SCHEMA = `CREATE TABLE servers (route TEXT PRIMARY KEY, data TEXT NOT NULL);`;

/** Records the server process that Waybill started for a managed route, which is the only one that it may stop. */
export interface ServerLease {
  pid: number;
  /** The process's start time, once it is known. */
  started: string | null;
  /** The command that it was started with. */
  command: string[];
}

export function findServerLease(db: Database, route: string): ServerLease | undefined {
  const row = db.get<{ data: string }>('SELECT data FROM servers WHERE route = ?', route);
  return row && JSON.parse(row.data);
}

export function saveServerLease(db: Database, route: string, lease: ServerLease): void {
  db.run('INSERT OR REPLACE INTO servers VALUES (?, ?)', route, JSON.stringify(lease));
}

export function deleteServerLease(db: Database, route: string, pid: number): void {
  db.run(`DELETE FROM servers WHERE route = ? AND data ->> 'pid' = ?`, route, pid);
}
