import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useRef } from 'react';
import { joinClassNames } from '../lib/class-names.ts';

interface VirtualListProps<T> {
  label: string;
  items: readonly T[];
  rowHeight: number;
  /** Rows may be taller than `rowHeight`. */
  measured?: boolean;
  /** A sticky header row. With it, the list has the table role, and its rows contain cells. */
  header?: ReactNode;
  getKey?(item: T): string;
  onEndReached?(): void;
  className?: string;
  children(item: T, index: number): ReactNode;
}

/** A scrolling list that renders only the rows in view. */
export function VirtualList<T>(props: VirtualListProps<T>): ReactNode {
  const { label, items, rowHeight, measured, header, getKey, onEndReached, className, children } = props;
  const scrollRef = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    useFlushSync: false,
  });
  const rows = virtualizer.getVirtualItems();
  const isAtEnd = rows.at(-1)?.index === items.length - 1;
  useEffect(() => void (isAtEnd && onEndReached?.()), [isAtEnd, onEndReached, items.length]);

  return (
    <div
      ref={scrollRef}
      role={header ? 'table' : 'list'}
      aria-label={label}
      aria-rowcount={header ? items.length + 1 : undefined}
      tabIndex={0}
      className={joinClassNames('min-h-0 overflow-auto', className)}
    >
      {header && (
        <div role="row" className="sticky top-0 z-10 border-b bg-sheet">
          {header}
        </div>
      )}
      <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {rows.map(({ index, start }) => (
          <div
            key={getKey?.(items[index]!) ?? index}
            ref={measured ? virtualizer.measureElement : undefined}
            data-index={index}
            role={header ? 'row' : 'listitem'}
            aria-rowindex={header ? index + 2 : undefined}
            className="absolute inset-x-0"
            style={{ top: start, height: measured ? undefined : rowHeight }}
          >
            {children(items[index]!, index)}
          </div>
        ))}
      </div>
    </div>
  );
}
