import { includesAccess, type SandboxAccess } from '../contracts/commands.ts';
import { MODES, type Mode } from '../contracts/mode.ts';
import type { Run } from '../contracts/records.ts';
import type { ApprovalRequest } from '../contracts/runner.ts';
import type { Store } from '../store/store.ts';

/** The highest sandbox level at which each mode runs a command without an approval. */
export const MODE_ACCESS: Record<Mode, SandboxAccess> = { read: 'read', ask: 'read', edit: 'write', auto: 'host' };

/** Returns the decision that the mode of `run` gives for `request`, before any command grant. */
export function getModePolicy(
  { mode, edits_allowed }: Pick<Run, 'mode' | 'edits_allowed'>,
  { kind, always, access }: Pick<ApprovalRequest, 'kind' | 'always' | 'access'>,
): 'approved' | 'forbidden' | 'ask' {
  if (kind === 'relay' || kind === 'workflow') return 'ask';
  if (access && includesAccess(MODE_ACCESS[mode], access)) return 'approved';
  if (mode === 'read') return 'forbidden';
  if (always || access) return 'ask';
  return mode === 'auto' || (kind === 'edit' && (mode === 'edit' || edits_allowed)) ? 'approved' : 'ask';
}

/**
 * Applies a change of the thread's mode to its running run, from the next tool call, and to its queued runs if it
 * narrows them. Stops the background commands that a narrower mode would not have started without an approval.
 */
export function applyModeChange(store: Store, thread: string, mode: Mode): void {
  const isNarrowerThan = (other: Mode): boolean => MODES.indexOf(mode) < MODES.indexOf(other);
  store.db.transaction(() => {
    for (const command of store.commands.listRunning(thread)) {
      const isNarrowed = isNarrowerThan(store.runs.require(command.run).mode);
      if (command.background && isNarrowed && !includesAccess(MODE_ACCESS[mode], command.access))
        store.commands.requestStop(command.id);
    }
    for (const { id, status } of store.runs.listUnfinished(thread)) {
      const run = store.runs.require(id);
      if (run.mode === mode) store.runs.update(id, () => ({ edits_allowed: undefined }));
      else if (status === 'running' || isNarrowerThan(run.mode))
        changeRunMode(store, run, mode, isNarrowerThan(run.mode));
    }
  });
}

function changeRunMode(store: Store, run: Run, mode: Mode, isNarrower: boolean): void {
  // Another agent's program receives its mode when a run starts, and would go on without asking.
  const mustCancel = isNarrower && run.status === 'running' && store.threads.require(run.thread).source !== 'waybill';
  const notice = {
    code: 'mode_changed' as const,
    message: mustCancel
      ? `The mode changed from ${run.mode} to ${mode}. The run was cancelled, because ${run.runner} cannot change its mode during a run.`
      : `The mode of run ${run.number} changed from ${run.mode} to ${mode}.`,
  };
  store.runs.update(run.id, ({ evidence }) => ({
    mode,
    edits_allowed: undefined,
    evidence: { ...evidence, notices: [...evidence.notices, notice] },
  }));
  store.events.publish(run.thread, run.id, { type: 'notice', notice });
  if (mustCancel) store.runs.requestCancel(run.id);
  // The run decides a cancelled request again, under the new mode.
  for (const approval of store.approvals.listByRun(run.thread, run.id))
    if (approval.status === 'pending' && getModePolicy({ mode }, approval) !== 'ask')
      store.approvals.settle(approval.id, 'cancelled');
}
