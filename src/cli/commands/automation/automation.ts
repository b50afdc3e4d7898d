import { listAutomationSummaries } from '../../../app/automation/reports.ts';
import {
  cancelAutomationRun,
  requireAutomationRun,
  resumeAutomationRun,
  startEvaluation,
  startWorkflow,
} from '../../../app/automation/runs.ts';
import { formatDefinitions } from '../../../app/format/automation.ts';
import { listEvaluations, listWorkflows } from '../../../automation/catalog.ts';
import type { AutomationSummary } from '../../../contracts/automation.ts';
import { createUsageError } from '../../../contracts/errors.ts';
import type { Cli } from '../../cli.ts';
import { printAutomationRun, watchAutomation } from '../../watch-automation.ts';

const MAX_LISTED_RUNS = 20;

export async function handleWorkflowRun(
  cli: Cli,
  name: string,
  options: { input?: string[]; resume?: string; wait: boolean },
): Promise<void> {
  if (options.resume === undefined) {
    const inputs = Object.fromEntries((options.input ?? []).map(parseInput));
    return watchAutomation(cli, await startWorkflow(cli.app, cli.location, name, inputs), options);
  }
  if (options.input)
    throw createUsageError('bad_usage', '--input cannot be combined with --resume: a run keeps its original inputs.');
  const run = requireAutomationRun(cli.app, cli.location, options.resume);
  if (run.name !== name) throw createUsageError('bad_usage', `${run.id} is a run of ${run.name}, not of ${name}.`);
  return handleAutomationResume(cli, run.id, options);
}

export async function handleEvaluationRun(
  cli: Cli,
  name: string,
  { agent, model, waybillOnly }: { agent?: string[]; model?: string[]; waybillOnly?: boolean },
): Promise<void> {
  const options = {
    agents: agent,
    models: model,
    waybillOnly,
    approvals: cli.isInteractive ? 'wait' : 'deny',
  } as const;
  await watchAutomation(cli, await startEvaluation(cli.app, cli.location, name, options), { wait: true });
}

export function handleAutomationResume(cli: Cli, id: string, options: { wait: boolean }): Promise<void> {
  return watchAutomation(cli, resumeAutomationRun(cli.app, cli.location, id), options);
}

export function handleAutomationStatus(cli: Cli, id: string): void {
  printAutomationRun(cli, requireAutomationRun(cli.app, cli.location, id));
}

export async function handleAutomationCancel(cli: Cli, id: string): Promise<void> {
  await cancelAutomationRun(cli.app, cli.location, id);
  handleAutomationStatus(cli, id);
}

export async function handleWorkflowList(cli: Cli): Promise<void> {
  const [entries, runs] = [await listWorkflows(cli.location.project.root), listLatestRuns(cli, 'workflow')];
  cli.printResult({ workflows: entries, runs }, formatDefinitions('workflow', entries, runs));
}

export async function handleEvaluationList(cli: Cli): Promise<void> {
  const [entries, runs] = [await listEvaluations(cli.location.project.root), listLatestRuns(cli, 'evaluation')];
  cli.printResult({ evaluations: entries, runs }, formatDefinitions('evaluation', entries, runs));
}

function listLatestRuns({ app, location }: Cli, kind: 'workflow' | 'evaluation'): AutomationSummary[] {
  return listAutomationSummaries(app, location.project.id, MAX_LISTED_RUNS, kind);
}

function parseInput(rawInput: string): [string, string] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(rawInput) ?? [];
  if (!name) throw createUsageError('bad_value', '--input takes NAME=TEXT, such as --input task="Add a --quiet flag".');
  return [name.trim(), value];
}
