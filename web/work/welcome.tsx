import { Files } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount, formatPlural } from '../../src/contracts/text/format.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { useSession } from '../api/queries.ts';
import { MODE_DESCRIPTIONS } from '../composer/run-config-menus.tsx';
import { InstructionsSummary } from '../context/instructions-summary.tsx';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { navigate, useRoute } from '../shell/router.ts';
import { Barcode } from '../ui/barcode.tsx';
import { Button } from '../ui/button.tsx';
import { PathName } from '../ui/escaped-text.tsx';
import { DescriptionItem } from '../ui/badge.tsx';
import { AddModel } from './add-model.tsx';
import { SupportBadge } from './support-badge.tsx';

/** The empty state of a thread: a summary of the configuration and context of its first run. */
export function Welcome({ next }: { next: DraftPreview }): ReactNode {
  const { project, thread } = useRoute();
  const name = useSession().data?.projects.find(({ id }) => id === project)?.name ?? '';
  const { setup, support, waybill } = next;
  const sentItems = waybill.items.filter((item) => !item.omission);
  return (
    <div className="m-auto w-full max-w-3xl space-y-4 px-2 py-5 sm:px-6">
      <section aria-label="Before sending" className="overflow-hidden rounded-xl border border-edge">
        <div className="flex items-center justify-between gap-4 border-b border-dashed border-edge bg-paper px-4 py-3.5">
          <div className="min-w-0">
            <p className="caption">Before sending</p>
            <h2 className="truncate text-xl font-semibold tracking-tight">{escapeSingleLine(name)}</h2>
          </div>
          <Barcode digest={waybill.digest} className="h-9 w-36" />
        </div>
        <dl className="grid grid-cols-1 gap-px sm:grid-cols-2 bg-line *:bg-sheet *:px-4 *:py-2.5">
          <DescriptionItem name="Agent">
            {setup.agent ? `${setup.agent}, on ${setup.runner ?? 'builtin'}` : (setup.runner ?? 'builtin')}
          </DescriptionItem>
          <DescriptionItem name="Route and model">
            <span className="mr-2">{setup.model ?? (setup.runner ? `${setup.runner}’s own default` : 'None yet')}</span>
            {support && <SupportBadge support={support} runner={setup.runner} />}
          </DescriptionItem>
          <DescriptionItem name={`Workspace · ${waybill.workspace.kind}`}>
            <PathName path={waybill.workspace.root} />
          </DescriptionItem>
          <DescriptionItem name={`Mode · ${setup.mode}`}>
            <span title={support?.enforcement}>{MODE_DESCRIPTIONS[setup.mode]}</span>
          </DescriptionItem>
          <DescriptionItem name="Instructions">
            <InstructionsSummary thread={thread} next={next} />
          </DescriptionItem>
          <DescriptionItem name="Context">
            <span className="flex items-center justify-between gap-2">
              {sentItems.length === 0
                ? 'Nothing selected'
                : `${formatPlural(sentItems.length, 'item')}, ${formatCount(waybill.budget.used_tokens)} tokens`}
              <Button
                small
                icon={Files}
                className="-my-1"
                onClick={() => navigate({ screen: 'files', thread, view: 'tree' })}
              >
                Pick files
              </Button>
            </span>
          </DescriptionItem>
        </dl>
        {support && (
          <p className="border-t px-4 py-2 text-xs text-soft">
            {support.reason} {support.enforcement}
          </p>
        )}
      </section>
      {setup.runner === null && <AddModel />}
    </div>
  );
}
