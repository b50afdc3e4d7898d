import { type Blocker, isExplicitItem, isUserExcluded, type Waybill } from '../../contracts/waybill.ts';

/** Returns the blockers that `--strict` adds: one for each omitted explicit item, unless the user excluded it. */
export function getStrictBlockers(waybill: Waybill): Blocker[] {
  return waybill.items.flatMap(({ id, omission, reasons }) =>
    omission && !isUserExcluded(omission) && isExplicitItem({ reasons })
      ? [{ code: omission.code, message: `${id} is omitted: ${omission.message}`, remedy: omission.remedy }]
      : [],
  );
}
