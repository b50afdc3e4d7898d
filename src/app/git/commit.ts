import { createOperationError, createUsageError } from '../../contracts/errors.ts';
import type { CommitCandidate, CommitPreview, CommitResult } from '../../contracts/ui/git-actions.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { getWorkspaceRedactor } from '../../secrets/redactor.ts';
import { statEntry } from '../../workspace/fs/entry.ts';
import { findCurrentBranch, type GitChange, listUncommittedChanges } from '../../workspace/git/changes.ts';
import { commitPaths } from '../../workspace/git/commit.ts';
import { readGitLine, readGitRecords } from '../../workspace/git/exec.ts';
import type { App } from '../app.ts';
import { getSelectionLocations } from '../context/pins/pins.ts';
import { assertThreadIdle, loadWorkspaceContext, type ProjectLocation } from '../project/location.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import type { FileDiff } from '../threads/diffs.ts';
import { createWithheldChangeChecker, loadChangeDiff } from './change-content.ts';

const MAX_SUBJECT_CHARS = 72;

/**
 * Lists the uncommitted files of the thread's workspace. Those that the thread changed are selected, or else the staged
 * ones. The proposed message is the first line of the last prompt that changed one of them; no model is called.
 */
export async function previewCommit(app: App, location: ProjectLocation, thread?: string): Promise<CommitPreview> {
  const { scope, changes } = await loadCommittableChanges(app, location, thread);
  const { root } = scope.workspace;
  const listDiffPaths = async (...args: string[]): Promise<Set<string>> =>
    new Set(await readGitRecords(root, ['diff', '--name-only', '-z', '--no-renames', ...args]));
  const [staged, unstaged, branch] = await Promise.all([
    listDiffPaths('--cached'),
    listDiffPaths(),
    findCurrentBranch(root),
  ]);
  const changedPaths = new Set(changes.map(({ path }) => path));
  const runs = (thread ? app.store.runs.list(thread) : []).filter(
    ({ evidence }) => !evidence.undone && evidence.changed_files.some(({ path }) => changedPaths.has(path)),
  );
  const proposed =
    runs.length > 0 ? new Set(runs.flatMap((run) => run.evidence.changed_files.map(({ path }) => path))) : staged;
  const isWithheld = createWithheldChangeChecker(scope);
  const files = changes.map((change): CommitCandidate => {
    const { path, status } = change;
    const warning =
      status !== 'deleted' && isWithheld(change)
        ? 'It is withheld from models, and may contain secrets.'
        : staged.has(path) && unstaged.has(path)
          ? 'It is partly staged. Committing it takes the whole file, and replaces the staged version.'
          : null;
    return { path, status, selected: proposed.has(path) && !warning, staged: staged.has(path), warning };
  });
  const prompt = await getWorkspaceRedactor(scope).redactText(runs.at(-1)?.prompt.trim().split('\n', 1)[0] ?? '');
  const subject =
    prompt.length > MAX_SUBJECT_CHARS ? prompt.slice(0, MAX_SUBJECT_CHARS + 1).replace(/\s\S*$/, '') : prompt;
  return { branch, message: subject.toWellFormed(), files };
}

/** Returns the diff of the uncommitted file `path`, or an empty list if it has no change. */
export async function loadUncommittedDiff(
  app: App,
  location: ProjectLocation,
  { thread, path }: { thread?: string; path: string },
): Promise<FileDiff[]> {
  const { scope, changes } = await loadCommittableChanges(app, location, thread);
  const change = changes.find((candidate) => candidate.path === path);
  return change ? [(await loadChangeDiff(scope, change, true)).diff] : [];
}

/** Commits the project-relative `paths` as they are on disk, and runs the user's hooks. */
export async function commitFiles(
  app: App,
  location: ProjectLocation,
  { thread, paths, message, signal }: { thread?: string; paths: string[]; message: string; signal?: AbortSignal },
): Promise<CommitResult> {
  assertNotInsideRun(app.env, 'Committing');
  if (message.trim() === '') throw createUsageError('bad_usage', 'The commit message is empty.');
  if (paths.length === 0)
    throw createUsageError(
      'nothing_to_commit',
      'No file is selected.',
      'Name the files: /commit PATH... --message TEXT',
    );
  const { scope, changes } = await loadCommittableChanges(app, location, thread);
  if (thread) assertThreadIdle(app, thread);
  const changedPaths = new Set(changes.map(({ path }) => path));
  const unchangedPath = paths.find((path) => !changedPaths.has(path));
  if (unchangedPath !== undefined)
    throw createUsageError('nothing_to_commit', `${unchangedPath} has no uncommitted change. Nothing was committed.`);

  const { root } = scope.workspace;
  const result = await commitPaths(root, paths, message, signal);
  const output = await getWorkspaceRedactor(scope).redactText(result.output);
  if (!result.ok)
    throw createOperationError(
      'commit_failed',
      `Nothing was committed, because git or one of its hooks failed.\n${output}`.trim(),
    );
  const commit = await readGitLine(root, ['rev-parse', 'HEAD']);
  return {
    commit,
    branch: await findCurrentBranch(root),
    subject: await readGitLine(root, ['log', '-1', '--no-show-signature', '--format=%s', commit]),
    paths: await readGitRecords(root, ['diff-tree', '-r', '--root', '--no-commit-id', '--name-only', '-z', commit]),
    output,
  };
}

async function loadCommittableChanges(
  app: App,
  location: ProjectLocation,
  thread: string | undefined,
): Promise<{ scope: WorkspaceContext; changes: GitChange[] }> {
  const scope = await loadWorkspaceContext(app, getSelectionLocations(app, { location, thread }).target);
  const { root } = scope.workspace;
  const changes = await listUncommittedChanges(root, { renames: false });
  // After `git rm --cached` of an ignored file, `commit --only` would commit its content instead of its deletion.
  return {
    scope,
    changes: changes.filter(({ path, status }) => status !== 'deleted' || !statEntry(root, path)?.isFile()),
  };
}
