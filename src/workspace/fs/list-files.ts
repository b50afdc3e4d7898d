import { accessSync, constants, existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { getErrorCode } from '../../contracts/errors.ts';
import { runGit, readGitRecords, tryRunGit } from '../git/exec.ts';
import type { IgnoredPath, ListOptions } from './listing-types.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';

/**
 * Lists the files and symlinks under `directory`, applying git's ignore rules inside or outside a repository. The paths
 * are sorted and project-relative.
 */
export async function listFiles(root: string, directory: string = '.', options: ListOptions = {}): Promise<string[]> {
  if (findRepositoryRoot(root, directory) === null)
    return (await listWithoutGit(root, directory, options)).files.sort();
  const files = await listWithGit(root, directory, options.nested ?? false);
  return (options.keep ? files.filter(options.keep) : files).sort();
}

/**
 * Lists the paths under `directory` that `listFiles` excludes. An ignored directory is one entry, ending in a slash.
 */
export async function listIgnoredPaths(root: string, directory: string = '.'): Promise<IgnoredPath[]> {
  if (findRepositoryRoot(root, directory) === null) return (await listWithoutGit(root, directory, {})).ignored;
  const pathspec = `:(literal)${directory}`;
  const input = await runGit(root, ['ls-files', '-zoi', '--exclude-standard', '--directory', '--', pathspec]);
  const fields = (await tryRunGit(root, ['check-ignore', '-zv', '--stdin'], { input })).stdout.toString().split('\0');
  const ignored: IgnoredPath[] = [];
  for (let index = 0; index + 3 < fields.length; index += 4) {
    const [source = '', , pattern = '', path = ''] = fields.slice(index, index + 4);
    if (!pattern.startsWith('!')) ignored.push({ path, source, pattern });
  }
  return ignored;
}

/** Returns whether permissions prevent listing or entering the directory at `absolutePath`. */
export function isDirectoryInaccessible(absolutePath: string): boolean {
  try {
    accessSync(absolutePath, constants.R_OK | constants.X_OK);
    return false;
  } catch (error) {
    return getErrorCode(error) === 'EACCES';
  }
}

/** Returns the root of the nearest repository that contains `directory`, or null. */
function findRepositoryRoot(root: string, directory: string): string | null {
  if (existsSync(join(root, directory, '.git'))) return directory;
  return directory === '.' ? null : findRepositoryRoot(root, posix.dirname(directory));
}

async function listWithoutGit(
  root: string,
  directory: string,
  options: ListOptions,
): Promise<{ files: string[]; ignored: IgnoredPath[] }> {
  const { walkDirectory } = await import('./walk.ts');
  return walkDirectory(root, directory, options);
}

/**
 * Lists files by running git in `directory` itself, so that its name is never parsed as a pathspec and a submodule
 * lists its own files.
 */
async function listWithGit(root: string, directory: string, nested: boolean): Promise<string[]> {
  if (isDirectoryInaccessible(join(root, directory))) return nested ? [directory] : [];
  const prefix = directory === '.' ? '' : `${directory}/`;
  const repositoryRoot = findRepositoryRoot(root, directory) ?? '.';
  const files = new Set<string>();
  const records = await readGitRecords(join(root, directory), ['ls-files', '-zcodst', '--exclude-standard'], {
    // Git skips a directory that it cannot open and reports it only in a warning, which must be in English to be
    // parsed.
    env: { LC_ALL: 'C' },
    onWarnings(text) {
      for (const [, name = ''] of nested ? text.matchAll(/could not open directory '(.+)\/'/g) : [])
        files.add(posix.join(repositoryRoot, name));
    },
  });
  // Each record is `? PATH` or `TAG MODE OBJECT STAGE<tab>PATH`. A deleted file appears twice, the second time tagged
  // R. A nested repository or worktree ends in a slash.
  for (let index = 0; index < records.length; index++) {
    if (index % 1024 === 0) await yieldToEventLoop();
    const record = records[index]!;
    const tag = record[0];
    const path = prefix + record.slice(tag === '?' ? 2 : record.indexOf('\t') + 1);
    const isSubmodule = tag !== '?' && record.startsWith('160000', 2);
    if (tag === 'R') files.delete(path);
    else if (isSubmodule && existsSync(join(root, path, '.git'))) {
      for (const file of await listWithGit(root, path, nested)) files.add(file);
    } else if (isSubmodule || path.endsWith('/')) {
      if (nested) files.add(path.replace(/\/$/, ''));
    } else if (tag !== 'S' || lstatSync(join(root, path), { throwIfNoEntry: false })) files.add(path);
  }
  return [...files];
}
