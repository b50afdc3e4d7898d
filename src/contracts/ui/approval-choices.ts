import { type ApprovalAnswerKind, formatAccess } from '../commands.ts';
import type { Approval } from '../records.ts';

export interface ApprovalChoice {
  decision: ApprovalAnswerKind;
  /** The key that selects the choice in a terminal. */
  key: string;
  label: string;
}

/** Returns the answers that `approval` accepts, in the order in which every front end shows them. */
export function listApprovalChoices(approval: Approval): ApprovalChoice[] {
  const choices: ApprovalChoice[] = [{ decision: 'approve', key: 'y', label: 'Approve' }];
  if (approval.command) choices.push({ decision: 'always', key: 'a', label: 'Allow this command in this thread' });
  if (approval.patterns?.length) {
    const patterns = approval.patterns.map((pattern) => `"${pattern}"`).join(', ');
    const scope = `${patterns} with ${formatAccess(approval.access ?? 'unsandboxed')}`;
    choices.push(
      { decision: 'allow_prefix', key: 'p', label: `Allow ${scope} in this thread` },
      { decision: 'save_prefix', key: 's', label: `Allow ${scope} permanently` },
    );
  }
  if (approval.kind === 'edit' && approval.run && !approval.always)
    choices.push({ decision: 'allow_edits', key: 'e', label: 'Allow edits for the rest of this run' });
  return [...choices, { decision: 'deny', key: 'n', label: 'Deny' }];
}
