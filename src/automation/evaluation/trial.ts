import type { PromptDraft } from '../../contracts/admission.ts';
import type { CheckResult, EvaluationCase, AutomationStepByType } from '../../contracts/automation.ts';
import { createOperationError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import { getFinalReply } from '../../runs/follow.ts';
import { formatExitStatus } from '../../runs/project-commands.ts';
import { runStepCommand } from '../step-approval.ts';
import { runAttempt, finishAttempt, createRunError } from '../attempt.ts';
import type { AutomationJob } from '../job.ts';
import { removeTrialWorktree } from '../workspace.ts';
import { requiresModel } from './validate.ts';
import { createCheck, evaluateReplyChecks, evaluateWaybillChecks } from './checks.ts';

/** Runs one trial of one case. Throws for the first check that fails. */
export async function runTrial(job: AutomationJob, step: AutomationStepByType<'trial'>): Promise<void> {
  try {
    // The checks are recorded before the worktree is removed, so they already exist if a process stopped in between.
    if (job.getStep(step.id).checks.length === 0) job.setStep(step.id, { checks: await evaluateTrial(job, step) });
  } finally {
    // If the job is halted, a later process needs the worktree to finish the checks.
    if (!job.checkHalted()) await removeTrialWorktree(job, step.id);
  }
  const failed = job.getStep(step.id).checks.find(({ passed }) => !passed);
  if (failed)
    throw createOperationError(
      'check_failed',
      `Expected: ${failed.what}.${failed.found ? ` Found: ${failed.found}` : ''}`,
    );
}

async function evaluateTrial(job: AutomationJob, step: AutomationStepByType<'trial'>): Promise<CheckResult[]> {
  const { store } = job;
  const testCase = job.plan.cases[step.case]!;
  const draft: PromptDraft = {
    prompt: testCase.prompt ?? '',
    pins: testCase.pins,
    settings: step.settings,
    worktree: step.edits,
  };
  if (!requiresModel(testCase))
    return evaluateWaybillChecks(testCase.waybill, await job.host.preview(job.run.thread, draft, job.signal));
  const run = await runTrialToEnd(job, step, testCase, draft);
  if (run.status !== 'completed') throw createRunError(run);
  return [
    ...evaluateWaybillChecks(testCase.waybill, store.runs.getWaybill(run)),
    ...evaluateReplyChecks(testCase.reply, getFinalReply(store, run)),
    ...(await evaluateCommandCheck(job, step.id, testCase.command, run)),
  ];
}

/**
 * Returns the trial's ended run. An interrupted trial restarts in a new thread and worktree, so that it is comparable
 * to the others.
 */
async function runTrialToEnd(
  job: AutomationJob,
  step: AutomationStepByType<'trial'>,
  testCase: EvaluationCase,
  draft: PromptDraft,
): Promise<Run> {
  const { threads, runs } = job.store;
  const { open, run: lastRunId } = job.getStep(step.id);
  const earlierRun = open ? undefined : runs.get(lastRunId ?? '');
  if (earlierRun?.status === 'failed') return earlierRun;
  if (earlierRun?.status === 'completed' && (!step.edits || threads.require(earlierRun.thread).worktree))
    return earlierRun;
  for (;;) {
    if (!job.getStep(step.id).open) await removeTrialWorktree(job, step.id);
    const run = await runAttempt(job, step.id, `${testCase.id} (${step.subject})`, async () => draft);
    if (!finishAttempt(job, step.id, run, 0)) return run;
  }
}

async function evaluateCommandCheck(
  job: AutomationJob,
  id: string,
  expected: EvaluationCase['command'],
  run: Run,
): Promise<CheckResult[]> {
  if (!expected) return [];
  const command = { thread: run.thread, command: expected.run, asks: run.mode !== 'auto' };
  const { exit_code, output } = await runStepCommand(job, id, command);
  job.setOutput(id, `${getFinalReply(job.store, run)}\n\n$ ${expected.run}\n${output}`);
  const found = exit_code === expected.exit_code ? undefined : `it ${formatExitStatus(exit_code)}`;
  return [createCheck(`${expected.run} exits with ${expected.exit_code}`, found)];
}
