import { GitMerge, Trash2, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { runSlashCommand } from '../composer/actions.ts';
import { Link } from '../shell/link.tsx';
import { Button } from '../ui/button.tsx';
import { EmptyState } from '../ui/states.tsx';
import { getAutomationRunRoute } from './data.ts';

/** The empty state of the thread that owns an automation run. */
export function AutomationThreadNotice({ run, hasWorktree }: { run: string; hasWorktree: boolean }): ReactNode {
  return (
    <EmptyState icon={Workflow} title="This thread belongs to an automation">
      It holds the run’s questions and any worktree. Each step has a thread of its own.{' '}
      <Link to={getAutomationRunRoute(run)} className="link">
        See the run
      </Link>
      {hasWorktree && (
        <div className="mt-4 flex justify-center gap-2 text-ink">
          <Button icon={Trash2} onClick={() => runSlashCommand('/discard')}>
            Discard
          </Button>
          <Button variant="primary" icon={GitMerge} onClick={() => runSlashCommand('/apply')}>
            Apply to the checkout
          </Button>
        </div>
      )}
    </EmptyState>
  );
}
