import { Copy, Ellipsis, GitFork, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Thread } from '../../src/contracts/records.ts';
import { readJson } from '../api/client.ts';
import { getApiClient } from '../api/query-client.ts';
import { runSlashCommand } from '../composer/actions.ts';
import { updateDraft, EMPTY_DRAFT } from '../composer/draft.ts';
import { getCurrentRoute, navigate } from '../shell/router.ts';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { Button } from '../ui/button.tsx';
import { copyToClipboard } from '../lib/clipboard.ts';
import { Menu } from '../ui/menu.tsx';
import { showToast } from '../ui/toast.tsx';
import { convertErrorToProblem } from '../../src/contracts/errors.ts';

export function ThreadMenu({ thread }: { thread: Thread }): ReactNode {
  const disabled = thread.status !== 'idle';
  return (
    <Menu
      align="end"
      trigger={<Button variant="quiet" icon={Ellipsis} label="Thread actions" />}
      groups={[
        [
          { title: 'Rename…', icon: Pencil, run: () => promptForRename(thread) },
          { title: 'Fork', icon: GitFork, disabled, run: () => runSlashCommand('/fork') },
          {
            title: 'Copy the terminal command',
            icon: Copy,
            detail: `waybill --thread ${thread.id}`,
            run: () => copyToClipboard(`waybill --thread ${thread.id}`, 'Copied.'),
          },
        ],
        [{ title: 'Delete…', icon: Trash2, disabled, run: () => confirmDelete(thread) }],
      ]}
    />
  );
}

function promptForRename({ id, title }: Thread): void {
  openConfirmDialog({
    title: 'Rename the thread',
    input: { label: 'Title', value: title },
    action: 'Rename',
    run: (text) => getApiClient().threads[':id'].$patch({ param: { id }, json: { title: text } }),
  });
}

function confirmDelete({ id, automation }: Thread): void {
  const draftKey = getCurrentRoute();
  const deleteThread = async (discard: boolean): Promise<void> => {
    // Navigate away first, so that the page sends no requests for the deleted thread.
    navigate({ screen: 'work' }, 'replace');
    try {
      const { warnings } = await readJson(getApiClient().threads[':id'].$delete({ param: { id }, json: { discard } }));
      updateDraft(() => EMPTY_DRAFT, draftKey);
      for (const warning of warnings) showToast(warning, 'warn');
    } catch (error) {
      navigate(draftKey, 'replace');
      const { code, message } = convertErrorToProblem(error);
      if (code !== 'unapplied_work' || discard) throw error;
      openConfirmDialog({
        title: 'Delete its unapplied work too?',
        detail: message,
        action: 'Delete everything',
        danger: true,
        run: () => deleteThread(true),
      });
    }
  };
  openConfirmDialog({
    title: 'Delete this thread?',
    detail: [
      'Its messages and stored files are deleted permanently.',
      automation && 'If it is an automation run’s own thread, the run and its steps’ threads are deleted too.',
    ]
      .filter(Boolean)
      .join(' '),
    action: 'Delete',
    danger: true,
    run: () => deleteThread(false),
  });
}
