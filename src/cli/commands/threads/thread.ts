import * as admission from '../../../app/admission/submit.ts';
import { formatApplyResult, formatRedoResult, formatUndoResult } from '../../../app/format/changes.ts';
import { formatDiffs, formatRuns, sumRunUsage } from '../../../app/format/run.ts';
import { formatPruneResult } from '../../../app/format/threads.ts';
import { pruneAutomationThreads } from '../../../app/threads/prune.ts';
import { formatTranscript } from '../../../app/format/transcript.ts';
import { loadThreadDiffs } from '../../../app/threads/diffs.ts';
import { exportThread } from '../../../app/threads/export.ts';
import * as history from '../../../app/threads/history.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import { requireThread } from '../../../app/project/location.ts';
import { requireRun } from '../../../app/context/preview.ts';
import * as threads from '../../../app/threads/threads.ts';
import { listThreadRuns } from '../../../app/threads/run-records.ts';
import { redoThread, undoThread } from '../../../app/threads/undo.ts';
import * as worktrees from '../../../app/threads/worktrees.ts';
import { writeAtomic } from '../../../util/atomic-write.ts';
import { WaybillError } from '../../../contracts/errors.ts';
import { formatPlural } from '../../../contracts/text/format.ts';
import type { Run } from '../../../contracts/records.ts';
import { waitForRun } from '../../../runs/follow.ts';
import { promptForConfirmation } from '../../prompt.ts';
import type { Cli } from '../../cli.ts';
import { printLines, printContent, printToStderr } from '../../output.ts';
import { resolveOutputPath } from '../../output-file.ts';
import { watchRun } from '../../watch-run.ts';

type RunOption = { run?: string };

export function handleThreadRuns(cli: Cli, id: string): void {
  const runs = listThreadRuns(cli.app, requireThread(cli.app, cli.location, id).id);
  cli.printResult({ thread: id, runs: runs, usage: sumRunUsage(runs) }, () => formatRuns(runs));
}

export async function handleThreadInject(cli: Cli, id: string, paths: string[]): Promise<void> {
  const injected = await history.injectFiles(cli.app, cli.location, id, paths);
  const messages = injected.map(({ seq, file }) => ({ id: String(seq), role: 'context', ...file }));
  cli.printResult(
    { thread: id, messages },
    messages.map((message) => `Injected ${message.path} as message ${message.id}.`),
  );
}

export async function handleThreadCompact(cli: Cli, id: string): Promise<void> {
  await watchRun(cli, await admission.submitCompaction(cli.app, cli.location, id));
}

export function handleThreadForget(cli: Cli, id: string): void {
  const count = history.clearThreadHistory(cli.app, cli.location, id);
  cli.printResult({ thread: id, forgotten: count }, [
    `Forgot ${formatPlural(count, 'message')}. Pins, notes, rules and injections stay.`,
    `To bring them back: waybill thread undo ${id}`,
  ]);
}

export function handleThreadRemove(cli: Cli, id: string, messages: string[]): void {
  const count = history.removeMessages(cli.app, cli.location, id, messages);
  cli.printResult({ thread: id, removed: count }, [`Removed ${formatPlural(count, 'message')}.`]);
}

export async function handleThreadFork(cli: Cli, id: string, options: RunOption): Promise<void> {
  const {
    id: thread,
    title,
    revision,
    status,
  } = await threads.forkThread(cli.app, cli.location, id, resolveRunOption(cli, id, options));
  cli.printResult({ id: thread, thread, title, revision, status, forked_from: id }, [`Forked into thread ${thread}.`]);
}

export async function handleThreadCancel(cli: Cli, id: string, options: RunOption): Promise<void> {
  const cancelled = threads.cancelThreadRuns(cli.app, cli.location, id, resolveRunOption(cli, id, options)?.id);
  for (const run of cancelled) await waitForRun(cli.app, run);
  cli.printResult({ thread: id, cancelled }, [
    cancelled.length > 0 ? `Stopped ${formatPlural(cancelled.length, 'run')}.` : 'No run is active.',
  ]);
}

export async function handleThreadRetry(cli: Cli, id: string, options: RunOption): Promise<void> {
  assertNotInsideRun(cli.env, 'Starting a run in a thread');
  const run = requireRun(cli.app, cli.location, id, options.run);
  await watchRun(
    cli,
    await admission.retryRun(cli.app, cli.location, run, { approvals: cli.isInteractive ? 'wait' : 'deny' }),
  );
}

