import { GitBranch, GitFork, SquarePen, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCost, formatPlural } from '../../src/contracts/text/format.ts';
import type { ThreadListItem } from '../../src/contracts/ui/thread-list.ts';
import { confirmPrune } from '../automations/prune-threads.ts';
import { formatAge, formatTimestamp } from '../lib/format-time.ts';
import { useNow } from '../lib/use-now.ts';
import { Button } from '../ui/button.tsx';
import { SearchField } from '../ui/search-field.tsx';
import { QueryView, Spinner } from '../ui/states.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { Link } from './link.tsx';
import { navigate, useRoute } from './router.ts';
import { closeSidebarDrawer } from './sidebar-state.ts';
import { ThreadExcerpt } from './thread-excerpt.tsx';
import { getThreadTitle, useThreads } from './use-threads.ts';

export function ThreadList(): ReactNode {
  const [search, setSearch] = useState('');
  const [showsAutomations, setShowsAutomations] = useState(false);
  const threads = useThreads(search, showsAutomations);
  const currentThread = useRoute().thread;
  const now = useNow(60_000);
  return (
    <div className="flex min-h-0 flex-1 flex-col gap-1.5 border-t border-dashed border-edge pt-3">
      <div className="flex items-center gap-1">
        <SearchField label="Search threads" value={search} onChange={setSearch} />
        <Button
          variant="quiet"
          icon={SquarePen}
          label="New thread"
          onClick={() => (navigate({ screen: 'work' }), closeSidebarDrawer())}
        />
      </div>
      <div className="flex items-center justify-between pl-2.5">
        <h2 className="caption truncate">{showsAutomations ? 'Of automations' : 'Your threads'}</h2>
        {showsAutomations && (
          <Button small variant="quiet" className="ml-auto" onClick={confirmPrune}>
            Prune…
          </Button>
        )}
        <Button
          small
          variant="quiet"
          icon={Workflow}
          label="List the threads of automations"
          aria-pressed={showsAutomations}
          className="mr-1"
          onClick={() => setShowsAutomations(!showsAutomations)}
        />
      </div>
      <QueryView query={threads}>
        {(items) =>
          items.length === 0 ? (
            <p className="px-2.5 py-1 text-soft">{search ? 'No thread contains that.' : 'No threads yet.'}</p>
          ) : (
            <VirtualList
              measured
              label="Threads"
              items={items}
              rowHeight={45}
              getKey={({ id }) => id}
              onEndReached={threads.loadMore}
            >
              {(thread) => <ThreadRow thread={thread} now={now} isOpen={thread.id === currentThread} />}
            </VirtualList>
          )
        }
      </QueryView>
    </div>
  );
}

function ThreadRow({ thread, now, isOpen }: { thread: ThreadListItem; now: number; isOpen: boolean }): ReactNode {
  const { id, status, updated_at: updatedAt, cost_usd: cost, fork_count: forkCount, match } = thread;
  const details = [
    formatAge(Math.min(now, updatedAt), now),
    cost !== null && formatCost(cost),
    forkCount > 0 && formatPlural(forkCount, 'fork'),
  ];
  return (
    <Link
      to={{ screen: 'work', thread: id }}
      aria-current={isOpen || undefined}
      title={`${getThreadTitle(thread)}\n${formatTimestamp(updatedAt)}`}
      onClick={closeSidebarDrawer}
      className="group mb-px block rounded-md px-2.5 py-1 hover:bg-ink/4 aria-[current]:bg-ink/7"
    >
      <span className="flex items-center gap-2">
        {thread.forked_from && <GitFork role="img" aria-label="Fork of" className="text-signal" />}
        <span className="min-w-0 flex-1 truncate group-aria-[current]:font-medium">{getThreadTitle(thread)}</span>
        {thread.worktree && <GitBranch role="img" aria-label="In a worktree" className="text-soft" />}
        {status === 'waiting' && (
          <span role="img" aria-label="Waits for you" className="mx-1 size-2 rounded-full bg-signal" />
        )}
        {(status === 'running' || status === 'queued') && (
          <span role="img" aria-label={status} className="text-signal">
            <Spinner />
          </span>
        )}
      </span>
      {match && (
        <span className="line-clamp-2 text-xs wrap-anywhere text-soft">
          <ThreadExcerpt match={match} />
        </span>
      )}
      <span className="block truncate text-xs text-soft tabular-nums">{details.filter(Boolean).join(' · ')}</span>
    </Link>
  );
}
