// Stores a composed draft with its run, and restores a draft from a stored run.
import { relative, resolve } from 'node:path';
import type { Admission, PromptDraft } from '../../contracts/admission.ts';
import { createOperationError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import { type WaybillItem, UPLOAD_PREFIX, type Waybill } from '../../contracts/waybill.ts';
import type { NewRun } from '../../store/tables/runs.ts';
import { computeDigest } from '../../util/digest.ts';
import type { App } from '../app.ts';
import type { ComposedDraft } from './draft.ts';
import type { ProjectLocation } from '../project/location.ts';
import { BUILTIN_RUNNER } from '../wiring/runners.ts';

export interface EnqueueOptions {
  kind: Run['kind'];
  /** The id of the run whose unanswered prompt this run reuses. */
  retries?: string;
  /** The queued run that is being admitted again. */
  replaces?: Run;
  /** Leaves the run to another process. See `spawnQueueWorker`. */
  detached?: boolean;
}

/**
 * Stores the payload and enqueues the run, or updates the run `options.replaces`. Must be called inside a transaction.
 */
export function enqueueRun(
  app: App,
  location: ProjectLocation,
  thread: string,
  draft: PromptDraft,
  composed: ComposedDraft,
  options: EnqueueOptions,
): Run {
  const { bodies, runs } = app.store;
  const { waybill, payload, setup: runConfig } = composed;
  for (const block of payload.blocks) bodies.put(thread, payload.getBody(block.digest), block.digest);
  // An image that this model does not support is stored, so that a retry with another model can send it.
  const shouldStore = ({ omission }: WaybillItem): boolean => !omission || omission.code === 'unsupported';
  const uploads = waybill.items.filter(({ id, kind }) => kind === 'attachment' && id.startsWith(UPLOAD_PREFIX));
  const storedDigests = new Set(uploads.filter(shouldStore).map((item) => item.source_digest));
  const admission: Admission = {
    blocks: payload.blocks,
    omissions: payload.omissions,
    amnesia: runConfig.agent?.history === 'none',
    retries: options.retries ?? null,
    draft: {
      folder: relative(location.workspace.root, location.directory),
      authored: draft.authored,
      skills: draft.skills ?? [],
      settings: draft.settings ?? {},
      attachments: (draft.attachments ?? []).flatMap((attachment): Admission['draft']['attachments'] => {
        if ('path' in attachment) return [attachment];
        const digest = computeDigest(attachment.bytes);
        return storedDigests.has(digest)
          ? [
              {
                name: attachment.name,
                charset: attachment.charset,
                digest: bodies.put(thread, attachment.bytes, digest),
              },
            ]
          : [];
      }),
      unkept: uploads.filter((item) => !shouldStore(item)).map(({ id, omission }) => ({ id, omission: omission! })),
    },
  };
  // An item has no delivery until its run starts and the ledger decides one.
  const admittedWaybill: Waybill = {
    ...waybill,
    label: 'admitted',
    items: waybill.items.map((item) => ({ ...item, delivery: null })),
  };
  if (options.replaces) {
    const run = runs.require(options.replaces.id);
    if (run.status !== 'queued')
      throw createOperationError('not_queued', `Run ${run.number} has already started, so it keeps what was admitted.`);
    runs.setAdmission(run, admission, admittedWaybill);
    return run;
  }
  const run = {
    thread,
    kind: options.kind,
    prompt: draft.prompt,
    agent: runConfig.agent?.id ?? null,
    runner: runConfig.runner ?? BUILTIN_RUNNER,
    model: runConfig.model,
    mode: runConfig.mode,
    effort: runConfig.effort,
    limits: runConfig.limits,
    source: draft.source ?? { type: 'user' },
    approvals: draft.approvals ?? 'wait',
    created_at: app.store.now(),
  } satisfies NewRun;
  return runs.enqueue(run, admission, admittedWaybill, options.detached ? null : app.queue.holder);
}

/**
 * Restores the draft of `run`. It uses the thread's current agent and model, so that a retry reflects a change of
 * model.
 */
export function restoreDraft(
  app: App,
  location: ProjectLocation,
  run: Run,
): { place: ProjectLocation; draft: PromptDraft } {
  const { folder, authored, attachments, unkept, skills, settings } = app.store.runs.getAdmission(run).draft;
  const draft: PromptDraft = {
    thread: run.thread,
    prompt: run.prompt,
    authored,
    skills,
    settings: { mode: settings.mode, effort: settings.effort, tier: settings.tier, budget: settings.budget },
    limits: run.limits,
    // An automation's mode was trusted for a worktree only. If that worktree was removed, the retry gets a new one.
    worktree: run.source.type === 'automation' && run.mode !== 'read' && !isInWorktree(app, run),
    source: run.source.type === 'automation' ? undefined : run.source,
    omittedUploads: unkept?.map(({ id, omission }) => ({
      id,
      omission: { ...omission, remedy: 'No copy of it was kept. Attach it to a new message.' },
    })),
    attachments: attachments.map((stored) =>
      'path' in stored
        ? stored
        : { name: stored.name, charset: stored.charset, bytes: app.store.bodies.get(run.thread, stored.digest) },
    ),
  };
  return { place: { ...location, directory: resolve(location.workspace.root, folder) }, draft };
}

function isInWorktree({ store }: App, run: Run): boolean {
  const { home, worktree } = store.threads.require(run.thread);
  return worktree !== null || home === store.runs.getWaybill(run).workspace.root;
}
