import type { RelayReceipt } from '../../contracts/relay.ts';
import type { Digest } from '../../contracts/waybill.ts';
import type { Database } from '../sqlite.ts';

export const RECEIPTS_SCHEMA = `
CREATE TABLE receipts (
  project TEXT NOT NULL, sender TEXT NOT NULL, key TEXT NOT NULL, request TEXT NOT NULL,
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, intent TEXT NOT NULL, approval TEXT UNIQUE, data TEXT NOT NULL,
  PRIMARY KEY (project, sender, key)
);
CREATE INDEX receipts_by_run ON receipts (run);
CREATE TABLE adoptions (native TEXT PRIMARY KEY, thread TEXT NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE);
`;

/** Identifies one delivery. Idempotency keys are scoped to their sender. */
export interface ReceiptKey {
  project: string;
  sender: string;
  key: Digest;
}

/**
 * The relay's deliveries. The table's unique constraints ensure that each key, and each approval, delivers only once.
 */
export class ReceiptRepository {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Stores `receipt`. `request` is the digest of the request, which a replay must match. */
  add({ project, sender, key }: ReceiptKey, request: Digest, receipt: RelayReceipt): void {
    this.#db.run(
      'INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      project,
      sender,
      key,
      request,
      receipt.run,
      receipt.intent,
      receipt.approval,
      JSON.stringify(receipt),
    );
  }

  find({ project, sender, key }: ReceiptKey): { request: Digest; receipt: RelayReceipt } | undefined {
    const row = this.#db.get<{ request: Digest; data: string; status: RelayReceipt['status'] }>(
      `SELECT request, receipts.data, status FROM receipts JOIN runs ON runs.id = run
       WHERE project = ? AND receipts.sender = ? AND key = ?`,
      project,
      sender,
      key,
    );
    return row && { request: row.request, receipt: { ...JSON.parse(row.data), status: row.status } };
  }

  /**
   * Counts the messages of `sender` whose runs have not ended, and its steering messages that have not been dequeued.
   */
  countOutstanding(project: string, sender: string): number {
    const row = this.#db.get<{ count: number }>(
      `SELECT count(*) AS count FROM runs CROSS JOIN receipts INDEXED BY receipts_by_run ON run = runs.id
       WHERE status IN ('queued', 'running') AND project = ? AND receipts.sender = ?
       AND (intent = 'message' OR EXISTS (SELECT 1 FROM steering WHERE steering.run = runs.id))`,
      project,
      sender,
    );
    return row?.count ?? 0;
  }

  existsForRun(run: string): boolean {
    return this.#db.get('SELECT 1 FROM receipts WHERE run = ?', run) !== undefined;
  }

  adopt(nativeThreadId: string, thread: string): void {
    this.#db.run('INSERT INTO adoptions VALUES (?, ?)', nativeThreadId, thread);
  }

  /** Returns the Waybill thread that continues the externally started Codex thread `nativeThreadId`. */
  findAdoptingThread(nativeThreadId: string): string | undefined {
    return this.#db.get<{ thread: string }>('SELECT thread FROM adoptions WHERE native = ?', nativeThreadId)?.thread;
  }
}
