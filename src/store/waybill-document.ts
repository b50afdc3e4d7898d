// Every item's `delivery` and `cache` can change between runs while the rest stays the same, so they are stored apart.
import type { Waybill, WaybillItem } from '../contracts/waybill.ts';

/** The delivery and cache state of `count` consecutive items. */
type StateRun = [delivery: WaybillItem['delivery'], cache: WaybillItem['cache'], count: number];

/** `states` is absent in format 1, whose items hold their own states. */
export type WaybillDocument = Waybill & { states?: StateRun[] };

export function toWaybillDocument(waybill: Waybill): WaybillDocument {
  const states: StateRun[] = [];
  for (const { delivery, cache } of waybill.items) {
    const last = states.at(-1);
    if (last?.[0] === delivery && last[1] === cache) last[2]++;
    else states.push([delivery, cache, 1]);
  }
  return { ...waybill, items: waybill.items.map((item) => ({ ...item, delivery: null, cache: 'unknown' })), states };
}

export function fromWaybillDocument({ states = [], ...waybill }: WaybillDocument): Waybill {
  let index = 0;
  for (const [delivery, cache, count] of states)
    for (const end = index + count; index < end; index++) Object.assign(waybill.items[index]!, { delivery, cache });
  return waybill;
}
