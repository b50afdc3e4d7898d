// Turns the differences between a snapshot and the disk into a run's evidence.
import { dirname, join } from 'node:path';
import { getErrorMessage, type Problem } from '../../contracts/errors.ts';
import type { FileChange, Run } from '../../contracts/records.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { findHardLinkOmission } from '../../secrets/withheld-files.ts';
import type { Store } from '../../store/store.ts';
import { getWorkState } from '../../store/tables/work-state.ts';
import { getProjectRelativePath } from '../../workspace/fs/paths.ts';
import { type CaptureContext, createCaptureContext, type FileCapture } from '../../workspace/snapshot/capture.ts';
import type { ObservedChange } from '../../workspace/snapshot/compare.ts';
import { SnapshotStorage } from '../../workspace/snapshot/storage.ts';
import { createWithheldPredicate } from '../delivery.ts';
import { setRunUnverified } from '../verification-state.ts';
import { findWorktreeOwner } from '../worktree-owner.ts';
import { groupChangesByPath, reconcileEdits } from './edit-chain.ts';

/** The period from a snapshot until its changes are recorded. */
export interface TrackedInterval {
  by: Exclude<FileChange['by'], 'tool'>;
  /** The length of `changed_files` at the snapshot. Later entries are edits that were made during the interval. */
  changeCount: number;
}

export interface RecordTarget {
  store: Store;
  run: Pick<Run, 'id' | 'thread'>;
  scope: WorkspaceContext;
}

export function openSnapshotStorage(store: Store, run: string): SnapshotStorage<TrackedInterval> {
  return new SnapshotStorage(join(dirname(store.path), 'snapshots', run));
}

/** `movedSecrets` has the paths that received the content of a withheld file. */
export function createRunCaptureContext(scope: WorkspaceContext, movedSecrets?: Set<string>): CaptureContext {
  const isWithheld = createWithheldPredicate(scope);
  return createCaptureContext((absolutePath) => {
    const path = getProjectRelativePath(scope.workspace.root, absolutePath)!;
    return isWithheld(path) || (movedSecrets?.has(path) ?? false);
  });
}

/** Adds `observed` to the run's changes, and returns them all. The files in `editedPaths` count as edits of the agent. */
export function recordObservedChanges(
  target: RecordTarget,
  { by, changeCount }: TrackedInterval,
  observed: ObservedChange[],
  editedPaths: Pick<Set<string>, 'has'> = new Set(),
): FileChange[] {
  const { store, run, scope } = target;
  const recorded = store.runs.require(run.id).evidence.changed_files;
  if (observed.length === 0) return recorded;
  const edits = groupChangesByPath(reconcileEdits(scope.workspace, recorded.slice(changeCount)));
  const moveSources = findMoveSources(observed);
  const changes = observed.flatMap((change) => {
    const author = editedPaths.has(change.path) ? 'tool' : by;
    const stored = storeChange(target, change, author, moveSources.get(change.path));
    const pathEdits = edits.get(change.path);
    edits.delete(change.path);
    return pathEdits && !stored.withheld ? fillGapsBetweenEdits(stored, pathEdits) : [stored];
  });
  const changedFiles = [...recorded.slice(0, changeCount), ...[...edits.values()].flat(), ...changes];
  store.runs.updateEvidence(run.id, () => ({ changed_files: changedFiles }));
  markRunChanged(target);
  return changedFiles;
}

/** Records that the run has changed files, or may have: they are neither verified nor, in a worktree, applied. */
export function markRunChanged({ store, run, scope }: RecordTarget): void {
  const owner = findWorktreeOwner(store, store.threads.require(run.thread));
  if (owner) getWorkState(store).set(owner.id, 'unapplied', store.now());
  const command = scope.settings.verify;
  if (!command) return;
  setRunUnverified(store, run, true);
  store.runs.updateEvidence(run.id, () => ({
    verify: { command, status: 'unverified', exit_code: null, output: null },
  }));
}

export function createSnapshotNotice(error: unknown): Problem {
  return {
    code: 'no_snapshot',
    message: `Changes that commands made in this run may be missing from its record, and undo cannot revert those: ${getErrorMessage(error)}`,
  };
}

/** Maps each path that received the earlier content of a withheld file to that file. */
function findMoveSources(observed: ObservedChange[]): Map<string, string> {
  const candidates = Map.groupBy(
    observed.filter(({ before }) => before?.unstoredReason === 'secret'),
    ({ before }) => before!.digest,
  );
  const sources = new Map<string, string>();
  for (const { path, before, after } of observed) {
    const source = before?.unstoredReason ? undefined : candidates.get(after?.digest)?.shift();
    if (source) sources.set(path, source.path);
  }
  return sources;
}

function storeChange(
  { store, run, scope }: RecordTarget,
  { path, before, after }: ObservedChange,
  by: FileChange['by'],
  moveSource: string | undefined,
): FileChange {
  const storeBody = (capture: FileCapture | null): Digest | null =>
    capture && store.bodies.put(run.thread, capture.bytes!, capture.digest);
  if (moveSource !== undefined)
    return {
      path,
      before: storeBody(before),
      after: after!.digest!,
      by,
      mode: before?.mode,
      withheld: 'secret',
      moved_from: moveSource,
    };
  const isSecretLink = after && findHardLinkOmission(scope, path);
  const withheld = isSecretLink ? 'secret' : (before?.unstoredReason ?? after?.unstoredReason);
  if (withheld) return { path, before: null, after: null, by, withheld, ...(!after && { deleted: true }) };
  return { path, before: storeBody(before), after: storeBody(after), by, mode: before?.mode, after_mode: after?.mode };
}

/** Splits `change` into `edits` and the changes before, between and after them. */
function fillGapsBetweenEdits(change: FileChange, edits: FileChange[]): FileChange[] {
  const chain = edits.flatMap((edit, index) => [
    { ...change, before: index === 0 ? change.before : edits[index - 1]!.after, after: edit.before },
    edit,
  ]);
  return [...chain, { ...change, before: edits.at(-1)!.after }].filter(({ before, after }) => before !== after);
}
