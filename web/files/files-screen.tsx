import { Copy, Eye } from 'lucide-react';
import type { ReactNode } from 'react';
import { TIERS } from '../../src/contracts/selection.ts';

import { copyPrompt, runSlashCommand } from '../composer/actions.ts';
import { BudgetSummary } from '../context/budget-bar.tsx';
import { showItemContent } from '../context/content-dialog.tsx';
import { Omissions } from '../context/omissions.tsx';
import { type DraftPreview, useDraftPreview } from '../context/use-draft-preview.ts';
import { navigate, useRoute } from '../shell/router.ts';

import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { QueryView, Notice } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { useWideViewport } from '../lib/viewport.ts';
import { CacheChart } from './cache-chart.tsx';
import { Comparison } from './comparison.tsx';
import { FilesTable } from './files-table.tsx';
import { ScopeMenu } from './scope-menu.tsx';
import { FileTree } from './file-tree.tsx';
import { Treemap } from './treemap.tsx';
import { CommandOutput } from '../composer/command-output.tsx';
import { PinSetsMenu } from './pin-sets-menu.tsx';

const MAX_VISIBLE_OMISSIONS = 2;

export default function FilesScreen(): ReactNode {
  const { thread } = useRoute();

  const next = useDraftPreview();
  return (
    <Page
      title="Files & Media"
      subtitle={<ScopeMenu />}
      actions={
        <>
          <PinSetsMenu />
          <Button
            variant="quiet"
            icon={Eye}
            label="Show payload"
            className="max-sm:px-0"
            onClick={() => showItemContent(undefined)}
          >
            <span className="max-sm:hidden">Show payload</span>
          </Button>
          <Button icon={Copy} label="Copy prompt" className="max-sm:px-0" onClick={copyPrompt}>
            <span className="max-sm:hidden">Copy prompt</span>
          </Button>
        </>
      }
    >
      <QueryView query={next}>{(data) => <FilesContent key={thread} next={data} />}</QueryView>
    </Page>
  );
}

function FilesContent({ next }: { next: DraftPreview }): ReactNode {
  const route = useRoute();
  const isWide = useWideViewport();
  const { waybill, setup } = next;
  const tabs = [
    { id: 'table', title: 'Next draft', count: waybill.items.length + waybill.unlisted },
    ...(isWide ? [] : [{ id: 'tree', title: 'Repository' }]),
    { id: 'compare', title: 'Since the last run' },
    { id: 'cache', title: 'Cache' },
  ];
  const view = tabs.find(({ id }) => id === route.view)?.id ?? 'table';
  const tierSelect = route.thread && (
    <label className="flex items-center gap-1 pr-1 text-xs text-soft">
      <span className="max-sm:sr-only">Tier</span>
      <select
        className="h-7 rounded-md text-ink"
        value={setup.tier}
        onChange={({ target }) => runSlashCommand(`/tier ${target.value}`)}
      >
        {TIERS.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
  return (
    <div className="flex min-h-0 flex-1">
      {isWide && (
        <div className="flex w-64 shrink-0 min-[1400px]:w-76 flex-col border-r">
          <FileTree next={next} />
        </div>
      )}
      <div className="flex min-w-0 flex-1 flex-col">
        <div className="space-y-3 border-b border-dashed border-edge p-4">
          <BudgetSummary waybill={waybill} />
          {view !== 'tree' && <Treemap items={waybill.items} />}
          {waybill.blockers.map((blocker) => (
            <Notice key={blocker.code} problem={blocker} />
          ))}
          <CommandOutput thread={route.thread} />
          <Omissions waybill={waybill} next={next} maxVisible={MAX_VISIBLE_OMISSIONS} />
        </div>
        <div className="flex min-h-64 flex-1">
          <Tabs
            label="Views of the context"
            tabs={tabs}
            value={view}
            actions={tierSelect}
            onChange={(id) => navigate({ ...route, view: id }, 'replace')}
          >
            {view === 'table' && <FilesTable next={next} />}
            {view === 'tree' && <FileTree next={next} />}
            {view === 'compare' && <Comparison next={next} />}
            {view === 'cache' && <CacheChart />}
          </Tabs>
        </div>
      </div>
    </div>
  );
}
