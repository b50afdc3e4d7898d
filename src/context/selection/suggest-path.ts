import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findClosestMatch } from '../../util/closest-match.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { listFiles } from '../../workspace/fs/list-files.ts';

/**
 * Returns the remedy for the nonexistent path `missing`. For a name that differs only by look-alike characters, it
 * includes an ASCII glob.
 */
export async function getMissingPathRemedy(root: string, missing: string): Promise<string> {
  const suggestion = await suggestPath(root, missing);
  if (!suggestion) return 'Check the path.';
  if (suggestion.normalize('NFKC') !== missing.normalize('NFKC')) return `Did you mean ${suggestion}?`;
  const differingCharacters = [...new Set(suggestion)].filter((character) => !missing.includes(character));
  const codes = differingCharacters.map(
    (character) => `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`,
  );
  const asciiPattern = suggestion.replace(/[^ -~]/g, '?');
  const cause =
    differingCharacters.length > 0 ? `has ${codes.join(', ')}` : 'has plain characters where yours has look-alikes';
  return `Did you mean ${suggestion}? That name ${cause}. You can type it as "${asciiPattern}".`;
}

/**
 * Returns the existing path that `missing` most likely means: a close spelling, or the same name in another directory.
 */
async function suggestPath(root: string, missing: string): Promise<string | undefined> {
  let path: string | undefined = '.';
  for (const name of missing.split('/')) {
    const names = readDirectoryNames(join(root, path));
    const match: string | undefined = names.includes(name) ? name : findClosestMatch(name, names);
    path = match && posix.join(path, match);
    if (!path) break;
  }
  if (path && path !== missing) return path;
  const name = posix.basename(missing);
  const files = await listFiles(root, '.', { limit: LIMITS.selectedFiles });
  return files.find((file) => file !== missing && posix.basename(file) === name);
}

function readDirectoryNames(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}
