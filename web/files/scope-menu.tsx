import { Check, ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { useThread } from '../api/queries.ts';
import { navigate, useRoute } from '../shell/router.ts';
import { getThreadTitle, useThreads } from '../shell/use-threads.ts';
import { Button } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';

const MAX_RECENT_THREADS = 8;

/** Selects the scope whose context is shown and to which pins apply: one thread, or the project. */
export function ScopeMenu(): ReactNode {
  const { thread, view } = useRoute();
  const title = getThreadTitle(useThread(thread).data);
  const recent = useThreads('').data?.slice(0, MAX_RECENT_THREADS) ?? [];
  const createScopeItem = (id: string | undefined) => ({
    icon: id === thread ? Check : undefined,
    run: () => navigate({ thread: id, view }),
  });
  return (
    <Menu
      trigger={
        <Button variant="quiet" className="max-w-full px-2! font-normal!">
          <span className="truncate">{thread ? `for “${title}”` : 'for the whole project'}</span>
          <ChevronDown />
        </Button>
      }
      groups={[
        [{ title: 'The whole project', detail: 'Its pins go to every thread', ...createScopeItem(undefined) }],
        recent.map((recentThread) => ({ title: getThreadTitle(recentThread), ...createScopeItem(recentThread.id) })),
      ]}
    />
  );
}
