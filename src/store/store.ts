import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { getErrorCode, createOperationError, getErrorMessage, type WaybillError } from '../contracts/errors.ts';
import { ApprovalRepository } from './tables/approvals.ts';
import { AutomationRepository } from './tables/automations.ts';
import { BodyRepository } from './tables/bodies.ts';
import { CommandRepository } from './tables/commands.ts';
import { IpcRequestRepository } from './tables/ipc-requests.ts';
import { EventRepository } from './tables/events.ts';
import { LeaseRepository } from './tables/leases.ts';
import { MessageRepository } from './tables/messages.ts';
import { migrateStore } from './migrations.ts';
import { ProjectRepository } from './tables/projects.ts';
import { ReceiptRepository } from './tables/receipts.ts';
import { RequestRepository } from './tables/requests.ts';
import { RunRepository } from './tables/runs.ts';
import { ScheduleRepository } from './tables/schedules.ts';
import { type Database, openDatabase, SQLITE_CODES, getSqliteErrorCode } from './sqlite.ts';
import { ThreadRepository } from './tables/threads.ts';

/** The SQLite database that all Waybill processes share. Each change publishes its event in the same transaction. */
export interface Store {
  path: string;
  db: Database;
  now(): number;
  events: EventRepository;
  projects: ProjectRepository;
  threads: ThreadRepository;
  messages: MessageRepository;
  bodies: BodyRepository;
  runs: RunRepository;
  requests: RequestRepository;
  leases: LeaseRepository;
  approvals: ApprovalRepository;
  commands: CommandRepository;
  automations: AutomationRepository;
  schedules: ScheduleRepository;
  receipts: ReceiptRepository;
  ipcRequests: IpcRequestRepository;
}

export function openStore(path: string, now: () => number = Date.now): Store {
  const db = openStoreDatabase(path);
  const events = new EventRepository(db);
  const threads = new ThreadRepository(db, events, now);
  const bodies = new BodyRepository(db);
  const runs = new RunRepository(db, events, threads, bodies);
  return {
    path,
    db,
    now,
    events,
    threads,
    bodies,
    projects: new ProjectRepository(db),
    messages: new MessageRepository(db, events, threads, now),
    runs,
    commands: new CommandRepository(db, events, runs),
    requests: new RequestRepository(db, bodies),
    leases: new LeaseRepository(db),
    approvals: new ApprovalRepository(db, events, now),
    automations: new AutomationRepository(db, events),
    schedules: new ScheduleRepository(db, events),
    receipts: new ReceiptRepository(db),
    ipcRequests: new IpcRequestRepository(db),
  };
}

function openStoreDatabase(path: string): Database {
  let db: Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    createPrivateFile(path);
    db = openDatabase(path);
    migrateStore(db, path);
    enableWriteAheadLog(db);
    // secure_delete overwrites the bodies of a deleted thread, rather than only unlinking their pages.
    db.exec('PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON');
    return db;
  } catch (error) {
    db?.close();
    if (['EACCES', 'EROFS', 'EPERM', 'ENOSPC', 'ENOTDIR', 'EEXIST'].includes(getErrorCode(error) ?? '')) {
      throw createUnwritableStoreError(path, error);
    }
    throw translateStoreError(error, path) ?? error;
  }
}

/**
 * Creates `path` with mode 0600 if it is missing. An existing file is never opened here, because closing any descriptor
 * of an open store would release this process's locks on it.
 */
function createPrivateFile(path: string): void {
  try {
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error;
  }
}

/**
 * Enables WAL mode. Changing the journal mode ignores the busy timeout, so processes that create a store concurrently
 * must retry.
 */
function enableWriteAheadLog(db: Database): void {
  for (let attempt = 1; ; attempt++) {
    try {
      return db.exec('PRAGMA journal_mode = WAL');
    } catch (error) {
      if (getSqliteErrorCode(error) !== SQLITE_CODES.busy || attempt === 500) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

/** Converts a SQLite `error` that the user can fix to a `WaybillError`. Returns undefined for any other error. */
export function translateStoreError(error: unknown, path: string): WaybillError | undefined {
  switch (getSqliteErrorCode(error)) {
    case SQLITE_CODES.corrupt:
    case SQLITE_CODES.notADatabase:
      return createOperationError(
        'store_damaged',
        `${path} is damaged: ${getErrorMessage(error)}.`,
        'Restore a backup: waybill state restore FILE --replace',
      );
    case SQLITE_CODES.busy:
      return createOperationError(
        'store_busy',
        `Another process has kept ${path} locked.`,
        'Try again, or stop that process.',
      );
    case SQLITE_CODES.full:
    case SQLITE_CODES.io:
    case SQLITE_CODES.readOnly:
    case SQLITE_CODES.cannotOpen:
      return createUnwritableStoreError(path, error);
    default:
      return undefined;
  }
}

function createUnwritableStoreError(path: string, error: unknown): WaybillError {
  return createOperationError(
    'store_unwritable',
    `Cannot write ${path}: ${getErrorMessage(error)}.`,
    'Free some disk space, or set WAYBILL_HOME to a writable directory.',
  );
}
