import { Compass, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import { isConnectedStore } from '../api/invalidation.ts';
import { useInbox, useIsThreadMissing, useThread, useWorkspaceWatch } from '../api/queries.ts';
import { findRemedy } from '../remedies/problem-remedies.ts';
import { Page } from '../ui/page.tsx';
import { RemedyContext } from '../ui/remedy-context.ts';
import { useSidebarOpen } from './sidebar-state.ts';
import { ErrorBoundary } from '../ui/error-boundary.tsx';
import { DialogHost } from '../ui/dialog.tsx';
import { EmptyState } from '../ui/states.tsx';
import { useStore } from '../lib/store.ts';
import { Toasts } from '../ui/toast.tsx';
import { useRoute } from './router.ts';
import { SCREENS } from './screens.ts';
import { Sidebar } from './sidebar.tsx';

export function AppLayout(): ReactNode {
  const route = useRoute();
  const isThreadMissing = useIsThreadMissing(route.thread);
  const screen = isThreadMissing ? undefined : SCREENS.find(({ id }) => id === route.screen);
  const approvalCount = useInbox().data?.approvals.length;
  const thread = useThread(route.thread).data;
  const name = (screen?.id === 'work' && thread?.title) || screen?.title;
  const isSidebarOpen = useSidebarOpen();
  useWorkspaceWatch(thread);
  return (
    <RemedyContext value={findRemedy}>
      <div className="flex h-dvh overflow-hidden">
        <title>{`${approvalCount ? `(${approvalCount}) ` : ''}${name ?? 'Not found'} · Waybill`}</title>
        {isSidebarOpen && <Sidebar thread={isThreadMissing ? undefined : route.thread} />}
        <main className="flex min-w-0 flex-1 flex-col overflow-hidden bg-sheet md:m-2 md:rounded-xl md:border">
          {!useStore(isConnectedStore) && (
            <p role="alert" className="flex items-center justify-center gap-2 border-b bg-warn/10 px-3 py-1.5">
              <Unplug className="text-warn" />
              <span>
                Reconnecting. If the server was stopped, run <code className="code">waybill ui</code> and open its link.
              </span>
            </p>
          )}
          <ErrorBoundary key={`${route.project}/${route.screen}`}>
            {screen ? (
              <screen.View />
            ) : (
              <Page title="Not found">
                <EmptyState
                  icon={Compass}
                  title={isThreadMissing ? 'This project has no such thread' : 'There is no such page'}
                >
                  {isThreadMissing && 'It may have been deleted. '}Choose one in the sidebar.
                </EmptyState>
              </Page>
            )}
          </ErrorBoundary>
        </main>
        <DialogHost />
        <Toasts />
      </div>
    </RemedyContext>
  );
}
