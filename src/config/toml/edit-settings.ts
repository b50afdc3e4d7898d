import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { createOperationError, createUsageError, getErrorMessage } from '../../contracts/errors.ts';
import { hasHardLinks, writeAtomic } from '../../util/atomic-write.ts';
import { readSettingsFile, type SettingsFile } from './settings-file.ts';

const BOM = '\uFEFF';

/** Runs the synchronous `callback` under a lock that all Waybill processes share. */
export type ExclusiveRunner = <T>(callback: () => T) => T;

interface EditOptions {
  /** The mode for a newly created file. */
  newMode?: number;
  runExclusive?: ExclusiveRunner;
}

/**
 * Edits a settings file that is valid or absent. `transform` receives the text without its BOM. Nothing is written
 * unless `parse` accepts the result. If another process saves the file meanwhile, the edit is applied to its text.
 */
export async function editSettings<T>(
  path: string,
  parse: (source: SettingsFile) => Promise<T>,
  transform: (text: string, settings: T) => string | Promise<string>,
  options: EditOptions = {},
): Promise<void> {
  const source = readSettingsFile(path);
  const originalText = source?.text ?? '';
  const bom = originalText.startsWith(BOM) ? BOM : '';
  const text = bom + (await transform(originalText.slice(bom.length), await parse({ path, text: originalText })));
  if (text === originalText) return;
  await parse({ path, text });
  const { newMode, runExclusive = (callback) => callback() } = options;
  const isSaved = runExclusive(() => {
    // Another edit may have been saved while this one was being validated.
    if (readSettingsFile(path)?.text !== source?.text) return false;
    writeSettingsFile(path, text, source ? undefined : newMode);
    return true;
  });
  if (!isSaved) await editSettings(path, parse, transform, options);
}

export function writeSettingsFile(path: string, text: string, mode?: number): void {
  if (hasHardLinks(path))
    throw createOperationError(
      'hard_link',
      `${path} was not changed, because replacing it would break its hard links.`,
      'Edit it manually, or replace the hard links with symlinks.',
    );
  try {
    writeAtomic(path, text, { mode });
  } catch (error) {
    throw createOperationError(
      'write_failed',
      `${path} cannot be written: ${getErrorMessage(error)}`,
      'Check its permissions.',
    );
  }
}

/**
 * Throws if `file`, or a directory between `origin` and it, is a symlink that does not resolve inside `origin`. A cloned
 * repository could otherwise redirect the write to any path.
 */
export function assertNoExternalSymlink(origin: string, file: string): void {
  for (let path = file; path.length > origin.length; path = dirname(path)) {
    if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
    if (existsSync(path) && realpathSync(path).startsWith(realpathSync(origin) + sep)) continue;
    throw createUsageError(
      'outside_workspace',
      `${path} is a symlink that does not resolve inside the project.`,
      'Edit its target manually.',
    );
  }
}
