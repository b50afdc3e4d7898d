import { isUnscoredTrial } from '../../automation/evaluation/outcomes.ts';
import type {
  AutomationReport,
  AutomationSummary,
  DefinitionEntry,
  ScheduleFiring,
  ScheduleEntry,
  StepView,
} from '../../contracts/automation.ts';
import { formatCost, formatPlural, formatReportedCount } from '../../contracts/text/format.ts';
import { formatUsage } from './run.ts';
import { indentLines, formatTable } from './table.ts';
import { formatProblem } from './waybill.ts';

const FIRING_OUTCOME_LABELS: Record<ScheduleFiring['outcome'], string> = {
  started: 'started',
  overlap: 'skipped, as its last run had not ended',
  missed: 'missed, as nothing was running to fire it',
  refused: 'refused',
};

export function formatAutomationReport(report: AutomationReport): string[] {
  const { id, kind, status, thread, worktree, usage, ended_at } = report;
  const command = kind === 'evaluation' ? 'eval' : 'workflow';
  const resumable = status !== 'completed' && status !== 'running' && report.error?.code !== 'evaluation_failed';
  return [
    ...(kind === 'evaluation' ? formatTrials(report) : formatSteps(report)),
    ...new Set(report.steps.flatMap((step) => step.warnings.map((warning) => `${formatStepName(step)}: ${warning}`))),
    ...report.notices.map(formatProblem),
    ...(usage.requests > 0 && kind !== 'evaluation' ? [formatUsage(usage)] : []),
    formatAutomationStatus(report),
    ...(resumable ? [`To go on: waybill ${command} resume ${id}`] : []),
    ...(worktree && ended_at !== null
      ? [`Its edits are in a worktree: waybill thread diff ${thread} (then apply, or discard)`]
      : []),
  ];
}

export function formatAutomationStatus(summary: AutomationSummary): string {
  const { id, kind, name, status, error } = summary;
  return `Run ${id} of the ${kind} ${name}: ${formatStatusLabel(summary)}.${error && status === 'failed' ? ` ${formatProblem(error)}` : ''}`;
}

export function formatStepName({ label, subject }: StepView): string {
  return subject === null || subject === 'default' ? label : `${label} (${subject})`;
}

export function formatDefinitions(noun: string, entries: DefinitionEntry[], runs: AutomationSummary[]): string[] {
  const rows = runs.map((run) => [
    run.id,
    run.name,
    formatStatusLabel(run),
    formatDateTime(run.created_at),
    run.thread,
  ]);
  return [
    ...(entries.length > 0 ? [] : [`This project has no ${noun}. Write one in .waybill/${noun}s/NAME.toml.`]),
    ...formatTable(
      entries.map(({ id, description, problem }) => [id, problem ? formatProblem(problem) : (description ?? '')]),
    ),
    ...(rows.length > 0
      ? ['', ...formatTable([['RUN', noun.toUpperCase(), 'STATUS', 'STARTED', 'THREAD'], ...rows])]
      : []),
  ];
}

export function formatSchedules(entries: ScheduleEntry[]): string[] {
  if (entries.length === 0) return ['This project has no schedule. Write one in .waybill/schedules/NAME.toml.'];
  return entries.flatMap(({ id, state, timing, start, next, firings, problem }) => [
    `${id}: ${state === 'changed' ? 'changed since it was enabled, so it starts nothing' : state}`,
    ...indentLines([
      ...(timing && start ? [`Starts the ${start.type} ${start.name} at "${timing.cron}" in ${timing.timezone}`] : []),
      ...(state === 'enabled' && next[0] ? [`Next: ${formatDateTime(next[0], timing?.timezone)}`] : []),
      ...(firings[0] ? [`Last: ${formatFiring(firings[0], timing?.timezone)}`] : []),
      ...(problem ? [formatProblem(problem)] : []),
    ]),
  ]);
}

export function formatFiring({ due, outcome, run, problem }: ScheduleFiring, timeZone?: string): string {
  return `${formatDateTime(due, timeZone)} ${FIRING_OUTCOME_LABELS[outcome]}${run ? ` ${run}` : ''}${problem ? `. ${formatProblem(problem)}` : ''}`;
}

function formatStatusLabel({ status, verified }: AutomationSummary): string {
  return status === 'completed' && verified === false ? 'completed, unverified' : status;
}

function formatSteps({ steps }: AutomationReport): string[] {
  const rows = steps.map(({ id, status, thread, error, approval }) => {
    return [
      id,
      status,
      thread ?? '',
      approval ? `waybill approve ${approval}` : (error?.message.split('\n', 1)[0] ?? ''),
    ];
  });
  return formatTable([['STEP', 'STATUS', 'THREAD', ''], ...rows]);
}

function formatTrials({ steps, scores }: AutomationReport): string[] {
  const failures = steps
    .filter((step) => step.status === 'failed')
    .flatMap((step) => {
      const checks = step.checks.filter(({ passed }) => !passed);
      const causes = checks.map(({ what, found }) => `Expected: ${what}${found ? `. Found: ${found}` : ''}`);
      const heading = `${isUnscoredTrial(step) ? 'No result' : 'Failed'}: ${formatStepName(step)}${step.thread ? `, in thread ${step.thread}` : ''}`;
      return [heading, ...indentLines(causes.length === 0 && step.error ? [formatProblem(step.error)] : causes)];
    });
  const rows = scores.map(({ subject, passed, tried, input_tokens, output_tokens, cost_usd }) => [
    subject,
    tried > 0 ? `${passed}/${tried}` : 'no score',
    tried > 0 ? `${Math.floor((100 * passed) / tried)}%` : '',
    formatReportedCount(input_tokens),
    formatReportedCount(output_tokens),
    formatCost(cost_usd),
  ]);
  const remarks = scores.flatMap(({ subject, unscored, waybill_only }) => [
    ...(unscored > 0
      ? [`${subject}: ${formatPlural(unscored, 'try', 'tries')} ended without a result, and did not count.`]
      : []),
    ...(waybill_only ? [`${subject}: the score is of waybill checks only, for which no model was called.`] : []),
  ]);
  return [
    ...failures,
    ...formatTable([['SUBJECT', 'PASSED', 'RATE', 'IN', 'OUT', 'COST'], ...rows], [1, 2, 3, 4, 5]),
    ...remarks,
  ];
}

/** Formats `timestamp` as `2027-03-14 09:00`, which is the format of the Swedish locale. */
function formatDateTime(timestamp: number, timeZone?: string): string {
  return new Date(timestamp).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short', timeZone });
}
