import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button.tsx';

export interface Pagination {
  /** The cursor of the current page. Undefined for the first page. */
  cursor: string | undefined;
  goForward(cursor: string): void;
  goBack(): void;
}

export function usePagination(): Pagination {
  const [cursors, setCursors] = useState<string[]>([]);
  return {
    cursor: cursors.at(-1),
    goForward: (cursor) => setCursors([...cursors, cursor]),
    goBack: () => setCursors(cursors.slice(0, -1)),
  };
}

export function Pager({ pages, next }: { pages: Pagination; next: string | null }): ReactNode {
  if (!pages.cursor && !next) return null;
  return (
    <div className="flex justify-between border-t p-2">
      <Button small disabled={!next} onClick={() => next && pages.goForward(next)}>
        Older
      </Button>
      <Button small disabled={!pages.cursor} onClick={pages.goBack}>
        Newer
      </Button>
    </div>
  );
}
