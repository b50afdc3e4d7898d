// A backup is a SQLite snapshot, then a JSON manifest, then a fixed-size trailer: the manifest's length, the SHA-256 of
// everything before the trailer, and a magic string. It is read and written in chunks, so memory use does not grow with
// the store.
import { createHash, type Hash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { VERSION } from '../../util/installation.ts';
import { withTempDirectory } from '../../util/temp-files.ts';
import { createOperationError, getErrorMessage, type WaybillError } from '../../contracts/errors.ts';
import { findInvalidPath, type PersonalFile, readPersonalFiles } from './personal-files.ts';
import { type Database, getSchemaVersion, openDatabase, SQLITE_CODES, getSqliteErrorCode } from '../sqlite.ts';

export interface BackupManifest {
  version: string;
  format: number;
  created_at: string;
  threads: number;
  /** `config.toml` in base64, if there was one. */
  config: string | null;
  /** The personal rules, skills and commands. Absent in a backup of format 1. */
  personal?: PersonalFile[];
}

export const BACKUP_EXCLUSIONS: readonly string[] = [
  'worktrees, and their unapplied changes',
  "each project's own .waybill directory, which belongs in its repository",
  'API keys, which Waybill never stores',
  "other agents' own sessions and logins",
  'the OAuth tokens of MCP servers',
  'node_modules directories and symlink targets in personal skills and commands',
  'the disposable cache',
];

const MAGIC = 'WAYBILL-BACKUP-1';
const LENGTH_DIGITS = 12;
const TRAILER_PATTERN = new RegExp(`^(\\d{${LENGTH_DIGITS}})([0-9a-f]{64})${MAGIC}$`);
const TRAILER_BYTES = LENGTH_DIGITS + 64 + MAGIC.length;
const CHUNK_BYTES = 1 << 20;

/**
 * Writes a consistent snapshot to `target`, even during concurrent writes. The file appears only when it is complete.
 * It includes the personal files in `homeDirectory`, if that is set.
 */
export function writeBackup(db: Database, target: string, configPath: string, homeDirectory?: string): BackupManifest {
  const personal = homeDirectory === undefined ? undefined : loadPersonalFiles(homeDirectory);
  try {
    return writeSnapshot(db, target, configPath, personal);
  } catch (error) {
    // SQLite's error does not identify which of the two files failed. Only the copy is written, and only the store is
    // read.
    if (getSqliteErrorCode(error) === SQLITE_CODES.corrupt || getSqliteErrorCode(error) === SQLITE_CODES.busy)
      throw error;
    throw createOperationError(
      'unwritable',
      `Cannot write ${target}: ${getErrorMessage(error)}.`,
      'Free some disk space, or specify another file.',
    );
  }
}

function loadPersonalFiles(homeDirectory: string): PersonalFile[] {
  try {
    return readPersonalFiles(homeDirectory);
  } catch (error) {
    throw createOperationError(
      'unreadable',
      `No backup was written: ${getErrorMessage(error)}.`,
      `Move that file out of ${homeDirectory}, or replace it with a symlink.`,
    );
  }
}

function writeSnapshot(db: Database, target: string, configPath: string, personal?: PersonalFile[]): BackupManifest {
  // SQLite creates a journal next to the copy, so the copy gets its own directory.
  return withTempDirectory(dirname(target), (directory) => {
    const tempPath = join(directory, 'backup');
    writeFileSync(tempPath, '', { mode: 0o600 });
    db.run('VACUUM INTO ?', tempPath);
    const manifest: BackupManifest = {
      version: VERSION,
      format: getSchemaVersion(db),
      threads: db.get<{ n: number }>('SELECT count(*) AS n FROM threads')?.n ?? 0,
      created_at: new Date().toISOString(),
      config: existsSync(configPath) ? readFileSync(configPath, 'base64') : null,
      personal,
    };
    withOpenFile(tempPath, 'a+', (fd) => {
      const json = Buffer.from(JSON.stringify(manifest));
      const digest = hashFilePrefix(fd, fstatSync(fd).size).update(json).digest('hex');
      writeFileSync(
        fd,
        Buffer.concat([json, Buffer.from(String(json.length).padStart(LENGTH_DIGITS, '0') + digest + MAGIC)]),
      );
      fsyncSync(fd);
    });
    renameSync(tempPath, target);
    return manifest;
  });
}

/**
 * Copies the store in the backup at `path` to `stagedPath`, and verifies the backup's checksum and the store's
 * integrity.
 */
export function unpackBackup(path: string, stagedPath: string): BackupManifest {
  const manifest = withOpenFile(path, 'r', (fd): BackupManifest => {
    const { size } = fstatSync(fd);
    const [, length, digest] =
      TRAILER_PATTERN.exec(readByteRange(fd, size - TRAILER_BYTES, TRAILER_BYTES).toString('latin1')) ?? [];
    const storeBytes = size - TRAILER_BYTES - Number(length);
    if (!(storeBytes > 0)) throw createDamagedBackupError(path, 'it is not a Waybill backup, or its end is missing');
    if (hashFilePrefix(fd, size - TRAILER_BYTES).digest('hex') !== digest)
      throw createDamagedBackupError(path, 'its bytes do not match its checksum');
    withOpenFile(stagedPath, 'w', (outputFd) => {
      for (const chunk of readChunks(fd, storeBytes)) writeFileSync(outputFd, chunk);
      fsyncSync(outputFd);
    });
    return JSON.parse(readByteRange(fd, storeBytes, Number(length)).toString());
  });
  const invalidPath = findInvalidPath(manifest.personal ?? []);
  if (invalidPath !== undefined) throw createDamagedBackupError(path, `it has the invalid path ${invalidPath}`);
  try {
    using db = openDatabase(stagedPath);
    const result = db.get<{ integrity_check: string }>('PRAGMA integrity_check(1)')?.integrity_check;
    if (result !== 'ok') throw new Error(result);
  } catch (error) {
    throw createDamagedBackupError(path, `the store in it is damaged (${getErrorMessage(error)})`);
  }
  return manifest;
}

function withOpenFile<T>(path: string, flags: string, callback: (fd: number) => T): T {
  const fd = openSync(path, flags, 0o600);
  try {
    return callback(fd);
  } finally {
    closeSync(fd);
  }
}

function hashFilePrefix(fd: number, byteCount: number): Hash {
  const hash = createHash('sha256');
  for (const chunk of readChunks(fd, byteCount)) hash.update(chunk);
  return hash;
}

/** Yields the first `byteCount` bytes of `fd` in chunks. Each chunk is valid only until the next one is requested. */
function* readChunks(fd: number, byteCount: number): Iterable<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let offset = 0; offset < byteCount; offset += CHUNK_BYTES)
    yield buffer.subarray(0, readSync(fd, buffer, 0, Math.min(CHUNK_BYTES, byteCount - offset), offset));
}

function readByteRange(fd: number, position: number, byteCount: number): Buffer {
  const buffer = Buffer.alloc(byteCount);
  if (position >= 0) readSync(fd, buffer, 0, byteCount, position);
  return buffer;
}

function createDamagedBackupError(path: string, cause: string): WaybillError {
  return createOperationError(
    'backup_damaged',
    `${path} cannot be used: ${cause}. Nothing was changed.`,
    'Use another backup.',
  );
}
