import { AdmissionRefusedError, submitPrompt } from '../../../app/admission/submit.ts';
import { formatRunConfig } from '../../../app/format/waybill.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import { isQueuedBehindAnotherRun } from '../../../app/threads/run-records.ts';

import { isSlashCommandName, parseSlashCommandName } from '../../../contracts/ui/slash.ts';

import type { Cli } from '../../cli.ts';
import { type RunOptions, UNADMITTED_RUN_FIELDS } from '../../definitions/shared.ts';
import { buildDraft } from '../../draft.ts';
import { printToStderr, withProgress } from '../../output.ts';
import { readPipedAttachments, readPrompt } from '../../standard-input.ts';
import { watchRun } from '../../watch-run.ts';

export async function handleRun(cli: Cli, promptArgument: string, options: RunOptions): Promise<void> {
  const failureFields = { ...UNADMITTED_RUN_FIELDS, thread: options.thread ?? null };
  cli.failureFields = failureFields;
  const prompt = promptArgument === '-' ? await readPrompt() : promptArgument;
  const draft = buildDraft(cli, options);
  // An agent must use the relay to reach another thread, since that requires the user's approval.
  if (draft.thread) assertNotInsideRun(cli.env, 'Sending to a thread without approval');
  if (isSlashCommandName(parseSlashCommandName(prompt))) return runSlashLine(cli, prompt, draft);

  if (promptArgument !== '-') draft.attachments = [...(draft.attachments ?? []), ...(await readPipedAttachments())];
  const run = await withProgress('Composing', (onProgress) =>
    submitPrompt(
      cli.app,
      cli.location,
      { ...draft, prompt },
      {
        onProgress,
        onComposed: ({ setup, support, waybill }) => {
          // If the model was auto-detected, print where files are sent even in non-interactive JSON mode.
          if (!cli.json || process.stderr.isTTY || setup.found)
            printToStderr([formatRunConfig(setup, support), ...waybill.remarks]);
        },
      },
    ),
  ).catch((error: unknown) => {
    if (error instanceof AdmissionRefusedError) cli.failureFields = { ...failureFields, waybill: error.waybill };
    throw error;
  });
  cli.failureFields = { ...failureFields, thread: run.thread, run: run.id };
  if (process.stderr.isTTY && isQueuedBehindAnotherRun(cli.app, run)) printToStderr(['Queued behind another run.']);
  await watchRun(cli, run);
}

/** Runs a slash command as the chat would, so that it is never sent to the model as a prompt. */
async function runSlashLine(cli: Cli, line: string, draft: ReturnType<typeof buildDraft>): Promise<void> {
  const { runSlashCommand } = await import('../../../app/slash/dispatch.ts');
  const result = await runSlashCommand(cli.app, { location: cli.location, draft }, line);
  if (result.run) {
    if (!cli.json) printToStderr(result.lines);
    return watchRun(cli, result.run);
  }
  const lines = [
    ...result.lines,
    ...(result.confirm ? [`${result.confirm.question} To do so, run: ${result.confirm.line}`] : []),
  ];
  cli.printResult(
    { ...cli.failureFields, thread: result.draft.thread ?? null, status: 'completed', text: lines.join('\n') },
    lines,
  );
}
