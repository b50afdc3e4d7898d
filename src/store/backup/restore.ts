import { copyFileSync, existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { HomePaths } from '../../config/home.ts';
import { completePendingRestore, writeRestoreJournal } from '../../config/restore-journal.ts';
import { withTempDirectory } from '../../util/temp-files.ts';
import { createOperationError, createRefusalError } from '../../contracts/errors.ts';
import { MIGRATIONS } from '../migrations.ts';
import { openDatabase, SQLITE_CODES, getSqliteErrorCode } from '../sqlite.ts';
import { type BackupManifest, unpackBackup } from './backup-file.ts';
import { listChangedEntries, writePersonalFiles } from './personal-files.ts';

/** Verifies that the backup at `path` is intact, and that this version of Waybill can restore it. */
export function verifyBackup(path: string): BackupManifest {
  return withTempDirectory(tmpdir(), (directory) => unpackCompatibleBackup(path, join(directory, 'state.db')));
}

/**
 * Installs the backup at `path` with one rename, after copying the state that it replaces. It never reads the current
 * store, which may be corrupt or too new. `kept` is the directory of that copy, and receives the replaced personal
 * files.
 */
export function restoreBackup(
  checkoutRoot: HomePaths,
  path: string,
  replace: boolean,
): { manifest: BackupManifest; kept: string | null } {
  return withTempDirectory(checkoutRoot.root, (directory) => {
    const stagedPath = join(directory, 'state.db');
    const manifest = unpackCompatibleBackup(path, stagedPath);
    const config = manifest.config === null ? null : Buffer.from(manifest.config, 'base64');
    const configDiffers =
      config !== null && !(existsSync(checkoutRoot.config) && config.equals(readFileSync(checkoutRoot.config)));
    const changedEntries = listChangedEntries(checkoutRoot.root, manifest.personal ?? []);
    const replacedEntries = changedEntries.filter((entry) =>
      lstatSync(join(checkoutRoot.root, entry), { throwIfNoEntry: false }),
    );
    const wouldOverwrite =
      existsSync(checkoutRoot.store) ||
      (configDiffers && existsSync(checkoutRoot.config)) ||
      replacedEntries.length > 0;
    if (wouldOverwrite && !replace)
      throw createRefusalError(
        'state_exists',
        `${checkoutRoot.root} already contains state. Nothing was changed.`,
        'Add --replace. A copy of the replaced state is kept.',
      );

    disableUnfinishedRuns(stagedPath);
    if (changedEntries.length > 0) writePersonalFiles(directory, manifest.personal!);
    const kept = wouldOverwrite ? archiveCurrentState(checkoutRoot, join(directory, 'kept')) : null;
    if (configDiffers) writeRestoreJournal(checkoutRoot, stagedPath, config);
    // A write-ahead log left by the old store would be replayed into the restored one.
    for (const suffix of ['-wal', '-shm']) rmSync(checkoutRoot.store + suffix, { force: true });
    renameSync(stagedPath, checkoutRoot.store);
    completePendingRestore(checkoutRoot);
    for (const entry of changedEntries) {
      if (replacedEntries.includes(entry)) renameSync(join(checkoutRoot.root, entry), join(kept!, entry));
      renameSync(join(directory, entry), join(checkoutRoot.root, entry));
    }
    return { manifest, kept };
  });
}

function unpackCompatibleBackup(path: string, stagedPath: string): BackupManifest {
  const manifest = unpackBackup(path, stagedPath);
  if (manifest.format <= MIGRATIONS.length) return manifest;
  throw createOperationError(
    'backup_too_new',
    `${path} is intact, but has format ${manifest.format}, and this Waybill reads formats up to ${MIGRATIONS.length}. Nothing was changed.`,
    `Use Waybill ${manifest.version} or later.`,
  );
}

/**
 * Prevents the unfinished runs in the backup from starting automatically, since they have probably run after it was
 * created.
 */
function disableUnfinishedRuns(stagedPath: string): void {
  using db = openDatabase(stagedPath);
  db.exec(
    `UPDATE leases SET holder = NULL; UPDATE runs SET status = 'running' WHERE status = 'queued';
     UPDATE automation_runs SET cancel = 1 WHERE status = 'running'`,
  );
}

/**
 * Copies the current store and config, and returns the copy's directory. It gets its final name only when complete, so
 * that a partial copy is never restored.
 */
function archiveCurrentState(checkoutRoot: HomePaths, stagingDirectory: string): string {
  if (existsSync(checkoutRoot.store)) assertStoreNotInUse(checkoutRoot.store);
  mkdirSync(stagingDirectory, { mode: 0o700 });
  for (const file of [checkoutRoot.store, `${checkoutRoot.store}-wal`, checkoutRoot.config])
    if (existsSync(file)) copyFileSync(file, join(stagingDirectory, basename(file)));
  const directory = join(checkoutRoot.root, `replaced-${new Date().toISOString().replaceAll(/[:.]/g, '-')}`);
  renameSync(stagingDirectory, directory);
  return directory;
}

/** Throws if another process has the store open. Closing the only connection also checkpoints the write-ahead log. */
function assertStoreNotInUse(storePath: string): void {
  try {
    using db = openDatabase(storePath, { timeout: 1000 });
    db.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT');
  } catch (error) {
    const code = getSqliteErrorCode(error);
    if (code === SQLITE_CODES.busy)
      throw createRefusalError(
        'store_in_use',
        'Another Waybill process has the store open. Nothing was changed.',
        'Stop the workbench, chats and runs first.',
      );
    if (code !== SQLITE_CODES.corrupt && code !== SQLITE_CODES.notADatabase) throw error;
  }
}
