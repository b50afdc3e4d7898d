import { listApprovalChoices } from '../contracts/ui/approval-choices.ts';
import type { ApprovalAnswerKind, CommandGrant } from '../contracts/commands.ts';
import { createOperationError } from '../contracts/errors.ts';
import type { Approval, Run } from '../contracts/records.ts';
import type { ApprovalDecision, ApprovalRequest } from '../contracts/runner.ts';
import type { UserSettings } from '../contracts/settings.ts';
import type { Digest } from '../contracts/waybill.ts';
import type { Store } from '../store/store.ts';
import { addThreadGrants, isCommandGranted } from './grants.ts';
import { getModePolicy } from './modes.ts';
import { requestApproval } from './request-approval.ts';

/** Decides a run's request by its current mode, then by saved grants, then by asking the user. */
export async function decideApproval(
  recorder: { store: Store; run: Run; write<T>(work: () => T): T },
  user: UserSettings,
  request: ApprovalRequest,
  signal: AbortSignal,
): Promise<ApprovalDecision> {
  const { store, run } = recorder;
  const getPolicy = () => getModePolicy(store.runs.require(run.id), request);
  const policy = getPolicy();
  if (policy !== 'ask') return policy;

  const command = request.always ? undefined : request.command;
  if (command !== undefined && (await isCommandGranted(store, user, run.thread, { command, access: request.access })))
    return 'approved';
  const offersPatterns = command !== undefined && request.kind === 'shell' && process.platform !== 'win32';
  const { id, decision } = await requestApproval(store, request, {
    thread: run.thread,
    run: run.id,
    policy: run.approvals,
    signal,
    transact: (create) => recorder.write(create),
    patterns: offersPatterns ? (await import('./command-patterns.ts')).suggestCommandPatterns(command) : undefined,
  });

  const reasonDigest = store.approvals.get(id)?.reason;
  if (reasonDigest) {
    const reason = store.bodies.getText(run.thread, reasonDigest);
    // Other agents' protocols have no field for a reason, so it reaches them as a steering message.
    if (request.onDenialReason) request.onDenialReason(reason);
    else store.runs.steer(run.id, { role: 'user', text: `I denied "${request.title}": ${reason}` });
  }
  if (decision === 'denied') return decision;
  // The mode may have changed during the wait.
  const currentPolicy = getPolicy();
  return currentPolicy === 'ask' ? decision : currentPolicy;
}

export interface ApprovalAnswer {
  decision: ApprovalAnswerKind;
  /** The digest of the preview that the user saw. The answer is rejected if it differs from the approval's. */
  preview?: Digest;
  /** With `deny`, the user's words for the model. */
  reason?: string;
}

/** Records `answer`. For `save_prefix`, the caller also writes the patterns to the user's config. */
export function answerApproval(store: Store, id: string, answer: ApprovalAnswer): Approval {
  return store.db.transaction(() => {
    const approval = requireAnswerableApproval(store, id, answer);
    const { thread, run, command, access = 'host' } = approval;
    const { decision } = answer;
    if (decision === 'always')
      addThreadGrants(store, thread, [{ command: store.bodies.getText(thread, command!), access, exact: true }]);
    if (decision === 'allow_prefix' || decision === 'save_prefix')
      addThreadGrants(store, thread, getPatternGrants(approval));
    if (decision === 'allow_edits') store.runs.update(run!, () => ({ edits_allowed: true }));
    const reason = decision === 'deny' && answer.reason?.trim();
    if (reason) store.approvals.setReason(id, store.bodies.put(thread, reason));
    store.approvals.settle(id, decision === 'deny' ? 'denied' : 'approved');
    return store.approvals.get(id)!;
  });
}

export function getPatternGrants({ patterns = [], access = 'unsandboxed' }: Approval): CommandGrant[] {
  return patterns.map((command) => ({ command, access }));
}

/** Returns the pending approval `id`. Throws if `answer` is for another preview or is not one of its choices. */
export function requireAnswerableApproval(store: Store, id: string, answer: ApprovalAnswer): Approval {
  const approval = requirePendingApproval(store, id);
  if (answer.preview !== undefined && answer.preview !== approval.preview) {
    throw createOperationError(
      'preview_changed',
      `Approval ${id} has the preview digest ${approval.preview}; expected ${answer.preview}.`,
    );
  }
  const decisions = listApprovalChoices(approval).map((choice) => choice.decision);
  if (decisions.includes(answer.decision)) return approval;
  throw createOperationError(
    'not_repeatable',
    `Approval ${id} does not accept the answer ${answer.decision}; expected one of: ${decisions.join(', ')}.`,
  );
}

export function requirePendingApproval(store: Store, id: string): Approval {
  const approval = store.approvals.get(id);
  if (!approval)
    throw createOperationError('unknown_approval', `There is no approval ${id}.`, 'List them with: waybill inbox');
  if (approval.status !== 'pending')
    throw createOperationError('approval_settled', `Approval ${id} is already ${approval.status}.`);
  if (approval.expires_at <= store.now()) throw createOperationError('approval_settled', `Approval ${id} has expired.`);
  return approval;
}