export async function handleThreadDiff(cli: Cli, id: string, options: RunOption): Promise<void> {
  const files = await loadThreadDiffs(cli.app, cli.location, id, resolveRunOption(cli, id, options));
  if (cli.json) cli.printResult({ thread: id, files }, []);
  else printContent(`${formatDiffs(files).join('\n')}\n`);
}

export async function handleThreadUndo(cli: Cli, id: string, options: RunOption & { all?: boolean }): Promise<void> {
  const result = await undoThread(cli.app, cli.location, id, {
    run: resolveRunOption(cli, id, options),
    others: options.all,
  });
  cli.printResult({ thread: id, ...result }, formatUndoResult(result, `waybill thread redo ${id}`));
  if (cli.json || result.others.length === 0) return;
  if (!cli.isInteractive)
    return printLines([`To restore them too: waybill thread undo ${id} --run ${result.number} --all`]);
  if (await promptForConfirmation('Restore them too?'))
    await handleThreadUndo(cli, id, { run: String(result.number), all: true });
}

export async function handleThreadRedo(cli: Cli, id: string, options: RunOption): Promise<void> {
  const result = await redoThread(cli.app, cli.location, id, resolveRunOption(cli, id, options));
  cli.printResult({ thread: id, ...result }, formatRedoResult(result));
}

export async function handleThreadApply(cli: Cli, id: string, options: { ignored?: boolean }): Promise<void> {
  assertNotInsideRun(cli.env, 'Applying a worktree');
  const result = await worktrees.applyThreadWorktree(cli.app, cli.location, id, options);
  cli.printResult({ thread: id, ...result }, formatApplyResult(result, `waybill thread apply ${id} --ignored`));
}

export async function handleThreadDiscard(cli: Cli, id: string, options: { yes?: boolean }): Promise<void> {
  const discarded = await withDiscardConfirmation(cli, options, (confirmed) =>
    worktrees.discardThreadWorktree(cli.app, cli.location, id, confirmed),
  );
  cli.printResult({ thread: id, discarded }, ['Removed the worktree. The thread works in your checkout again.']);
}

export async function handleThreadExport(
  cli: Cli,
  id: string,
  options: { output?: string; force?: boolean },
): Promise<void> {
  const data = await exportThread(cli.app, cli.location, id);
  if (!options.output) return cli.printResult(data, () => formatTranscript(data));
  writeAtomic(
    resolveOutputPath(cli, options.output, 'export', options.force),
    `${cli.json ? JSON.stringify(data, null, 2) : formatTranscript(data).join('\n')}\n`,
  );
  cli.printResult({ thread: id, output: options.output }, [`Wrote ${options.output}`]);
}

export async function handleThreadDelete(cli: Cli, id: string, options: { yes?: boolean }): Promise<void> {
  const remarks = await withDiscardConfirmation(cli, options, (confirmed) =>
    threads.deleteThread(cli.app, cli.location, id, confirmed),
  );
  cli.printResult({ deleted: id, remarks }, [`Deleted thread ${id}.`, ...remarks]);
}

export async function handleThreadPrune(cli: Cli, options: { olderThan?: number; dryRun?: boolean }): Promise<void> {
  const { olderThan: olderThanDays, dryRun = false } = options;
  const result = await pruneAutomationThreads(cli.app, cli.location, { olderThanDays, dryRun });
  cli.printResult({ ...result, dry_run: dryRun }, formatPruneResult(result, dryRun));
}

function resolveRunOption(cli: Cli, id: string, { run }: RunOption): Run | undefined {
  return run === undefined ? undefined : requireRun(cli.app, cli.location, id, run);
}

/** Runs `operation`. If it would discard a worktree's unapplied changes, asks for confirmation and retries. */
async function withDiscardConfirmation<T>(
  cli: Cli,
  { yes = false }: { yes?: boolean },
  operation: (confirmed: boolean) => Promise<T>,
): Promise<T> {
  try {
    return await operation(yes);
  } catch (error) {
    if (!(error instanceof WaybillError) || error.code !== 'unapplied_work' || !cli.isInteractive) throw error;
    printToStderr(error.message.split('\n'));
    if (!(await promptForConfirmation('Discard them?'))) throw error;
    return operation(true);
  }
}
