// Tracks the runs whose changes have not passed the project's verify command. The list is kept with the owner of a
// worktree, so that it is shared by forks, and by the retries and resumed steps of a workflow.
import type { PromptDraft } from '../contracts/admission.ts';
import type { Run } from '../contracts/records.ts';
import type { Store } from '../store/store.ts';
import { getWorkState } from '../store/tables/work-state.ts';
import { findWorktreeOwner } from './worktree-owner.ts';

const FAILURE_ATTACHMENT_NAME = 'verify-failure.txt';
const MAX_FAILURE_CHARS = 16_384;

/** Returns whether the workspace of `thread` has changes, of runs that are not undone, that verify has not passed. */
export function hasUnverifiedChanges(store: Store, thread: string): boolean {
  const { holder, root } = locateState(store, thread);
  const entries = getWorkState(store).get(holder, 'unverified') ?? [];
  return entries.some((entry) => entry.root === root && !store.runs.get(entry.run)?.evidence.undone);
}

export function setRunUnverified(store: Store, run: Pick<Run, 'id' | 'thread'>, isUnverified: boolean): void {
  const { holder, root } = locateState(store, run.thread);
  getWorkState(store).update(holder, 'unverified', (entries = []) => [
    ...entries.filter((entry) => entry.run !== run.id),
    ...(isUnverified ? [{ run: run.id, root }] : []),
  ]);
}

/** Records that the verify command has passed in the workspace of `thread`. */
export function markWorkspaceVerified(store: Store, thread: string): void {
  getWorkState(store).set(locateState(store, thread).holder, 'unverified', []);
}

/** Returns `draft` with the output of the verify command attached, if that failed in `previousRun`. */
export function attachVerifyFailure(store: Store, draft: PromptDraft, previousRun: Run | undefined): PromptDraft {
  const verify = previousRun?.evidence.verify;
  if (!previousRun || verify?.status !== 'failed') return draft;
  const output = verify.output ? store.bodies.getText(previousRun.thread, verify.output) : '';
  const omittedCount = output.length - MAX_FAILURE_CHARS;
  const text = [
    `After the previous attempt, the verify command failed with exit code ${verify.exit_code ?? 'none'}: ${verify.command}`,
    omittedCount > 0 ? `[Waybill cut the first ${omittedCount} characters of its output.]` : '',
    output.slice(-MAX_FAILURE_CHARS).toWellFormed(),
  ].join('\n');
  const others = (draft.attachments ?? []).filter((file) => !('name' in file) || file.name !== FAILURE_ATTACHMENT_NAME);
  return { ...draft, attachments: [...others, { name: FAILURE_ATTACHMENT_NAME, bytes: Buffer.from(text) }] };
}

function locateState(store: Store, id: string): { holder: string; root: string } {
  const thread = store.threads.require(id);
  const owner = findWorktreeOwner(store, thread);
  return { holder: owner?.id ?? id, root: owner?.worktree.root ?? thread.home };
}
