import { createUsageError } from '../../contracts/errors.ts';
import { findCommit, findGitLine, getCommitOrEmptyTree, requireGitDirectory } from './changes.ts';

export interface ReviewRange {
  base: string;
  tip: string;
  /** A noun phrase, such as "commit 1a2b3c4". */
  description: string;
}

/**
 * Resolves a commit, a branch or a range `A..B`. The current branch is compared with the default branch. The default
 * branch, or one that HEAD contains, is the base of the current branch. Any other is compared with HEAD.
 */
export async function resolveReviewRange(root: string, target: string): Promise<ReviewRange> {
  await requireGitDirectory(root);
  const [, from, to] = /^(.*?)\.{2,3}(.*)$/.exec(target) ?? [];
  if (from !== undefined) return resolveBranchRange(root, from || 'HEAD', to || 'HEAD');

  const tip = await requireCommit(root, target);
  const reference = await findGitLine(root, [
    'rev-parse',
    '--verify',
    '--symbolic-full-name',
    '--end-of-options',
    target,
  ]);
  if (target === 'HEAD' || target === '@' || !/^refs\/(?:heads|remotes)\//.test(reference ?? ''))
    return { base: await getCommitOrEmptyTree(root, `${tip}^`), tip, description: `commit ${tip.slice(0, 7)}` };

  const [head, defaultBranch] = [await requireCommit(root, 'HEAD'), await findDefaultBranch(root)];
  if (tip === head) return resolveBranchRange(root, defaultBranch ?? target, target);
  const isDefault = target.replace(/^origin\//, '') === defaultBranch?.replace(/^origin\//, '');
  const isBase = isDefault || (await findGitLine(root, ['merge-base', tip, head])) === tip;
  return isBase ? resolveBranchRange(root, target, 'HEAD') : resolveBranchRange(root, 'HEAD', target);
}

async function resolveBranchRange(root: string, from: string, to: string): Promise<ReviewRange> {
  const tip = await requireCommit(root, to);
  const base = await findGitLine(root, ['merge-base', await requireCommit(root, from), tip]);
  if (!base) throw createUsageError('unknown_revision', `${from} and ${to} have no common ancestor.`);
  return { base, tip, description: `the changes of ${to} since it diverged from ${from}` };
}

async function findDefaultBranch(root: string): Promise<string | null> {
  const remoteDefault = await findGitLine(root, ['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
  for (const name of [remoteDefault, 'main', 'master']) if (name && (await findCommit(root, name))) return name;
  return null;
}

async function requireCommit(root: string, revision: string): Promise<string> {
  const commit = await findCommit(root, revision);
  if (commit) return commit;
  throw createUsageError(
    'unknown_revision',
    `${revision} is not a branch or a commit of this repository.`,
    'To say what to look for, use: /review --focus TEXT',
  );
}
