import type { PermissionOption, PermissionOptionKind, ToolCall } from '@agentclientprotocol/sdk';
import type { App } from '../app/app.ts';
import { formatProblem } from '../app/format/waybill.ts';
import { submitApprovalDecision } from '../app/threads/approvals.ts';
import { readApprovalPreview } from '../app/threads/inbox.ts';
import { cancelOpenRuns } from '../app/threads/run-records.ts';
import { listApprovalChoices } from '../contracts/ui/approval-choices.ts';
import { type ApprovalAnswerKind, formatAccess } from '../contracts/commands.ts';
import { convertErrorToProblem } from '../contracts/errors.ts';
import type { Approval } from '../contracts/records.ts';
import { escapeSingleLine } from '../contracts/text/escape.ts';
import { convertUnifiedDiff, createTextContent } from './content.ts';
import type { Transcript } from './transcript.ts';

const OPTION_KINDS: Partial<Record<ApprovalAnswerKind, PermissionOptionKind>> = {
  approve: 'allow_once',
  deny: 'reject_once',
};

/**
 * Returns the id of the option that the user selects, or null if the turn is cancelled or `signal` aborts. If the
 * editor cannot ask, returns `deny`.
 */
export async function requestPermission(
  { client, sessionId }: Transcript,
  toolCall: ToolCall,
  options: PermissionOption[],
  signal: AbortSignal,
): Promise<string | null> {
  try {
    const { outcome } = await client.request(
      'session/request_permission',
      { sessionId, toolCall, options },
      { cancellationSignal: signal, stopWaitingOnCancel: true },
    );
    return outcome.outcome === 'selected' && !signal.aborted ? outcome.optionId : null;
  } catch {
    return signal.aborted ? null : 'deny';
  }
}

/** Asks the editor about `approval` and records the answer. `signal` aborts when it is settled, here or elsewhere. */
export async function promptForApproval(
  app: App,
  transcript: Transcript,
  approval: Approval,
  signal: AbortSignal,
): Promise<void> {
  const toolCall = describeApproval(app, transcript, approval, signal);
  const choices = listApprovalChoices(approval);
  const options = choices.map(({ decision, label }) => ({
    optionId: decision,
    name: escapeSingleLine(label),
    kind: OPTION_KINDS[decision] ?? 'allow_always',
  }));
  for (;;) {
    const optionId = await requestPermission(transcript, toolCall, options, signal);
    if (signal.aborted) return;
    if (optionId === null) return cancelOpenRuns(app, [approval.run!]);
    const decision = choices.find((choice) => choice.decision === optionId)?.decision ?? 'deny';
    try {
      return void (await submitApprovalDecision(app, approval.id, { decision, preview: approval.preview }));
    } catch (error) {
      transcript.sendLines([formatProblem(convertErrorToProblem(error))]);
      // If the config cannot be written, the approval is still pending and needs another answer.
      if (decision !== 'save_prefix') return;
    }
  }
}

/** Shows the exact preview on the tool call that needs `approval`, or on a new entry if no such call is open. */
function describeApproval(app: App, transcript: Transcript, approval: Approval, signal: AbortSignal): ToolCall {
  const { id, kind, title, access } = approval;
  const toolKind = kind === 'edit' ? 'edit' : ['shell', 'verify', 'setup'].includes(kind) ? 'execute' : 'other';
  const openCall = kind === 'edit' || kind === 'shell' ? transcript.findOpenCall(toolKind) : undefined;
  const preview = readApprovalPreview(app, approval);
  const diffs = kind === 'edit' ? convertUnifiedDiff(preview, transcript.root) : [];
  const details = {
    title: escapeSingleLine(access ? `${title} (${formatAccess(access)})` : title),
    // Another runner's preview can have text between its diffs.
    content: openCall && diffs.length > 0 ? diffs : [...diffs, createTextContent(preview)],
  };
  if (openCall) return Object.assign(openCall, details);

  const toolCall = { ...details, toolCallId: id, kind: toolKind } as const;
  transcript.sendUpdate({ sessionUpdate: 'tool_call', ...toolCall, status: 'pending' });
  signal.addEventListener('abort', () => {
    const status = signal.reason === 'approved' ? 'completed' : 'failed';
    transcript.sendUpdate({ sessionUpdate: 'tool_call_update', toolCallId: id, status });
  });
  return toolCall;
}
