import { detectFileDrift } from '../context/compose/drift.ts';
import { getLatestCopies, getUnrequestedCopies, toCarriedItem } from '../conversation/ledger/copies.ts';
import { getPromptSeqs } from '../conversation/ledger/history.ts';
import type { DeliveryInput, DeliveryPlan, Ledger } from '../contracts/ledger.ts';
import type { Message } from '../contracts/messages.ts';
import type { Run } from '../contracts/records.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import {
  type ComposedContext,
  type Digest,
  getItemKey,
  getItemPath,
  type Payload,
  type Waybill,
} from '../contracts/waybill.ts';
import { EMPTY_LEDGER, planDelivery } from '../conversation/ledger/plan.ts';
import { createDenyListChecker } from '../secrets/deny-list.ts';
import type { Store } from '../store/store.ts';
import { screenCommandOutput } from './withheld-output.ts';

type DeliveryRequest = Pick<DeliveryInput, 'payload' | 'facts' | 'mode' | 'before' | 'changed' | 'isPreview'> & {
  scope: WorkspaceContext;
  /** Plans as if the history had been cleared. */
  clearHistory?: boolean;
};

/** Plans how a payload would be delivered to `thread` in its current state. Used by both runs and previews. */
export async function planThreadDelivery(
  store: Store,
  thread: string,
  { scope, clearHistory, ...request }: DeliveryRequest,
): Promise<DeliveryPlan & { messages: Message[] }> {
  const active = store.messages.listActive(thread);
  const messages = clearHistory ? active.filter((message) => message.role === 'context') : active;
  const ledger = store.threads.state.get(thread, 'ledger') ?? EMPTY_LEDGER;
  const editedLedger = messages.length < active.length ? { ...ledger, stale: 'messages were forgotten' } : ledger;
  const plan = await planDelivery({
    ...request,
    changed: [...request.changed, ...findStaleAttachments(scope, ledger, messages, request.payload)],
    ...screenCommandOutput(scope, editedLedger, messages, request.before),
    explicitCache: store.threads.state.get(thread, 'cache') ?? null,
    now: store.now(),
    isWithheld: createWithheldPredicate(scope),
    getBody: (digest) => store.bodies.get(thread, digest),
  });
  return { ...plan, messages };
}

/**
 * Returns the paths of attachments that have changed on disk. An attachment keeps its original text and the model is
 * told to use what is in context, so it must be told when that is stale.
 */
function findStaleAttachments(
  scope: WorkspaceContext,
  ledger: Ledger,
  messages: Message[],
  { blocks }: Payload,
): string[] {
  const prompts = getPromptSeqs(messages);
  const isWithheld = createWithheldPredicate(scope);
  return getUnrequestedCopies(ledger.placements, new Map(blocks.map((block) => [block.key, block]))).flatMap(
    ({ body, block }) => {
      const path = getItemPath(block);
      if (path === null || !body.attached?.some((seq) => prompts.has(seq)) || isWithheld(path)) return [];
      return detectFileDrift(scope.workspace, path, block.source_digest) === 'same' ? [] : [path];
    },
  );
}

/**
 * Applies the deliveries of `plan` to `waybill`. An item that a later plan of the same run marks as `held` keeps its
 * earlier delivery.
 */
export function applyDeliveryPlan(waybill: Waybill, plan: DeliveryPlan): Waybill {
  const items = waybill.items.map((item) => {
    const planned = item.status === 'omitted' ? undefined : plan.items[getItemKey(item)];
    if (!planned) return item;
    return waybill.label === 'admitted' && item.delivery && planned.delivery === 'held'
      ? item
      : { ...item, ...planned };
  });
  return { ...waybill, items, carried: plan.carried };
}

/**
 * Returns a run's context as it was in the request with this `ledger`: without the rules that tool calls brought later,
 * and with the bodies that were carried then.
 */
export function restrictToRequest({ waybill, payload }: ComposedContext, ledger: Ledger): ComposedContext {
  // A request that summarizes a transcript holds no context at all.
  if (ledger.placements.length === 0) return { waybill, payload };
  const copies = getLatestCopies(ledger);
  const blocks = payload.blocks.filter(({ key }) => copies.has(key));
  const laterItems = waybill.items.filter((item) => item.status !== 'omitted' && !copies.has(getItemKey(item)));
  const budget = {
    ...waybill.budget,
    used_tokens: laterItems.reduce((sum, item) => sum - item.tokens, waybill.budget.used_tokens),
    used_bytes: laterItems.reduce((sum, item) => sum - item.sent_bytes, waybill.budget.used_bytes),
  };
  const requested = new Map(blocks.map((block) => [block.key, block]));
  const carried = getUnrequestedCopies(ledger.placements, requested).map(toCarriedItem);
  const items = waybill.items.filter((item) => !laterItems.includes(item));
  return { waybill: { ...waybill, items, budget, carried }, payload: { ...payload, blocks } };
}

export function loadAdmittedPayload(store: Store, run: Run): Payload {
  const { blocks, omissions } = store.runs.getAdmission(run);
  return { blocks, omissions, getBody: (digest: Digest) => store.bodies.get(run.thread, digest) };
}

export function createWithheldPredicate(scope: WorkspaceContext): (path: string) => boolean {
  const findOmission = createDenyListChecker(scope.settings);
  return (path) => findOmission(path) !== null;
}
