import { resolve } from 'node:path';
import type { StopReason } from '@agentclientprotocol/sdk';
import type { App } from '../app/app.ts';
import { formatRunResult } from '../app/format/run.ts';
import { formatOmissions, formatProblem, formatWaybillSummary } from '../app/format/waybill.ts';
import type { ProjectLocation } from '../app/project/location.ts';
import { loadThreadDiffs } from '../app/threads/diffs.ts';
import { cancelOpenRuns, getRun, getRunWaybill, isQueuedBehindAnotherRun } from '../app/threads/run-records.ts';
import { WaybillError } from '../contracts/errors.ts';
import type { Run } from '../contracts/records.ts';
import { followRun } from '../runs/follow.ts';
import { convertUnifiedDiff, createTextContent } from './content.ts';
import { promptForApproval } from './permissions.ts';
import type { Transcript } from './transcript.ts';

/** One `session/prompt` request. `signal` aborts when the editor cancels it or disconnects. */
export interface Turn {
  app: App;
  location: ProjectLocation;
  transcript: Transcript;
  signal: AbortSignal;
}

/** Streams `startedRun` to the editor until it ends. Throws the run's error if it failed. */
export async function streamRun(turn: Turn, startedRun: Run): Promise<StopReason> {
  const { app, transcript, signal } = turn;
  const cancelRun = (): void => cancelOpenRuns(app, [startedRun.id]);
  if (signal.aborted) cancelRun();
  signal.addEventListener('abort', cancelRun);
  transcript.root = getRunWaybill(app, startedRun).workspace.root;
  if (isQueuedBehindAnotherRun(app, startedRun))
    transcript.sendLines([`Queued as run ${startedRun.number}, because another run is active in this thread.`]);
  await streamUpdates(turn, startedRun);

  const run = getRun(app, startedRun.id);
  await sendRunResult(turn, run);
  if (signal.aborted || run.status === 'cancelled') return 'cancelled';
  if (run.error?.code === 'step_limit') return 'max_turn_requests';
  if (run.error) throw new WaybillError(run.error.kind, run.error);
  return 'end_turn';
}

async function streamUpdates({ app, transcript }: Turn, run: Run): Promise<void> {
  const approvalControllers = new Map<string, AbortController>();
  using cleanup = new DisposableStack();
  let hasSeenPrompt = false;
  for await (const update of followRun(app, run.id)) {
    switch (update.type) {
      case 'text':
        transcript.sendChunk('agent_message_chunk', update.text);
        break;
      case 'reasoning':
        transcript.sendChunk('agent_thought_chunk', update.text);
        break;
      case 'message':
        // The editor already shows the prompt, but not a steering message from another front end.
        if (update.message.role !== 'user') transcript.sendActivity(update.message);
        else if (hasSeenPrompt) transcript.replayMessage(update.message);
        else hasSeenPrompt = true;
        break;
      case 'delivered': {
        const { waybill } = update;
        const details = [...waybill.remarks, 'To list every item, send: /context --last'].join('\n');
        const title = formatWaybillSummary(waybill, run.runner);
        transcript.sendReport(title, [createTextContent(details)]);
        transcript.sendLines(formatOmissions(waybill));
        break;
      }
      case 'notice':
        transcript.sendLines([formatProblem(update.notice)]);
        break;
      case 'command':
        transcript.sendCommandOutput(update.command.id, '');
        break;
      case 'output':
        transcript.sendCommandOutput(update.command, update.text);
        break;
      case 'approval': {
        const { approval } = update;
        if (approval.status !== 'pending') approvalControllers.get(approval.id)?.abort(approval.status);
        else {
          const controller = cleanup.adopt(new AbortController(), (unsettled) => unsettled.abort());
          approvalControllers.set(approval.id, controller);
          promptForApproval(app, transcript, approval, controller.signal).catch(console.error);
        }
      }
    }
  }
}

/** Sends the evidence of `run`, with the diffs that no tool call has shown, such as those of shell commands. */
async function sendRunResult({ app, location, transcript }: Turn, run: Run): Promise<void> {
  const lines = formatRunResult(app, run);
  if (lines.length === 0) return;
  const { root, pathsWithDiff } = transcript;
  const fileDiffs = run.evidence.changed_files.length > 0 ? await loadThreadDiffs(app, location, run.thread, run) : [];
  const diffs = fileDiffs
    .filter(({ path }) => !pathsWithDiff.has(resolve(root, path)))
    .flatMap(({ diff }) => convertUnifiedDiff(diff, root));
  transcript.sendReport(lines.at(-1)!, [createTextContent(lines.join('\n')), ...diffs]);
}
