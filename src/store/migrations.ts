import { dirname } from 'node:path';
import { getHomePaths } from '../config/home.ts';
import { createOperationError } from '../contracts/errors.ts';
import { AUTOMATIONS_SCHEMA } from './tables/automations.ts';
import { writeBackup } from './backup/backup-file.ts';
import { COMMANDS_SCHEMA } from './tables/commands.ts';
import { IPC_REQUESTS_SCHEMA } from './tables/ipc-requests.ts';
import { REQUESTS_SCHEMA } from './migrations/requests.ts';
import { addSearchQuotes } from './migrations/search-quotes.ts';
import { addThreadSearch } from './migrations/thread-search.ts';
import { RECEIPTS_SCHEMA } from './tables/receipts.ts';
import { SCHEDULES_SCHEMA } from './tables/schedules.ts';
import { THREADS_SCHEMA } from './schema.ts';
import { SERVERS_SCHEMA } from './tables/servers.ts';
import { type Database, getSchemaVersion } from './sqlite.ts';

/** SQL, a function that rewrites rows, or a list of these that runs in order. */
export type Migration = string | ((db: Database) => void) | Migration[];

/** Entry N migrates a store from format N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly Migration[] = [
  [THREADS_SCHEMA, RECEIPTS_SCHEMA, IPC_REQUESTS_SCHEMA, SERVERS_SCHEMA, AUTOMATIONS_SCHEMA, SCHEDULES_SCHEMA].join(''),
  [REQUESTS_SCHEMA, COMMANDS_SCHEMA, addThreadSearch, addSearchQuotes],
];

/** Migrates `db` to the latest format. Backs up an existing store first, and throws without modifying a newer one. */
export function migrateStore(db: Database, path: string, migrations: readonly Migration[] = MIGRATIONS): void {
  const format = getSchemaVersion(db);
  if (format === migrations.length) return;
  if (format > migrations.length) {
    throw createOperationError(
      'store_too_new',
      `${path} has format ${format}, and this Waybill reads formats up to ${migrations.length}. It was not changed.`,
      'Upgrade Waybill, or restore an earlier backup: waybill state restore FILE --replace',
    );
  }
  if (format > 0)
    writeBackup(
      db,
      `${path}.format-${format}-${Date.now()}.backup`,
      getHomePaths({ WAYBILL_HOME: dirname(path) }).config,
    );
  db.transaction(() => {
    // Another process may have migrated while this one waited for the lock.
    const pending = migrations.slice(getSchemaVersion(db));
    applyMigration(db, pending);
    if (pending.length > 0) db.exec(`PRAGMA user_version = ${migrations.length}`);
  });
}

function applyMigration(db: Database, migration: Migration): void {
  if (typeof migration === 'string') db.exec(migration);
  else if (typeof migration === 'function') migration(db);
  else for (const step of migration) applyMigration(db, step);
}
