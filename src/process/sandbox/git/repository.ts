import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ignoreErrors } from '../../../util/ignore-errors.ts';
import { findRealPath } from '../paths.ts';

/** The real paths of one git repository. */
export interface Repository {
  root: string;
  gitDirectory: string;
  commonDirectory: string;
  /** The repository's own object directory, followed by its alternates. */
  objectDirectories: string[];
  hashAlgorithm: 'sha1' | 'sha256';
}

/** Runs git in the repository, inside a sandbox, since a command may have written its configuration. */
export type GitRunner = (
  args: string[],
  options?: { input?: string | Buffer; indexFile?: string; objectDirectory?: string },
) => Promise<Buffer>;

/** Locates the repository whose working tree is `root`, without starting git. */
export function findRepository(root: string): Repository | undefined {
  const entry = join(root, '.git');
  const isDirectory = ignoreErrors(() => statSync(entry).isDirectory());
  const gitDirectory = findRealPath(
    isDirectory ? entry : resolve(root, readText(entry).replace(/^gitdir: /, '') || entry),
  );
  if (!gitDirectory || !readText(join(gitDirectory, 'HEAD'))) return undefined;
  const commonDirectory = findRealPath(resolve(gitDirectory, readText(join(gitDirectory, 'commondir'))));
  const ownObjects = commonDirectory && findRealPath(join(commonDirectory, 'objects'));
  if (!ownObjects) return undefined;

  const objectDirectories = new Set([ownObjects]);
  for (const directory of objectDirectories) {
    for (const line of readText(join(directory, 'info', 'alternates')).split('\n')) {
      const alternate = line && !line.startsWith('#') && findRealPath(resolve(directory, line));
      if (alternate) objectDirectories.add(alternate);
    }
  }
  const usesSha256 = /^\s*objectformat\s*=\s*sha256/im.test(readText(join(commonDirectory, 'config')));
  return {
    root,
    gitDirectory,
    commonDirectory,
    objectDirectories: [...objectDirectories],
    hashAlgorithm: usesSha256 ? 'sha256' : 'sha1',
  };
}

/**
 * Locates a repository inside the workspace. A command may have created it, so it is accepted only if it stores its own
 * objects, or is the submodule that a read-only git directory assigns to `root`.
 */
export function findNestedRepository(root: string): Repository | undefined {
  const repository = findRepository(root);
  if (repository?.objectDirectories.join() !== `${repository?.gitDirectory}/objects`) return undefined;
  const { gitDirectory } = repository;
  const workTree = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(readText(join(gitDirectory, 'config')))?.[1];
  const isSubmodule = workTree && /\/modules\//.test(gitDirectory) && resolve(gitDirectory, workTree) === root;
  return gitDirectory === join(root, '.git') || isSubmodule ? repository : undefined;
}

/** Returns the roots of all the working trees of `repository`. */
export function listWorkingTrees({ commonDirectory }: Repository): string[] {
  const records = join(commonDirectory, 'worktrees');
  const gitFiles = (ignoreErrors(() => readdirSync(records)) ?? []).map((name) =>
    resolve(records, name, readText(join(records, name, 'gitdir'))),
  );
  return [commonDirectory, ...gitFiles].filter((path) => basename(path) === '.git').map((path) => dirname(path));
}

/** Returns the trimmed text of a regular file, or an empty string. Opening a FIFO would block. */
function readText(path: string): string {
  return ignoreErrors(() => (statSync(path).isFile() ? readFileSync(path, 'utf8').trim() : '')) ?? '';
}
