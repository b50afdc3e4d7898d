// The scanner recognizes provider keys by their format. A plain password can be identified only from the file that
// defines it.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getLatestProjectTree } from '../config/project-tree.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Workspace } from '../contracts/waybill.ts';
import { ignoreErrors } from '../util/ignore-errors.ts';
import { isEnvFile } from './deny-list.ts';
import { extractSecretValues, hasSecretName, isUnnamedToken } from './secret-variables.ts';

export interface EnvAssignment {
  name: string;
  value: string;
  /** The parts of `value` that are secret wherever they occur. */
  secrets: string[];
}

/** Also matches an assignment that is commented out, since its value may still be valid. */
const ASSIGNMENT = /^[ \t#]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:(["'`])((?:\\.|(?!\2)[^\\])*)\2|(.*))/gm;
const TEMPLATE_NAMES = ['.env.example', '.env.sample', '.env.template', '.env.dist'];
const WORD_SEQUENCE = /^[a-z]+(?:[ ._-][a-z]+)*[_-]?\d{0,3}$/i;

/** Reads the environment files of the workspace and its origin checkout. */
export function readEnvAssignments({ root, origin }: Workspace): EnvAssignment[] {
  return [...new Set([root, origin])].flatMap((base) =>
    getLatestProjectTree(base).flatMap(({ directory, fileNames }) =>
      fileNames.some(isEnvFile) ? readDirectoryAssignments(join(base, directory), fileNames) : [],
    ),
  );
}

function readDirectoryAssignments(directory: string, fileNames: string[]): EnvAssignment[] {
  const parseFiles = (names: string[]): [string, string][] =>
    names.flatMap((name) => parseEnvFile(join(directory, name)));
  // A readable value that was copied from the template, such as `insecure-local-key`, is a default and not a secret.
  const defaults = new Set(
    parseFiles(fileNames.filter((name) => TEMPLATE_NAMES.includes(name))).flatMap(([, value]) =>
      WORD_SEQUENCE.test(value) ? [value] : [],
    ),
  );
  return parseFiles(fileNames.filter(isEnvFile))
    .filter(([, value]) => !defaults.has(value))
    .map(([name, value]) => ({
      name,
      value,
      secrets: extractSecretValues(value, hasSecretName(name) || isUnnamedToken(name, value)),
    }));
}

/** Returns each name with every value that a loader may read for it, since loaders disagree about `#` and escapes. */
function parseEnvFile(path: string): [name: string, value: string][] {
  return [...readEnvFile(path).matchAll(ASSIGNMENT)].flatMap(([, name, , quoted, unquoted = '']) => {
    const values =
      quoted === undefined
        ? [unquoted.replace(/\s#.*/, '').trim(), unquoted.replace(/#.*/, '').trim()]
        : [quoted, quoted.replaceAll('\\n', '\n').replace(/\\(["\\$])/g, '$1')];
    return [...new Set(values)].flatMap((value) => (value === '' ? [] : [[name!, value] as [string, string]]));
  });
}

/** Follows a symlink out of the workspace, because the text is used only for masking. Never opens a named pipe. */
function readEnvFile(path: string): string {
  const bytes = ignoreErrors(() => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LIMITS.fileOnDiskBytes ? readFileSync(path) : undefined;
  });
  // PowerShell's `>` writes UTF-16.
  return new TextDecoder(bytes?.[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes).replaceAll('\r\n', '\n');
}
