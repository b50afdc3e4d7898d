// The preconditions of a delivery. They are checked for the preview, and again inside the delivery transaction.
import { createUsageError, createRefusalError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Run, Thread } from '../contracts/records.ts';
import type { RelayActor, RelayEnvelope, RelaySendRequest } from '../contracts/relay.ts';
import type { Waybill } from '../contracts/waybill.ts';
import type { Store } from '../store/store.ts';
import type { RelayReadContext } from './context.ts';
import { findActiveRunId } from './read.ts';

const MAX_KEY_CHARS = 256;

export function assertValidSendRequest({ text, key, steer, attachments = [] }: RelaySendRequest): void {
  if (text.trim() === '') throw createUsageError('empty_prompt', 'The message is empty.');
  if (text.trim() === '/compact')
    throw createUsageError('not_a_prompt', '/compact is a command, and is never sent as a prompt.');
  if (text.length > LIMITS.relayMessageChars) {
    const message = `The message has ${text.length} characters, over the relay's limit of ${LIMITS.relayMessageChars}.`;
    throw createRefusalError('too_large', message, 'Save it as a file, and attach that.');
  }
  if (key !== undefined && (key.trim() === '' || key.length > MAX_KEY_CHARS))
    throw createUsageError(
      'bad_key',
      `The idempotency key must have 1 to ${MAX_KEY_CHARS} characters and not be blank; got ${key.length}.`,
    );
  if (steer !== undefined && attachments.length > 0)
    throw createUsageError('bad_usage', "Steering takes no attachments, because a run's context is frozen.");
}

/**
 * Throws if `text` contains a secret. An agent may have read a withheld file, and the target thread may use another
 * provider.
 */
export async function assertNoSecrets({ redactor }: RelayReadContext, text: string): Promise<void> {
  if ((await redactor.redactText(text)) === text) return;
  const message = 'The message contains a credential, or a value from an environment file. Nothing was sent.';
  throw createRefusalError('secret', message, 'Name the setting instead of quoting its value.');
}

/**
 * Returns the id that scopes idempotency keys and outstanding deliveries. A client chooses its own name, so all clients
 * share one id.
 */
export function getSenderId(actor: RelayActor): string {
  return actor.type === 'agent' ? actor.thread : actor.type;
}

export function assertActorCanSend({ store, project }: RelayReadContext, actor: RelayActor, target: string): void {
  if (actor.type === 'agent') {
    const run = store.runs.get(actor.run);
    if (run?.status !== 'running' || run.thread !== actor.thread || store.runs.isCancelRequested(run.id))
      throw createNoActiveRunError();
    if (store.threads.require(run.thread).project !== project.id)
      throw createRefusalError('other_project', 'The relay stays within one project.');
    if (run.thread === target) throw createRefusalError('relay_loop', 'A thread cannot send to itself.');
    if (getRelayDepth(store, run) >= LIMITS.relayDepth) {
      const message = `This run has been sent a relayed message, so it cannot relay onward: the depth limit is ${LIMITS.relayDepth}.`;
      throw createRefusalError('relay_depth', message, 'Answer here. The sender can read this thread.');
    }
  }
  if (store.receipts.countOutstanding(project.id, getSenderId(actor)) >= LIMITS.relayOutstanding)
    throw createOutstandingLimitError();
}

export function assertValidExpiry(store: Store, expiresAt: number): void {
  if (expiresAt <= store.now())
    throw createRefusalError(
      'expired',
      `The delivery expired at ${new Date(expiresAt).toISOString()}. Nothing was sent.`,
    );
  if (expiresAt > store.now() + LIMITS.relayExpiryMs)
    throw createRefusalError(
      'expiry_too_far',
      `A delivery must expire within ${LIMITS.relayExpiryMs / 3_600_000} hours.`,
    );
}

export function assertRevision(id: string, revision: number | undefined, expected: number): void {
  if (revision === expected) return;
  const actual = revision === undefined ? 'no longer exists' : `is at revision ${revision}`;
  throw createRefusalError(
    'stale_revision',
    `Thread ${id} ${actual}; expected revision ${expected}. Nothing was sent.`,
    'Read it, then send again.',
  );
}

/** Returns the run `id`, and throws unless it is the thread's active run. */
export function requireSteerableRun(context: RelayReadContext, thread: Thread | null, id: string): Run {
  const run = thread && findActiveRunId(context, thread.id) === id ? context.store.runs.require(id) : null;
  if (run?.kind === 'prompt' && !context.store.runs.isCancelRequested(id)) return run;
  throw createRefusalError(
    'not_active',
    `Run ${id} is not the thread's active run. Nothing was sent.`,
    'The thread status shows the active run.',
  );
}

/**
 * Returns the files that a draft attaches or mentions. Throws if one is omitted and `request` has explicit attachments.
 */
export function getEnvelopeAttachments(waybill: Waybill, request: RelaySendRequest): RelayEnvelope['attachments'] {
  return waybill.items
    .filter((item) => item.reasons.includes('attachment'))
    .map(({ id, omission, sent_digest }) => {
      if (omission && request.attachments?.length)
        throw createRefusalError(omission.code, `${id} cannot be attached. ${omission.message}`, omission.remedy);
      return { id, digest: sent_digest };
    });
}

export function createNoActiveRunError(): Error {
  return createRefusalError('no_active_run', 'An agent can send only while its own run is active. Nothing was sent.');
}

export function createOutstandingLimitError(): Error {
  const message = `This sender already has ${LIMITS.relayOutstanding} deliveries outstanding. Nothing was sent.`;
  return createRefusalError('too_many_outstanding', message, 'Wait for one of them to end.');
}

/** Returns the relay depth of `run`. Steering counts too, or two runs could steer each other indefinitely. */
function getRelayDepth(store: Store, run: Run): number {
  if (run.source.type === 'relay') return run.source.depth;
  return store.receipts.existsForRun(run.id) ? 1 : 0;
}
