import type { ComponentType, ReactNode } from 'react';
import { AutomationCards } from '../automations/automation-cards.tsx';
import { navigate, useRoute } from '../shell/router.ts';
import { Page } from '../ui/page.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { AgentCards, RuleCards, SkillCards } from './definitions.tsx';
import { RelayBrowser } from './relay-browser.tsx';

const TABS: { id: string; title: string; View: ComponentType }[] = [
  { id: 'agents', title: 'Agents', View: AgentCards },
  { id: 'skills', title: 'Skills', View: SkillCards },
  { id: 'rules', title: 'Rules', View: RuleCards },
  { id: 'automations', title: 'Automations', View: AutomationCards },
  { id: 'relay', title: 'Thread Relay', View: RelayBrowser },
];

export default function LibraryScreen(): ReactNode {
  const route = useRoute();
  const tab = TABS.find(({ id }) => id === route.view) ?? TABS[0]!;
  return (
    <Page title="Library" subtitle="What this project defines, and its other threads">
      <Tabs label="Shelves" tabs={TABS} value={tab.id} onChange={(view) => navigate({ ...route, view }, 'replace')}>
        <tab.View />
      </Tabs>
    </Page>
  );
}
