import { createRefusalError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Approval, Run } from '../contracts/records.ts';
import { quoteString } from '../context/compose/render.ts';
import { requestApproval } from '../permissions/request-approval.ts';
import { setApprovalTarget } from '../store/tables/relay-approvals.ts';
import { APPROVAL_NEEDED } from '../tools/tool.ts';
import { createOutstandingLimitError } from './validation.ts';
import type { RelayPlan } from './plan.ts';
import type { RelayReadContext } from './context.ts';

/** Requests the user's approval for this exact `plan`, and throws unless it is approved. */
export async function requireRelayApproval(
  context: RelayReadContext,
  plan: RelayPlan,
  signal: AbortSignal,
): Promise<Approval> {
  const { store } = context;
  const { actor, thread, target_revision, intent, expires_at } = plan.envelope;
  // An agent's approval belongs to its own run. An external client has no run, so its approval belongs to the target.
  const run = actor.type === 'agent' ? store.runs.require(actor.run) : null;
  const title = `${intent === 'steer' ? 'Steer' : 'Send to'} thread ${thread} at revision ${target_revision}`;
  const request = { kind: 'relay' as const, title, preview: formatApprovalPreview(context, plan) };
  const { id, decision } = await requestApproval(store, request, {
    thread: run?.thread ?? thread,
    run: run?.id ?? null,
    policy: run?.approvals ?? 'wait',
    signal,
    expiresAt: Date.parse(expires_at),
    // The approval is cancelled if the sender stops waiting, so that a later answer cannot deliver without the sender
    // knowing.
    cancelOnAbort: true,
    transact: (create) =>
      store.db.transaction(() => {
        assertCanRequestApproval(context, plan, run);
        const approvalId = create();
        if (plan.target) setApprovalTarget(store.db, approvalId, { thread: plan.target.id, revision: target_revision });
        return approvalId;
      }),
  });
  if (decision === 'approved') return store.approvals.get(id)!;
  if (decision === 'denied') throw createRefusalError('denied', 'The user denied this send. Nothing was sent.');
  const status = store.approvals.get(id)?.status;
  // An outside client's approval is deleted with its target.
  if (status === 'stale' || status === undefined) {
    const change = store.threads.get(thread) ? 'has changed' : 'was deleted';
    const message = `Thread ${thread} ${change} since the preview at revision ${target_revision}. Nothing was sent.`;
    throw createRefusalError('stale_revision', message, 'Read it, then send again.');
  }
  if (status !== 'unanswered')
    throw createRefusalError('expired', 'The user did not answer before the delivery expired. Nothing was sent.');
  throw createRefusalError(
    APPROVAL_NEEDED,
    `Nobody could be asked to approve: ${title}`,
    'No mode allows this without asking. Do it in the chat or the workbench.',
  );
}

/** Throws if the target thread is not adopted, or if the sender has `LIMITS.relayOutstanding` pending approvals. */
function assertCanRequestApproval({ store, project }: RelayReadContext, plan: RelayPlan, run: Run | null): void {
  if (!run && !plan.target) {
    const message = 'An outside client cannot be the first to send to a Codex thread that was started elsewhere.';
    throw createRefusalError('not_adopted', message, 'The user adopts it with: waybill thread send');
  }
  const pendingApprovals = store.approvals
    .listPending()
    .filter((other) => other.kind === 'relay' && other.project === project.id && other.run === (run?.id ?? null));
  if (pendingApprovals.length >= LIMITS.relayOutstanding) throw createOutstandingLimitError();
}

/**
 * Formats the approval preview. The message comes last with each line quoted, so that it cannot imitate a header field.
 */
function formatApprovalPreview({ project }: RelayReadContext, { envelope, request, from, title }: RelayPlan): string {
  return [
    `From: ${from.thread ? `the agent of thread ${from.thread} ` : ''}${quoteString(from.title)}`,
    `To: thread ${envelope.thread} ${quoteString(title)}, at revision ${envelope.target_revision}`,
    `Project: ${quoteString(project.name)} (${project.id})`,
    `Effect: ${request.steer ? `steers run ${request.steer}` : 'starts a run'}, in mode ${envelope.mode}`,
    ...envelope.attachments.map(({ id, digest }) => `Attached: ${quoteString(id)} ${digest ?? '(omitted)'}`),
    ...(envelope.notice ? [envelope.notice.message] : []),
    `Expires: ${envelope.expires_at}`,
    '',
    ...request.text.split('\n').map((line) => `> ${line}`),
  ].join('\n');
}
