// The worktree that a workflow's steps share. The automation's thread owns it, so the regular thread commands apply to
// it.
import { createOperationError, getErrorMessage } from '../contracts/errors.ts';
import { formatPlural } from '../contracts/text/format.ts';
import { runWorktreeSetup } from '../runs/project-commands.ts';
import { refreshUnappliedWork } from '../runs/unapplied-work.ts';
import { listWorktreeGuests } from '../runs/worktree-owner.ts';
import { readGitStatus } from '../workspace/git/status.ts';
import { findGitDirectory } from '../workspace/locate.ts';
import { isEmptyWork } from '../workspace/git/worktrees/unapplied-work.ts';
import type { AutomationJob } from './job.ts';

export async function prepareJobWorkspace(job: AutomationJob): Promise<void> {
  const { host, store, run, plan } = job;
  const { worktree, home } = store.threads.require(run.thread);
  if (plan.worktree && !worktree) {
    if (run.edited)
      throw createOperationError(
        'worktree_discarded',
        'Its worktree was discarded, with the work of its finished steps.',
      );
    await host.addWorktree(run.thread);
  }
  if (!worktree && plan.steps.some((step) => step.edits)) await reportUncommittedChanges(job, home);
  if (plan.worktree) await runWorktreeSetup(job, await host.loadCommandContext(run.thread), job.signal);
}

/** Removes worktrees that have no changes to keep, so that a schedule does not fill the disk with them. */
export async function cleanUpJobWorkspace(job: AutomationJob, resumable: boolean): Promise<void> {
  const { host, store, run, plan } = job;
  try {
    for (const step of plan.steps) if (step.type === 'trial') await removeTrialWorktree(job, step.id);
    const { worktree, ...thread } = store.threads.require(run.thread);
    if (!worktree) return;
    const owner = { ...thread, worktree };
    const hasWork = !isEmptyWork(await refreshUnappliedWork(store, owner));
    if (run.edited) return;
    // A fork of a step, or a step's thread that the user has continued, must not silently move to the checkout.
    const inUse = listWorktreeGuests(store, owner).some(
      ({ id, automation }) => !automation || store.runs.listUnfinished(id).length > 0,
    );
    // A completed step may have left build output that the remaining steps need when they resume.
    const isNeeded = resumable && plan.steps.some((step) => step.edits && job.getStep(step.id).status === 'completed');
    if (hasWork || (isNeeded && findGitDirectory(worktree.root) !== null)) job.update({ edited: true });
    else if (!inUse) await host.removeWorktree(run.thread);
  } catch (error) {
    job.notice({ code: 'worktree_left', message: `A worktree was not removed. ${getErrorMessage(error)}` });
  }
}

export async function removeTrialWorktree(job: AutomationJob, id: string): Promise<void> {
  const thread = job.store.threads.get(job.getStep(id).thread ?? '');
  if (thread?.worktree) await job.host.removeWorktree(thread.id);
}

async function reportUncommittedChanges(job: AutomationJob, home: string): Promise<void> {
  const { dirty } = findGitDirectory(home) === null ? { dirty: [] } : await readGitStatus(home, job.signal);
  if (dirty.length === 0) return;
  const fileList = `${formatPlural(dirty.length, 'file')}: ${dirty.slice(0, 10).join(', ')}`;
  job.notice({
    code: 'uncommitted',
    message: `A worktree starts at HEAD, without your uncommitted changes to ${fileList}`,
  });
}
