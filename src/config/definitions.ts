import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { GenericSchema } from 'valibot';
import {
  getErrorCode,
  getErrorMessage,
  convertErrorToProblem,
  WaybillError,
  type Problem,
} from '../contracts/errors.ts';
import { PROJECT_CONFIG_DIRECTORY, checkUserOnlyKey } from './project.ts';
import { createConfigError, readSettingsFile } from './toml/settings-file.ts';

/** One kind of `.waybill/DIRECTORY/ID.toml`. */
export interface DefinitionKind<T> {
  directory: string;
  /** Loads the schema. Called only when there is a file to validate. */
  loadSchema(): Promise<GenericSchema<unknown, T>>;
  /** Validates constraints that a schema cannot express, such as the absence of cycles among steps. */
  validate?(value: T): DefinitionIssue | undefined;
}

/** `cause` completes a sentence that starts with the key. */
export interface DefinitionIssue {
  key: (string | number)[];
  cause: string;
  remedy?: string;
}

/** `path` is project-relative. `text` is the file's content, or empty if it cannot be read. */
export type Definition<T> = { id: string; path: string; text: string } & (
  | { value: T & { id: string } }
  | { problem: Problem }
);

export const ID_PATTERN = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u;

/**
 * Loads every definition of `kind`, sorted by ID. An invalid file is listed with its problem, and the others still
 * load.
 */
export async function listDefinitions<T>(origin: string, kind: DefinitionKind<T>): Promise<Definition<T>[]> {
  const definitions: Definition<T>[] = [];
  for (const id of listDefinitionIds(origin, kind.directory)) definitions.push(await readDefinition(origin, kind, id));
  return definitions;
}

/** Loads the definition `id`. Returns null if it does not exist, and throws a usage error if it is invalid. */
export async function loadDefinition<T>(
  origin: string,
  kind: DefinitionKind<T>,
  id: string,
): Promise<Extract<Definition<T>, { value: unknown }> | null> {
  // Only a name from the directory listing is joined to the path, so `id` cannot resolve outside the directory.
  if (!listDefinitionIds(origin, kind.directory).includes(id)) return null;
  const definition = await readDefinition(origin, kind, id);
  if ('problem' in definition) throw new WaybillError('usage', definition.problem);
  return definition;
}

export function listDefinitionIds(origin: string, directory: string): string[] {
  const absolutePath = join(origin, PROJECT_CONFIG_DIRECTORY, directory);
  try {
    const names = readdirSync(absolutePath).filter((name) => name.endsWith('.toml') && !name.startsWith('.'));
    return names.map((name) => name.slice(0, -'.toml'.length)).sort();
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT' || getErrorCode(error) === 'ENOTDIR') return [];
    throw createConfigError(`${absolutePath} cannot be read: ${getErrorMessage(error)}`, 'Check its permissions.');
  }
}

async function readDefinition<T>(origin: string, kind: DefinitionKind<T>, id: string): Promise<Definition<T>> {
  const path = `${PROJECT_CONFIG_DIRECTORY}/${kind.directory}/${id}.toml`;
  let text = '';
  try {
    const source = readSettingsFile(join(origin, path));
    if (!source)
      throw createConfigError(`${path} is a symlink to a file that does not exist.`, 'Repair or remove the link.');
    text = source.text;
    if (!ID_PATTERN.test(id)) {
      throw createConfigError(
        `${path} has a file name that is not a valid ID.`,
        'Use only letters, digits, dots, dashes and underscores.',
      );
    }
    const [{ parseSettings }, schema] = await Promise.all([import('./toml/parse.ts'), kind.loadSchema()]);
    const value = await parseSettings({ path, text }, schema, checkUserOnlyKey);
    const issue = kind.validate?.(value);
    if (issue)
      throw (await import('./toml/validation-error.ts')).createInvalidKeyError(
        { path, text },
        issue.key,
        issue.cause,
        issue.remedy,
      );
    return { id, path, text, value: { ...value, id } };
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    return { id, path, text, problem: convertErrorToProblem(error) };
  }
}
