// Reverts a run's recorded file changes, or repeats them. Content is replaced only if the store has a copy of it.
import { createOperationError } from '../../contracts/errors.ts';
import { type FileChange, type Run, UNSTORED_REASONS } from '../../contracts/records.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { Digest, Workspace } from '../../contracts/waybill.ts';
import type { Store } from '../../store/store.ts';
import {
  CHANGED_SINCE_REASON,
  moveFile,
  readCurrentDigest,
  type RestoreEntry,
  restoreFiles,
} from '../../workspace/snapshot/restore.ts';
import { groupChangesByPath } from './edit-chain.ts';

export interface FileReport {
  /** The paths that were changed, including those in `deleted`. */
  restored: string[];
  /** The paths that no longer exist. */
  deleted: string[];
  skipped: { path: string; reason: string }[];
  /** Paths that changed while a command ran. They are restored only on confirmation. */
  others: string[];
}

/** `edits` reverts only the changes of the edit tools, and `all` every change. `redo` repeats every change. */
export type RevertMode = 'edits' | 'all' | 'redo';

type PlannedWrite = Omit<RestoreEntry, 'before'> & { target: Digest | null };

export function createFileReport(): FileReport {
  return { restored: [], deleted: [], skipped: [], others: [] };
}

/** Throws `undo_failed` if a file cannot be written. Calling it again continues from there. */
export function revertFiles(store: Store, workspace: Workspace, run: Run, mode: RevertMode): FileReport {
  const changes = run.evidence.changed_files;
  const moves = changes.filter((change) => change.moved_from !== undefined);
  const report = createFileReport();
  if (mode === 'all') moveFiles(workspace, moves.toReversed(), mode, report);

  const plan = planWrites(workspace, changes, mode);
  const files = plan.writes.map(({ target, ...write }) => ({
    ...write,
    before: target === null ? null : store.bodies.get(run.thread, target),
  }));
  const { restored, skipped, failed } = restoreFiles(workspace, files);
  if (failed[0]) {
    const command = mode === 'redo' ? 'redo' : 'undo';
    throw createOperationError(
      'undo_failed',
      `The ${command} is not complete: ${failed[0].path} could not be written (${failed[0].cause}). It restored ${formatPlural(restored.length, 'file')} of ${files.length}.`,
      `Remove the cause and ${command} again.`,
    );
  }
  if (mode === 'redo') moveFiles(workspace, moves, mode, report);

  const changedPaths = [...new Set([...report.restored, ...restored])].sort();
  // A path that a move and a write both skipped is reported once, with the reason of the move.
  const reasons = new Map([...plan.skipped, ...skipped, ...report.skipped].map((entry) => [entry.path, entry]));
  const removedPaths = new Set([...report.deleted, ...files.flatMap(({ path, before }) => (before ? [] : [path]))]);
  return {
    restored: changedPaths,
    deleted: changedPaths.filter((path) => removedPaths.has(path) && readCurrentDigest(workspace, path) === null),
    skipped: [...reasons.values()],
    others: plan.others,
  };
}

/** Returns the paths that undo restores only on confirmation. Nothing is changed. */
export function listCommandChanges(workspace: Workspace, run: Run): string[] {
  return planWrites(workspace, run.evidence.changed_files, 'edits').others;
}

/** Returns the paths whose content after a command of `run` is no longer on disk, because undo reverted it. */
export function listRevertedCommandChanges(workspace: Workspace, run: Run): string[] {
  const { writes } = planWrites(workspace, run.evidence.changed_files, 'redo');
  const commandResults = new Set(
    run.evidence.changed_files.flatMap(({ by, after }) => (by === 'tool' ? [] : (after ?? []))),
  );
  return writes.filter(({ target }) => target !== null && commandResults.has(target)).map(({ path }) => path);
}

/** The content of a withheld file is not stored, so its move is reverted or repeated with a rename. */
function moveFiles(workspace: Workspace, moves: FileChange[], mode: RevertMode, report: FileReport): void {
  for (const { path, moved_from, after } of moves) {
    const [source, target] = mode === 'redo' ? [moved_from!, path] : [path, moved_from!];
    if (readCurrentDigest(workspace, target) === after) continue;
    const reason = moveFile(workspace, source, target, after!);
    if (reason !== null) {
      report.skipped.push({ path: source, reason }, { path: target, reason: `its content was moved to ${source}` });
      continue;
    }
    report.restored.push(source, target);
    report.deleted.push(source);
  }
}

