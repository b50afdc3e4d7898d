import { existsSync } from 'node:fs';
import { getHomePaths } from '../../config/home.ts';
import type { Env } from '../../contracts/settings.ts';
import { type BackupManifest, writeBackup } from '../../store/backup/backup-file.ts';
import { restoreBackup, verifyBackup } from '../../store/backup/restore.ts';
import type { App } from '../app.ts';
import { openHome } from '../open-app.ts';

export { BACKUP_EXCLUSIONS, type BackupManifest } from '../../store/backup/backup-file.ts';

export function createBackupFile(app: App, file: string): BackupManifest {
  return writeBackup(app.store.db, file, app.home.config, app.home.root);
}

export function verifyBackupFile(env: Env, file: string): BackupManifest {
  // Verification uses a temporary copy. Opening the home registers it for removal if this process is killed.
  if (existsSync(getHomePaths(env).root)) openHome(env);
  return verifyBackup(file);
}

export function restoreBackupFile(env: Env, file: string, replace: boolean): ReturnType<typeof restoreBackup> {
  return restoreBackup(openHome(env), file, replace);
}
