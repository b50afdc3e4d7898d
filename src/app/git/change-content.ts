import { LIMITS } from '../../contracts/limits.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import { createDenyListChecker } from '../../secrets/deny-list.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';
import { statEntry } from '../../workspace/fs/entry.ts';
import { readConfinedFile } from '../../workspace/fs/read.ts';
import type { GitChange } from '../../workspace/git/changes.ts';
import { readGitLine, runGit } from '../../workspace/git/exec.ts';
import { buildFileDiff, type FileDiff } from '../threads/diffs.ts';

type Content = Uint8Array | null | 'too_large' | 'unreadable';

/** Returns a function that tests whether a change is to a withheld file, or renames one. */
export function createWithheldChangeChecker(scope: WorkspaceContext): (change: GitChange) => boolean {
  const findOmission = createDenyListChecker(scope.settings);
  return ({ path, previousPath }) =>
    Boolean(findOmission(path) ?? findOmission(previousPath) ?? findHardLinkOmission(scope, path));
}

/** Returns the redacted diff of `change`, and the file's bytes after it. */
export async function loadChangeDiff(
  scope: WorkspaceContext,
  change: GitChange,
  isUncommitted: boolean,
): Promise<{ diff: FileDiff; after: Uint8Array | null }> {
  const { path, previousPath, status, special } = change;
  const { root } = scope.workspace;
  const createHiddenDiff = async (withheld: NonNullable<GitChange['special']> | Extract<Content, string>) => ({
    diff: await buildFileDiff(scope, { path, before: null, after: null, withheld, status }),
    after: null,
  });
  if (special) return createHiddenDiff(special);
  // The working tree has git's line ending conversion applied, so the blob that it is compared with needs it too.
  const before = status === 'added' ? null : await readBlob(root, change.beforeId, isUncommitted ? previousPath : null);
  if (typeof before === 'string') return createHiddenDiff(before);
  const after =
    status === 'deleted'
      ? null
      : isUncommitted
        ? readWorkingFile(scope, path)
        : await readBlob(root, change.afterId, null);
  if (typeof after === 'string') return createHiddenDiff(after);
  return { diff: await buildFileDiff(scope, { path, before, after }), after };
}

export function readWorkingFile({ workspace }: WorkspaceContext, path: string): Exclude<Content, null> {
  if ((statEntry(workspace.root, path)?.size ?? 0) > LIMITS.fileSentBytes) return 'too_large';
  const file = readConfinedFile(workspace, path);
  return file.ok ? file.bytes : 'unreadable';
}

async function readBlob(root: string, id: string, checkoutPath: string | null): Promise<Content> {
  if (Number(await readGitLine(root, ['cat-file', '-s', id])) > LIMITS.fileSentBytes) return 'too_large';
  return runGit(root, [
    'cat-file',
    ...(checkoutPath === null ? ['blob'] : ['--filters', `--path=${checkoutPath}`]),
    id,
  ]);
}
