// Executes the steps of an automation run, resuming from their stored state.
import type { AutomationStep, StepState } from '../contracts/automation.ts';
import { type Problem, convertErrorToProblem } from '../contracts/errors.ts';
import { formatPlural } from '../contracts/text/format.ts';
import { waitUntil } from '../util/wait.ts';
import { cancelStepRun } from './attempt.ts';
import { assertTrusted } from './trust.ts';
import { isUnscoredTrial } from './evaluation/outcomes.ts';
import { runTrial } from './evaluation/trial.ts';
import type { AutomationJob } from './job.ts';
import { withAutomationRemedy } from './remedies.ts';
import { evaluateVerification } from './verification.ts';
import { runAgentStep, runApprovalStep, runVerifyStep } from './workflow/steps.ts';
import { cleanUpJobWorkspace, prepareJobWorkspace } from './workspace.ts';

export interface EngineOptions {
  /** Releases the run when all active steps are waiting for approval. */
  park?: boolean;
}

export async function runAutomationJob(job: AutomationJob, options: EngineOptions): Promise<void> {
  const active = new Map<AutomationStep, Promise<unknown>>();
  const stopWatching = watchJob(job, () => options.park === true && areAllAwaitingApproval(job, [...active.keys()]));
  let problem: Problem | undefined;
  try {
    // If no step is left, an earlier process may already have started to remove the worktree.
    if (!job.checkHalted() && getUnfinishedSteps(job).length > 0) await prepareJobWorkspace(job);
    while (!job.checkHalted()) {
      for (let step; (step = selectNextStep(job, active));) {
        const started = step;
        active.set(
          started,
          runStep(job, started).finally(() => active.delete(started)),
        );
      }
      if (active.size === 0) break;
      await Promise.race(active.values());
    }
  } catch (error) {
    if (!job.checkHalted()) problem = convertErrorToProblem(error);
  } finally {
    await Promise.allSettled(active.values());
    stopWatching();
  }
  if (job.checkHalted() !== 'left') await finalizeJob(job, problem);
}

function getUnfinishedSteps(job: AutomationJob): AutomationStep[] {
  return job.plan.steps.filter(({ id }) => !isStepFinished(job.getStep(id)));
}

function isStepFinished({ status }: StepState): boolean {
  return status !== 'pending' && status !== 'running' && status !== 'waiting';
}

/** Marks the steps whose conditions are not met as skipped, and returns a step that can start now. */
function selectNextStep(job: AutomationJob, active: Map<AutomationStep, unknown>): AutomationStep | undefined {
  for (;;) {
    const ready = job.plan.steps.filter(
      (step) =>
        !active.has(step) &&
        !isStepFinished(job.getStep(step.id)) &&
        step.needs.every((id) => isStepFinished(job.getStep(id))),
    );
    const skipped = ready.filter((step) => !areConditionsMet(job, step));
    for (const { id } of skipped) job.setStep(id, { status: 'skipped', ended_at: job.store.now() });
    if (skipped.length > 0) continue;

    const runningSteps = [...active.keys()].filter((step) => step.type !== 'approval');
    const canStart = (step: AutomationStep): boolean =>
      step.type === 'approval' ||
      (runningSteps.length < job.plan.parallel && !(step.edits && runningSteps.some((other) => other.edits)));
    // After a restart, a step that had already started may have left partial edits in the worktree, so it runs first.
    return ready.find((step) => job.getStep(step.id).status !== 'pending' && canStart(step)) ?? ready.find(canStart);
  }
}

function areConditionsMet(job: AutomationJob, { needs, when, if_contains }: AutomationStep): boolean {
  const statuses = needs.map((id) => job.getStep(id).status);
  if (when === 'success' && statuses.some((status) => status !== 'completed')) return false;
  if (when === 'failure' && !statuses.includes('failed')) return false;
  return Object.entries(if_contains).every(([id, text]) => job.getOutput(id).includes(text));
}

