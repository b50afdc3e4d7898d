// The only file that knows the driver.
import type { StatementSync } from 'node:sqlite';

export type SqlValue = string | number | null | Uint8Array;

export interface Database extends Disposable {
  exec(sql: string): void;
  /** Returns the number of rows changed. */
  run(sql: string, ...values: SqlValue[]): number;
  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined;
  all<Row>(sql: string, ...values: SqlValue[]): Row[];
  iterate<Row>(sql: string, ...values: SqlValue[]): Iterable<Row>;
  /** Runs the synchronous `callback` atomically under the write lock. A nested call joins the enclosing transaction. */
  transaction<T>(callback: () => T): T;
  close(): void;
}

const BUSY_TIMEOUT_MS = 20_000;

export function openDatabase(path: string, options: { readOnly?: boolean; timeout?: number } = {}): Database {
  // Loaded on first use, because `pack` never opens the store.
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite');
  const db = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS, ...options });
  const statements = new Map<string, StatementSync>();
  const getStatement = (sql: string): StatementSync => {
    let statement = statements.get(sql);
    if (!statement) statements.set(sql, (statement = db.prepare(sql)));
    return statement;
  };
  return {
    exec: (sql) => db.exec(sql),
    run: (sql, ...values) => Number(getStatement(sql).run(...values).changes),
    get: <Row>(sql: string, ...values: SqlValue[]) => getStatement(sql).get(...values) as Row | undefined,
    all: <Row>(sql: string, ...values: SqlValue[]) => getStatement(sql).all(...values) as Row[],
    iterate: <Row>(sql: string, ...values: SqlValue[]) => db.prepare(sql).iterate(...values) as Iterable<Row>,
    transaction(callback) {
      if (db.isTransaction) return callback();
      db.exec('BEGIN IMMEDIATE');
      try {
        const result = callback();
        db.exec('COMMIT');
        return result;
      } catch (error) {
        // SQLite has already rolled back after some errors, such as a full disk.
        if (db.isTransaction) db.exec('ROLLBACK');
        throw error;
      }
    },
    close: () => db.close(),
    [Symbol.dispose]: () => db[Symbol.dispose](),
  };
}

/** Returns the number of migrations that have been applied to `db`. */
export function getSchemaVersion(db: Database): number {
  return db.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
}

export const SQLITE_CODES = {
  busy: 5,
  readOnly: 8,
  io: 10,
  corrupt: 11,
  full: 13,
  cannotOpen: 14,
  notADatabase: 26,
} as const;

/** Returns SQLite's primary result code if `error` came from the driver. */
export function getSqliteErrorCode(error: unknown): number | undefined {
  return error instanceof Error && 'errcode' in error && typeof error.errcode === 'number'
    ? error.errcode & 0xff
    : undefined;
}
