import type { App } from '../app/app.ts';
import { submitApprovalDecision } from '../app/threads/approvals.ts';
import { readApprovalPreview } from '../app/threads/inbox.ts';
import { listApprovalChoices } from '../contracts/ui/approval-choices.ts';
import { formatAccess } from '../contracts/commands.ts';
import { WaybillError } from '../contracts/errors.ts';
import type { Approval } from '../contracts/records.ts';
import { escapeSingleLine } from '../contracts/text/escape.ts';
import type { ApprovalAnswer } from '../permissions/approvals.ts';
import { promptUser } from './prompt.ts';
import { styleLines, styleDiff } from './style.ts';

export function formatApprovalPreview(app: App, approval: Approval): string[] {
  const preview = readApprovalPreview(app, approval);
  return approval.kind === 'edit' ? styleDiff(preview) : styleLines('bold', [preview]);
}

/** Formats one line for each answer that `approval` accepts beyond yes and no. */
export function formatApprovalChoices(approval: Approval): string[] {
  return listApprovalChoices(approval)
    .filter(({ decision }) => decision !== 'approve' && decision !== 'deny')
    .map(({ key, label }) => `  [${key}] ${escapeSingleLine(label)}`);
}

export function formatApprovalQuestion({ kind, title, access }: Approval): string {
  const level = access ? ` (${formatAccess(access)})` : '';
  return `Approve ${kind}${level}: ${escapeSingleLine(title)}? [y]es, [n]o, or a reason to deny`;
}

/** Parses a reply that selects one of the approval's choices. Returns undefined for any other `input`. */
export function parseDecision(input: string, approval: Approval): ApprovalAnswer['decision'] | undefined {
  const key = /^(?:[a-z]|yes|no|always)$/i.test(input) ? input[0]!.toLowerCase() : undefined;
  return listApprovalChoices(approval).find((choice) => choice.key === key)?.decision;
}

/** Shows an approval's exact preview, and records the user's answer unless another terminal answers first. */
export async function promptForApproval(app: App, approval: Approval, signal?: AbortSignal): Promise<void> {
  process.stderr.write(`${[...formatApprovalPreview(app, approval), ...formatApprovalChoices(approval)].join('\n')}\n`);
  const input = await promptUser(formatApprovalQuestion(approval), signal);
  if (signal?.aborted) return;
  const decision = parseDecision(input, approval);
  try {
    await submitApprovalDecision(app, approval.id, {
      decision: decision ?? 'deny',
      reason: decision ? undefined : input,
      preview: approval.preview,
    });
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    process.stderr.write(`${error.message}\n`);
  }
}
