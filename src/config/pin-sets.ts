import { join } from 'node:path';
import { createUsageError } from '../contracts/errors.ts';
import type { PinSet } from '../contracts/schemas/pin-set.ts';
import { writeAtomic } from '../util/atomic-write.ts';
import { findClosestMatch } from '../util/closest-match.ts';
import { computeDigest } from '../util/digest.ts';
import { ID_PATTERN, listDefinitionIds, loadDefinition, type DefinitionKind } from './definitions.ts';
import { PROJECT_CONFIG_DIRECTORY } from './project.ts';
import { readSettingsFile } from './toml/settings-file.ts';
import { formatTomlString } from './toml/edit.ts';

const PIN_SET_KIND: DefinitionKind<PinSet> = {
  directory: 'sets',
  loadSchema: async () => (await import('../contracts/schemas/pin-set.ts')).pinSetSchema,
};

export function listPinSetNames(origin: string): string[] {
  return listDefinitionIds(origin, PIN_SET_KIND.directory);
}

/** Loads the set `name`. Throws a usage error if it is missing or invalid. */
export async function loadPinSet(origin: string, name: string): Promise<PinSet> {
  const definition = await loadDefinition(origin, PIN_SET_KIND, name);
  if (definition) return definition.value;
  const names = listPinSetNames(origin);
  const closestName = findClosestMatch(name, names);
  const defaultRemedy =
    names.length > 0 ? `The sets are: ${names.join(', ')}.` : `Create it with: waybill pin --save ${name}`;
  throw createUsageError(
    'unknown_set',
    `There is no pin set named "${name}".`,
    closestName ? `Did you mean "${closestName}"?` : defaultRemedy,
  );
}

export function assertValidSetName(name: string): void {
  if (ID_PATTERN.test(name)) return;
  throw createUsageError(
    'bad_usage',
    `${JSON.stringify(name)} is not a valid name for a pin set.`,
    'Use only letters, digits, dots, dashes and underscores.',
  );
}

/**
 * Writes the set `name`, keeping its description. A different earlier file is first copied into `backupDirectory`, since
 * it may have uncommitted edits. Returns the project-relative path and the path of that copy.
 */
export async function writePinSet(
  origin: string,
  name: string,
  set: PinSet,
  backupDirectory: string,
): Promise<{ path: string; backup: string | null }> {
  assertValidSetName(name);
  const [{ assertNoExternalSymlink, writeSettingsFile }, { parseSettings }] = await Promise.all([
    import('./toml/edit-settings.ts'),
    import('./toml/parse.ts'),
  ]);
  const path = `${PROJECT_CONFIG_DIRECTORY}/${PIN_SET_KIND.directory}/${name}.toml`;
  assertNoExternalSymlink(origin, join(origin, path));
  const previous = readSettingsFile(join(origin, path));
  const description = previous && (await loadPinSet(origin, name).catch(() => null))?.description;
  const text = formatPinSet({ ...set, description: description ?? undefined });
  await parseSettings({ path, text }, await PIN_SET_KIND.loadSchema());
  if (previous?.text === text) return { path, backup: null };
  const backup = previous && join(backupDirectory, `${name}-${computeDigest(previous.text).slice(-8)}.toml`);
  if (previous && backup) writeAtomic(backup, previous.text);
  writeSettingsFile(join(origin, path), text);
  return { path, backup };
}

/** Formats one entry on each line, so that the file's diffs are easy to review. */
function formatPinSet({ description, pins, notes }: PinSet): string {
  const formatList = (key: string, items: string[]): string =>
    items.length > 0 ? `${key} = [\n${items.map((item) => `  ${item},\n`).join('')}]\n` : '';
  const entries = pins.map(({ path, view, drop }) =>
    drop || view !== 'full'
      ? `{ path = ${formatTomlString(path)}, ${drop ? 'drop = true' : `view = "${view}"`} }`
      : formatTomlString(path),
  );
  const header = description === undefined ? '' : `description = ${formatTomlString(description)}\n`;
  return header + formatList('pins', entries) + formatList('notes', notes.map(formatTomlString));
}
