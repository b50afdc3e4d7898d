import { existsSync, statSync } from 'node:fs';
import { indentLines } from '../../../app/format/table.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import {
  createBackupFile,
  BACKUP_EXCLUSIONS,
  type BackupManifest,
  restoreBackupFile,
  verifyBackupFile,
} from '../../../app/project/backup.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import { formatPlural } from '../../../contracts/text/format.ts';
import type { Cli } from '../../cli.ts';

export function handleStateBackup(cli: Cli, rawPath: string): void {
  const file = cli.resolvePath(rawPath);
  if (existsSync(file))
    throw createUsageError('file_exists', `${rawPath} already exists.`, 'Choose another name, or remove it first.');
  printBackupResult(cli, rawPath, createBackupFile(cli.app, file), 'Wrote', [
    'It holds the bodies of files that were sent, so keep it private.',
  ]);
}

export function handleStateVerify(cli: Cli, rawPath: string): void {
  printBackupResult(cli, rawPath, verifyBackupFile(cli.env, resolveExistingFile(cli, rawPath)), 'Verified');
}

export function handleStateRestore(cli: Cli, rawPath: string, options: { replace?: boolean }): void {
  assertNotInsideRun(cli.env, 'Restoring a backup');
  const { manifest, kept } = restoreBackupFile(cli.env, resolveExistingFile(cli, rawPath), options.replace ?? false);
  printBackupResult(cli, rawPath, manifest, 'Restored', kept ? [`What it replaced is in ${kept}`] : [], { kept });
}

function resolveExistingFile(cli: Cli, rawPath: string): string {
  if (!statSync(cli.resolvePath(rawPath), { throwIfNoEntry: false })?.isFile())
    throw createUsageError('missing', `${rawPath} is not a file.`);
  return cli.resolvePath(rawPath);
}

function printBackupResult(
  cli: Cli,
  file: string,
  manifest: BackupManifest,
  verb: string,
  extraLines: string[] = [],
  fields: object = {},
): void {
  const hasConfig = manifest.config !== null;
  const personal = manifest.personal?.map(({ path }) => path) ?? [];
  const personalCount = personal.length > 0 ? `, ${formatPlural(personal.length, 'personal file')}` : '';
  cli.printResult({ file, ...manifest, config: hasConfig, personal, left_out: BACKUP_EXCLUSIONS, ...fields }, [
    `${verb} ${file}: ${formatPlural(manifest.threads, 'thread')}${personalCount}${hasConfig ? ' and config.toml' : ''}, as of ${manifest.created_at} (format ${manifest.format}).`,
    'It leaves out:',
    ...indentLines([...BACKUP_EXCLUSIONS]),
    ...extraLines,
  ]);
}
