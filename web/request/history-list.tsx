import { X } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { formatCount } from '../../src/contracts/text/format.ts';
import type { Waybill } from '../../src/contracts/waybill.ts';
import { type RunReference, showRequestContent } from '../context/content-dialog.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { Button } from '../ui/button.tsx';
import { PathName } from '../ui/escaped-text.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { buildCarriedRows, buildResultRows, type HistoryRow } from './history-rows.ts';

const MAX_LISTED_QUOTES = 6;

/** The carried bodies and tool results of a request. */
export function HistoryList({ waybill, run }: { waybill: Waybill; run?: RunReference }): ReactNode {
  const rows = useMemo(() => [...buildCarriedRows(waybill), ...buildResultRows(waybill)], [waybill]);
  if (rows.length === 0) return null;
  return (
    <>
      <h2 className="caption border-t px-4 pt-2.5 pb-1">Also in the request</h2>
      <VirtualList label="Also in the request" items={rows} rowHeight={30} className="max-h-[34vh] shrink-0 pb-1.5">
        {(row) => (
          <div className="flex h-full items-center pr-2.5 hover:bg-paper">
            <button
              type="button"
              className="flex h-full min-w-0 flex-1 items-center gap-2 pr-1 pl-4"
              onClick={() => showHistoryRow(row, run)}
            >
              {row.isPath ? (
                <PathName path={row.label} />
              ) : (
                <span className="code truncate">{escapeSingleLine(row.label)}</span>
              )}
              <span className="ml-auto max-w-40 shrink-0 truncate text-xs text-soft">{escapeSingleLine(row.note)}</span>
              <span
                className={joinClassNames(
                  'min-w-8 shrink-0 text-right text-xs tabular-nums',
                  row.isPruned && 'text-soft line-through',
                )}
              >
                {formatCount(row.tokens)}
              </span>
            </button>
            <RemoveButton row={row} />
          </div>
        )}
      </VirtualList>
    </>
  );
}

export function RemoveButton({ row: { label, remove } }: { row: HistoryRow }): ReactNode {
  if (!remove) return <span className="w-6 shrink-0" />;
  return (
    <Button
      small
      variant="quiet"
      icon={X}
      label={`Remove ${escapeSingleLine(label)} from later requests`}
      onClick={() => remove()}
    />
  );
}

export function showHistoryRow({ id, label, note, details }: HistoryRow, run?: RunReference): void {
  const remainder = details.length > MAX_LISTED_QUOTES && `${details.length - MAX_LISTED_QUOTES} more files`;
  const listed = [note, ...details.slice(0, MAX_LISTED_QUOTES)].map((text) => escapeSingleLine(text));
  showRequestContent({ id, title: label, details: [...listed, remainder] }, run);
}
