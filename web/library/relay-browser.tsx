import { MessagesSquare, Radio } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { THREAD_SOURCES, type ThreadSummary } from '../../src/contracts/relay.ts';
import { readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { getThreadTitle } from '../shell/use-threads.ts';
import { EmptyState, QueryView, Notice } from '../ui/states.tsx';
import { formatAge } from '../lib/format-time.ts';
import { Pager, usePagination } from './pager.tsx';
import { RelayReader } from './relay-reader.tsx';

type Source = (typeof THREAD_SOURCES)[number];

/** The project's threads as Thread Relay shows them to an agent. */
export function RelayBrowser(): ReactNode {
  const [source, setSource] = useState<Source | ''>('');
  const [showsAutomations, setShowsAutomations] = useState(false);
  const [selected, setSelected] = useState<ThreadSummary | null>(null);
  return (
    <div className="flex min-h-0 flex-1 max-sm:flex-col">
      <div className="flex shrink-0 flex-col max-sm:max-h-[40%] max-sm:border-b sm:w-60 sm:border-r xl:w-76">
        <label className="flex items-center gap-3 p-3">
          <span className="caption">Source</span>
          <select className="field h-7" value={source} onChange={({ target }) => setSource(target.value as Source)}>
            <option value="">any</option>
            {THREAD_SOURCES.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label className="flex items-center gap-2 px-3 pb-2 text-xs text-soft">
          <input
            type="checkbox"
            checked={showsAutomations}
            onChange={({ target }) => setShowsAutomations(target.checked)}
          />
          Show the threads of automations
        </label>
        <RelayThreadList
          key={`${source} ${showsAutomations}`}
          own={!showsAutomations}
          source={source || undefined}
          open={selected?.id}
          onOpen={setSelected}
        />
      </div>
      {selected ? (
        <RelayReader key={selected.id} id={selected.id} isExternal={selected.status === 'external'} />
      ) : (
        <EmptyState icon={Radio} title="Choose a thread">
          You see what an agent’s thread tools return: one page at a time, with secrets masked and no hidden reasoning.
        </EmptyState>
      )}
    </div>
  );
}

function RelayThreadList({
  source,
  own,
  open,
  onOpen,
}: {
  source?: Source;
  own: boolean;
  open?: string;
  onOpen(thread: ThreadSummary): void;
}): ReactNode {
  const pagination = usePagination();
  const { cursor } = pagination;
  // Listing Codex's own threads spawns a process, so events do not refetch it.
  const query = useApiQuery([source === 'codex' ? 'fixed' : 'threads', { relay: source, own, cursor }], (api) =>
    readJson(api.relay.$get({ query: { source, own: `${own}`, cursor } })),
  );
  return (
    <QueryView query={query}>
      {({ threads, cursor: nextCursor, notice }) => (
        <>
          {notice && (
            <div className="px-3 pb-2 text-xs">
              <Notice tone="plain" problem={notice} />
            </div>
          )}
          {threads.length === 0 && <EmptyState icon={MessagesSquare} title="No threads" />}
          <ul aria-label="Relay threads" className="min-h-0 flex-1 overflow-auto px-1.5">
            {threads.map((thread) => (
              <li key={thread.id}>
                <button
                  type="button"
                  aria-current={thread.id === open || undefined}
                  className="w-full rounded-md px-2 py-1.5 text-left hover:bg-paper aria-[current]:bg-wash"
                  onClick={() => onOpen(thread)}
                >
                  <span className="block truncate font-medium">{getThreadTitle(thread)}</span>
                  <span className="text-xs text-soft">
                    {thread.source} · {thread.status} · {formatAge(thread.updated_at)}
                  </span>
                </button>
              </li>
            ))}
          </ul>
          <Pager pages={pagination} next={nextCursor} />
        </>
      )}
    </QueryView>
  );
}
