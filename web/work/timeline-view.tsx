import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useLayoutEffect, useRef } from 'react';
import type { Thread } from '../../src/contracts/records.ts';
import type { TimelineEntry, TimelinePage } from '../../src/contracts/ui/timeline.ts';
import { lastSentRunStore } from '../composer/actions.ts';
import { useRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { EntryView } from './entries/entry-view.tsx';
import { LiveReply } from './entries/live-reply.tsx';
import { useStickyScroll } from './use-sticky-scroll.ts';
import type { Timeline } from './use-timeline.ts';

const ESTIMATED_HEIGHTS: Record<TimelineEntry['type'], number> = {
  request: 140,
  text: 60,
  steps: 40,
  reasoning: 36,
  injection: 52,
  outcome: 48,
};

const PREFETCH_THRESHOLD_ENTRIES = 30;

export function TimelineView({
  thread,
  timeline,
  tail,
}: {
  thread: Thread;
  timeline: Timeline;
  tail: TimelinePage;
}): ReactNode {
  const { entries, loadEarlier } = timeline;
  const scrollRef = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: (index) => ESTIMATED_HEIGHTS[entries[index]!.type],
    // Memoized, because a new function would recompute the layout of the whole list.
    getItemKey: useCallback((index: number) => entries[index]!.key, [entries]),
    anchorTo: 'end',
    overscan: 4,
    paddingEnd: 16,
    useFlushSync: false,
  });
  const rows = virtualizer.getVirtualItems();
  const isStickyRef = useStickyScroll(scrollRef);
  const scrollToEnd = useCallback((): void => {
    isStickyRef.current = true;
    virtualizer.scrollToEnd();
  }, [isStickyRef, virtualizer]);
  useLayoutEffect(() => {
    scrollToEnd();
    return lastSentRunStore.subscribe(scrollToEnd);
  }, [scrollToEnd]);

  // If the URL names a run, load earlier pages until it is found, then scroll to it.
  const { run } = useRoute();
  const scrolledToRun = useRef<number>(undefined);
  const isNearTop = (rows[0]?.index ?? Infinity) < PREFETCH_THRESHOLD_ENTRIES;
  useEffect(() => {
    const isSeeking = run !== undefined && scrolledToRun.current !== run;
    const index = isSeeking ? entries.findIndex(({ key }) => key === `request-${run}`) : -1;
    if (index >= 0) {
      scrolledToRun.current = run;
      isStickyRef.current &&= entries.at(-1)?.key === `outcome-${run}`;
      if (!isStickyRef.current) virtualizer.scrollToIndex(index, { align: 'auto' });
    } else if (isSeeking || isNearTop) loadEarlier?.();
  }, [run, entries, loadEarlier, isNearTop, virtualizer, isStickyRef]);

  const undoableEntry = entries.findLast(
    (entry) =>
      entry.type === 'outcome' &&
      (entry.run.kind === 'prompt' || entry.run.status === 'completed') &&
      entry.run.started_at !== null &&
      !entry.run.evidence.undone,
  );
  const redoableEntry = entries
    .slice(undoableEntry ? entries.indexOf(undoableEntry) : 0)
    .find((entry) => entry.type === 'outcome' && entry.run.evidence.undone);
  const lastOutcome = entries.findLast((entry) => entry.type === 'outcome');
  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <div
        ref={scrollRef}
        role="region"
        aria-label="Conversation"
        tabIndex={0}
        className="flex-1 overflow-y-auto outline-none [overflow-anchor:none]"
      >
        <div className="relative mx-auto max-w-3xl" style={{ height: virtualizer.getTotalSize() }}>
          {rows.map(({ index, key, start }) => {
            const entry = entries[index]!;
            return (
              <div
                key={key}
                ref={virtualizer.measureElement}
                data-index={index}
                className="absolute inset-x-0 px-4"
                style={{ top: start }}
              >
                {entry.type === 'outcome' && entry.run.status === 'running' && (
                  <LiveReply run={entry.run} tail={tail} isWaiting={thread.status === 'waiting'} />
                )}
                <EntryView
                  entry={entry}
                  thread={thread.id}
                  isIdle={thread.status === 'idle'}
                  canUndo={entry === undoableEntry}
                  canRedo={entry === redoableEntry}
                  canApply={entry === lastOutcome && thread.worktree !== null}
                />
              </div>
            );
          })}
        </div>
      </div>
      {(rows.at(-1)?.index ?? Infinity) < entries.length - 1 && (
        <Button
          icon={ArrowDown}
          label="Go to the end"
          className="absolute bottom-3 left-1/2 -translate-x-1/2 rounded-full! shadow-float"
          onClick={scrollToEnd}
        />
      )}
    </div>
  );
}
