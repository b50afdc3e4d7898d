import { readFileSync, statSync } from 'node:fs';
import { getErrorCode, getErrorMessage, createUsageError, WaybillError } from '../../contracts/errors.ts';
import { formatBytes } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';

/** A settings file's text, with its BOM if it has one. */
export interface SettingsFile {
  path: string;
  text: string;
}

/** Reads the settings file at `path`. Returns null if it does not exist. */
export function readSettingsFile(path: string): SettingsFile | null {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return null;
    if (!stats.isFile()) throw createConfigError(`${path} is not a file.`, 'Rename or remove it.');
    if (stats.size > LIMITS.settingsFileBytes) {
      const limit = formatBytes(LIMITS.settingsFileBytes);
      throw createConfigError(
        `${path} is larger than ${limit}, the limit for a settings file.`,
        'Use globs for long lists.',
      );
    }
    return { path, text: new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(path)) };
  } catch (error) {
    if (error instanceof WaybillError) throw error;
    if (getErrorCode(error) === 'ENOTDIR') return null;
    if (error instanceof TypeError)
      throw createConfigError(`${path} is not UTF-8, which TOML requires.`, 'Save it as UTF-8.');
    throw createConfigError(`${path} cannot be read: ${getErrorMessage(error)}`, 'Check its permissions.');
  }
}

export function createConfigError(message: string, remedy?: string): WaybillError {
  return createUsageError('bad_config', message, remedy);
}

/** Why a key that people may try has no place in this kind of file, and what to do instead. */
export type ForbiddenKeyCheck = (key: string) => { cause: string; remedy: string } | undefined;
