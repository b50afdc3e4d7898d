import { addAllowedCommands } from '../../config/allowed-commands.ts';
import type { Approval } from '../../contracts/records.ts';
import { type ApprovalAnswer, getPatternGrants, requireAnswerableApproval } from '../../permissions/approvals.ts';
import type { App } from '../app.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { submitApprovalAnswer } from './inbox.ts';

/** Records any answer to the approval `id`. If `save_prefix` cannot write the config, the approval stays pending. */
export async function submitApprovalDecision(app: App, id: string, answer: ApprovalAnswer): Promise<Approval> {
  assertNotInsideRun(app.env, 'Answering an approval');
  if (answer.decision === 'save_prefix')
    await addAllowedCommands(app.env, getPatternGrants(requireAnswerableApproval(app.store, id, answer)));
  return submitApprovalAnswer(app, id, answer);
}
