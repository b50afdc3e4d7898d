import { generateId } from '../ids.ts';
import { isOwnerAlive, generateOwnerId } from './leases.ts';
import type { Database } from '../sqlite.ts';

export const IPC_REQUESTS_SCHEMA = `
CREATE TABLE errands (
  id TEXT PRIMARY KEY, run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, asker TEXT NOT NULL, request TEXT,
  answer TEXT
);
CREATE INDEX errands_by_run ON errands (run);
`;

/**
 * Requests from a process inside a run to the process that owns the run. A request's text is erased when it is
 * dequeued.
 */
export class IpcRequestRepository {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  enqueue(run: string, request: string): string {
    const id = generateId('e');
    this.#db.run('INSERT INTO errands VALUES (?, ?, ?, ?, NULL)', id, run, generateOwnerId(), request);
    return id;
  }

  dequeue(run: string): { id: string; request: string }[] {
    const requests = this.#db.all<{ id: string; request: string }>(
      'SELECT id, request FROM errands WHERE run = ? AND request IS NOT NULL',
      run,
    );
    for (const { id } of requests) this.#db.run('UPDATE errands SET request = NULL WHERE id = ?', id);
    return requests;
  }

  /** Returns whether the process that sent the request `id` is still waiting for the response. */
  isAwaited(id: string): boolean {
    return isOwnerAlive(this.#db.get<{ asker: string }>('SELECT asker FROM errands WHERE id = ?', id)?.asker ?? null);
  }

  respond(id: string, response: string): void {
    this.#db.run('UPDATE errands SET answer = ? WHERE id = ?', response, id);
  }

  getResponse(id: string): string | null {
    return this.#db.get<{ answer: string | null }>('SELECT answer FROM errands WHERE id = ?', id)?.answer ?? null;
  }

  remove(id: string): void {
    this.#db.run('DELETE FROM errands WHERE id = ?', id);
  }
}
