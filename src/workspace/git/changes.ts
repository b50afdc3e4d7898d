import { createOperationError } from '../../contracts/errors.ts';
import { readGitLine, readGitRecords, tryRunGit } from './exec.ts';
import { readGitIndex, withScratchIndex } from './scratch-index.ts';

export interface GitChange {
  path: string;
  /** Differs from `path` if the file was renamed. */
  previousPath: string;
  status: 'added' | 'modified' | 'deleted';
  /** The object IDs of the two sides. `afterId` is meaningless for a file in the working tree. */
  beforeId: string;
  afterId: string;
  /** Set if either side is a symbolic link or a submodule. */
  special?: 'link' | 'repository';
}

const DIFF_ARGS = ['diff', '--raw', '-z', '--no-abbrev', '--no-relative', '--ignore-submodules=dirty'];

/** Returns the commit that `revision` names, or null. */
export async function findCommit(root: string, revision: string): Promise<string | null> {
  return findGitLine(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
}

/** Returns the checked-out branch, or null on a detached HEAD. */
export function findCurrentBranch(root: string): Promise<string | null> {
  return findGitLine(root, ['symbolic-ref', '--quiet', '--short', 'HEAD']);
}

/** Returns the line that a git command prints, or null if it fails. */
export async function findGitLine(root: string, args: string[]): Promise<string | null> {
  const { code, stdout } = await tryRunGit(root, args);
  return code === 0 ? stdout.toString().trimEnd() : null;
}

/** Returns the commit that `revision` names, or the empty tree if there is none. */
export async function getCommitOrEmptyTree(root: string, revision: string): Promise<string> {
  return (await findCommit(root, revision)) ?? readGitLine(root, ['hash-object', '-t', 'tree', '--stdin']);
}

export async function requireGitDirectory(root: string): Promise<string> {
  const { code, stdout, stderr } = await tryRunGit(root, ['rev-parse', '--absolute-git-dir']);
  if (code === 0) return stdout.toString().trimEnd();
  throw createOperationError('no_repository', `${root} is not a usable git repository: ${stderr.trim()}`);
}

/** Lists the differences between HEAD and the working tree, including the untracked files that are not ignored. */
export async function listUncommittedChanges(root: string, options: { renames: boolean }): Promise<GitChange[]> {
  const savedIndex = readGitIndex(await requireGitDirectory(root));
  const base = await getCommitOrEmptyTree(root, 'HEAD');
  return withScratchIndex(savedIndex, async ({ env }) => {
    // A nested repository without a commit makes this exit with an error, after it has added the other files.
    await tryRunGit(root, ['add', '--intent-to-add', '--ignore-errors', '.'], { env });
    const renameOption = options.renames ? '--find-renames' : '--no-renames';
    return parseRawDiff(await readGitRecords(root, [...DIFF_ARGS, renameOption, base, '--'], { env }));
  });
}

export async function listCommittedChanges(root: string, base: string, tip: string): Promise<GitChange[]> {
  return parseRawDiff(await readGitRecords(root, [...DIFF_ARGS, '--find-renames', base, tip, '--']));
}

function parseRawDiff(records: string[]): GitChange[] {
  const changes: GitChange[] = [];
  for (let index = 0; index < records.length; index++) {
    const [beforeMode, afterMode, beforeId = '', afterId = '', code = ''] = records[index]!.slice(1).split(' ');
    const previousPath = records[++index]!;
    const modes = [beforeMode, afterMode];
    changes.push({
      path: /^[RC]/.test(code) ? records[++index]! : previousPath,
      previousPath,
      status: code === 'A' ? 'added' : code === 'D' ? 'deleted' : 'modified',
      beforeId,
      afterId,
      special: modes.includes('160000') ? 'repository' : modes.includes('120000') ? 'link' : undefined,
    });
  }
  return changes;
}
