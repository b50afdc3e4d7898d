import type { ReactNode } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { ThreadListItem } from '../../src/contracts/ui/thread-list.ts';

/** The text before the first match is cut to this length, so that the match is visible in a narrow column. */
const MAX_LEADING_CHARS = 24;

/** The excerpt of a search result, with the matching words marked. */
export function ThreadExcerpt({
  match: { excerpt, highlights },
}: {
  match: NonNullable<ThreadListItem['match']>;
}): ReactNode {
  const start = Math.max(0, (highlights[0]?.[0] ?? 0) - MAX_LEADING_CHARS);
  const offsets = [start, ...highlights.flat(), excerpt.length];
  const segments = offsets
    .slice(1)
    .map((end, index) => escapeSingleLine(excerpt.slice(offsets[index], end).toWellFormed()));
  return (
    <>
      {start > 0 && '…'}
      {segments.map((text, index) =>
        index % 2 === 0 ? (
          text
        ) : (
          <mark key={index} className="rounded-xs bg-signal/15 text-ink">
            {text}
          </mark>
        ),
      )}
    </>
  );
}
