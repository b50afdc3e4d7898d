import type { ComposedContext, WaybillItem, Payload } from '../../contracts/waybill.ts';
import { sortInSendingOrder, buildWaybillItems, measureNotice, buildPayload, type OmissionNotice } from './assemble.ts';
import { createBudget, type ContextBudget } from './budget.ts';
import type { ComposeInput } from './input.ts';
import { splitIntoBatches } from './batches.ts';
import { formatOmissionCounts, formatOmissionNotice } from './omission-notice.ts';
import { mapInBatches, yieldToEventLoop } from '../../util/event-loop.ts';
import { runPipeline, type Stages } from './pipeline.ts';
import { isCacheMiss, type CandidatePreparer } from '../derive/prepare.ts';
import type { PreparedItem } from '../derive/prepared.ts';

/**
 * Composes a selection into a payload and its waybill. Every file is read and hashed on each call. Items are returned
 * with delivery `sent` (null if omitted) and cache `unknown`; the ledger refines both.
 */
export async function composeContext(input: ComposeInput): Promise<ComposedContext> {
  let payload!: Payload;
  const waybill = await runPipeline(input, async (stages) => {
    const budget = await fillBudget(input, stages);
    const { results, items, notice } = await fitNotice(input, budget, stages.preparer);
    const budgetBlocker = input.scope.settings.context.on_overflow === 'refuse' ? budget.getBlocker(notice) : null;
    await mapInBatches(results, stages.record);
    payload = buildPayload(results, notice.text);
    return { items, notice, blockers: budgetBlocker ? [budgetBlocker] : [] };
  });
  return { payload, waybill };
}

/** Offers the candidates to a new budget in priority order. A candidate that is unlikely to fit is not read. */
async function fillBudget(
  input: ComposeInput,
  { candidates, preparer, reportProgress }: Stages,
): Promise<ContextBudget> {
  const budget = createBudget(input.limit);
  for (const group of splitIntoBatches(candidates)) {
    const likelyToFit = preparer.load(group.filter((candidate) => !budget.isUnlikelyToFit(candidate)));
    // One message to the background thread costs far less than one for each file.
    if (input.background) await preparer.derive(likelyToFit.filter(isCacheMiss));
    const loaded = new Map(likelyToFit.map((file) => [file.candidate, file]));
    for (const candidate of group) {
      const file = loaded.get(candidate);
      if (file && !budget.isUnlikelyToFit(candidate)) budget.offer(await preparer.finish(file));
      else budget.decline(candidate);
      reportProgress(1);
    }
    await yieldToEventLoop();
  }
  return budget;
}

/**
 * Fits the omission notice into `budget`. Evicting items for the notice can lengthen it. Automatic items are evicted
 * first, and the notice is reduced to counts before any explicit item is evicted.
 */
async function fitNotice(
  { scope, limit }: ComposeInput,
  budget: ContextBudget,
  preparer: CandidatePreparer,
): Promise<{ results: PreparedItem[]; items: WaybillItem[]; notice: OmissionNotice }> {
  for (let isBrief = false; ;) {
    const results = sortInSendingOrder(budget.getResults(), ({ candidate }) => candidate);
    const items = await mapInBatches(results, (batch) => buildWaybillItems(scope.workspace, batch));
    const notice = await measureNotice(
      isBrief ? formatOmissionCounts(items) : formatOmissionNotice(items, limit.tokens),
      preparer,
    );
    await yieldToEventLoop();
    if (budget.evictToFit(notice, isBrief ? 'all' : 'automatic')) continue;
    if (isBrief || budget.canFit(notice)) return { results, items, notice };
    isBrief = true;
  }
}
