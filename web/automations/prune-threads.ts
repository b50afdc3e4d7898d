import { formatPlural } from '../../src/contracts/text/format.ts';
import { readJson } from '../api/client.ts';
import { getApiClient, runMutation } from '../api/query-client.ts';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { showToast } from '../ui/toast.tsx';

/** Counts the threads of finished automation runs, and deletes them if the user confirms. */
export async function confirmPrune(): Promise<void> {
  const json = { older_than_days: 0 };
  const plan = await runMutation((api) => readJson(api.threads.prune.$post({ json: { ...json, dry_run: true } })));
  if (!plan) return;
  const keptLines = plan.kept.map(({ id, reason }) => `Thread ${id} is kept: ${reason}`);
  if (plan.deleted.length === 0) return showToast('No thread can be pruned.', 'plain', keptLines.join('\n'));
  openConfirmDialog({
    title: `Delete ${formatPlural(plan.deleted.length, 'thread')} of automations?`,
    detail: ['Their messages and their automation runs are deleted permanently.', ...keptLines].join('\n'),
    action: 'Delete',
    danger: true,
    async run() {
      const { deleted, warnings } = await readJson(getApiClient().threads.prune.$post({ json }));
      showToast(`Deleted ${formatPlural(deleted.length, 'thread')}.`);
      for (const warning of warnings) showToast(warning, 'warn');
    },
  });
}
