import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { getErrorCode, getErrorMessage, createUsageError } from '../contracts/errors.ts';
import type { Workspace } from '../contracts/waybill.ts';

/**
 * Returns the workspace that contains `directory`: the nearest git checkout, else the nearest directory with a project
 * file, else `directory` itself. Reads git's files instead of spawning git, because every command makes this call.
 */
export function locateWorkspace(directory: string): Workspace {
  const startDirectory = resolveRealDirectory(directory);
  const directories = getDirectoryAndAncestors(startDirectory);
  for (const root of directories) {
    const gitDir = findGitDirectory(root);
    if (gitDir === null) continue;
    const origin = findMainCheckout(gitDir) ?? root;
    return { origin, root, kind: origin === root ? 'checkout' : 'worktree' };
  }
  const root =
    directories.find((candidate) => existsSync(join(candidate, '.waybill', 'project.toml'))) ?? startDirectory;
  return { origin: root, root, kind: 'checkout' };
}

/** Returns the git directory of the checkout at `root`, or null if `root` is not the top level of a checkout. */
export function findGitDirectory(root: string): string | null {
  const dotGit = join(root, '.git');
  if (existsSync(join(dotGit, 'HEAD'))) return dotGit;
  if (!existsSync(dotGit) || !statSync(dotGit).isFile()) return null;
  const target = /^gitdir: (.+)/.exec(readFileSync(dotGit, 'utf8'))?.[1];
  return target !== undefined && existsSync(resolve(root, target, 'HEAD')) ? resolve(root, target) : null;
}

/** Returns the git directory that a worktree shares with its main checkout. */
export function resolveGitCommonDirectory(gitDir: string): string {
  const commonDirFile = join(gitDir, 'commondir');
  return existsSync(commonDirFile) ? resolve(gitDir, readFileSync(commonDirFile, 'utf8').trim()) : gitDir;
}

/**
 * Returns the main checkout of a worktree. Returns null for a main checkout, a submodule, and a worktree of a bare
 * repository, since each is a separate project.
 */
function findMainCheckout(gitDir: string): string | null {
  const commonDir = resolveGitCommonDirectory(gitDir);
  if (commonDir === gitDir || basename(commonDir) !== '.git' || !existsSync(commonDir)) return null;
  return realpathSync.native(dirname(commonDir));
}

function resolveRealDirectory(directory: string): string {
  const remedy = 'Specify an existing directory with -C.';
  let realPath: string;
  try {
    realPath = realpathSync.native(directory);
  } catch (error) {
    const cause = getErrorCode(error) === 'ENOENT' ? 'does not exist' : `cannot be opened: ${getErrorMessage(error)}`;
    throw createUsageError('no_folder', `The directory ${directory} ${cause}.`, remedy);
  }
  if (!statSync(realPath).isDirectory())
    throw createUsageError('no_folder', `${directory} is not a directory.`, remedy);
  return realPath;
}

function getDirectoryAndAncestors(directory: string): string[] {
  return dirname(directory) === directory ? [directory] : [directory, ...getDirectoryAndAncestors(dirname(directory))];
}
