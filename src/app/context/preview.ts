import type { PromptDraft } from '../../contracts/admission.ts';
import { createUsageError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import type { RunnerCapabilities } from '../../contracts/runner.ts';
import type { Waybill } from '../../contracts/waybill.ts';
import type { App } from '../app.ts';
import { composeDraft, type ComposedDraft, type ComposeOptions } from '../admission/draft.ts';
import { requireThread, requireLatestThread, type ProjectLocation } from '../project/location.ts';
import type { RunConfig } from '../admission/run-config.ts';
import { withTargetThread } from '../admission/target-thread.ts';
import { parseSlashCommandName } from '../../contracts/ui/slash.ts';
import type { ShownContext } from './content.ts';

export interface Preview extends ShownContext {
  setup: RunConfig;
  support: RunnerCapabilities | null;
  /** Why the next run would rewrite the context. */
  rebuild: { reason: string; item: string | null } | null;
  /** Tokens that the next run would be billed for again, because the cache is cold. */
  coldTokens: number;
}

/** Returns what the next run would send. Stores nothing and calls no model. */
export async function previewDraft(
  app: App,
  location: ProjectLocation,
  typedDraft: PromptDraft,
  options: ComposeOptions = {},
): Promise<Preview> {
  // A draft that is not a valid prompt command is previewed as it is typed.
  const draft = parseSlashCommandName(typedDraft.prompt)
    ? await (
        await import('../slash/prompt-commands.ts')
      )
        .expandPromptCommand(app, location, typedDraft)
        .catch(() => typedDraft)
    : typedDraft;
  return withTargetThread(app, location, draft, async (target) => {
    const composed = await composeDraft(app, location, target, draft, options);
    const { waybill, payload, setup: runConfig, support: capabilities } = composed;
    const basePreview = { waybill, payload, setup: runConfig, support: capabilities, rebuild: null, coldTokens: 0 };
    return { ...basePreview, ...(await previewDelivery(app, target.id, draft, composed)) };
  });
}

async function previewDelivery(
  app: App,
  thread: string,
  draft: PromptDraft,
  { queryRunner, scope, payload, setup: runConfig, support, waybill }: ComposedDraft,
): Promise<Partial<Preview>> {
  const facts = await queryRunner((runner, query) => runner.getDeliveryFacts(query));
  if (!facts) return {};
  const { planThreadDelivery, applyDeliveryPlan } = await import('../../runs/delivery.ts');
  const before = app.store.messages.getNextSeq(thread);
  const clearHistory = runConfig.agent?.history === 'none';
  const plan = await planThreadDelivery(app.store, thread, {
    scope,
    payload,
    facts,
    mode: runConfig.mode,
    before,
    changed: [],
    clearHistory,
    isPreview: true,
  });
  const { previewRequestView } = await import('./request-view.ts');
  const { fields, conversation } = await previewRequestView(app, draft, plan, {
    messages: plan.messages,
    window: support?.window ?? null,
    getBody: (digest) => app.store.bodies.get(thread, digest),
  });
  return {
    // Waybill cannot see the requests of a runner that keeps its own history.
    waybill: { ...applyDeliveryPlan(waybill, plan), ...(facts.rebuildable && fields) },
    conversation,
    rebuild: plan.rebuild,
    coldTokens: plan.coldTokens,
  };
}

/**
 * Returns the run whose id or number is `ref`, or else the last admitted run. `thread` defaults to the project's latest
 * thread.
 */
export function requireRun(app: App, location: ProjectLocation, thread?: string, ref?: string): Run {
  const { runs } = app.store;
  if (ref !== undefined && !/^\d+$/.test(ref)) {
    const run = runs.require(ref);
    if (thread !== undefined && run.thread !== thread)
      throw createUsageError('unknown_run', `Run ${ref} is not in thread ${thread}.`);
    requireThread(app, location, run.thread);
    return runs.require(ref);
  }
  const { id } = thread === undefined ? requireLatestThread(app, location) : requireThread(app, location, thread);
  const run =
    ref === undefined ? runs.findLatest(id, ({ kind }) => kind === 'prompt') : runs.findByNumber(id, Number(ref));
  if (!run)
    throw createUsageError(
      'unknown_run',
      ref === undefined ? `Thread ${id} has no run yet.` : `Thread ${id} has no run ${ref}.`,
    );
  return run;
}

/**
 * Returns a run's admitted waybill and payload, with each item's current drift from the disk. The waybill describes
 * request `requestNumber` of the run, or else its last step.
 */
export async function loadAdmittedContext(app: App, run: Run, requestNumber?: string): Promise<ShownContext> {
  const [{ refreshDrift }, { loadAdmittedPayload, restrictToRequest }, { loadRequestView }] = await Promise.all([
    import('../../context/compose/drift.ts'),
    import('../../runs/delivery.ts'),
    import('./request-view.ts'),
  ]);
  const view = loadRequestView(app, run, requestNumber);
  const admitted = { waybill: app.store.runs.getWaybill(run), payload: loadAdmittedPayload(app.store, run) };
  const { waybill, payload } = view ? restrictToRequest(admitted, view.conversation.ledger) : admitted;
  const items = refreshDrift(waybill.workspace, waybill.items, app.home.root).map((item) =>
    item.drift === 'same' || item.cache === 'unknown' ? item : { ...item, cache: 'cold' as const },
  );
  const remarks = [...waybill.remarks, ...getDeliveryRemarks(app, run, waybill)];
  return { waybill: { ...waybill, items, remarks, ...view?.fields }, payload, conversation: view?.conversation };
}

/** Returns the text behind the entry `id` of a waybill, its patch if `patch` is set, or the whole payload. */
export async function getPayloadContent(
  shown: ShownContext,
  location: ProjectLocation,
  id?: string,
  { patch = false } = {},
): Promise<Uint8Array> {
  const { getEntryContent, getPatchContent, getWholeContent } = await import('./content.ts');
  if (id === undefined) return getWholeContent(shown);
  return (patch ? getPatchContent : getEntryContent)(shown, location, id);
}

function getDeliveryRemarks(app: App, run: Run, waybill: Waybill): string[] {
  const gaps = run.evidence.notices.filter(({ code }) => code === 'request_without_files');
  if (gaps.length > 0) return gaps.map(({ message }) => message);
  if (run.status === 'completed' || run.status === 'running' || run.usage.input_tokens !== null) return [];
  if (run.status === 'queued') return ['This run is queued: nothing has been sent yet.'];
  if (waybill.items.every((item) => item.delivery === null))
    return waybill.items.length > 0 ? ['This run ended before any of these was sent.'] : [];
  if (app.store.messages.listByRun(run.id).some((message) => message.role === 'assistant')) return [];
  return [
    'No reply came, so this request may never have arrived. Its items stay in the conversation for the next run.',
  ];
}
