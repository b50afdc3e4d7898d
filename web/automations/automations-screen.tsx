import type { ReactNode } from 'react';
import { navigate, useRoute } from '../shell/router.ts';
import { Column, Page } from '../ui/page.tsx';
import { QueryView } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { RUN_VIEW_PREFIX, useCatalog } from './data.ts';
import { Evaluations } from './evaluations.tsx';
import { RunPage } from './run-page.tsx';
import { Schedules } from './schedules.tsx';
import { Workflows } from './workflows.tsx';

const TABS = [
  { id: 'workflows', title: 'Workflows', View: Workflows },
  { id: 'schedules', title: 'Schedules', View: Schedules },
  { id: 'evaluations', title: 'Evaluations', View: Evaluations },
] as const;

export default function AutomationsScreen(): ReactNode {
  const { view = '' } = useRoute();
  return view.startsWith(RUN_VIEW_PREFIX) ? (
    <RunPage id={view.slice(RUN_VIEW_PREFIX.length)} />
  ) : (
    <Overview view={view} />
  );
}

function Overview({ view }: { view: string }): ReactNode {
  const query = useCatalog();
  const tab = TABS.find(({ id }) => id === view) ?? TABS[0];
  const tabs = TABS.map(({ id, title }) => ({ id, title, count: query.data?.[id].length }));
  return (
    <Page title="Automations" subtitle="Work that runs by itself, as ordinary runs with ordinary waybills">
      <Tabs label="Kinds" tabs={tabs} value={tab.id} onChange={(id) => navigate({ view: id }, 'replace')}>
        <QueryView query={query}>
          {(catalog) => (
            <Column>
              <tab.View {...catalog} />
            </Column>
          )}
        </QueryView>
      </Tabs>
    </Page>
  );
}
