import { createUsageError, createRefusalError, WaybillError } from '../contracts/errors.ts';
import type { Approval, Run } from '../contracts/records.ts';
import type { RelayActor, RelayDelivery, RelaySendRequest } from '../contracts/relay.ts';
import type { Digest } from '../contracts/waybill.ts';
import { generateId } from '../store/ids.ts';
import { markApprovalStale } from '../store/tables/relay-approvals.ts';
import type { ReceiptKey } from '../store/tables/receipts.ts';
import { computeDigest } from '../util/digest.ts';
import {
  getEnvelopeAttachments,
  assertActorCanSend,
  assertValidExpiry,
  assertValidSendRequest,
  assertRevision,
  getSenderId,
  requireSteerableRun,
} from './validation.ts';
import { requireCodexOptions, readNativeThreadStatus } from './native-threads.ts';
import { type RelayPlan, planSend, resolveRelayMode } from './plan.ts';
import type { RelaySendContext } from './context.ts';

/** Delivers one message exactly once, or changes nothing. Any `actor` other than the user needs the user's approval. */
export async function deliverRelayMessage(
  context: RelaySendContext,
  actor: RelayActor,
  request: RelaySendRequest,
  signal: AbortSignal,
): Promise<RelayDelivery> {
  assertValidSendRequest(request);
  if (actor.type === 'user' && [request.revision, request.key, request.expires_at].includes(undefined))
    throw createUsageError(
      'unguarded_send',
      'A delivery needs the expected revision, an idempotency key and an expiry.',
    );
  const key = buildReceiptKey(context, actor, request);
  const findReplay = (): RelayDelivery | undefined => {
    const existing = context.store.receipts.find(key);
    if (!existing || existing.request === hashSendRequest(request))
      return existing && { receipt: existing.receipt, replayed: true };
    throw createRefusalError(
      'key_reused',
      'The idempotency key was already used for a different request. Nothing was sent.',
      'Use a new key.',
    );
  };
  const earlierDelivery = findReplay();
  if (earlierDelivery) return earlierDelivery;

  let approval: Approval | null = null;
  try {
    const plan = await planSend(context, actor, request);
    if (actor.type !== 'user') approval = await approvePlan(context, plan, signal);
    await commitDelivery(context, plan, key, approval, signal);
    return { receipt: context.store.receipts.find(key)!.receipt, replayed: false };
  } catch (error) {
    // A concurrent duplicate that committed first has raised the revision, so this request was refused. Returns the
    // duplicate's receipt.
    const duplicate = error instanceof WaybillError && findReplay();
    if (duplicate) return duplicate;
    if (approval) markApprovalStale(context.store, approval);
    throw error;
  }
}

/** Requests the user's approval, unless `plan` has a blocker, which is thrown instead. */
async function approvePlan(context: RelaySendContext, plan: RelayPlan, signal: AbortSignal): Promise<Approval> {
  if (plan.blockers[0]) throw new WaybillError('refused', plan.blockers[0]);
  return (await import('./approval.ts')).requireRelayApproval(context, plan, signal);
}

async function commitDelivery(
  context: RelaySendContext,
  plan: RelayPlan,
  key: ReceiptKey,
  approval: Approval | null,
  signal: AbortSignal,
): Promise<void> {
  const { store } = context;
  const { request, envelope, target, from } = plan;
  const nativeRevision = target ? undefined : (await readNativeThreadStatus(context, request.thread)).revision;

  /** Runs under the store's write lock, so nothing can change between the checks and the change. */
  const commit = (change: () => Run): Run => {
    signal.throwIfAborted();
    if (store.receipts.find(key)) throw createRefusalError('key_reused', 'That idempotency key has just been used.');
    const current = target
      ? store.threads.get(target.id)
      : store.threads.get(store.receipts.findAdoptingThread(request.thread) ?? '');
    assertActorCanSend(context, envelope.actor, envelope.thread);
    assertValidExpiry(store, Date.parse(envelope.expires_at));
    assertRevision(envelope.thread, current?.revision ?? nativeRevision, envelope.target_revision);
    const run = change();
    store.receipts.add(key, hashSendRequest(request), {
      id: generateId('d'),
      status: run.status,
      ...envelope,
      thread: run.thread,
      run: run.id,
      mode: run.mode,
      approval: approval?.id ?? null,
      preview_digest: approval?.preview ?? null,
      created_at: store.now(),
    });
    return run;
  };

  const { steer } = request;
  if (steer !== undefined) {
    const message = { role: 'user' as const, text: request.text, source: { ...from, thread: from.thread ?? '' } };
    const steerRun = (): Run => {
      const run = requireSteerableRun(context, target, steer);
      store.runs.steer(run.id, message);
      store.threads.touch(run.thread);
      return run;
    };
    return void store.db.transaction(() => commit(steerRun));
  }

  const mode = await resolveRelayMode(context, plan.draft, envelope.mode);
  await context.admit({ ...plan.draft, settings: { ...plan.draft.settings, mode } }, (enqueue, waybill) =>
    commit(() => {
      if (JSON.stringify(getEnvelopeAttachments(waybill, request)) !== JSON.stringify(envelope.attachments))
        throw createRefusalError(
          'attachment_changed',
          'An attached file has changed since the preview. Nothing was sent.',
        );
      return target ? enqueue() : adoptNativeThread(context, plan, enqueue());
    }),
  );
}

/** Links the run's new thread to the Codex thread, so that it continues that thread. */
function adoptNativeThread(context: RelaySendContext, { request, title }: RelayPlan, run: Run): Run {
  const { threads, receipts } = context.store;
  threads.update(run.thread, { title, source: 'codex' });
  threads.state.set(run.thread, 'runner', {
    name: requireCodexOptions(context).name,
    state: { adopted: request.thread },
  });
  receipts.adopt(request.thread, run.thread);
  return run;
}

/** Builds the receipt key. Without `request.key`, identical requests from one agent run are delivered once. */
function buildReceiptKey({ project }: RelaySendContext, actor: RelayActor, request: RelaySendRequest): ReceiptKey {
  const key = request.key ?? `${actor.type === 'agent' ? actor.run : generateId('k')} ${hashSendRequest(request)}`;
  return { project: project.id, sender: getSenderId(actor), key: computeDigest(key) };
}

/** Hashes the request without its revision, key and expiry, so that a retry may use a new revision and expiry. */
function hashSendRequest({ thread, text, steer, attachments = [] }: RelaySendRequest): Digest {
  const files = attachments.map((file) => ('path' in file ? file.path : computeDigest(file.bytes)));
  return computeDigest(JSON.stringify([thread, text, steer, files]));
}