function planWrites(
  workspace: Workspace,
  recorded: FileChange[],
  mode: RevertMode,
): Pick<FileReport, 'skipped' | 'others'> & { writes: PlannedWrite[] } {
  const moves = recorded.filter((change) => change.moved_from !== undefined);
  const moveSources = new Set(moves.map((move) => move.moved_from));
  // Apart from the rename, a move only removes the earlier content of its target.
  const changes = recorded
    .filter(({ path, deleted }) => !(deleted && moveSources.has(path)))
    .map((change) => (change.moved_from === undefined ? change : { ...change, after: null, withheld: undefined }))
    .filter((change) => change.withheld || change.before !== change.after);
  const lostFile = changes.find(({ deleted, withheld }) => deleted && withheld !== 'generated' && withheld !== 'link');
  const pendingMoves = moves.filter(
    ({ path, after }) => mode === 'edits' && readCurrentDigest(workspace, path) === after,
  );
  const others = new Set(pendingMoves.flatMap(({ path, moved_from }) => [moved_from!, path]));
  const skipped: FileReport['skipped'] = [];
  const writes: PlannedWrite[] = [];

  for (const [path, chain] of groupChangesByPath(changes)) {
    const unstored = chain.findLast((change) => change.withheld);
    if (unstored) {
      const cause = UNSTORED_REASONS[unstored.withheld!];
      const reason = unstored.deleted ? `the run deleted it, and there is no copy, because ${cause}` : cause;
      if (mode !== 'redo') skipped.push({ path, reason });
      continue;
    }
    if (others.has(path)) continue;
    const current = readCurrentDigest(workspace, path);
    const { reverted, remainder } = walkChain(mode === 'redo' ? invertChain(chain) : chain, current, mode !== 'edits');
    if (remainder === 'unconfirmed') others.add(path);
    if (remainder === 'conflict')
      skipped.push({
        path,
        reason: reverted[0] ? 'its earlier changes were edited during the run' : CHANGED_SINCE_REASON,
      });
    const earliest = reverted.at(-1);
    if (!earliest || earliest.before === current) continue;
    if (lostFile && mode === 'all' && earliest.before === null && earliest.by === 'other')
      skipped.push({ path, reason: `it may have the only copy of ${lostFile.path}, which the run deleted or moved` });
    else writes.push({ path, after: current, target: earliest.before, ...getModes(reverted) });
  }
  return { writes, skipped, others: [...others] };
}

/**
 * Walks `chain` backwards from the `current` digest, and returns the changes to revert, latest first. Stops at a
 * command's change unless `includeCommands` is set, and at a change that the run did not make.
 */
function walkChain(
  chain: FileChange[],
  current: string | null,
  includeCommands: boolean,
): { reverted: FileChange[]; remainder?: 'unconfirmed' | 'conflict' } {
  const reverted: FileChange[] = [];
  const start = chain.findLastIndex((change) => change.after === current);
  if (start < 0) return { reverted, remainder: chain[0]!.before === current ? undefined : 'conflict' };
  for (let index = start; index >= 0; index--) {
    const change = chain[index]!;
    if (index < start && change.after !== chain[index + 1]!.before) return { reverted, remainder: 'conflict' };
    // A formatter's rewrite of an edited file is a consequence of that edit.
    const isEdit = change.by === 'tool' || (change.by === 'verify' && chain[index - 1]?.by === 'tool');
    if (!isEdit && !includeCommands) return { reverted, remainder: 'unconfirmed' };
    reverted.push(change);
  }
  return { reverted };
}

function invertChain(chain: FileChange[]): FileChange[] {
  return chain.toReversed().map(({ path, by, before, after, mode, after_mode }) => {
    return { path, by, before: after, after: before, mode: after_mode, after_mode: mode };
  });
}

function getModes(reverted: FileChange[]): Pick<RestoreEntry, 'mode' | 'expectedMode'> {
  const mode = reverted.findLast((change) => change.mode !== undefined)?.mode;
  return {
    mode: mode ?? (reverted.some((change) => change.executable) ? 0o755 : undefined),
    expectedMode: reverted.find((change) => change.after_mode !== undefined)?.after_mode,
  };
}
