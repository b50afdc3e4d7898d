import { GitCommitHorizontal, GitMerge, ScanSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Thread } from '../../src/contracts/records.ts';
import { executeSlashCommand, runSlashCommand } from '../composer/actions.ts';
import { Button } from '../ui/button.tsx';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { Menu } from '../ui/menu.tsx';

/** The steps from a change to a commit. */
export function ChangesActions({ thread }: { thread: Thread | undefined }): ReactNode {
  const disabled = thread !== undefined && thread.status !== 'idle';
  return (
    <div className="flex gap-1.5">
      <Menu
        align="end"
        trigger={
          <Button small icon={ScanSearch} disabled={disabled}>
            Review
          </Button>
        }
        groups={[
          [
            {
              title: 'The uncommitted changes',
              detail: 'The agent reviews them in mode read',
              run: () => runSlashCommand('/review'),
            },
            { title: 'A branch or a commit…', run: promptForRevision },
          ],
        ]}
      />
      {thread?.worktree && (
        <Button
          small
          icon={GitMerge}
          label="Worktree: apply to the checkout"
          disabled={disabled}
          onClick={() => runSlashCommand('/apply')}
        >
          Apply
        </Button>
      )}
      <Button small icon={GitCommitHorizontal} disabled={disabled} onClick={() => runSlashCommand('/commit')}>
        Commit…
      </Button>
    </div>
  );
}

function promptForRevision(): void {
  openConfirmDialog({
    title: 'Review a branch or a commit',
    input: { label: 'Branch, commit or range', placeholder: 'main' },
    action: 'Review',
    run: (revision) => executeSlashCommand(`/review ${revision}`),
  });
}
