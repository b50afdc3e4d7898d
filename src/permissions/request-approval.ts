import { LIMITS } from '../contracts/limits.ts';
import type { Approval, Run } from '../contracts/records.ts';
import type { ApprovalRequest, ApprovalDecision } from '../contracts/runner.ts';
import { generateId } from '../store/ids.ts';
import type { Store } from '../store/store.ts';
import { waitUntil } from '../util/wait.ts';

interface ApprovalOptions extends Pick<Approval, 'thread' | 'run' | 'patterns'> {
  /** With `deny`, no user is available, and the approval is recorded as `unanswered` immediately. */
  policy: Run['approvals'];
  signal: AbortSignal;
  /** Calls `create`, which returns the approval's id, in a transaction with the caller's own checks and writes. */
  transact(create: () => string): string;
  /** Defaults to `LIMITS.approvalMs` from now. */
  expiresAt?: number;
  /** An approval that an earlier process created. It is awaited instead of a new one. */
  existingId?: string | null;
  /** Cancels the approval if the wait is aborted or fails. By default it stays pending. */
  cancelOnAbort?: boolean;
}

interface ApprovalResult {
  id: string;
  /** `unanswered` also covers an approval that expired, was cancelled or was deleted. */
  decision: Exclude<ApprovalDecision, 'forbidden'>;
}

/** Records an approval request and waits for the user's decision, which any process may store. */
export async function requestApproval(
  store: Store,
  request: ApprovalRequest,
  options: ApprovalOptions,
): Promise<ApprovalResult> {
  const id = options.existingId ?? options.transact(() => createApproval(store, request, options));
  try {
    const decision = await waitUntil(() => pollDecision(store, id), { source: store.events, signal: options.signal });
    return { id, decision };
  } catch (error) {
    if (options.cancelOnAbort) store.approvals.settle(id, 'cancelled');
    throw error;
  }
}

/** The preview and the command are stored with the thread's bodies; the approval record holds only their digests. */
function createApproval(store: Store, request: ApprovalRequest, options: ApprovalOptions): string {
  const { thread, run, policy, expiresAt = store.now() + LIMITS.approvalTimeoutMs } = options;
  const id = generateId('a');
  store.approvals.create({
    id,
    project: store.threads.require(thread).project,
    thread,
    run,
    kind: request.kind,
    title: request.title,
    preview: store.bodies.put(thread, request.preview),
    command: request.command === undefined || request.always ? null : store.bodies.put(thread, request.command),
    access: request.access,
    always: request.always,
    patterns: options.patterns,
    status: 'pending',
    created_at: store.now(),
    expires_at: expiresAt,
    settled_at: null,
  });
  if (policy === 'deny') store.approvals.settle(id, 'unanswered');
  return id;
}

/** Returns undefined while the approval is pending, and marks it as expired once `expires_at` has passed. */
function pollDecision(store: Store, id: string): ApprovalResult['decision'] | undefined {
  const approval = store.approvals.get(id);
  if (approval?.status === 'approved' || approval?.status === 'denied') return approval.status;
  if (approval?.status !== 'pending') return 'unanswered';
  if (approval.expires_at > store.now()) return undefined;
  // Another process may have stored a decision since the read above, and the first write wins.
  store.approvals.settle(id, 'expired');
  return pollDecision(store, id);
}
