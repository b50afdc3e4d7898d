import { formatRunResult } from '../app/format/run.ts';
import { formatProblem, formatOmissions, formatWaybillSummary } from '../app/format/waybill.ts';

import { loadAdmittedContext } from '../app/context/preview.ts';
import { cancelOpenRuns, getRun, getRunReply } from '../app/threads/run-records.ts';
import { formatAccess } from '../contracts/commands.ts';
import { EXIT_CODES } from '../contracts/errors.ts';
import type { Run } from '../contracts/records.ts';
import { escapeControlCharacters } from '../contracts/text/escape.ts';
import { followRun, type RunUpdate } from '../runs/follow.ts';
import { formatActivity } from './activity.ts';
import { promptForApproval } from './approval.ts';
import type { Cli } from './cli.ts';
import { printJson, printToStderr, writeStdout } from './output.ts';
import { listenForSignals, STOP_SIGNALS } from './stop-signal.ts';

/** Follows a command's run to its end: the reply goes to standard output, and the rest to standard error. */
export async function watchRun(cli: Cli, startedRun: Run, toJson: typeof buildRunJson = buildRunJson): Promise<void> {
  const { app } = cli;
  await printUpdates(cli, startedRun);
  const run = getRun(app, startedRun.id);
  if (cli.json) printJson(await toJson(cli, run));
  else printToStderr(formatRunSummary(cli, run));
  if (run.status !== 'completed') cli.exitCode = EXIT_CODES[run.error?.kind ?? 'failed'];
  // This process must finish the runs that this one relayed to other threads, and queued runs that no process waits
  // for.
  if (run.status !== 'cancelled') await app.queue.waitUntilDrained();
}

/** Prints the run's updates until it ends. A stop signal cancels the run. */
async function printUpdates(cli: Cli, run: Run): Promise<void> {
  using _listeners = listenForSignals(STOP_SIGNALS, () => cancelOpenRuns(cli.app, [run.id]));
  const printUpdate = createUpdatePrinter(cli, run);
  for await (const update of followRun(cli.app, run.id)) printUpdate(update);
}

async function buildRunJson({ app }: Cli, run: Run): Promise<object> {
  const { thread, id, status, usage, evidence, error } = run;
  const { waybill } = await loadAdmittedContext(app, run);
  const failure = error && { error: { code: error.code, message: error.message, remedy: error.remedy } };
  return { thread, run: id, status, text: getRunReply(app, run), waybill, usage, evidence, ...failure };
}

function createUpdatePrinter(cli: Cli, run: Run): (update: RunUpdate) => void {
  const promptControllers = new Map<string, AbortController>();
  let hasPartialLine = false;
  const endLine = (): void => {
    if (hasPartialLine) writeStdout('\n');
    hasPartialLine = false;
  };
  const printStatus = (lines: string[]): void => {
    endLine();
    if (!cli.json || process.stderr.isTTY) printToStderr(lines);
  };
  return (update) => {
    if (update.type === 'delivered')
      printStatus([formatWaybillSummary(update.waybill, run.runner), ...formatOmissions(update.waybill)]);
    if (update.type === 'notice') printStatus([formatProblem(update.notice)]);
    if (update.type === 'text' && !cli.json) {
      writeStdout(escapeControlCharacters(update.text));
      hasPartialLine = !update.text.endsWith('\n');
    }
    if (update.type === 'message' || update.type === 'ended') endLine();
    if (update.type === 'message' && process.stderr.isTTY)
      for (const line of formatActivity(update.message)) process.stderr.write(`${line}\n`);
    if (update.type === 'command' && update.command.status === 'running' && process.stderr.isTTY)
      printToStderr([`  Running with ${formatAccess(update.command.access)}`]);
    if (update.type !== 'approval') return;
    const { approval } = update;
    if (approval.status !== 'pending') return promptControllers.get(approval.id)?.abort();
    const controller = new AbortController();
    promptControllers.set(approval.id, controller);
    if (cli.isInteractive) void promptForApproval(cli.app, approval, controller.signal);
    else printStatus([`Waiting for approval. In another terminal: waybill approve ${approval.id}`]);
  };
}

function formatRunSummary({ app }: Cli, run: Run): string[] {
  const error = run.error ? [`waybill: ${formatProblem(run.error)}`] : [];
  return [...formatRunResult(app, run), ...error, `Thread ${run.thread}, run ${run.number}`];
}
