import { type CarriedItem, type WaybillItem, getItemKey } from '../../src/contracts/waybill.ts';

export interface ItemComparison {
  change: 'added' | 'removed' | 'carried' | 'changed' | 'same';
  before: WaybillItem | undefined;
  after: WaybillItem | undefined;
}

/** Pairs the non-omitted items of two waybills by key, with the differences first. */
export function compareItems(before: WaybillItem[], after: WaybillItem[], carried: CarriedItem[]): ItemComparison[] {
  const carriedKeys = new Set(carried.map(getItemKey));
  const [beforeByKey, afterByKey] = [indexSentItems(before), indexSentItems(after)];
  const pairs = [...new Set([...beforeByKey.keys(), ...afterByKey.keys()])].map((key): ItemComparison => {
    const [beforeItem, afterItem] = [beforeByKey.get(key), afterByKey.get(key)];
    if (!afterItem && carriedKeys.has(key)) return { change: 'carried', before: beforeItem, after: undefined };
    if (!beforeItem || !afterItem)
      return { change: beforeItem ? 'removed' : 'added', before: beforeItem, after: afterItem };
    return {
      change: beforeItem.sent_digest === afterItem.sent_digest ? 'same' : 'changed',
      before: beforeItem,
      after: afterItem,
    };
  });
  return pairs.sort((a, b) => Number(a.change === 'same') - Number(b.change === 'same'));
}

function indexSentItems(items: WaybillItem[]): Map<string, WaybillItem> {
  return new Map(items.flatMap((item) => (item.omission ? [] : [[getItemKey(item), item]])));
}
