import type { Approval } from '../../contracts/records.ts';
import type { Digest } from '../../contracts/waybill.ts';
import type { EventRepository } from './events.ts';
import type { Database } from '../sqlite.ts';

type Row = Pick<Approval, 'status'> & { data: string };

export class ApprovalRepository {
  readonly #db: Database;
  readonly #events: EventRepository;
  readonly #now: () => number;

  constructor(db: Database, events: EventRepository, now: () => number) {
    this.#db = db;
    this.#events = events;
    this.#now = now;
  }

  create(approval: Approval): void {
    const { id, thread, run, status } = approval;
    this.#db.transaction(() => {
      this.#db.run(
        'INSERT INTO approvals (id, thread, run, status, data) VALUES (?, ?, ?, ?, ?)',
        id,
        thread,
        run,
        status,
        JSON.stringify(approval),
      );
      this.#events.publish(thread, run, { type: 'approval', approval: id, status });
    });
  }

  get(id: string): Approval | undefined {
    return this.#select('id = ?', id)[0];
  }

  listByRun(thread: string, run: string): Approval[] {
    return this.#select('thread = ? AND run = ?', thread, run);
  }

  /** Returns the pending, unexpired approvals of every project, oldest first. */
  listPending(): Approval[] {
    return this.#select(`status = 'pending'`).filter((approval) => approval.expires_at > this.#now());
  }

  /** Expires overdue approvals. The requesting process normally does this itself, unless it has exited. */
  expireOverdue(): void {
    for (const { id, expires_at } of this.#select(`status = 'pending'`))
      if (expires_at <= this.#now()) this.settle(id, 'expired');
  }

  /** Stores the digest of the user's reason for a denial. */
  setReason(id: string, reason: Digest): void {
    this.#db.run(`UPDATE approvals SET data = json_set(data, '$.reason', ?) WHERE id = ?`, reason, id);
  }

  /** Settles a pending approval. Returns false if it was already settled. */
  settle(id: string, status: Exclude<Approval['status'], 'pending'>): boolean {
    return this.#db.transaction(() => {
      const [row] = this.#db.all<Pick<Approval, 'thread' | 'run'>>(
        `UPDATE approvals SET status = ?, data = json_set(data, '$.settled_at', ?) WHERE id = ? AND status = 'pending'
         RETURNING thread, run`,
        status,
        this.#now(),
        id,
      );
      if (row) this.#events.publish(row.thread, row.run, { type: 'approval', approval: id, status });
      return row !== undefined;
    });
  }

  #select(where: string, ...values: string[]): Approval[] {
    return this.#db
      .all<Row>(`SELECT status, data FROM approvals WHERE ${where} ORDER BY +rowid`, ...values)
      .map((row) => ({ ...JSON.parse(row.data), status: row.status }));
  }
}
