// Undo and redo of a thread's runs and message removals. Call these functions inside a transaction.
import { createOperationError, createUsageError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import type { Store } from '../../store/store.ts';
import { getWorkState, type HistoryEdit } from '../../store/tables/work-state.ts';
import { createFileReport, type FileReport, revertFiles } from './revert-files.ts';

export interface UndoResult extends FileReport {
  /** Null if a `/forget` or `/remove` was undone. */
  run: string | null;
  number: number | null;
  /** The number of messages that left the conversation, or returned to it. */
  messages: number;
  /** The checkout's files that were changed too, because the run's worktree had been applied. */
  checkout: string[];
  warnings: string[];
}

/** Returns the run that undo would revert: the latest that has started and is not undone. */
export function findRunToUndo(store: Store, thread: string): Run | undefined {
  return store.runs.findLatest(
    thread,
    (run) => run.kind === 'prompt' && run.started_at !== null && !run.evidence.undone,
  );
}

/**
 * Reverts a run's edits and messages. With `includeOthers`, also reverts what changed while its commands ran. It can be
 * called again, which is how a confirmation follows the first undo. `workspace` is null if the run's files are gone.
 */
export function undoRun(store: Store, workspace: Workspace | null, run: Run, includeOthers: boolean): UndoResult {
  assertUndoable(store, run);
  // If this throws, the run is not marked as undone, or a second attempt would revert the run before it.
  const files = workspace ? revertFiles(store, workspace, run, includeOthers ? 'all' : 'edits') : createFileReport();
  let messageCount = 0;
  if (!run.evidence.undone) {
    const edit = trackHistoryEdit(store, run.thread, () => (messageCount = store.messages.undo(run.thread, run.id)));
    getWorkState(store).update(run.thread, 'undos', (undos = []) => [...undos, { ...edit, run: run.id }]);
  }
  setUndone(store, run, true);
  const warnings = run.evidence.notices.filter(({ code }) => code === 'no_snapshot').map(({ message }) => message);
  return { run: run.id, number: run.number, ...files, messages: messageCount, checkout: [], warnings };
}

export function assertUndoable(store: Store, run: Run): void {
  const latest = findRunToUndo(store, run.thread);
  const isLatest = run.kind === 'compact' ? run.number > (latest?.number ?? 0) : latest?.id === run.id;
  if (run.evidence.undone || isLatest) return;
  throw createOperationError(
    'not_latest',
    `Run ${run.number} is not the latest one.`,
    'Undo the later runs first, or fork the thread from it.',
  );
}

/** Returns `requested`, or else the run that was undone last. Throws unless that run is undone. */
export function requireRunToRedo(store: Store, thread: string, requested?: Run): Run {
  const run = store.runs.get(requested?.id ?? getWorkState(store).get(thread, 'undos')?.at(-1)?.run ?? '');
  if (run?.evidence.undone) return run;
  throw createUsageError(
    'nothing_to_redo',
    run ? `Run ${run.number} is not undone.` : 'This thread has no undo to redo.',
  );
}

/** Reverts the undo of `run`. Its messages return only if no run has followed the undo. */
export function redoRun(store: Store, workspace: Workspace | null, run: Run): UndoResult {
  const files = workspace ? revertFiles(store, workspace, run, 'redo') : createFileReport();
  const state = getWorkState(store);
  const undos = state.get(run.thread, 'undos') ?? [];
  const edit = undos.find((undo) => undo.run === run.id);
  const isCurrent = edit?.last_run === getLastRunNumber(store, run.thread);
  const messages = edit && isCurrent ? store.messages.revertStateChanges(run.thread, edit.messages) : 0;
  state.set(
    run.thread,
    'undos',
    undos.filter((undo) => undo !== edit),
  );
  setUndone(store, run, false);
  const warnings = isCurrent ? [] : ['Its messages stay out of the conversation, which has continued without them.'];
  return { run: run.id, number: run.number, ...files, messages, checkout: [], warnings };
}

/** Calls `removeMessages` so that `undoRemoval` can revert it. Returns the number of removed messages. */
export function trackRemoval(store: Store, thread: string, removeMessages: () => unknown): number {
  const edit = trackHistoryEdit(store, thread, removeMessages);
  if (edit.messages.length > 0) getWorkState(store).update(thread, 'removals', (removals = []) => [...removals, edit]);
  return edit.messages.length;
}

/** Returns the last `/forget` or `/remove` of `thread`, unless a run that is not undone has followed it. */
export function findRemovalToUndo(store: Store, thread: string): HistoryEdit | undefined {
  const removal = getWorkState(store).get(thread, 'removals')?.at(-1);
  return removal && removal.last_run >= (findRunToUndo(store, thread)?.number ?? 0) ? removal : undefined;
}

export function undoRemoval(store: Store, thread: string, removal: HistoryEdit): UndoResult {
  getWorkState(store).update(thread, 'removals', (removals = []) => removals.slice(0, -1));
  const undoneRuns = new Set(
    getWorkState(store)
      .get(thread, 'undos')
      ?.map((undo) => undo.run),
  );
  const changes = removal.messages.filter(({ seq }) => !undoneRuns.has(store.messages.get(thread, seq)?.run ?? ''));
  const messages = store.messages.revertStateChanges(thread, changes);
  return { run: null, number: null, ...createFileReport(), messages, checkout: [], warnings: [] };
}

function trackHistoryEdit(store: Store, thread: string, change: () => unknown): HistoryEdit {
  return { last_run: getLastRunNumber(store, thread), messages: store.messages.trackStateChanges(thread, change) };
}

function getLastRunNumber(store: Store, thread: string): number {
  return store.runs.list(thread, 1)[0]?.number ?? 0;
}

function setUndone(store: Store, run: Run, undone: boolean): void {
  store.runs.updateEvidence(run.id, () => ({ undone }));
  store.events.publish(run.thread, run.id, { type: 'history' });
}
