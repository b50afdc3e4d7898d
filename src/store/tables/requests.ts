import type { Ledger, SeqRange } from '../../contracts/ledger.ts';
import type { Run } from '../../contracts/records.ts';
import type { RequestSource, RequestSummary } from '../../contracts/request.ts';
import { readDocument, writeDocument } from '../documents.ts';
import type { Database } from '../sqlite.ts';
import type { BodyRepository } from './bodies.ts';

type RunRef = Pick<Run, 'id' | 'thread'>;
type RequestData = Omit<RequestSummary, 'run' | 'run_number' | 'number'>;
type Row = Pick<RequestSummary, 'run' | 'run_number' | 'number'> & { data: string };

const SELECT_SQL = `SELECT run, runs.number AS run_number, requests.number, requests.data
  FROM runs JOIN requests ON run = runs.id`;

/** The requests that the builtin runner sent. */
export class RequestRepository {
  readonly #db: Database;
  readonly #bodies: BodyRepository;

  constructor(db: Database, bodies: BodyRepository) {
    this.#db = db;
    this.#bodies = bodies;
  }

  /** Stores request `number` of `run`, replacing an earlier record of it. */
  put(run: RunRef, number: number, data: RequestData, { ledger, messages }: RequestSource): void {
    this.#db.transaction(() => {
      const source = writeDocument(this.#bodies, run.thread, { ...ledger, messages });
      this.#db.run('INSERT OR REPLACE INTO requests VALUES (?, ?, ?, ?)', run.id, number, JSON.stringify(data), source);
    });
  }

  setData(run: RunRef, number: number, data: RequestData): void {
    this.#db.run('UPDATE requests SET data = ? WHERE run = ? AND number = ?', JSON.stringify(data), run.id, number);
  }

  listByRun(run: string): RequestSummary[] {
    return this.#db.all<Row>(`${SELECT_SQL} WHERE runs.id = ? ORDER BY requests.number`, run).map(parseRequestRow);
  }

  /** Lists the last `limit` requests of `thread`, oldest first. */
  listByThread(thread: string, limit: number): RequestSummary[] {
    return this.#db
      .all<Row>(`${SELECT_SQL} WHERE thread = ? ORDER BY runs.number DESC, requests.number DESC LIMIT ?`, thread, limit)
      .map(parseRequestRow)
      .toReversed();
  }

  getSource(run: RunRef, number: number): RequestSource {
    const sql = 'SELECT source FROM requests WHERE run = ? AND number = ?';
    const digest = this.#db.get<{ source: string }>(sql, run.id, number)?.source ?? '';
    const { messages, ...ledger } = readDocument<Ledger & { messages: SeqRange[] }>(this.#bodies, run.thread, digest);
    return { ledger, messages };
  }
}

function parseRequestRow({ data, ...columns }: Row): RequestSummary {
  return { ...columns, ...JSON.parse(data) };
}
