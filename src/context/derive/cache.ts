// The disposable cache of derived values. Any error is treated as a cache miss.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { LIMITS } from '../../contracts/limits.ts';
import { openDatabase, getSqliteErrorCode, type Database } from '../../store/sqlite.ts';
import { ignoreErrors } from '../../util/ignore-errors.ts';

/** A digest of the code that derives values, which the build defines. */
declare const CACHE_VERSION: string | undefined;
const VERSION = typeof CACHE_VERSION === 'string' ? CACHE_VERSION : 'source';

/** Short, because waiting for another process blocks this one, and an unsaved value is simply derived again. */
const BUSY_TIMEOUT_MS = 250;
/** A batch of this size takes a few milliseconds to write. */
const WRITE_BATCH_SIZE = 512;
/** SQLITE_ERROR (a foreign schema), SQLITE_CORRUPT and SQLITE_NOTADB. */
const CORRUPTION_CODES = [1, 11, 26];

/** Returns one line for each key. The line is empty for a miss. */
const LOOKUP_SQL = `SELECT group_concat(coalesce(derived.line, ''), char(10)) AS lines
  FROM json_each(?2) AS wanted LEFT JOIN derived ON derived.key = ?1 || wanted.value`;
const USED_BYTES_SQL = `SELECT (page_count - freelist_count) * page_size AS bytes
  FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;

export interface DerivedCache {
  /** Returns the values for `keys` in one query, which is much faster than one query per key. */
  get<Value>(keys: string[]): (Value | undefined)[];
  set(key: string, value: unknown): void;
  /** Writes the pending values to disk. */
  save(): void;
}

/**
 * The driver frees a closed connection only when it is garbage-collected, so one connection is reused for the whole
 * process.
 */
let connection: { path: string; db: Database } | undefined;

/** Creates the cache in `directory`. The database is opened lazily, on first use. */
export function openDerivedCache(directory: string): DerivedCache {
  const path = join(directory, 'derived.db');
  const unsaved = new Map<string, string>();
  let state: 'untried' | 'reset' | 'failed' = 'untried';
  if (!existsSync(path)) closeConnection();

  const tryWithDatabase = <Result>(callback: (db: Database) => Result): Result | undefined => {
    if (state === 'failed') return undefined;
    try {
      return callback(getConnection(path));
    } catch (error) {
      state = state === 'untried' && CORRUPTION_CODES.includes(getSqliteErrorCode(error) ?? 0) ? 'reset' : 'failed';
      closeConnection();
      if (state === 'reset')
        for (const suffix of ['', '-wal', '-shm']) ignoreErrors(() => rmSync(path + suffix, { force: true }));
      return tryWithDatabase(callback);
    }
  };

  const save = (): void => {
    if (unsaved.size > 0) tryWithDatabase((db) => db.transaction(() => writeCacheValues(db, unsaved)));
    unsaved.clear();
  };

  return {
    get<Value>(keys: string[]) {
      const lines = keys.length > 0 ? (tryWithDatabase((db) => readCacheLines(db, keys)) ?? []) : [];
      return keys.map((key, index) => {
        const json = extractVerifiedJson(key, lines[index] ?? '');
        return json === undefined ? undefined : (JSON.parse(json) as Value);
      });
    },
    set(key, value) {
      unsaved.set(key, JSON.stringify(value));
      if (unsaved.size >= WRITE_BATCH_SIZE) save();
    },
    save,
  };
}

function readCacheLines(db: Database, keys: string[]): string[] {
  const row = db.get<{ lines: string }>(LOOKUP_SQL, VERSION, JSON.stringify(keys));
  return String(row?.lines ?? '').split('\n');
}

function writeCacheValues(db: Database, values: Map<string, string>): void {
  if (db.get<{ bytes: number }>(USED_BYTES_SQL)!.bytes > LIMITS.derivedCacheBytes) db.exec('DELETE FROM derived');
  for (const [key, json] of values) {
    db.run('INSERT OR REPLACE INTO derived VALUES (?, ?)', VERSION + key, `${crc32(key + json)} ${json}`);
  }
}

/**
 * Returns the JSON in `line` if its checksum matches. SQLite does not detect corruption inside a value, and a wrong
 * token count or scan result would make the waybill incorrect.
 */
function extractVerifiedJson(key: string, line: string): string | undefined {
  const json = line.slice(line.indexOf(' ') + 1);
  return line !== '' && Number.parseInt(line) === crc32(key + json) ? json : undefined;
}

function getConnection(path: string): Database {
  if (connection?.path === path) return connection.db;
  closeConnection();
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  connection = { path, db: openDatabase(path, { timeout: BUSY_TIMEOUT_MS }) };
  connection.db.exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS derived (key TEXT PRIMARY KEY, line TEXT NOT NULL) WITHOUT ROWID`);
  return connection.db;
}

function closeConnection(): void {
  ignoreErrors(() => connection?.db.close());
  connection = undefined;
}
