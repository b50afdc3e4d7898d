import type { ReactNode } from 'react';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { joinClassNames } from '../lib/class-names.ts';

const CACHE_INDICATORS = {
  cached: { look: 'size-2.5 rounded-full bg-good', name: 'Cached', about: 'in a live cache, at this digest' },
  likely: {
    look: 'size-2.5 rounded-full border-[1.5px] border-good',
    name: 'Likely cached',
    about: 'inside a prefix that the provider reported',
  },
  cold: { look: 'h-px w-2 bg-edge', name: 'Not cached', about: 'new, changed or expired' },
  unknown: { look: 'h-px w-2 bg-edge', name: 'Cache unknown', about: 'the provider has reported nothing' },
};

export function CacheDot({ item }: { item: WaybillItem }): ReactNode {
  const { look, name, about } = CACHE_INDICATORS[item.omission ? 'cold' : item.cache];
  return (
    <span role="img" aria-label={name} title={`${name}: ${about}`} className="grid size-4 shrink-0 place-items-center">
      <span className={joinClassNames(look)} />
    </span>
  );
}
