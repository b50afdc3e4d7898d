import type { Admission } from '../../contracts/admission.ts';
import { createUsageError } from '../../contracts/errors.ts';
import type { MessageContent } from '../../contracts/messages.ts';
import { EMPTY_USAGE } from '../../contracts/model.ts';
import type { Evidence, Run } from '../../contracts/records.ts';
import type { ContextBlock, Waybill } from '../../contracts/waybill.ts';
import type { BodyRepository } from './bodies.ts';
import type { EventRepository } from './events.ts';
import { readDocument, writeDocument } from '../documents.ts';
import { generateId } from '../ids.ts';
import type { Database, SqlValue } from '../sqlite.ts';
import { fromWaybillDocument, toWaybillDocument } from '../waybill-document.ts';
import type { ThreadRepository } from './threads.ts';

type Row = Pick<Run, 'id' | 'thread' | 'number' | 'status'> & { data: string };

export type NewRun = Pick<
  Run,
  | 'thread'
  | 'kind'
  | 'prompt'
  | 'agent'
  | 'runner'
  | 'model'
  | 'mode'
  | 'effort'
  | 'limits'
  | 'source'
  | 'approvals'
  | 'created_at'
>;
export type SteeringMessage = Extract<MessageContent, { role: 'user' }>;

/** A queued or running run. `sender` is the owner ID of the process that waits for it, if any. */
export type UnfinishedRun = Pick<Run, 'id' | 'thread' | 'status'> & { sender: string | null };

const EMPTY_EVIDENCE: Evidence = {
  changed_files: [],
  approvals: [],
  verify: null,
  rebuild: null,
  notices: [],
  undone: false,
};
const SELECT_UNFINISHED_SQL = `SELECT id, thread, status, sender FROM runs WHERE status IN ('queued', 'running')`;

/** A run's waybill and admission are stored as documents, so runs share their unchanged parts. */
export class RunRepository {
  readonly #db: Database;
  readonly #events: EventRepository;
  readonly #threads: ThreadRepository;
  readonly #bodies: BodyRepository;

  constructor(db: Database, events: EventRepository, threads: ThreadRepository, bodies: BodyRepository) {
    this.#db = db;
    this.#events = events;
    this.#threads = threads;
    this.#bodies = bodies;
  }

