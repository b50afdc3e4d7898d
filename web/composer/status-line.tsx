import { Folder, GitBranch, GitMerge, Route, ScrollText, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount, formatPlural } from '../../src/contracts/text/format.ts';
import type { Thread } from '../../src/contracts/records.ts';
import { BudgetBar } from '../context/budget-bar.tsx';
import { InstructionsSummary } from '../context/instructions-summary.tsx';
import { getUnexpectedOmissions, sumCarriedTokens } from '../context/items.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { Link } from '../shell/link.tsx';
import { Button } from '../ui/button.tsx';
import { joinClassNames } from '../lib/class-names.ts';
import { Menu } from '../ui/menu.tsx';
import { formatSupportLevel } from '../work/support-badge.tsx';
import { runSlashCommand } from './actions.ts';

/** The line under the composer: the next run's workspace, instruction files and context size. */
export function StatusLine({ thread, next }: { thread: Thread | undefined; next: DraftPreview }): ReactNode {
  const { support, setup } = next;
  const { workspace, budget, items } = next.waybill;
  const isWorktree = workspace.kind === 'worktree';
  const omittedCount = getUnexpectedOmissions(items).length + next.waybill.unlisted;
  const disabled = thread !== undefined && thread.status !== 'idle';
  const workspaceActions = thread?.worktree
    ? [
        { title: 'Apply to the checkout', icon: GitMerge, disabled, run: () => runSlashCommand('/apply') },
        { title: 'Discard the worktree', icon: Trash2, disabled, run: () => runSlashCommand('/discard') },
      ]
    : [
        {
          title: 'Work in a new worktree',
          icon: GitBranch,
          detail: 'Starts at HEAD. Your checkout stays as it is until you apply.',
          disabled,
          run: () => runSlashCommand('/worktree'),
        },
      ];
  return (
    <div className="@container flex h-6 items-center gap-2 text-xs whitespace-nowrap text-soft">
      <Menu
        trigger={
          <Button
            small
            variant="quiet"
            icon={isWorktree ? GitBranch : Folder}
            title={workspace.root}
            className="font-normal!"
          >
            {isWorktree ? 'Worktree' : 'Checkout'}
          </Button>
        }
        groups={[workspaceActions]}
      />
      {support && (
        <span
          title={`${support.reason} ${support.enforcement}`}
          className={joinClassNames(
            'flex items-center gap-1.5 pr-2',
            support.level === 'blocked' ? 'text-bad' : '@max-xl:hidden',
          )}
        >
          <Route />
          {formatSupportLevel(support, setup.runner)}
        </span>
      )}
      <span className="flex min-w-0 flex-1 items-center gap-1.5 overflow-hidden">
        <ScrollText />
        <span className="truncate">
          <InstructionsSummary thread={thread?.id} next={next} />
        </span>
      </span>
      <Link to={{ thread: thread?.id, view: 'context' }} className="flex items-center gap-2 pr-2 hover:text-ink">
        {omittedCount > 0 && <span className="text-warn">{omittedCount} omitted</span>}
        <span>
          {formatPlural(items.filter((item) => !item.omission).length, 'item')} ·{' '}
          {formatCount(budget.used_tokens + sumCarriedTokens(next.waybill))} tokens
        </span>
        <span className="w-14 @max-md:hidden">
          <BudgetBar waybill={next.waybill} />
        </span>
      </Link>
    </div>
  );
}
