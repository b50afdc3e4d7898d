// The SQLite file of one workspace's index. It holds no file bodies and can be deleted at any time.
import { rmSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { type Database, getSchemaVersion, openDatabase } from '../../store/sqlite.ts';

export const IN_MEMORY = ':memory:';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY AUTOINCREMENT, header BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS postings (
    segment INTEGER, key TEXT, list BLOB NOT NULL, PRIMARY KEY (segment, key)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS files (
    segment INTEGER, document INTEGER, chunk_lengths BLOB NOT NULL, phrase_filter BLOB NOT NULL, outline TEXT NOT NULL,
    PRIMARY KEY (segment, document));
  CREATE TABLE IF NOT EXISTS commits (
    document INTEGER PRIMARY KEY, hash TEXT NOT NULL, subject TEXT NOT NULL, paths TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS history (id INTEGER PRIMARY KEY, header BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS tree (id INTEGER PRIMARY KEY, signature INTEGER);
  PRAGMA user_version = 1`;

export interface IndexDatabase extends Database {
  /** Runs `callback` on one consistent version of the index, whatever other processes commit meanwhile. */
  readTransaction<Result>(callback: () => Result): Result;
}

export function openIndexDatabase(path: string, busyTimeoutMs: number): IndexDatabase {
  const database = openDatabase(path, { timeout: busyTimeoutMs });
  try {
    database.exec('PRAGMA synchronous = OFF; PRAGMA page_size = 8192; PRAGMA journal_mode = WAL');
    if (getSchemaVersion(database) === 0) {
      database.transaction(() => database.exec(SCHEMA));
    }
  } catch (error) {
    database.close();
    throw error;
  }
  return {
    ...database,
    readTransaction(callback) {
      database.exec('BEGIN');
      const result = callback();
      database.exec('COMMIT');
      return result;
    },
  };
}

export function deleteDatabase(path: string): void {
  for (const suffix of ['', '-wal', '-shm']) rmSync(path + suffix, { force: true, recursive: true });
}

/** Appends a checksum, because SQLite does not detect corruption inside a value. */
export function encodeValue(value: unknown): Uint8Array {
  const bytes = serialize(value);
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32LE(crc32(bytes));
  return Buffer.concat([bytes, checksum]);
}

export function decodeValue<Value>(stored: Uint8Array): Value {
  if (stored.length > 4) {
    const bytes = stored.subarray(0, -4);
    const checksum = new DataView(stored.buffer, stored.byteOffset).getUint32(bytes.length, true);
    if (crc32(bytes) === checksum) return deserialize(bytes) as Value;
  }
  throw new Error('A value in the search index fails its checksum.');
}