  enqueue({ thread, ...data }: NewRun, admission: Admission, waybill: Waybill, sender: string | null): Run {
    return this.#db.transaction(() => {
      const id = generateId('r');
      this.#db.run(
        `INSERT INTO runs (id, thread, number, status, data, admission, sender)
         SELECT ?1, ?2, coalesce(max(number), 0) + 1, 'queued', ?3, '', ?4 FROM runs WHERE thread = ?2`,
        id,
        thread,
        JSON.stringify(data),
        sender,
      );
      this.setAdmission({ id, thread }, admission, waybill);
      this.#threads.touch(thread);
      return this.require(id);
    });
  }

  setAdmission(run: Pick<Run, 'id' | 'thread'>, admission: Admission, waybill: Waybill): void {
    this.#writeDocument(run, 'admission', admission);
    this.setWaybill(run, waybill);
    this.#events.publish(run.thread, run.id, { type: 'run', status: 'queued' });
  }

  setWaybill(run: Pick<Run, 'id' | 'thread'>, waybill: Waybill): void {
    this.#writeDocument(run, 'waybill', toWaybillDocument(waybill));
  }

  /** Adds blocks that were delivered during `run` to its payload. */
  addBlocks(run: Pick<Run, 'id' | 'thread'>, blocks: ContextBlock[]): void {
    const admission = this.getAdmission(run);
    this.#writeDocument(run, 'admission', { ...admission, blocks: [...admission.blocks, ...blocks] });
  }

  getWaybill(run: Pick<Run, 'id' | 'thread'>): Waybill {
    return fromWaybillDocument(this.#readDocument(run, 'waybill'));
  }

  getAdmission(run: Pick<Run, 'id' | 'thread'>): Admission {
    return this.#readDocument(run, 'admission');
  }

  get(id: string): Run | undefined {
    return this.#select('id = ?', id)[0];
  }

  require(id: string): Run {
    const run = this.get(id);
    if (!run) throw createUsageError('unknown_run', `There is no run ${id}.`);
    return run;
  }

  findByNumber(thread: string, number: number): Run | undefined {
    return this.#select('thread = ? AND number = ?', thread, number)[0];
  }

  /** Returns the last `limit` runs whose number is below `before`, oldest first. */
  list(thread: string, limit: number = -1, before: number = Number.MAX_SAFE_INTEGER): Run[] {
    return this.#select('thread = ? AND number < ? ORDER BY number DESC LIMIT ?', thread, before, limit).toReversed();
  }

  /** Returns the latest run that matches `predicate`. */
  findLatest(thread: string, predicate: (run: Run) => boolean): Run | undefined {
    for (let page = this.list(thread, 20); page[0]; page = this.list(thread, 20, page[0].number)) {
      const found = page.findLast(predicate);
      if (found) return found;
    }
    return undefined;
  }

  /**
   * Returns the user's latest prompts in `project`, newest first. The chat's input history reads these, so an entry is
   * deleted with its thread.
   */
  listRecentPrompts(project: string, limit: number): string[] {
    return this.#db
      .all<{ prompt: string }>(
        `SELECT runs.data ->> 'prompt' AS prompt FROM (SELECT id FROM threads WHERE project = ?1 ORDER BY updated_at DESC LIMIT ?2) recent
         JOIN runs ON thread = recent.id WHERE runs.data ->> '$.source.type' = 'user' AND prompt != '' ORDER BY runs.rowid DESC LIMIT ?2`,
        project,
        limit,
      )
      .map((row) => row.prompt);
  }

  /** Iterates over every run of `project`. */
  *iterateByProject(project: string): Iterable<Run> {
    const sql =
      'SELECT id, thread, number, status, data FROM runs WHERE thread IN (SELECT id FROM threads WHERE project = ?)';
    for (const row of this.#db.iterate<Row>(sql, project)) yield parseRunRow(row);
  }

  /** Returns the queued and running runs of `thread`, or of every thread, in order. */
  listUnfinished(thread?: string): UnfinishedRun[] {
    return thread
      ? this.#db.all(`${SELECT_UNFINISHED_SQL} AND thread = ? ORDER BY number`, thread)
      : this.#db.all(`${SELECT_UNFINISHED_SQL} ORDER BY thread, number`);
  }

  /**
   * Returns the failed and interrupted runs that are still the latest in their threads and are not dismissed, newest
   * first.
   */
  listUnresolvedFailures(project: string, limit: number): Run[] {
    return this.#select(
      `status IN ('failed', 'interrupted') AND (SELECT project FROM threads WHERE id = thread) = ?
       AND number = (SELECT max(number) FROM runs later WHERE later.thread = runs.thread)
       AND NOT EXISTS (SELECT 1 FROM thread_state WHERE owner = thread AND key = 'dismissed' AND value ->> '$' = runs.id)
       ORDER BY +rowid DESC LIMIT ?`,
      project,
      limit,
    );
  }

  /** Updates the run `id`, and publishes an event if its status changed. */
  update(id: string, getChanges: (run: Run) => Partial<Run>): Run {
    return this.#db.transaction(() => {
      const previous = this.require(id);
      const run = { ...previous, ...getChanges(previous) };
      const { id: _id, thread, number: _number, status, ...data } = run;
      this.#db.run('UPDATE runs SET status = ?, data = ? WHERE id = ?', status, JSON.stringify(data), id);
      if (status !== previous.status) {
        this.#threads.touch(thread);
        this.#events.publish(thread, id, { type: 'run', status });
      }
      return run;
    });
  }

  updateEvidence(id: string, getChanges: (evidence: Evidence) => Partial<Evidence>): Run {
    return this.update(id, ({ evidence }) => ({ evidence: { ...evidence, ...getChanges(evidence) } }));
  }

  /** Detaches `sender` from its unfinished runs, so that the next process to drain their threads executes them. */
  detachSender(sender: string): void {
    this.#db.run(`UPDATE runs SET sender = NULL WHERE status IN ('queued', 'running') AND sender = ?`, sender);
  }

  requestCancel(id: string): void {
    this.#db.run('UPDATE runs SET cancel = 1 WHERE id = ?', id);
    this.#events.notifyWaiters();
  }

  isCancelRequested(id: string): boolean {
    return this.#db.get('SELECT 1 FROM runs WHERE id = ? AND cancel', id) !== undefined;
  }

  steer(id: string, message: SteeringMessage): void {
    this.#db.run('INSERT INTO steering (run, content) VALUES (?, ?)', id, JSON.stringify(message));
    this.#events.notifyWaiters();
  }

  hasSteering(id: string): boolean {
    return this.#db.get('SELECT 1 FROM steering WHERE run = ?', id) !== undefined;
  }

  takeSteering(id: string): SteeringMessage[] {
    return this.#db
      .all<{ id: number; content: string }>('DELETE FROM steering WHERE run = ? RETURNING id, content', id)
      .toSorted((a, b) => a.id - b.id)
      .map((row) => JSON.parse(row.content));
  }

  #writeDocument(run: Pick<Run, 'id' | 'thread'>, column: 'waybill' | 'admission', value: object): void {
    this.#db.run(`UPDATE runs SET ${column} = ? WHERE id = ?`, writeDocument(this.#bodies, run.thread, value), run.id);
  }

  #readDocument<T>(run: Pick<Run, 'id' | 'thread'>, column: 'waybill' | 'admission'): T {
    const digest = this.#db.get<{ digest: string }>(
      `SELECT ${column} AS digest FROM runs WHERE id = ?`,
      run.id,
    )?.digest;
    return readDocument(this.#bodies, run.thread, digest ?? '');
  }

  #select(where: string, ...values: SqlValue[]): Run[] {
    return this.#db
      .all<Row>(`SELECT id, thread, number, status, data FROM runs WHERE ${where}`, ...values)
      .map(parseRunRow);
  }
}

function parseRunRow({ data, ...columns }: Row): Run {
  const stored = JSON.parse(data);
  return {
    ...columns,
    error: null,
    started_at: null,
    ended_at: null,
    ...stored,
    usage: { ...EMPTY_USAGE, ...stored.usage },
    evidence: { ...EMPTY_EVIDENCE, ...stored.evidence },
  };
}
