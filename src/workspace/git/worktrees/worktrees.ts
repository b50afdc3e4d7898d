// `checkoutRoot` is always the checkout that a worktree was created from. Its index, branches and stash are never
// modified.
import { existsSync, mkdirSync, realpathSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { reserveTempPath } from '../../../util/temp-files.ts';
import { createOperationError, createUsageError } from '../../../contracts/errors.ts';
import type { Worktree } from '../../../contracts/records.ts';
import { createPathSetMatcher, readGitStatus } from '../status.ts';
import { runGit, readGitLine, tryRunGit } from '../exec.ts';
import { findGitDirectory } from '../../locate.ts';
import { readEntry } from '../../fs/entry.ts';
import { getProjectRelativePath } from '../../fs/paths.ts';
import { applyChanges } from './apply.ts';
import { collectPendingChanges } from './pending-changes.ts';

/**
 * A per-worktree ref that is deleted with the worktree. Its reflog protects the base commit from git's garbage
 * collection.
 */
const BASE_REF = 'refs/worktree/waybill-base';

const IDENTITY_ARGS = ['-c', 'user.name=Waybill', '-c', 'user.email=waybill@localhost'];

/** Checks out HEAD at `target`, detached. */
export async function createWorktree(checkoutRoot: string, target: string): Promise<Worktree> {
  if (findGitDirectory(checkoutRoot) === null) {
    const remedy = 'Run `git init` and commit, or work without a worktree.';
    throw createUsageError(
      'no_repository',
      `A worktree needs a git repository, and ${checkoutRoot} is not one.`,
      remedy,
    );
  }
  const head = await tryRunGit(checkoutRoot, ['rev-parse', '--quiet', '--verify', 'HEAD^{commit}']);
  if (head.code === 1) {
    const remedy = 'Make a first commit, or work without a worktree.';
    throw createUsageError('no_commit', 'A worktree starts from a commit, and this repository has none yet.', remedy);
  }
  if (head.code !== 0)
    throw createOperationError('git_failed', `git cannot read ${checkoutRoot}: ${head.stderr.trim()}`);

  mkdirSync(dirname(target), { recursive: true });
  const root = join(realpathSync.native(dirname(target)), basename(target));
  if (getProjectRelativePath(checkoutRoot, root) !== null) {
    const remedy = 'Set WAYBILL_HOME to a directory outside the project.';
    throw createUsageError('worktree_inside', `The worktree ${root} would be inside the repository.`, remedy);
  }
  const base = head.stdout.toString().trim();
  await runGit(checkoutRoot, ['worktree', 'add', '--quiet', '--detach', root, base]);
  return { root, base, prepared: false };
}

/**
 * Deletes the worktree's directory, including unapplied changes, and git's record of it. Either may already be missing.
 */
export async function removeWorktree(checkoutRoot: string, { root }: Pick<Worktree, 'root'>): Promise<void> {
  if (getProjectRelativePath(root, checkoutRoot) !== null || existsSync(join(root, '.git', 'HEAD'))) {
    throw createOperationError('not_a_worktree', `${root} is a checkout, not a worktree, so it was not removed.`);
  }
  // The directory is first renamed atomically, because files missing from a partially deleted worktree would count as
  // deletions to apply.
  const trashPath = reserveTempPath(dirname(root));
  try {
    if (existsSync(root)) renameSync(root, trashPath.path);
  } finally {
    trashPath.remove();
  }
  // Unlike `git worktree prune`, this preserves the records of the user's own worktrees.
  await tryRunGit(checkoutRoot, ['worktree', 'remove', '--force', '--force', root]);
}

/**
 * Lists the changes in `worktree` that have not been applied. A symlink's bytes are its target. Ignored files are
 * excluded.
 */
export async function listWorktreeChanges(
  worktree: Worktree,
): Promise<{ path: string; before: Uint8Array | null; after: Uint8Array | null }[]> {
  const { changes } = await collectPendingChanges(worktree, { keepTree: false });
  return changes.map(({ path, before, after }) => ({
    path,
    before: before?.bytes ?? null,
    after: after?.bytes ?? null,
  }));
}

/**
 * Merges the changes in `worktree` into `checkoutRoot`, or throws `conflict` and changes nothing. The returned worktree
 * has a new base. `onlyPaths` restricts the merge, and `ignoredFiles` adds files that git ignores to it.
 */
export async function applyWorktree(
  checkoutRoot: string,
  worktree: Worktree,
  { onlyPaths, ignoredFiles = [] }: { onlyPaths?: string[]; ignoredFiles?: string[] } = {},
): Promise<{ applied: string[]; worktree: Worktree }> {
  const { root } = worktree;
  const { tree, changes } = await collectPendingChanges(worktree, { keepTree: true, onlyPaths });
  for (const path of ignoredFiles)
    if (!path.endsWith('/')) changes.push({ path, before: null, after: readEntry(root, path) });
  if (changes.length === 0) return { applied: [], worktree };
  const commitArgs = ['commit-tree', '--no-gpg-sign', '-p', worktree.base, '-m', 'Applied to the checkout', tree];
  const base = await readGitLine(root, [...IDENTITY_ARGS, ...commitArgs]);
  await runGit(root, [...IDENTITY_ARGS, 'update-ref', '--create-reflog', BASE_REF, base]);
  return { applied: await applyChanges(checkoutRoot, changes), worktree: { ...worktree, base } };
}

/** Returns the id of the git tree that has the worktree's current files. */
export async function readWorktreeTree(worktree: Worktree): Promise<{ tree: string; hasChanges: boolean }> {
  const { tree, changes } = await collectPendingChanges(worktree, { keepTree: false });
  return { tree, hasChanges: changes.length > 0 };
}

/**
 * Returns the `paths` that are modified, untracked or ignored, which a new worktree would lack or have in another
 * version.
 */
export async function filterUncommittedPaths(checkoutRoot: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0 || findGitDirectory(checkoutRoot) === null) return [];
  const { dirty, ignored } = await readGitStatus(checkoutRoot);
  return paths.filter(createPathSetMatcher([...dirty, ...ignored]));
}
