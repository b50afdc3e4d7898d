import { PackageOpen } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { getItemKey } from '../../src/contracts/waybill.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { SearchField } from '../ui/search-field.tsx';
import { EmptyState } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { FileRow, GRID_CLASSES } from './file-row.tsx';
import { formatCount } from '../../src/contracts/text/format.ts';
import { RemoveButton, showHistoryRow } from '../request/history-list.tsx';
import { buildCarriedRows, type HistoryRow } from '../request/history-rows.ts';
import { PathName } from '../ui/escaped-text.tsx';

export function FilesTable({ next }: { next: DraftPreview }): ReactNode {
  const [filter, setFilter] = useState('');
  const { items } = next.waybill;
  const tracked = useMemo(() => new Map(next.tracked), [next.tracked]);
  const allRows = useMemo(() => [...buildCarriedRows(next.waybill), ...items], [next.waybill, items]);
  const rows = useMemo(
    () => allRows.filter(({ id }) => id.toLowerCase().includes(filter.toLowerCase())),
    [allRows, filter],
  );
  if (allRows.length === 0) {
    return (
      <EmptyState icon={PackageOpen} title="Nothing is selected">
        In the repository’s tree, pin a file for yourself, or track it for the whole team.
      </EmptyState>
    );
  }
  const renderColumnHeader = (title: string, description: string, align = 'text-center'): ReactNode => (
    <div role="columnheader" title={description} className={`caption leading-3! tracking-wide! ${align}`}>
      {title}
    </div>
  );
  const header = (
    <div className={`${GRID_CLASSES} h-11`}>
      <div role="columnheader" aria-label="File" className="flex items-center gap-3 pr-2">
        <span className="caption">File</span>
        <SearchField label="Filter" value={filter} onChange={setFilter} />
      </div>
      {renderColumnHeader('Auto-aggregate', 'Sent without being pinned. Saved to .waybill/project.toml.')}
      {renderColumnHeader('Force full', 'Sent whole, whatever the tier. Saved to .waybill/project.toml.')}
      {renderColumnHeader('Pin', 'Private to you')}
      {renderColumnHeader('View', 'How much of the file is shown', 'pl-2')}
      {renderColumnHeader('Tokens', next.waybill.budget.tokenizer, 'text-right')}
      {renderColumnHeader('Status', 'Only a whole file is included', 'pl-3')}
      {renderColumnHeader('Cached', 'Solid: in a live cache. Hollow: likely in the provider’s cache.')}
    </div>
  );
  return (
    <VirtualList
      label="Files in the next draft"
      header={header}
      items={rows}
      rowHeight={33}
      getKey={(row) => ('kind' in row ? getItemKey(row) : `${row.id} ${row.details}`)}
      className="flex-1 *:min-w-160"
    >
      {(row) =>
        'kind' in row ? <FileRow item={row} flags={tracked.get(row.id)} next={next} /> : <CarriedRow row={row} />
      }
    </VirtualList>
  );
}

function CarriedRow({ row }: { row: HistoryRow }): ReactNode {
  return (
    <div className={`${GRID_CLASSES} h-full border-b text-xs hover:bg-paper`}>
      <div role="cell" className="flex min-w-0 items-center gap-2">
        <span className="size-2 shrink-0 rounded-xs bg-edge" />
        <button type="button" className="min-w-0 hover:underline" onClick={() => showHistoryRow(row)}>
          <PathName path={row.label} />
        </button>
      </div>
      <div role="cell" aria-colspan={4} className="col-span-4 truncate pl-2 text-soft">
        Still in the conversation
      </div>
      <div role="cell" className="text-right tabular-nums">
        {formatCount(row.tokens)}
      </div>
      <div role="cell" title={row.note} className="pl-3 text-cool">
        carried
      </div>
      <div role="cell" className="grid place-items-center">
        <RemoveButton row={row} />
      </div>
    </div>
  );
}
