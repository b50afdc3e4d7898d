import { GitFork, GitMerge, type LucideIcon, Redo2, RefreshCw, RotateCw, Trash2, Undo2, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../../src/contracts/records.ts';
import { runMutation } from '../../api/query-client.ts';
import { runSlashCommand } from '../../composer/actions.ts';
import { Button } from '../../ui/button.tsx';

/** The actions that the thread's state allows for one run. */
export interface ActionAvailability {
  isIdle: boolean;
  canUndo: boolean;
  canRedo: boolean;
  canApply: boolean;
}

export function RunActions({ run, isIdle, canUndo, canRedo, canApply }: { run: Run } & ActionAvailability): ReactNode {
  // Ignore the second click of a double click, which would retry or fork twice.
  const renderAction = (title: string, icon: LucideIcon, line: string, description: string): ReactNode => (
    <Button
      small
      variant="quiet"
      icon={icon}
      title={description}
      onClick={({ detail }) => detail < 2 && runSlashCommand(line)}
    >
      {title}
    </Button>
  );
  if (run.status === 'queued') {
    const cancelRun = (): unknown =>
      runMutation((api) => api.threads[':id'].cancel.$post({ param: { id: run.thread }, json: { run: run.id } }));
    return (
      <div className="flex">
        {renderAction('Admit again', RefreshCw, `/readmit ${run.number}`, 'Give it the files as they are now')}
        <Button small variant="quiet" icon={X} onClick={cancelRun}>
          Cancel
        </Button>
      </div>
    );
  }
  return (
    <div role="group" aria-label={`Actions for run ${run.number}`} className="-mr-2 flex flex-wrap">
      {isIdle && canUndo && renderAction('Undo', Undo2, `/undo ${run.number}`, 'Take back its edits and messages')}
      {isIdle && canRedo && renderAction('Redo', Redo2, `/redo ${run.number}`, 'Bring back what Undo took')}
      {renderAction('Retry', RotateCw, `/retry ${run.number}`, 'Send it again, with the files as they are now')}
      {renderAction('Fork', GitFork, `/fork ${run.number}`, 'Go on from here in a new thread')}
      {isIdle &&
        canApply &&
        run.evidence.worktree !== 'applied' &&
        renderAction('Apply', GitMerge, '/apply', 'Merge the worktree into your checkout')}
      {isIdle && canApply && renderAction('Discard', Trash2, '/discard', 'Remove the worktree')}
    </div>
  );
}
