import type { PromptDraft } from '../contracts/admission.ts';
import type { Problem } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Thread } from '../contracts/records.ts';
import type { RelayActor, RelayEnvelope, RelaySendPreview, RelaySendRequest } from '../contracts/relay.ts';
import { type Mode, MODES } from '../contracts/mode.ts';
import { computeDigest } from '../util/digest.ts';
import {
  getEnvelopeAttachments,
  assertActorCanSend,
  assertValidExpiry,
  assertValidSendRequest,
  assertRevision,
  assertNoSecrets,
  requireSteerableRun,
} from './validation.ts';
import { requireCodexOptions, readNativeThreadStatus } from './native-threads.ts';
import type { RelaySendContext } from './context.ts';
import { findStoredThread } from './read.ts';
import { maskTitle } from './redact.ts';

/** A validated delivery. Nothing has been stored yet. */
export interface RelayPlan {
  request: RelaySendRequest;
  envelope: RelayEnvelope;
  /** Null for a Codex thread that the delivery adopts. */
  target: Thread | null;
  title: string;
  /** The sender, as shown to the target thread's user and model. */
  from: { thread: string | null; title: string };
  draft: PromptDraft;
  blockers: Problem[];
}

const ADOPTION_NOTICE: Problem = {
  code: 'no_thread_tools',
  message:
    'This Codex thread was started outside Waybill. A send adopts it, but it lacks the thread tools, even when forked.',
  remedy: 'A new thread has them: waybill run --agent codex PROMPT',
};

export async function planSend(
  context: RelaySendContext,
  actor: RelayActor,
  request: RelaySendRequest,
): Promise<RelayPlan> {
  const { store, project } = context;
  assertValidSendRequest(request);
  if (actor.type !== 'user') await assertNoSecrets(context, request.text);
  const target = findStoredThread(context, request.thread, request.source);
  const id = target?.id ?? request.thread;
  const expiresAt = request.expires_at ?? store.now() + LIMITS.relayDefaultExpiryMs;
  assertActorCanSend(context, actor, id);
  assertValidExpiry(store, expiresAt);
  const { revision, title } = target ?? (await readNativeThreadStatus(context, id));
  assertRevision(id, revision, request.revision ?? revision);

  const from = await describeSender(context, actor);
  const draft: PromptDraft = {
    thread: target?.id,
    prompt: request.text,
    attachments: request.attachments,
    settings: target ? {} : { agent: requireCodexOptions(context).name },
    source: { type: 'relay', ...from, depth: 1 },
  };
  const { blockers, ...details } = await (request.steer === undefined
    ? planNewRun(context, draft, request)
    : planSteering(context, target, request.steer));
  const envelope: RelayEnvelope = {
    ...details,
    actor,
    project: project.id,
    thread: id,
    target_revision: revision,
    content_digest: computeDigest(request.text),
    expires_at: new Date(expiresAt).toISOString(),
    ...(!target && { notice: ADOPTION_NOTICE }),
  };
  return { request, envelope, target, title: await maskTitle(title, context.redactor), from, draft, blockers };
}

export function buildSendPreview({ envelope, request, blockers }: RelayPlan): RelaySendPreview {
  const needs_approval = envelope.actor.type !== 'user';
  return { status: 'preview', ...envelope, run: request.steer ?? null, needs_approval, blockers };
}

/**
 * Returns the most restrictive of the thread's mode, its last run's mode and `maxMode`, because the user may intend
 * either of the first two.
 */
export async function resolveRelayMode(
  context: RelaySendContext,
  draft: PromptDraft,
  maxMode: Mode = 'auto',
): Promise<Mode> {
  const lastRun = draft.thread
    ? context.store.runs.findLatest(draft.thread, ({ kind }) => kind === 'prompt')
    : undefined;
  // The earlier permissions of a thread that is being adopted are unknown.
  const modes = [await context.resolveMode(draft), draft.thread ? lastRun?.mode : 'ask', maxMode];
  return MODES.find((mode) => modes.includes(mode))!;
}

type DeliveryDetails = Pick<RelayEnvelope, 'intent' | 'mode' | 'attachments'> & Pick<RelayPlan, 'blockers'>;

async function planNewRun(
  context: RelaySendContext,
  draft: PromptDraft,
  request: RelaySendRequest,
): Promise<DeliveryDetails> {
  const mode = await resolveRelayMode(context, draft);
  const { waybill, blockers } = await context.compose(draft);
  return { intent: 'message', mode, attachments: getEnvelopeAttachments(waybill, request), blockers };
}

function planSteering(context: RelaySendContext, target: Thread | null, id: string): DeliveryDetails {
  return { intent: 'steer', mode: requireSteerableRun(context, target, id).mode, attachments: [], blockers: [] };
}

async function describeSender({ store, redactor }: RelaySendContext, actor: RelayActor): Promise<RelayPlan['from']> {
  if (actor.type === 'user') return { thread: null, title: 'the user, outside this thread' };
  if (actor.type === 'client') return { thread: null, title: `the MCP client ${actor.name}` };
  return { thread: actor.thread, title: await maskTitle(store.threads.require(actor.thread).title, redactor) };
}
