import type { Waybill } from '../../contracts/waybill.ts';

const MAX_OVER_BUDGET_ITEMS = 2000;

export interface AbridgedWaybill extends Waybill {
  /** The number of over-budget items that are excluded from `items`. */
  unlisted: number;
}

/**
 * Limits the over-budget items of `waybill` for display. Tens of thousands of such rows take seconds to render and add
 * no information.
 */
export function abridgeWaybill(waybill: Waybill): AbridgedWaybill {
  let overBudgetCount = 0;
  const items = waybill.items.filter(
    ({ omission }) => omission?.code !== 'over_budget' || ++overBudgetCount <= MAX_OVER_BUDGET_ITEMS,
  );
  return { ...waybill, items, unlisted: waybill.items.length - items.length };
}
