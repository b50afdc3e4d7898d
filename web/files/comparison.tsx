import { History } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { formatCount } from '../../src/contracts/text/format.ts';
import type { Run } from '../../src/contracts/records.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { formatShortDigest, formatItemView } from '../../src/contracts/text/labels.ts';
import { type AdmittedRun, useAdmittedRun, useRuns } from '../api/queries.ts';
import { showItemContent } from '../context/content-dialog.tsx';
import { getItemLabel } from '../context/items.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { useRoute } from '../shell/router.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { Badge } from '../ui/badge.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { compareItems } from './compare.ts';

const GRID_CLASSES = 'grid h-full grid-cols-[minmax(0,1fr)_76px_170px_220px] items-center gap-x-2 px-4';
const TONES = { added: 'good', removed: 'bad', carried: 'cool', changed: 'warn' } as const;

/** Compares the last admitted run with the next draft. */
export function Comparison({ next }: { next: DraftPreview }): ReactNode {
  const { thread } = useRoute();
  const runs = useRuns(thread);
  const lastRun = runs.data?.findLast(({ kind }) => kind === 'prompt');
  const admitted = useAdmittedRun(thread, lastRun?.number);
  if (!thread || (runs.data && !lastRun))
    return (
      <EmptyState icon={History} title="No run to compare with">
        Open a thread that has run, and this shows what its next message would change.
      </EmptyState>
    );
  return (
    <QueryView query={runs.error ? { ...runs, data: undefined } : admitted}>
      {(data) => <ComparisonTable admitted={data} next={next} />}
    </QueryView>
  );
}

function ComparisonTable({
  admitted: { run, waybill },
  next,
}: {
  admitted: AdmittedRun;
  next: DraftPreview;
}): ReactNode {
  const pairs = useMemo(() => compareItems(waybill.items, next.waybill.items, next.waybill.carried), [waybill, next]);
  const titles = ['File', 'Change', `Admitted · run ${run.number}`, 'Preview · next draft'];
  const header = (
    <div className={`${GRID_CLASSES} py-2.5`}>
      {titles.map((title) => (
        <div key={title} role="columnheader" className="caption">
          {title}
        </div>
      ))}
    </div>
  );
  return (
    <>
      <VirtualList
        label="The last run beside the next draft"
        header={header}
        items={pairs}
        rowHeight={33}
        className="flex-1 *:min-w-160"
      >
        {({ change, before, after }) => (
          <div className={`${GRID_CLASSES} border-b`}>
            <div role="cell">
              <PathName path={getItemLabel((after ?? before)!)} />
            </div>
            <div role="cell" className="flex text-xs text-soft">
              {change === 'same' ? 'same' : <Badge tone={TONES[change]}>{change}</Badge>}
            </div>
            <ItemCell item={before} run={run} />
            <ItemCell item={after} />
          </div>
        )}
      </VirtualList>
      {next.outlook.map((line) => (
        <p key={line} className="border-t px-4 py-2 text-xs text-soft">
          {line}
        </p>
      ))}
    </>
  );
}

function ItemCell({ item, run }: { item: WaybillItem | undefined; run?: Run }): ReactNode {
  return (
    <div role="cell" className="truncate text-xs text-soft">
      {item ? (
        <button type="button" className="hover:underline" onClick={() => showItemContent(item, run)}>
          <span className="code text-ink">{formatShortDigest(item.sent_digest)}</span> {formatItemView(item)} ·{' '}
          {formatCount(item.tokens)}
          {!run && item.delivery && ` · will be ${item.delivery}`}
        </button>
      ) : (
        '—'
      )}
    </div>
  );
}
