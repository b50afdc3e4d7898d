import { createUsageError } from '../../contracts/errors.ts';
import type { Ledger } from '../../contracts/ledger.ts';
import type { CommandGrant } from '../../contracts/commands.ts';
import type { Json } from '../../contracts/messages.ts';
import type { ExplicitCache } from '../../contracts/model.ts';
import type { Page, Thread } from '../../contracts/records.ts';
import type { EventRepository } from './events.ts';
import type { Pins } from './projects.ts';
import type { Database } from '../sqlite.ts';
import type { WorkspaceMap } from '../../contracts/ui/suggestions.ts';
import { indexTitle } from '../thread-index/documents.ts';
import { eraseThreadDocuments } from '../thread-index/erase.ts';
import { StateRepository } from './state.ts';

interface ThreadState {
  pins: Pins;
  ledger: Ledger;
  map: WorkspaceMap | null;
  /** The state stored by the runner that last served the thread. */
  runner: { name: string; state: Json };
  cache: ExplicitCache | null;
  /** Shell commands that are approved for the whole thread. Format 1 stored exact commands as strings. */
  grants: (string | CommandGrant)[];
  /** The failed run that the user dismissed from the Inbox. */
  dismissed: string;
}

type Columns = Pick<Thread, 'id' | 'project' | 'title' | 'revision' | 'source' | 'updated_at' | 'status'>;
type Row = Columns & { data: string };

export type NewThread = Pick<Thread, 'id' | 'project' | 'home'> & Partial<ThreadChange & Pick<Thread, 'forked_from'>>;
export type ThreadChange = Pick<Thread, 'title' | 'source' | 'settings' | 'home' | 'worktree' | 'automation'>;

export interface ThreadQuery {
  limit: number;
  cursor?: string | null;
  source?: Thread['source'];
  /** Selects only automation threads. It takes precedence over `own`. */
  automations?: boolean;
  /** Excludes automation threads, except those that own a worktree. */
  own?: boolean;
}

/** A query uses the index `own_threads` only if it repeats this condition. */
export const IS_USER_THREAD_SQL = `(data ->> 'automation' IS NULL OR data ->> 'worktree' IS NOT NULL)`;

const SELECT_SQL = `SELECT id, project, title, revision, source, updated_at, data, CASE
  WHEN EXISTS (SELECT 1 FROM approvals WHERE thread = t.id AND status = 'pending') THEN 'waiting'
  ELSE coalesce((SELECT max(status) FROM runs WHERE thread = t.id AND status IN ('queued', 'running')), 'idle')
  END AS status FROM threads t`;

export class ThreadRepository {
  readonly state: StateRepository<ThreadState>;
  readonly #db: Database;
  readonly #events: EventRepository;
  readonly #now: () => number;

  constructor(db: Database, events: EventRepository, now: () => number) {
    this.#db = db;
    this.#events = events;
    this.#now = now;
    this.state = new StateRepository(db, 'thread_state');
  }

  create({ id, project, title = '', source = 'waybill', ...data }: NewThread): Thread {
    return this.#db.transaction(() => {
      const now = this.#now();
      this.#db.run(
        'INSERT INTO threads (id, project, title, revision, source, updated_at, data) VALUES (?, ?, ?, 0, ?, ?, ?)',
        id,
        project,
        title,
        source,
        now,
        JSON.stringify({ ...data, created_at: now }),
      );
      indexTitle(this.#db, id, title);
      this.#events.publish(id, null, { type: 'thread', change: 'created' });
      return this.require(id);
    });
  }

  get(id: string): Thread | undefined {
    const row = this.#db.get<Row>(`${SELECT_SQL} WHERE id = ?`, id);
    return row && parseThreadRow(row);
  }

  require(id: string): Thread {
    const thread = this.get(id);
    if (!thread)
      throw createUsageError('unknown_thread', `There is no thread ${id}.`, 'List them with: waybill thread list');
    return thread;
  }

  /** Returns a page of the threads in `project`, most recently updated first. */
  list(project: string, { limit, cursor, source, own, automations }: ThreadQuery): Page<Thread> {
    const kindFilter = automations ? `AND data ->> 'automation' IS NOT NULL` : own ? `AND ${IS_USER_THREAD_SQL}` : '';
    const rows = this.#db.all<Row>(
      `${SELECT_SQL} WHERE project = ?1 AND (updated_at, id) < (?2, ?3) AND (?4 IS NULL OR source = ?4)
       ${kindFilter} ORDER BY updated_at DESC, id DESC LIMIT ?5`,
      project,
      ...parseCursor(cursor),
      source ?? null,
      limit + 1,
    );
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return { items: rows.slice(0, limit).map(parseThreadRow), cursor: last ? `${last.updated_at}.${last.id}` : null };
  }

  /** Returns the IDs of the threads that belong to an automation run. */
  listIdsByAutomation({ project, id }: { project: string; id: string }): string[] {
    return this.#db
      .all<{ id: string }>(`SELECT id FROM threads WHERE project = ? AND data ->> 'automation' = ?`, project, id)
      .map((row) => row.id);
  }

  /** Returns the IDs of the threads that run in the directory `root` without owning it. */
  listIdsByHome(project: string, root: string): string[] {
    return this.#db
      .all<{ id: string }>(`SELECT id FROM threads WHERE project = ? AND data ->> 'home' = ?`, project, root)
      .map((row) => row.id);
  }

  update(id: string, { title, source, ...data }: Partial<ThreadChange>): Thread {
    return this.#db.transaction(() => {
      const previous = this.require(id);
      const stored = this.#db.get<{ data: string }>('SELECT data FROM threads WHERE id = ?', id)?.data ?? '{}';
      this.#db.run(
        'UPDATE threads SET title = ?, source = ?, data = ? WHERE id = ?',
        title ?? previous.title,
        source ?? previous.source,
        JSON.stringify({ ...JSON.parse(stored), ...data }),
        id,
      );
      if (title !== undefined && title !== previous.title) indexTitle(this.#db, id, title);
      this.touch(id);
      this.#events.publish(id, null, { type: 'thread', change: 'updated' });
      return this.require(id);
    });
  }

  /** Increments the thread's revision and sets `updated_at`. */
  touch(id: string): void {
    this.#db.run('UPDATE threads SET revision = revision + 1, updated_at = ? WHERE id = ?', this.#now(), id);
  }

  /** Deletes the thread `id`. `assertDeletable` runs under the same lock, and can abort the deletion by throwing. */
  delete(id: string, assertDeletable: () => void): void {
    this.#db.transaction(() => {
      assertDeletable();
      this.#db.run('DELETE FROM events WHERE thread = ?', id);
      this.#events.publish(id, null, { type: 'thread', change: 'deleted' });
      eraseThreadDocuments(this.#db, id);
      this.#db.run('DELETE FROM threads WHERE id = ?', id);
    });
    // Earlier versions of the deleted pages are still in the write-ahead log.
    this.#db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }
}

function parseThreadRow({ data, ...columns }: Row): Thread {
  return { ...columns, settings: {}, worktree: null, forked_from: null, ...JSON.parse(data) };
}

function parseCursor(cursor: string | null | undefined): [number, string] {
  if (!cursor) return [Number.MAX_SAFE_INTEGER, ''];
  const [, updatedAt, id] = /^(\d+)\.(\w+)$/.exec(cursor) ?? [];
  if (!updatedAt || !id)
    throw createUsageError('bad_cursor', `The cursor ${JSON.stringify(cursor)} was not returned by a thread list.`);
  return [Number(updatedAt), id];
}
