import type { UseQueryResult } from '@tanstack/react-query';
import { FileDiff, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Thread } from '../../src/contracts/records.ts';
import { useAdmittedRun } from '../api/queries.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { WaybillView } from '../context/waybill-view.tsx';
import { Changes } from '../diff/changes.tsx';
import { navigate, useRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { useWideViewport } from '../lib/viewport.ts';
import { togglePanel } from './panel-state.ts';
import { RequestChart } from '../request/request-chart.tsx';
import { ChangesActions } from '../git/changes-actions.tsx';

const EXPANDED_FILE_COUNT = 6;

interface Props {
  thread: Thread | undefined;
  next: UseQueryResult<DraftPreview>;
  /** The number of the thread's latest run. */
  lastRunNumber: number | undefined;
}

export function SidePanel({ thread, next, lastRunNumber }: Props): ReactNode {
  const route = useRoute();
  const run = route.run ?? lastRunNumber;
  const tabs = [
    { id: 'context', title: 'Next draft' },
    ...(run ? [{ id: 'waybill', title: `Run ${run}` }] : []),
    ...(run ? [{ id: 'requests', title: 'Requests' }] : []),
    { id: 'changes', title: 'Changes' },
  ];
  const view = tabs.find(({ id }) => id === (route.view ?? (route.run && 'waybill')))?.id ?? 'context';
  return (
    <aside
      aria-label="Context and changes"
      className={joinClassNames(
        'flex shrink-0 border-l bg-sheet',
        view === 'changes' ? 'sm:w-[44%] sm:min-w-110' : 'sm:w-92',
        'max-sm:w-full max-sm:border-l-0',
        !useWideViewport() && 'absolute inset-y-0 right-0 z-30 shadow-float',
      )}
    >
      <Tabs
        label="Side panel"
        tabs={tabs}
        value={view}
        onChange={(id) => navigate({ ...route, view: id }, 'replace')}
        actions={<Button variant="quiet" icon={X} label="Close the side panel" onClick={togglePanel} />}
      >
        {view === 'context' && (
          <QueryView query={next}>{(data) => <WaybillView waybill={data.waybill} next={data} />}</QueryView>
        )}
        {view === 'waybill' && <AdmittedWaybill thread={route.thread} number={run} />}
        {view === 'requests' && <RequestChart />}
        {view === 'changes' && (
          <>
            <div className="flex flex-wrap items-center justify-between gap-2 border-b py-2 pr-2 pl-4">
              <h2 className="caption">
                {thread?.worktree ? 'In the worktree, not yet applied' : 'By this thread’s runs'}
              </h2>
              <ChangesActions thread={thread} />
            </div>
            {thread ? (
              <Changes thread={thread.id} opened={EXPANDED_FILE_COUNT} />
            ) : (
              <EmptyState icon={FileDiff} title="No changes">
                Nothing has run yet.
              </EmptyState>
            )}
          </>
        )}
      </Tabs>
    </aside>
  );
}

function AdmittedWaybill({ thread, number }: { thread: string | undefined; number: number | undefined }): ReactNode {
  return (
    <QueryView query={useAdmittedRun(thread, number, useRoute().request)}>
      {({ run, waybill }) => <WaybillView waybill={waybill} run={run} />}
    </QueryView>
  );
}
