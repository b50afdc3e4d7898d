// Files are withheld by path, but the same file can have a second path that no pattern matches.
// Read errors are ignored here, because a file that cannot be read cannot be sent either.
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ignoreErrors } from '../util/ignore-errors.ts';
import { readDirectoryEntries, walkProjectTree } from './project-tree.ts';

/**
 * Returns `patterns` plus patterns for their aliases: symlink targets, and the same paths in each worktree nested in
 * `root`.
 */
export function expandPatternAliases(root: string, patterns: string[]): string[] {
  const anchored = patterns.filter((pattern) => pattern.includes('/'));
  const targets = [...patterns, ...listEnvFileSymlinks(root)].flatMap((pattern) =>
    resolvePatternSymlinks(root, pattern),
  );
  const worktreePatterns = (anchored.length + targets.length > 0 ? listNestedWorktrees(root) : []).flatMap(
    (directory) => [...anchored, ...targets].map((pattern) => `${directory}/${pattern.replace(/^\//, '')}`),
  );
  return [...new Set([...patterns, ...targets, ...worktreePatterns])];
}

/** Lists the directories below `root`, at any depth, that have a `.waybill` directory. */
export function listNestedProjectCandidates(root: string, cacheDirectory?: string): string[] {
  return walkProjectTree(root, cacheDirectory).flatMap(({ directory, directoryNames, fileNames }) =>
    directory !== '' && (directoryNames.includes('.waybill') || fileNames.includes('.waybill'))
      ? [directory.slice(0, -1)]
      : [],
  );
}

/** Lists symlinks such as `.env -> config/dev`. Git usually ignores them, so no file listing would include them. */
function listEnvFileSymlinks(root: string): string[] {
  return readDirectoryEntries(root)
    .filter((entry) => entry.isSymbolicLink() && /^\.env(?!.*(?:example|sample|template|dist)$)/i.test(entry.name))
    .map((entry) => entry.name);
}

function resolvePatternSymlinks(root: string, pattern: string): string[] {
  const segments = pattern.split('/');
  const wildcardIndex = segments.findIndex((name) => /[*?[{]/.test(name));
  const literalPrefix = segments.splice(0, wildcardIndex === -1 ? segments.length : wildcardIndex).join('/');
  const resolvedPrefix = literalPrefix && resolveRelativeRealPath(root, join(root, literalPrefix));
  // The leading slash prevents a bare name from matching in every directory.
  return resolvedPrefix && resolvedPrefix !== literalPrefix ? [['', resolvedPrefix, ...segments].join('/')] : [];
}

function listNestedWorktrees(root: string): string[] {
  const metadataDirectory = join(root, '.git', 'worktrees');
  return (ignoreErrors(() => readdirSync(metadataDirectory)) ?? []).flatMap((name) => {
    const dotGit = ignoreErrors(() => readFileSync(join(metadataDirectory, name, 'gitdir'), 'utf8').trim());
    return (dotGit && resolveRelativeRealPath(root, dirname(resolve(metadataDirectory, name, dotGit)))) || [];
  });
}

/**
 * Returns the real path of `absolutePath`, relative to `root`. Returns an empty string for `root` itself, a missing
 * path or a path outside `root`.
 */
function resolveRelativeRealPath(root: string, absolutePath: string): string {
  const path = relative(root, ignoreErrors(() => realpathSync.native(absolutePath)) ?? root);
  return isAbsolute(path) || path.split(sep)[0] === '..' ? '' : path.replaceAll(sep, '/');
}
