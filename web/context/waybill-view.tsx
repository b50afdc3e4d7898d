import { PackageOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '../../src/contracts/text/format.ts';
import type { Run } from '../../src/contracts/records.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { HistoryList } from '../request/history-list.tsx';
import { RequestSizeSummary } from '../request/request-summary.tsx';
import { formatShortDigest, formatItemView } from '../../src/contracts/text/labels.ts';
import { Barcode } from '../ui/barcode.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { EmptyState } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { BudgetSummary } from './budget-bar.tsx';
import { CacheDot } from './cache-dot.tsx';
import { showItemContent } from './content-dialog.tsx';
import { getItemGroup, ITEM_GROUPS, getItemLabel } from './items.ts';
import { Omissions } from './omissions.tsx';
import type { DraftPreview } from './use-draft-preview.ts';
import { Link } from '../shell/link.tsx';

const MAX_VISIBLE_OMISSIONS = 3;
const TRUST_COMMAND = /(?<=only after): waybill trust$/;

type Props = { waybill: DraftPreview['waybill'] } & ({ run: Run; next?: never } | { next: DraftPreview; run?: never });

/** A waybill in a narrow column: an admitted run's, or the next draft's. */
export function WaybillView({ waybill, run, next }: Props): ReactNode {
  const remarks = [...(next?.outlook ?? []), ...waybill.remarks];
  const reference = run && { id: run.id, number: run.number, request: waybill.request?.number };
  return (
    <>
      <div className="space-y-3 border-b border-dashed border-edge p-4">
        <div className="flex items-center justify-between gap-3">
          <div>
            <h2 className="caption">{run ? `Admitted · run ${run.number}` : 'Preview · nothing is sent'}</h2>
            <button
              type="button"
              title="Show the whole payload"
              className="code link"
              onClick={() => showItemContent(undefined, reference)}
            >
              {formatShortDigest(waybill.digest)}
            </button>
          </div>
          <Barcode digest={waybill.digest} className="h-7 w-28" />
        </div>
        <BudgetSummary waybill={waybill} />
        {waybill.request && <RequestSizeSummary request={waybill.request} run={run} />}
        <Omissions waybill={waybill} next={next} maxVisible={MAX_VISIBLE_OMISSIONS} />
      </div>
      {waybill.items.length === 0 ? (
        <EmptyState icon={PackageOpen} title="Nothing is selected">
          Pin a file, or name one with @. The agent can still read files with its tools.
        </EmptyState>
      ) : (
        <VirtualList label="Items" items={waybill.items} rowHeight={30} className="min-h-32 flex-1 py-1.5">
          {(item) => <ItemRow item={item} run={run} />}
        </VirtualList>
      )}
      <HistoryList waybill={waybill} run={reference} />
      {remarks.length > 0 && (
        <ul
          tabIndex={0}
          aria-label="Remarks"
          className="max-h-36 shrink-0 space-y-1 overflow-auto border-t px-4 py-2.5 text-xs wrap-anywhere text-soft"
        >
          {remarks.map((remark, index) => (
            <li key={index}>
              {escapeSingleLine(remark.replace(TRUST_COMMAND, ' '))}
              {TRUST_COMMAND.test(remark) && (
                <Link to={{ screen: 'inbox' }} className="link">
                  you trust the project
                </Link>
              )}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function ItemRow({ item, run }: { item: WaybillItem; run: Run | undefined }): ReactNode {
  const delivery = item.delivery === 'sent' && run && run.runner !== 'builtin' ? 'handed over' : item.delivery;
  const notes = [
    item.drift !== 'same' && `${item.drift} since`,
    item.view !== 'full' && formatItemView(item),
    item.allowed_findings?.length && 'credential allowed',
    (run || delivery === 'patched') && delivery,
  ];
  return (
    <button
      type="button"
      disabled={item.omission !== null}
      title={item.omission?.message ?? notes.filter(Boolean).join(' · ')}
      onClick={() => showItemContent(item, run)}
      className="flex size-full items-center gap-2 px-4 enabled:hover:bg-paper"
    >
      <span
        className={joinClassNames('size-2 shrink-0 rounded-xs', item.omission && 'border border-edge')}
        style={{ background: item.omission ? undefined : ITEM_GROUPS[getItemGroup(item)].colour }}
      />
      <PathName path={getItemLabel(item)} />
      <span
        className={joinClassNames(
          'ml-auto max-w-[45%] shrink-0 truncate text-xs',
          item.drift === 'same' ? 'text-soft' : 'text-warn',
        )}
      >
        {item.omission ? `omitted: ${item.omission.code.replaceAll('_', ' ')}` : notes.filter(Boolean).join(' · ')}
      </span>
      {!item.omission && (
        <span className="min-w-8 shrink-0 text-right text-xs tabular-nums">{formatCount(item.tokens)}</span>
      )}
      {!item.omission && <CacheDot item={item} />}
    </button>
  );
}
