// Everything that removing a worktree would destroy.
import { LIMITS } from '../../../contracts/limits.ts';
import type { Worktree } from '../../../contracts/records.ts';
import { readEntry, statEntry } from '../../fs/entry.ts';
import { isGeneratedOutput, listIgnoredFiles } from '../../fs/ignored-files.ts';
import { findGitDirectory } from '../../locate.ts';
import { readGitRecords, tryRunGit } from '../exec.ts';
import { createPathSetMatcher } from '../status.ts';
import { hasSameContent } from './merge.ts';
import { collectPendingChanges } from './pending-changes.ts';

export interface UnappliedWork {
  /** The paths that apply would merge. */
  changes: string[];
  /** Files that git ignores, and that the checkout lacks or has in another version. A directory ends in a slash. */
  ignored: string[];
  /** The short id and subject of each commit that only the worktree's reflog refers to. */
  commits: string[];
}

export interface ApplyResult extends Omit<UnappliedWork, 'changes'> {
  applied: string[];
  /** The checkout that received the files. */
  target: string;
  /** The worktree, which still has `ignored` and `commits`. */
  worktree: string;
}

/** `editedPaths` has the files that the agent's edit tools wrote, which count as work whatever their name. */
export async function findUnappliedWork(
  checkoutRoot: string,
  worktree: Worktree,
  editedPaths: string[],
): Promise<UnappliedWork> {
  if (findGitDirectory(worktree.root) === null) return { changes: [], ignored: [], commits: [] };
  const [{ tree, changes, ignoredEntries }, commits] = await Promise.all([
    collectPendingChanges(worktree, { keepTree: false }),
    listAbandonedCommits(worktree),
  ]);
  return {
    changes: changes.map((change) => change.path),
    ignored: filterIgnoredWork(checkoutRoot, worktree, ignoredEntries, editedPaths),
    commits: commits.filter((commit) => commit.tree !== tree).map((commit) => commit.label),
  };
}

export function isEmptyWork({ changes, ignored, commits }: UnappliedWork): boolean {
  return changes.length + ignored.length + commits.length === 0;
}

/** Leaves out tool output, the output of the `setup` command, and files that are identical in the checkout. */
function filterIgnoredWork(
  checkoutRoot: string,
  { root, prepared_at = 0 }: Worktree,
  ignoredEntries: string[],
  editedPaths: string[],
): string[] {
  const { files, directories } = listIgnoredFiles(root, ignoredEntries, LIMITS.snapshotFiles);
  const edited = editedPaths.filter(createPathSetMatcher(ignoredEntries)).filter((path) => statEntry(root, path));
  const isNewerThanSetup = (path: string): boolean => Math.floor(statEntry(root, path)?.ctimeMs ?? 0) > prepared_at;
  const isInCheckout = (path: string): boolean => {
    const [stats, checkoutStats] = [statEntry(root, path), statEntry(checkoutRoot, path)];
    const isComparable = stats?.size === checkoutStats?.size && (stats?.size ?? 0) <= LIMITS.fileOnDiskBytes;
    return isComparable && hasSameContent(readEntry(root, path), readEntry(checkoutRoot, path));
  };
  return [
    ...[...new Set([...edited, ...files.filter(isNewerThanSetup)])].filter((path) => !isInCheckout(path)),
    ...directories.filter((path) => !isGeneratedOutput(path) && isNewerThanSetup(path)),
  ].sort();
}

/** Lists the commits that HEAD once pointed to and that no ref reaches, except those that an amend replaced. */
async function listAbandonedCommits({ root, base }: Worktree): Promise<{ label: string; tree: string }[]> {
  // This fails if HEAD is unborn, as after `git checkout --orphan`.
  const reflog = await tryRunGit(root, ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD']);
  const entries = reflog.stdout.toString().split('\n').slice(0, -1);
  const getId = (entry: string): string => entry.split(' ', 1).join('');
  const amended = new Set(entries.filter((_, index) => entries[index - 1]?.includes(' commit (amend)')).map(getId));
  const ids = new Set(entries.map(getId)).difference(amended.add(base));
  if (ids.size === 0) return [];
  const args = ['log', '-z', '--no-show-signature', '--format=%T %h %s', '--stdin'];
  const exclusions = ['--not', 'HEAD', base, '--branches', '--tags', '--remotes'];
  const records = await readGitRecords(root, [...args, ...exclusions], { input: `${[...ids].join('\n')}\n` });
  return records.map((record) => ({ tree: getId(record), label: record.slice(record.indexOf(' ') + 1) }));
}
