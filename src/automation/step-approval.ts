import { createOperationError } from '../contracts/errors.ts';
import type { ApprovalRequest } from '../contracts/runner.ts';
import { requestApproval } from '../permissions/request-approval.ts';
import { isCommandGranted } from '../permissions/grants.ts';
import { runProjectCommand } from '../runs/project-commands.ts';
import type { AutomationJob } from './job.ts';

/**
 * Requests approval for step `id`, or resumes waiting for the approval that an earlier process requested. Throws unless
 * approved.
 */
export async function requireStepApproval(job: AutomationJob, id: string, request: ApprovalRequest): Promise<void> {
  const { store, run } = job;
  const { decision } = await requestApproval(store, request, {
    thread: run.thread,
    run: null,
    policy: run.approvals,
    signal: job.signal,
    existingId: job.getStep(id).approval,
    transact: (create) =>
      job.write(() => {
        const approval = create();
        job.setStep(id, { status: 'waiting', approval });
        return approval;
      }),
  });
  if (decision === 'denied') throw createOperationError('denied', `The approval was denied: ${request.title}`);
  if (decision === 'approved') return;
  throw createOperationError(
    request.command ? 'approval_needed' : 'unanswered',
    `The approval was not answered: ${request.title}`,
  );
}

/** Runs a trusted command in a thread's workspace. Like any shell command, it may need approval. */
export async function runStepCommand(
  job: AutomationJob,
  id: string,
  { thread, command, asks }: { thread: string; command: string; asks: boolean },
): Promise<{ exit_code: number | null; output: string }> {
  const context = await job.host.loadCommandContext(thread);
  const request: ApprovalRequest = { kind: 'verify', title: command, preview: command, command };
  if (
    job.getStep(id).approval ||
    (asks && !(await isCommandGranted(job.store, context.user, job.run.thread, { command })))
  ) {
    await requireStepApproval(job, id, request);
    // The approval is consumed here, so a command that is rerun after the process was killed needs a new one.
    job.setStep(id, { status: 'running', approval: null });
  }
  return runProjectCommand(command, context, job.signal);
}
