import type { EventData, StoredEvent } from '../../contracts/events.ts';
import type { Database } from '../sqlite.ts';

type Row = Pick<StoredEvent, 'event' | 'project' | 'thread' | 'run'> & { data: string };

const SELECT_SQL = 'SELECT id AS event, project, thread, run, data FROM events';
const PAGE_SIZE = 500;
/** The polling interval for writes by other processes. This process's own writes notify its waiters immediately. */
const POLL_INTERVAL_MS = 25;

export class EventRepository {
  readonly #db: Database;
  readonly #waiters = new Set<() => void>();

  constructor(db: Database) {
    this.#db = db;
  }

  publish(thread: string, run: string | null, event: EventData): void {
    this.#db.run(
      'INSERT INTO events (project, thread, run, type, data) SELECT project, id, ?, ?, ? FROM threads WHERE id = ?',
      run,
      event.type,
      JSON.stringify(event),
      thread,
    );
    this.notifyWaiters();
  }

  publishToProject(project: string, event: EventData): void {
    this.#db.run(
      'INSERT INTO events (project, type, data) VALUES (?, ?, ?)',
      project,
      event.type,
      JSON.stringify(event),
    );
    this.notifyWaiters();
  }

  getLastId(): number {
    return this.#db.get<{ seq: number }>(`SELECT seq FROM sqlite_sequence WHERE name = 'events'`)?.seq ?? 0;
  }

  /** Returns the next page of events after `eventId`, for one `run` or for all. */
  listAfter(eventId: number, run?: string): StoredEvent[] {
    const rows = run
      ? this.#db.all<Row>(`${SELECT_SQL} WHERE run = ? AND id > ? ORDER BY id LIMIT ${PAGE_SIZE}`, run, eventId)
      : this.#db.all<Row>(`${SELECT_SQL} WHERE id > ? ORDER BY id LIMIT ${PAGE_SIZE}`, eventId);
    return rows.map(({ data, ...columns }) => ({ ...JSON.parse(data), ...columns }));
  }

  /** Returns the text that `run` has streamed since its last message. */
  getStreamedText(run: string, kind: 'text' | 'reasoning' = 'text'): string {
    return this.#db
      .all<{ text: string }>(
        `SELECT data ->> 'text' AS text FROM events WHERE run = ? AND type = 'delta' AND data ->> 'kind' = ? ORDER BY id`,
        run,
        kind,
      )
      .map((row) => row.text)
      .join('');
  }

  /** Deletes the deltas of `run`. The stored message supersedes them. */
  deleteDeltas(run: string): void {
    this.#db.run(`DELETE FROM events WHERE run = ? AND type = 'delta'`, run);
  }

  /** Resolves when the store may have changed. */
  waitForChange(): Promise<void> {
    return new Promise((resolve) => {
      const notify = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(notify);
        resolve();
      };
      const timer = setTimeout(notify, POLL_INTERVAL_MS);
      this.#waiters.add(notify);
    });
  }

  notifyWaiters(): void {
    for (const notify of this.#waiters) notify();
  }
}
