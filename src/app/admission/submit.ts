import type { PromptDraft } from '../../contracts/admission.ts';
import { createOperationError, createUsageError, WaybillError } from '../../contracts/errors.ts';
import { hasRunEnded, type Run } from '../../contracts/records.ts';
import { parseSlashCommandName } from '../../contracts/ui/slash.ts';
import type { Blocker, Waybill } from '../../contracts/waybill.ts';
import { attachVerifyFailure } from '../../runs/verification-state.ts';
import type { App } from '../app.ts';
import { composeDraft, type ComposedDraft, type ComposeOptions } from './draft.ts';
import { restoreDraft, enqueueRun, type EnqueueOptions } from './enqueue.ts';
import { requireThread, type ProjectLocation, assertThreadIdle } from '../project/location.ts';
import { NO_MODEL_BLOCKER } from './run-config.ts';
import { getStrictBlockers } from './strict.ts';
import { saveThread, withTargetThread } from './target-thread.ts';

export interface AdmitOptions extends Omit<ComposeOptions, 'probe'>, Pick<EnqueueOptions, 'retries' | 'detached'> {
  /** Wraps `enqueue` inside its transaction, so that a caller can check and record state atomically with it. */
  commit?(enqueue: () => Run): Run;
  /** Called with the composed draft, before anything is sent. */
  onComposed?(composed: Pick<ComposedDraft, 'setup' | 'support' | 'waybill'>): void;
}

/** Thrown when a run is refused before anything is stored or sent. `waybill` shows the reason. */
export class AdmissionRefusedError extends WaybillError {
  readonly waybill: Waybill;

  constructor(blocker: Blocker, waybill: Waybill) {
    super('refused', blocker);
    this.waybill = waybill;
  }
}

/** Composes and checks a draft, and enqueues its run. Use `followRun` to get its updates. */
export async function submitPrompt(
  app: App,
  location: ProjectLocation,
  draft: PromptDraft,
  options: AdmitOptions = {},
): Promise<Run> {
  if (draft.prompt.trim() === '') throw createUsageError('empty_prompt', 'The message is empty.');
  if (draft.prompt.trim() === '/compact')
    throw createUsageError('not_a_prompt', '/compact is a command, and is never sent as a prompt.');
  const expanded = parseSlashCommandName(draft.prompt)
    ? await (await import('../slash/prompt-commands.ts')).expandPromptCommand(app, location, draft)
    : draft;
  return admitDraft(app, location, expanded, { ...options, kind: 'prompt' });
}

/**
 * Enqueues a compaction. It is a separate run, so that the thread's lease holder executes it and its cost is recorded.
 */
export async function submitCompaction(
  app: App,
  location: ProjectLocation,
  id: string,
  revision?: number,
): Promise<Run> {
  const expectedRevision = revision ?? requireThread(app, location, id).revision;
  const assertUnchanged = (): void => {
    assertThreadIdle(app, id);
    if (app.store.threads.require(id).revision !== expectedRevision)
      throw createOperationError(
        'stale_revision',
        `Thread ${id} is at revision ${app.store.threads.require(id).revision}; expected ${expectedRevision}.`,
      );
  };
  assertUnchanged();
  if (!app.store.messages.listActive(id).some((message) => message.role === 'user')) {
    throw createOperationError('nothing_to_compact', 'There is no discussion to compact.');
  }
  return admitDraft(
    app,
    location,
    { thread: id, prompt: '' },
    { kind: 'compact', commit: (enqueue) => (assertUnchanged(), enqueue()) },
  );
}

/** Submits an ended run's draft again, with the current content of the files. */
export async function retryRun(
  app: App,
  location: ProjectLocation,
  run: Run,
  changes: Partial<PromptDraft> = {},
): Promise<Run> {
  if (!hasRunEnded(run)) throw createOperationError('thread_busy', `Run ${run.number} has not ended.`);
  if (run.kind === 'compact') return submitCompaction(app, location, run.thread);
  const restored = restoreDraft(app, location, run);
  const draft = attachVerifyFailure(app.store, { ...restored.draft, ...changes }, run);
  return admitDraft(app, restored.place, draft, { kind: 'prompt', retries: run.id });
}

/** Admits a queued run again, with the current content of the files. It keeps its position in the queue. */
export async function readmitRun(app: App, location: ProjectLocation, run: Run): Promise<Run> {
  const restored = restoreDraft(app, location, run);
  const draft = {
    ...restored.draft,
    settings: {
      ...restored.draft.settings,
      mode: run.mode,
      effort: run.effort,
      agent: run.agent ?? run.runner,
      model: run.model ?? undefined,
    },
  };
  return admitDraft(app, restored.place, draft, { kind: run.kind, replaces: run });
}

function admitDraft(
  app: App,
  location: ProjectLocation,
  draft: PromptDraft,
  options: EnqueueOptions & AdmitOptions,
): Promise<Run> {
  return withTargetThread(app, location, draft, async (target) => {
    const composed = await composeDraft(app, location, target, draft, {
      ...options,
      probe: true,
      isCompaction: options.kind === 'compact',
    });
    const { waybill, setup } = composed;
    const blockers = [
      ...(setup.runner ? [] : [NO_MODEL_BLOCKER]),
      ...waybill.blockers,
      ...(draft.strict ? getStrictBlockers(waybill) : []),
    ];
    if (blockers[0]) throw new AdmissionRefusedError(blockers[0], { ...waybill, blockers });
    options.signal?.throwIfAborted();
    options.onComposed?.(composed);

    const enqueue = (): Run => {
      saveThread(app, location, target, draft, composed);
      return enqueueRun(app, location, target.id, draft, composed, options);
    };
    const run = app.store.db.transaction(() => (options.commit ? options.commit(enqueue) : enqueue()));
    if (!options.detached) app.queue.startProcessing(run.thread);
    return run;
  });
}