/** Runs `step` and records its outcome. Rejects only if the store cannot record it. */
async function runStep(job: AutomationJob, step: AutomationStep): Promise<void> {
  const { store } = job;
  if (job.getStep(step.id).status === 'pending') job.setStep(step.id, { status: 'running', started_at: store.now() });
  try {
    assertTrusted(job.host, job.plan.claims);
    await dispatchStep(job, step);
    job.setStep(step.id, { status: 'completed', error: null, ended_at: store.now() });
  } catch (error) {
    if (job.checkHalted()) return;
    job.setStep(step.id, {
      status: 'failed',
      error: withAutomationRemedy(convertErrorToProblem(error)),
      ended_at: store.now(),
    });
  }
}

function dispatchStep(job: AutomationJob, step: AutomationStep): Promise<void> {
  switch (step.type) {
    case 'agent':
      return runAgentStep(job, step);
    case 'approval':
      return runApprovalStep(job, step);
    case 'verify':
      return runVerifyStep(job, step);
    case 'trial':
      return runTrial(job, step);
  }
}

async function finalizeJob(job: AutomationJob, problem: Problem | undefined): Promise<void> {
  const { store } = job;
  const unfinished = getUnfinishedSteps(job);
  await Promise.all(unfinished.map(({ id }) => cancelStepRun(job, id)));
  if (job.checkHalted() === 'left') return;
  const error = problem ?? (unfinished.length > 0 ? CANCELLED : findJobFailure(job));
  job.update(await evaluateVerification(job));
  await cleanUpJobWorkspace(job, error !== null);
  job.write(() => {
    for (const { id } of unfinished) {
      const { approval } = job.getStep(id);
      if (approval) store.approvals.settle(approval, 'cancelled');
      job.setStep(id, { status: 'cancelled', approval: null });
    }
    const status = error === CANCELLED ? 'cancelled' : error ? 'failed' : 'completed';
    job.update({ status, error, ended_at: store.now() });
  });
}

const CANCELLED: Problem = { code: 'cancelled', message: 'The automation run was cancelled.' };

function findJobFailure(job: AutomationJob): Problem | null {
  const { kind, steps } = job.plan;
  const failed = steps.filter((step) => !step.may_fail && job.getStep(step.id).status === 'failed');
  if (!failed[0]) return null;
  if (kind === 'evaluation') {
    const unscored = failed.map(({ id }) => job.getStep(id)).filter(isUnscoredTrial);
    const total = formatPlural(steps.length, 'try', 'tries');
    if (!unscored[0]) return { code: 'evaluation_failed', message: `${failed.length} of ${total} failed.` };
    const { message, remedy } = unscored[0].error!;
    return {
      code: 'evaluation_incomplete',
      message: `${unscored.length} of ${total} ended without a result. ${message}`,
      remedy,
    };
  }
  const error = job.getStep(failed[0].id).error!;
  return { ...error, message: `The step ${failed[0].id} failed. ${error.message}` };
}

function areAllAwaitingApproval(job: AutomationJob, active: AutomationStep[]): boolean {
  const isAwaitingApproval = ({ id }: AutomationStep): boolean => {
    const approval = job.store.approvals.get(job.getStep(id).approval ?? '');
    return approval?.status === 'pending' && approval.expires_at > job.store.now();
  };
  return active.length > 0 && active.every(isAwaitingApproval);
}

/** Halts `job` when it is cancelled from any process, loses its lease, or `canPark` returns true. */
function watchJob(job: AutomationJob, canPark: () => boolean): () => void {
  let watching = true;
  const checkJob = (): boolean => {
    if (!watching || job.checkHalted()) return true;
    if (canPark()) job.halt('left');
    return false;
  };
  const pollUntilHalted = async (): Promise<void> => {
    const source = job.store.events;
    // No step has started yet, so the first check follows the first change.
    await source.waitForChange();
    await waitUntil(checkJob, { source });
  };
  // A store that cannot be read cannot record an outcome either, so the run is left for a later process.
  pollUntilHalted().catch(() => job.halt('left'));
  return () => (watching = false);
}
