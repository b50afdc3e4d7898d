import { listAutomationFailures } from '../../automation/report.ts';
import { readScheduleDigest } from '../../automation/schedule/source.ts';
import type { AutomationFailure } from '../../contracts/automation.ts';
import type { Approval, Run } from '../../contracts/records.ts';
import { type ApprovalAnswer, answerApproval, requirePendingApproval } from '../../permissions/approvals.ts';
import { interruptOrphanedRuns } from '../../runs/finalize.ts';
import { isWorktreeBusy, setUnappliedWork } from '../../runs/unapplied-work.ts';
import { listUnappliedWork } from '../../store/tables/work-state.ts';
import type { App } from '../app.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { type ProjectLocation, requireThread } from '../project/location.ts';

const MAX_FAILED_RUNS = 100;

/** What needs the user's attention. It is computed by a query: only dismissals are stored. */
export interface Inbox {
  approvals: (Approval & { thread_title: string; stale: boolean })[];
  /** Failed and interrupted runs that have no later run yet. */
  runs: (Pick<Run, 'id' | 'thread' | 'number' | 'status' | 'error' | 'source' | 'ended_at'> & {
    thread_title: string;
  })[];
  automations: AutomationFailure[];
  /** Idle threads whose worktree has work that is not applied. */
  unapplied: { thread: string; thread_title: string; at: number }[];
}

export function loadInbox(app: App, location: ProjectLocation): Inbox {
  const { approvals, runs, threads } = app.store;
  interruptOrphanedRuns(app.store);
  return {
    approvals: approvals
      .listPending()
      .filter((approval) => approval.project === location.project.id)
      .map((approval) => ({
        ...approval,
        thread_title: threads.require(approval.thread).title,
        stale: isStaleApproval(app, approval),
      })),
    runs: runs
      .listUnresolvedFailures(location.project.id, MAX_FAILED_RUNS)
      .map(({ id, thread, number, status, error, source, ended_at }) => {
        return { id, thread, number, status, error, source, ended_at, thread_title: threads.require(thread).title };
      }),
    automations: listAutomationFailures(app.store, location.project.id),
    unapplied: listUnappliedWork(app.store.db, location.project.id).flatMap(({ thread, at }) => {
      const { worktree, ...owner } = threads.require(thread);
      return worktree && !isWorktreeBusy(app.store, { ...owner, worktree })
        ? [{ thread, thread_title: owner.title, at }]
        : [];
    }),
  };
}

/** Returns whether the target of a relay message has changed, or was deleted, since its preview. */
function isStaleApproval({ store }: App, { target }: Approval): boolean {
  return target !== undefined && store.threads.get(target.thread)?.revision !== target.revision;
}

/** Returns the exact text that `approval` applies to. */
export function readApprovalPreview(app: App, approval: Approval): string {
  return app.store.bodies.getText(approval.thread, approval.preview);
}

export function submitApprovalAnswer(app: App, id: string, reply: ApprovalAnswer): Approval {
  assertNotInsideRun(app.env, 'Answering an approval');
  interruptOrphanedRuns(app.store);
  const approval = requirePendingApproval(app.store, id);
  if (reply.decision === 'deny' || !isStaleApproval(app, approval)) return answerApproval(app.store, id, reply);
  app.store.approvals.settle(id, 'stale');
  return app.store.approvals.get(id)!;
}

/** Hides a thread's unapplied work from the Inbox until a run changes its worktree again. */
export function dismissUnappliedWork(app: App, location: ProjectLocation, thread: string): void {
  setUnappliedWork(app.store, requireThread(app, location, thread).id, false);
}

export function dismissRun(app: App, run: Run): void {
  app.store.threads.state.set(run.thread, 'dismissed', run.id);
  app.store.events.publish(run.thread, null, { type: 'thread', change: 'updated' });
}

export function dismissAutomation(
  { store }: App,
  { project }: ProjectLocation,
  { id, kind }: { id: string; kind: string },
): void {
  const ref = { project: project.id, id };
  if (kind !== 'schedule') return store.automations.dismiss(ref);
  store.db.transaction(() => {
    const schedule = store.schedules.get(ref);
    if (schedule)
      store.schedules.set({ ...schedule, dismissed: store.now(), source_digest: readScheduleDigest(project.root, id) });
  });
}

export function findApproval(app: App, id: string): Approval | undefined {
  return app.store.approvals.get(id);
}

/** Throws if the approval is unknown, settled or expired. */
export function getPendingApproval(app: App, id: string): Approval {
  return requirePendingApproval(app.store, id);
}

/** Returns the ids of the projects, other than `projectId`, that have a pending approval. */
export function listOtherProjectsWithApprovals(app: App, projectId: string): string[] {
  const projectIds = app.store.approvals.listPending().map(({ project }) => project);
  return [...new Set(projectIds)].filter((id) => id !== projectId);
}
