// The run of a step. It is admitted in the same transaction as the step's state, so a process that resumes the step can
// find it.
import type { PromptDraft } from '../contracts/admission.ts';
import { createOperationError, type WaybillError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import { addUsage } from '../contracts/model.ts';
import { hasRunEnded, type Run } from '../contracts/records.ts';
import { isExplicitItem, isUserExcluded } from '../contracts/waybill.ts';
import { cancelRun, interruptOrphanedRuns } from '../runs/finalize.ts';
import { getFinalReply } from '../runs/follow.ts';
import { waitUntil } from '../util/wait.ts';
import type { AutomationJob } from './job.ts';

const MAX_LISTED_OMISSIONS = 5;
const WARNING_CODES = ['untrusted', 'reply_cut', 'usage_gap'];

/**
 * Waits for the step's open run if it has one, and otherwise submits the draft. Call `finishAttempt` with the result.
 */
export async function runAttempt(
  job: AutomationJob,
  id: string,
  title: string,
  buildDraft: () => Promise<PromptDraft>,
): Promise<Run> {
  const { store, run: automation } = job;
  const state = job.getStep(id);
  let run = state.open ? store.runs.get(state.run ?? '') : undefined;
  run ??= await job.host.submitPrompt(
    automation.thread,
    { ...(await buildDraft()), source: { type: 'automation', id: automation.id }, approvals: automation.approvals },
    {
      signal: job.signal,
      retries: state.run ?? undefined,
      commit: (enqueue) =>
        job.write(() => {
          const admitted = enqueue();
          store.threads.update(admitted.thread, { title: `${title} · ${automation.name}` });
          job.setStep(id, { thread: admitted.thread, run: admitted.id, open: true });
          return admitted;
        }),
    },
  );
  const endedRun = await waitForRunEnd(job, run, () => job.checkHalted() !== undefined);
  job.signal.throwIfAborted();
  return endedRun;
}

/** Records an ended run's reply and cost. Returns whether the step should be retried. */
export function finishAttempt(job: AutomationJob, id: string, run: Run, maxRetries: number): boolean {
  const { store } = job;
  const state = job.getStep(id);
  const failures = state.failures + (run.status === 'failed' ? 1 : 0);
  const interruptions = state.interruptions + (run.status === 'interrupted' ? 1 : 0);
  job.write(() => {
    job.setOutput(id, getFinalReply(store, run));
    job.setStep(id, { open: false, failures, interruptions, usage: addUsage(state.usage, run.usage) });
    if (run.evidence.verify?.status === 'failed') job.setStep(id, { failed_run: run.id });
    job.addWarnings(id, collectWarnings(job, run));
    // The automation run reports a failure, so the Inbox need not list it twice.
    if (run.error) store.threads.state.set(run.thread, 'dismissed', run.id);
  });
  if (run.status === 'interrupted') return interruptions <= LIMITS.stepInterruptions;
  return run.status === 'failed' && failures <= maxRetries;
}

export function createRunError({ error }: Run): WaybillError {
  return createOperationError(error?.code ?? 'failed', error?.message ?? 'The run failed.', error?.remedy);
}

/** Cancels the step's open run, and waits until it has ended and no longer uses the workspace. */
export async function cancelStepRun(job: AutomationJob, id: string): Promise<void> {
  const { open, run } = job.getStep(id);
  const openRun = open ? job.store.runs.get(run ?? '') : undefined;
  if (!openRun) return;
  cancelRun(job.store, openRun.id);
  const ended = await waitForRunEnd(job, openRun, () => job.host.queue.isClosing);
  if (hasRunEnded(ended)) finishAttempt(job, id, ended, 0);
}

/** Collects the run's omissions and notices as step warnings, because no user follows a step's run. */
function collectWarnings({ store }: AutomationJob, run: Run): string[] {
  const omitted = store.runs
    .getWaybill(run)
    .items.filter((item) => item.omission && isExplicitItem(item) && !isUserExcluded(item.omission));
  const unlistedCount = omitted.length - MAX_LISTED_OMISSIONS;
  return [
    ...omitted.slice(0, MAX_LISTED_OMISSIONS).map(({ id, omission }) => `${id} was omitted: ${omission?.message}`),
    ...(unlistedCount > 0 ? [`${unlistedCount} more were omitted.`] : []),
    ...run.evidence.notices.filter(({ code }) => WARNING_CODES.includes(code)).map(({ message }) => message),
  ];
}

function waitForRunEnd(
  { store, host }: AutomationJob,
  { id, thread }: Run,
  shouldStopWaiting: () => boolean,
): Promise<Run> {
  const pollRun = (): Run | undefined => {
    interruptOrphanedRuns(store, thread);
    const run = store.runs.require(id);
    if (shouldStopWaiting() || hasRunEnded(run)) return run;
    host.queue.throwIfFailed(thread);
    // A run that an earlier process admitted is still in the queue.
    if (run.status === 'queued') host.queue.startProcessing(thread);
    return undefined;
  };
  return waitUntil(pollRun, { source: store.events });
}
