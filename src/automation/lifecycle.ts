// Starting, resuming and reopening automation runs.
import { type AutomationRun, AUTOMATION_KIND_TITLES, type AutomationPlan } from '../contracts/automation.ts';
import { createOperationError, WaybillError } from '../contracts/errors.ts';
import { PENDING_STEP } from '../store/tables/automations.ts';
import { generateId } from '../store/ids.ts';
import type { Lease } from '../store/tables/leases.ts';
import type { Store } from '../store/store.ts';
import { assertTrusted } from './trust.ts';
import { type EngineOptions, runAutomationJob } from './engine.ts';
import { isUnscoredTrial } from './evaluation/outcomes.ts';
import type { AutomationHost } from './host.ts';
import { AutomationJob } from './job.ts';
import type { PlanResult } from './planning.ts';
import { withAutomationRemedy } from './remedies.ts';

/** Returns `plan`, and throws if it is untrusted or has a `blocker`. */
export function assertStartable(host: AutomationHost, { plan, blocker }: PlanResult): AutomationPlan {
  assertTrusted(host, plan.claims);
  if (blocker) throw new WaybillError('refused', withAutomationRemedy(blocker));
  return plan;
}

/**
 * Throws only for missing trust. Other blockers, such as a missing key, may not apply to the process that fires the
 * schedule.
 */
export function assertCanEnable(host: AutomationHost, { plan, blocker }: PlanResult): void {
  assertStartable(host, { plan, blocker: blocker?.code === 'untrusted' ? blocker : undefined });
}

/** Records a new automation run. Call `executeAutomationRun` next, before any `await`. */
export function createAutomationRun(
  { store, project, home }: AutomationHost,
  plan: AutomationPlan,
  options: Pick<AutomationRun, 'schedule' | 'approvals'>,
): AutomationRun {
  const { kind, name, digest } = plan;
  const run: AutomationRun = {
    id: generateId(kind === 'evaluation' ? 'e' : 'w'),
    project: project.id,
    thread: generateId('t'),
    kind,
    name,
    digest,
    ...options,
    status: 'running',
    edited: false,
    notices: [],
    error: null,
    created_at: store.now(),
    ended_at: null,
  };
  store.db.transaction(() => {
    store.threads.create({
      id: run.thread,
      project: run.project,
      home,
      title: `${AUTOMATION_KIND_TITLES[kind]} ${name}`,
      automation: run.id,
    });
    store.automations.create(run, plan);
  });
  return run;
}

/** Executes the run in this process until it ends or halts. Does nothing if the run has ended or has an owner. */
export async function executeAutomationRun(
  host: AutomationHost,
  id: string,
  options: EngineOptions = {},
): Promise<void> {
  const { store, queue } = host;
  const canAcquire = (run?: AutomationRun): run is AutomationRun =>
    run?.status === 'running' && !queue.isClosing && !store.leases.isHeld(run.thread);
  // The first check avoids taking the write lock.
  if (!canAcquire(store.automations.get(id))) return;
  const acquired = store.db.transaction((): [AutomationRun, Lease] | undefined => {
    const run = store.automations.get(id);
    return canAcquire(run) ? [run, store.leases.acquire(run.thread, queue.holder)] : undefined;
  });
  if (acquired)
    await queue.withLease(acquired[1], async () => runAutomationJob(new AutomationJob(host, ...acquired), options));
}

/** Resets a failed or cancelled run so that it can resume. Completed steps are kept, and the others restart. */
export function reopenAutomationRun(store: Store, id: string): void {
  store.db.transaction(() => {
    const run = store.automations.get(id)!;
    if (run.status === 'running' || run.status === 'completed') return;
    if (run.edited && !store.threads.require(run.thread).worktree) {
      const message = `The worktree of ${id} was discarded, with the work of its finished steps.`;
      throw createOperationError('worktree_discarded', message, 'Start a new run.');
    }
    const plan = store.automations.getPlan(id);
    const steps = store.automations.getStepStates(id);
    for (const step of plan.steps) {
      const state = steps.get(step.id);
      if (!state || state.status === 'completed') continue;
      // A failure that `may_fail` allows, or that is a trial's score, is a final result.
      if (state.status === 'failed' && (step.may_fail || (step.type === 'trial' && !isUnscoredTrial(state)))) continue;
      // A trial's usage is part of its score, which an attempt without a result must not affect.
      const usage = step.type === 'trial' && state.usage.incomplete ? PENDING_STEP.usage : state.usage;
      store.automations.setStep(run, step.id, { ...PENDING_STEP, usage, failed_run: state.failed_run });
    }
    store.automations.update(id, { status: 'running', error: null, ended_at: null });
  });
}
