// Summaries and reports of automation runs for the front ends.
import type {
  AutomationReport,
  AutomationRun,
  AutomationSummary,
  AutomationFailure,
  EvaluationScore,
  StepView,
} from '../contracts/automation.ts';
import { addUsage, EMPTY_USAGE } from '../contracts/model.ts';
import type { Approval } from '../contracts/records.ts';
import { PENDING_STEP } from '../store/tables/automations.ts';
import type { Store } from '../store/store.ts';
import { isUnscoredTrial } from './evaluation/outcomes.ts';
import { createScheduleChangedProblem, readScheduleDigest } from './schedule/source.ts';

const MAX_FAILED_RUNS = 100;

export function buildAutomationSummary(store: Store, run: AutomationRun): AutomationSummary {
  if (run.status !== 'running') return run;
  if (listAutomationApprovals(store, run).length > 0) return { ...run, status: 'waiting' };
  return store.leases.isHeld(run.thread) ? run : { ...run, status: 'interrupted' };
}

/** Returns the pending approvals of `run` and of its steps' runs. */
export function listAutomationApprovals(store: Store, run: AutomationRun): Approval[] {
  return store.approvals.listPending().filter((approval) => {
    const source = store.runs.get(approval.run ?? '')?.source;
    return source ? source.type === 'automation' && source.id === run.id : approval.thread === run.thread;
  });
}

export function buildAutomationReport(store: Store, run: AutomationRun): AutomationReport {
  const plan = store.automations.getPlan(run.id);
  const states = store.automations.getStepStates(run.id);
  const approvals = listAutomationApprovals(store, run);
  const steps = plan.steps.map((step): StepView => {
    const { id, type, needs } = step;
    const state = states.get(id) ?? PENDING_STEP;
    const pendingApproval = approvals.find(
      (approval) => approval.id === state.approval || approval.thread === state.thread,
    );
    const openRun = state.open ? store.runs.get(state.run ?? '') : undefined;
    return {
      id,
      type,
      needs,
      ...state,
      label: step.type === 'trial' ? plan.cases[step.case]!.id : id,
      subject: step.type === 'trial' ? step.subject : null,
      status: pendingApproval ? 'waiting' : state.status,
      approval: pendingApproval?.id ?? null,
      usage: openRun ? addUsage(state.usage, openRun.usage) : state.usage,
    };
  });
  return {
    ...buildAutomationSummary(store, run),
    inputs: plan.inputs,
    worktree: store.threads.get(run.thread)?.worktree?.root ?? null,
    steps,
    usage: steps.map((step) => step.usage).reduce(addUsage, EMPTY_USAGE),
    scores: [...new Set(steps.flatMap((step) => step.subject ?? []))].map((subject) => computeScore(subject, steps)),
  };
}

/** Lists failed runs, except those that the user denied, and enabled schedules that were edited or could not start. */
export function listAutomationFailures(store: Store, project: string): AutomationFailure[] {
  const runs = store.automations
    .listUnresolvedFailures(project, MAX_FAILED_RUNS)
    .flatMap(({ id, kind, name, thread, error, ended_at }) => {
      return error && error.code !== 'denied' ? [{ id, kind, name, thread, problem: error, at: ended_at ?? 0 }] : [];
    });
  const schedules = store.schedules.listEnabled().flatMap((schedule): AutomationFailure[] => {
    if (schedule.project !== project) return [];
    const { id, source_digest } = schedule;
    const row = { id, kind: 'schedule' as const, name: id, thread: null };
    const [lastFiring] = store.schedules.listFirings(schedule, 1);
    if (lastFiring?.problem && lastFiring.due > schedule.dismissed)
      return [{ ...row, problem: lastFiring.problem, at: lastFiring.due }];
    const isEdited = source_digest && source_digest !== readScheduleDigest(store.projects.get(project)!.root, id);
    return isEdited ? [{ ...row, problem: createScheduleChangedProblem(id), at: store.now() }] : [];
  });
  return [...schedules, ...runs];
}

function computeScore(subject: string, steps: StepView[]): EvaluationScore {
  const trials = steps.filter((step) => step.subject === subject && ['completed', 'failed'].includes(step.status));
  const finishedTrials = trials.filter((step) => !isUnscoredTrial(step));
  const usages = trials.filter((step) => step.run !== null).map((step) => step.usage);
  const sumField = (field: 'input_tokens' | 'output_tokens' | 'cost_usd'): number | null =>
    usages.some((usage) => usage.incomplete || usage[field] === null)
      ? null
      : usages.reduce((sum, usage) => sum + usage[field]!, 0);
  return {
    subject,
    passed: finishedTrials.filter((step) => step.status === 'completed').length,
    tried: finishedTrials.length,
    unscored: trials.length - finishedTrials.length,
    waybill_only: finishedTrials.length > 0 && finishedTrials.every((step) => step.run === null),
    input_tokens: sumField('input_tokens'),
    output_tokens: sumField('output_tokens'),
    cost_usd: sumField('cost_usd'),
  };
}
