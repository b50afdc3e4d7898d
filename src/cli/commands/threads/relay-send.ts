import { resolveAttachment } from '../../../app/context/attachments.ts';
import { formatReceipt, formatSendPreview } from '../../../app/format/relay.ts';
import { formatProblem } from '../../../app/format/waybill.ts';
import { assertNotInsideRun, THREAD_ENV_VAR } from '../../../app/run-guard.ts';
import { previewSend, sendToThread } from '../../../app/relay/send.ts';
import { getRun } from '../../../app/threads/run-records.ts';
import { EXIT_CODES, createUsageError } from '../../../contracts/errors.ts';
import type { Run, Thread } from '../../../contracts/records.ts';
import type { RelayReceipt, RelaySendRequest } from '../../../contracts/relay.ts';
import { waitForRun } from '../../../runs/follow.ts';
import type { Cli } from '../../cli.ts';
import { printToStderr } from '../../output.ts';
import { withStopSignal } from '../../stop-signal.ts';
import { watchRun } from '../../watch-run.ts';

interface SendFlags {
  text: string;
  source?: Thread['source'];
  dryRun?: boolean;
  expectedRevision?: number;
  idempotencyKey?: string;
  expiresAt?: number;
  steer?: string;
  attach?: string[];
  wait: boolean;
}

export async function handleThreadSend(cli: Cli, thread: string, flags: SendFlags): Promise<void> {
  const { app, location } = cli;
  const { text, source, steer, wait, expectedRevision: revision, idempotencyKey: key, expiresAt: expires_at } = flags;
  const attachments = flags.attach?.map((rawPath) => resolveAttachment(location, rawPath));
  const request: RelaySendRequest = { thread, text, source, steer, revision, key, expires_at, attachments };
  if (flags.dryRun) {
    const preview = await previewSend(app, location, request);
    return cli.printResult(preview, () => formatSendPreview(preview));
  }
  if ([revision, key, expires_at].includes(undefined)) {
    const message = 'A delivery needs --expected-revision, --idempotency-key and --expires-at.';
    throw createUsageError('unguarded_send', message, 'Use --dry-run to get a preview with their values.');
  }

  // A detached run's approvals wait in the Inbox.
  const approvals = wait && !cli.isInteractive ? 'deny' : 'wait';
  const { receipt, replayed } = await withStopSignal((signal) =>
    sendToThread(app, location, request, { detached: !wait, approvals, signal }),
  );
  if (!cli.json && replayed) printToStderr(['This key had already delivered that message, so nothing was sent again.']);
  if (!cli.json && receipt.notice) printToStderr([formatProblem(receipt.notice)]);
  if (!wait) return cli.printResult(receipt, [formatReceipt(receipt)]);

  // Only the command that started a run displays it, prompts for its approvals, and cancels it on a stop signal.
  if (!replayed && !steer && !cli.env[THREAD_ENV_VAR]) {
    if (!cli.json) printToStderr([formatReceipt(receipt)]);
    return watchRun(cli, getRun(app, receipt.run), async (_, run) => addRunOutcome(receipt, run));
  }
  const run = await waitForRun(app, receipt.run);
  const finalReceipt = addRunOutcome(receipt, run);
  cli.printResult(finalReceipt, [formatReceipt(finalReceipt), ...(run.error ? [formatProblem(run.error)] : [])]);
  if (run.status !== 'completed') cli.exitCode = EXIT_CODES.failed;
  await app.queue.waitUntilDrained();
}

/** Executes a thread's queued runs until the queue is empty, for a sender that used `--no-wait`. */
export async function handleThreadDrain(cli: Cli, thread: string): Promise<void> {
  assertNotInsideRun(cli.env, "Running a thread's queue");
  const { queue } = cli.app;
  await withStopSignal((signal) => {
    signal.addEventListener('abort', () => void queue.close());
    queue.startProcessing(thread);
    return queue.waitUntilDrained();
  });
}

function addRunOutcome(receipt: RelayReceipt, { status, error }: Run): RelayReceipt {
  const failure = error && { error: { code: error.code, message: error.message, remedy: error.remedy } };
  return { ...receipt, status, ...failure };
}
