import { getDistPath } from '../../util/installation.ts';
import type { PromptDraft } from '../../contracts/admission.ts';
import { WaybillError } from '../../contracts/errors.ts';
import type { RelayActor, RelayDelivery, RelaySendPreview, RelaySendRequest } from '../../contracts/relay.ts';
import type { Waybill } from '../../contracts/waybill.ts';
import { createNoActiveRunError } from '../../relay/validation.ts';
import { sendViaRunOwner } from '../../relay/ipc.ts';
import { planSend, buildSendPreview } from '../../relay/plan.ts';
import type { RelaySendContext } from '../../relay/context.ts';
import { findActiveRunId } from '../../relay/read.ts';
import { deliverRelayMessage } from '../../relay/send.ts';
import { interruptOrphanedRuns } from '../../runs/finalize.ts';
import { spawnProcessGroup } from '../../process/spawn.ts';
import * as admission from '../admission/submit.ts';
import type { App } from '../app.ts';
import { composeDraft } from '../admission/draft.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';
import type { ProjectLocation } from '../project/location.ts';
import { loadRelayReadContext } from './read.ts';
import { NO_MODEL_BLOCKER } from '../admission/run-config.ts';
import { withTargetThread } from '../admission/target-thread.ts';
import { loadRunConfig } from '../threads/threads.ts';

export interface SendOptions {
  /** Defaults to the user. In a process that a run started, it is always that run's agent. */
  actor?: RelayActor;
  /** Executes the new run in a detached Waybill process. */
  detached?: boolean;
  approvals?: PromptDraft['approvals'];
  signal?: AbortSignal;
}

/** Returns what a send would do. Stores nothing and calls no provider. */
export async function previewSend(
  app: App,
  location: ProjectLocation,
  request: RelaySendRequest,
  options: Pick<SendOptions, 'actor'> = {},
): Promise<RelaySendPreview> {
  const { actor, viaRunOwner } = resolveSender(app, options);
  const preview = buildSendPreview(await planSend(await createRelaySendContext(app, location, {}), actor, request));
  // The run's owner process would deliver, and it has the keys that this process lacks.
  return viaRunOwner ? { ...preview, blockers: preview.blockers.filter(({ code }) => code !== 'no_key') } : preview;
}

export async function sendToThread(
  app: App,
  location: ProjectLocation,
  request: RelaySendRequest,
  options: SendOptions = {},
): Promise<RelayDelivery> {
  const { signal = new AbortController().signal } = options;
  const { actor, viaRunOwner } = resolveSender(app, options);
  const context = await createRelaySendContext(app, location, options);
  if (viaRunOwner) return sendViaRunOwner(app.store, actor, request, signal);

  const delivery = await deliverRelayMessage(context, actor, request, signal);
  // A replay may find its run still queued, because the first sender died before starting it.
  const { thread, status } = delivery.receipt;
  if (status === 'queued' && options.detached) spawnQueueWorker(app, thread);
  else if (status === 'queued') app.queue.startProcessing(thread);
  return delivery;
}

type Sender =
  | { actor: RelayActor; viaRunOwner: false }
  | { actor: Extract<RelayActor, { type: 'agent' }>; viaRunOwner: true };

function resolveSender(app: App, { actor = { type: 'user' } }: SendOptions): Sender {
  const thread = app.env[THREAD_ENV_VAR];
  if (!thread || actor.type === 'agent') return { actor, viaRunOwner: false };
  interruptOrphanedRuns(app.store, thread);
  const run = findActiveRunId(app, thread);
  if (!run) throw createNoActiveRunError();
  return { actor: { type: 'agent', thread, run }, viaRunOwner: true };
}

async function createRelaySendContext(
  app: App,
  location: ProjectLocation,
  { detached, approvals, signal }: SendOptions,
): Promise<RelaySendContext> {
  return {
    ...(await loadRelayReadContext(app, location)),
    async resolveMode(draft) {
      // A mode set in the draft counts as the user's own choice, which bypasses the trust check.
      const { mode, blockers } = await loadRunConfig(app, location, draft);
      if (blockers[0]) throw new WaybillError('refused', blockers[0]);
      return mode;
    },
    compose: (draft) =>
      withTargetThread(app, location, draft, async (target) => {
        const { waybill, setup: runConfig } = await composeDraft(app, location, target, draft, { signal });
        return { waybill, blockers: [...(runConfig.runner ? [] : [NO_MODEL_BLOCKER]), ...waybill.blockers] };
      }),
    async admit(draft, commit) {
      let waybill: Waybill;
      await admission.submitPrompt(
        app,
        location,
        { ...draft, approvals },
        {
          detached,
          signal,
          onComposed: (composed) => (waybill = composed.waybill),
          commit: (enqueue) => commit(enqueue, waybill),
        },
      );
    },
  };
}

/**
 * Spawns a detached process that drains the queue of `thread`. If it cannot start, the run stays queued until the next
 * submission to the thread.
 */
function spawnQueueWorker(app: App, thread: string): void {
  const command = [process.execPath, getDistPath('waybill.js'), 'thread', 'drain', thread];
  const env = { ...app.env, WAYBILL_HOME: app.home.root };
  spawnProcessGroup(command, { cwd: app.home.root, env, detached: true }).child.on('error', () => undefined);
}
