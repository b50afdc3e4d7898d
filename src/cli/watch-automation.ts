import {
  getAutomationReport,
  getAutomationApprovals,
  readStepOutput,
  reloadAutomationRun,
} from '../app/automation/reports.ts';
import { runAutomation, requestAutomationCancel } from '../app/automation/runs.ts';
import { formatAutomationReport, formatStepName } from '../app/format/automation.ts';
import type { AutomationReport, AutomationRun } from '../contracts/automation.ts';
import { EXIT_CODES } from '../contracts/errors.ts';
import { promptForApproval } from './approval.ts';
import type { Cli } from './cli.ts';
import { printToStderr } from './output.ts';
import { listenForSignals } from './stop-signal.ts';

const REFRESH_INTERVAL_MS = 100;
const MAX_OUTPUT_LINES = 30;

/**
 * Executes an automation run and displays its progress. Ctrl+C cancels it; if this process ends in any other way, it
 * can be resumed.
 */
export async function watchAutomation(cli: Cli, run: AutomationRun, { wait }: { wait: boolean }): Promise<void> {
  const { app } = cli;
  cli.failureFields = { id: run.id, thread: run.thread };
  await runWithProgress(cli, run, wait);
  const { status } = printAutomationRun(cli, reloadAutomationRun(app, run));
  if (status === 'failed' || status === 'cancelled') cli.exitCode = EXIT_CODES.failed;
  // This process must finish the runs that its steps relayed to other threads.
  if (status !== 'cancelled') await app.queue.waitUntilDrained();
}

/** Runs the automation, printing its progress and, with `wait`, prompting for approvals. SIGINT cancels it. */
async function runWithProgress(cli: Cli, run: AutomationRun, wait: boolean): Promise<void> {
  const pollers = [
    ...(process.stderr.isTTY ? [createProgressPoller(cli, run)] : []),
    ...(wait ? [createApprovalPoller(cli, run)] : []),
  ];
  const refresh = (): void => pollers.forEach((poll) => poll());
  using _listeners = listenForSignals(['SIGINT'], () => requestAutomationCancel(cli.app, run));
  using _timer = setInterval(refresh, REFRESH_INTERVAL_MS);
  await runAutomation(cli.app, run, { park: !wait });
  refresh();
}

/**
 * Prints a run's report, with the reply of its last completed agent step and the output of each failed verify command.
 */
export function printAutomationRun(cli: Cli, run: AutomationRun): AutomationReport {
  const { app } = cli;
  const report = getAutomationReport(app, run);
  const steps = report.steps.map((step) => ({
    ...step,
    text: readStepOutput(app, run, step),
  }));
  const lastAgentStep = steps.findLast((step) => step.type === 'agent' && step.status === 'completed');
  const outputs = steps.flatMap((step) => {
    if (step === lastAgentStep) return [`${step.text}\n`];
    const failureOutput = step.type === 'verify' && step.status === 'failed' && step.text;
    return failureOutput ? [...failureOutput.trimEnd().split('\n').slice(-MAX_OUTPUT_LINES), ''] : [];
  });
  cli.printResult({ ...report, steps }, [...outputs, ...formatAutomationReport(report)]);
  return report;
}

function createProgressPoller({ app }: Cli, run: AutomationRun): () => void {
  const printedStatuses = new Map<string, string>();
  let lastEventId = 0;
  printToStderr([`Run ${run.id} of the ${run.kind} ${run.name}`]);
  return () => {
    if (lastEventId === (lastEventId = app.events.getLastId())) return;
    for (const step of getAutomationReport(app, run).steps) {
      if (step.status !== (printedStatuses.get(step.id) ?? 'pending'))
        printToStderr([`${formatStepName(step)}: ${step.status}`]);
      printedStatuses.set(step.id, step.status);
    }
  };
}

/** Creates a poller that prompts for one approval at a time, and aborts the prompt if it is answered elsewhere. */
function createApprovalPoller(cli: Cli, run: AutomationRun): () => void {
  const promptedIds = new Set<string>();
  let activePrompt: { id: string; controller: AbortController } | undefined;
  return () => {
    const pending = getAutomationApprovals(cli.app, run);
    if (!pending.some(({ id }) => id === activePrompt?.id)) activePrompt?.controller.abort();
    const next = pending.find(({ id }) => !promptedIds.has(id));
    if (!next || activePrompt) return;
    promptedIds.add(next.id);
    if (!cli.isInteractive)
      return printToStderr([`Waiting in the Inbox: ${next.title}. In a terminal: waybill approve ${next.id}`]);
    activePrompt = { id: next.id, controller: new AbortController() };
    void promptForApproval(cli.app, next, activePrompt.controller.signal).finally(() => (activePrompt = undefined));
  };
}
