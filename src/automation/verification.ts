// Decides whether a workflow's files, as they are when it ends, have passed verification.
import type { AutomationRun } from '../contracts/automation.ts';
import { createOperationError } from '../contracts/errors.ts';
import type { Run } from '../contracts/records.ts';
import { TRUST_REMEDY } from '../runs/project-commands.ts';
import { hasUnverifiedChanges } from '../runs/verification-state.ts';
import { readWorktreeTree } from '../workspace/git/worktrees/worktrees.ts';
import { findGitDirectory } from '../workspace/locate.ts';
import type { AutomationJob } from './job.ts';

/** Throws unless the changes in the workspace of a step's completed `run` passed the project's verify command. */
export function assertRunVerified({ evidence: { verify }, mode }: Run): void {
  if (!verify || verify.status === 'passed' || mode === 'read') return;
  const isUntrusted = verify.status === 'untrusted';
  throw createOperationError(
    'unverified',
    `Its changes are unverified, because the verify command was ${isUntrusted ? 'not trusted' : 'not approved'}: ${verify.command}`,
    isUntrusted ? TRUST_REMEDY : 'Resume the run, and approve the command.',
  );
}

/** Records that a verify command has just passed on the files of the workflow's worktree. */
export async function recordVerifiedTree(job: AutomationJob): Promise<void> {
  const files = await readCurrentFiles(job);
  if (files) job.update({ verified_tree: files.tree });
}

/** Returns the `verified` field of a workflow whose steps have ended, and a notice if it is false. */
export async function evaluateVerification(job: AutomationJob): Promise<Pick<AutomationRun, 'verified' | 'notices'>> {
  const notices = job.run.notices.filter(({ code }) => code !== 'unverified');
  const verifySteps = job.plan.steps.filter((step) => step.type === 'verify');
  let cause: string | undefined;
  try {
    const files = await readCurrentFiles(job);
    const hasVerifyCommand = verifySteps.length > 0 || (await job.host.loadVerifyCommand()) !== undefined;
    if (!files || !hasVerifyCommand) return { verified: job.run.verified, notices: job.run.notices };
    cause = findFailedCommand(job);
    if (hasUnverifiedChanges(job.store, job.run.thread))
      cause ??= "the project's verify command has not passed on its changes";
    if (files.tree !== job.run.verified_tree && files.hasChanges)
      cause ??= 'no verify command has passed on its files as they are now';
    if (!cause) return { verified: job.run.verified_tree ? true : undefined, notices };
  } catch {
    cause = 'its worktree or the project settings could not be read';
  }
  return {
    verified: false,
    notices: [...notices, { code: 'unverified', message: `This run is unverified: ${cause}.` }],
  };
}

/** Names a verify step's command whose last execution failed, which `may_fail` allows. */
function findFailedCommand(job: AutomationJob): string | undefined {
  const executions = job.plan.steps
    .flatMap((step) => (step.type === 'verify' ? [{ command: step.command, ...job.getStep(step.id) }] : []))
    .filter(({ status }) => status === 'completed' || status === 'failed')
    .sort((a, b) => a.ended_at! - b.ended_at!);
  const lastStatuses = new Map(executions.map(({ command, status }) => [command, status]));
  const failed = lastStatuses.entries().find(([, status]) => status === 'failed');
  return failed && `this command did not pass: ${failed[0]}`;
}

async function readCurrentFiles({
  store,
  run,
}: AutomationJob): Promise<{ tree: string; hasChanges: boolean } | undefined> {
  const { worktree } = store.threads.require(run.thread);
  return worktree && findGitDirectory(worktree.root) ? readWorktreeTree(worktree) : undefined;
}
