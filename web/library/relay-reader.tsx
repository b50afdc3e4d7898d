import type { ReactNode } from 'react';
import { formatCount } from '../../src/contracts/text/format.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { Link } from '../shell/link.tsx';
import { getThreadTitle } from '../shell/use-threads.ts';
import { EscapedText } from '../ui/escaped-text.tsx';
import { Badge } from '../ui/badge.tsx';
import { QueryView } from '../ui/states.tsx';
import { Pager, usePagination } from './pager.tsx';

export function RelayReader({ id, isExternal }: { id: string; isExternal: boolean }): ReactNode {
  const pagination = usePagination();
  const { cursor } = pagination;
  const query = useApiQuery(['timeline', id, 'relay', cursor], (api) =>
    readJson(api.relay[':id'].$get({ param: { id }, query: { cursor, source: isExternal ? 'codex' : undefined } })),
  );
  return (
    <div className="flex min-h-0 min-w-0 flex-1 flex-col">
      <QueryView query={query}>
        {({ thread, messages, cursor: nextCursor }) => (
          <>
            <div className="flex items-center gap-3 border-b px-4 py-2.5">
              <div className="min-w-0 flex-1">
                <h2 className="truncate font-semibold">{getThreadTitle(thread)}</h2>
                <p className="text-xs text-soft">
                  <span className="code">{thread.id}</span> · revision {thread.revision ?? 'unknown'} · at most{' '}
                  {LIMITS.relayDefaultPageSize} messages and {formatCount(LIMITS.relayReadChars)} characters a page
                </p>
              </div>
              {!isExternal && (
                <Link to={{ screen: 'work', thread: id }} className="link text-xs whitespace-nowrap">
                  Open in Work
                </Link>
              )}
            </div>
            <ol aria-label="Messages" tabIndex={0} className="min-h-0 flex-1 divide-y overflow-auto px-4">
              {messages.map(({ id: key, role, text, redacted, source }) => (
                <li key={key} className="grid grid-cols-[84px_minmax(0,1fr)] gap-3 py-2.5">
                  <div>
                    <p className="caption pt-0.5">{role}</p>
                    {redacted && <Badge tone="warn">redacted</Badge>}
                  </div>
                  <div className="wrap-anywhere whitespace-pre-wrap">
                    {source && <p className="text-xs text-soft">Relayed from {source.title}</p>}
                    <EscapedText text={text} />
                  </div>
                </li>
              ))}
            </ol>
            <Pager pages={pagination} next={nextCursor} />
          </>
        )}
      </QueryView>
    </div>
  );
}
