import { Check, ChevronsUpDown, FolderPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { readJson } from '../api/client.ts';
import { getApiClient, queryClient } from '../api/query-client.ts';
import { SESSION_QUERY, useSession } from '../api/queries.ts';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { Menu } from '../ui/menu.tsx';
import { navigate, useProject } from './router.ts';

export function ProjectMenu(): ReactNode {
  const current = useProject();
  const projects = useSession().data?.projects ?? [];
  return (
    <Menu
      trigger={
        <button type="button" className="card flex items-center gap-2 px-2.5 py-1.5 text-left hover:border-edge">
          <span className="min-w-0 flex-1">
            <span className="caption block">Project</span>
            <span className="block truncate font-medium">
              {escapeSingleLine(projects.find(({ id }) => id === current)?.name ?? 'Unknown')}
            </span>
          </span>
          <ChevronsUpDown className="text-soft" />
        </button>
      }
      groups={[
        projects.map(({ id, name, root }) => ({
          title: escapeSingleLine(name),
          detail: escapeSingleLine(root),
          icon: id === current ? Check : undefined,
          run: () => navigate({ project: id }),
        })),
        [{ title: 'Add project…', icon: FolderPlus, run: addProject }],
      ]}
    />
  );
}

export function addProject(): void {
  openConfirmDialog({
    title: 'Add project',
    detail: 'A repository or any directory on this machine. Nothing is written in it.',
    input: { label: 'Folder', placeholder: '~/code/shop' },
    action: 'Add',
    async run(path) {
      const { id } = await readJson(getApiClient().projects.$post({ json: { path } }));
      await queryClient.fetchQuery(SESSION_QUERY);
      navigate({ screen: 'work', project: id });
    },
  });
}
