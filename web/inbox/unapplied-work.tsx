import type { ReactNode } from 'react';
import type { Inbox } from '../api/queries.ts';
import { runMutation } from '../api/query-client.ts';
import { formatAge } from '../lib/format-time.ts';
import { navigate } from '../shell/router.ts';
import { getThreadTitle } from '../shell/use-threads.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Section } from '../ui/page.tsx';

/** The threads whose finished work is still only in their worktree. */
export function UnappliedWork({ entries }: { entries: Inbox['unapplied'] }): ReactNode {
  if (entries.length === 0) return null;
  return (
    <Section title="Finished work that is not applied">
      <ul className="card divide-y">
        {entries.map(({ thread, thread_title: title, at }) => (
          <li key={thread} className="flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2.5">
            <Badge tone="cool">worktree</Badge>
            <p className="min-w-48 flex-1 truncate font-medium">
              {getThreadTitle({ title })}
              <span className="ml-2 text-xs font-normal text-soft">{formatAge(at)}</span>
            </p>
            <Button small onClick={() => navigate({ screen: 'work', thread, view: 'changes' })}>
              Review changes
            </Button>
            <Button
              small
              variant="quiet"
              onClick={() => runMutation((api) => api.inbox.unapplied[':thread'].$delete({ param: { thread } }))}
            >
              Dismiss
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}
