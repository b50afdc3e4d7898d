import { Folder, MessageSquareText, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useSession } from '../api/queries.ts';
import { closeDialog, Dialog, openDialog } from '../ui/dialog.tsx';
import { findBestMatches } from '../../src/contracts/text/fuzzy.ts';
import { useListbox } from '../lib/use-listbox.tsx';
import { type Command, getCommands } from './commands.ts';
import { navigate } from './router.ts';
import { getThreadTitle, useThreads } from './use-threads.ts';
import { ThreadExcerpt } from './thread-excerpt.tsx';

const MAX_OPTIONS = 50;

export function openPalette(): void {
  openDialog(<Palette />);
}

function Palette(): ReactNode {
  const [query, setQuery] = useState('');
  const threads = useThreads(query).currentData ?? [];
  const projects = useSession().data?.projects ?? [];
  const allCommands: Command[] = [
    ...getCommands(),
    ...projects.map(({ id, name }) => ({
      title: name,
      icon: Folder,
      detail: 'Project',
      run: () => navigate({ screen: 'work', project: id }),
    })),
  ];
  // The server has already matched the threads, by their messages too.
  const threadOptions = threads.slice(0, MAX_OPTIONS).map((thread) => ({
    title: getThreadTitle(thread),
    icon: MessageSquareText,
    detail: thread.match ? <ThreadExcerpt match={thread.match} /> : 'Thread',
    run: () => navigate({ screen: 'work', thread: thread.id }),
  }));
  const commands = findBestMatches(allCommands, query, ({ title }) => title, MAX_OPTIONS);
  const isExactMatch = ({ title }: Command): boolean => title.toLowerCase().includes(query.trim().toLowerCase());
  const options = [
    ...commands.filter(isExactMatch),
    ...threadOptions,
    ...commands.filter((command) => !isExactMatch(command)),
  ].map((command, index) => ({ ...command, id: String(index), run: () => (closeDialog(), command.run()) }));
  const { aria, onKey, list } = useListbox('Commands', options, query);
  return (
    <Dialog hideHeader title="Command palette">
      <div className="flex items-center gap-2.5 border-b px-3.5">
        <Search className="text-soft" />
        <input
          {...aria}
          role="combobox"
          aria-expanded={options.length > 0}
          aria-label="Command, thread or project"
          placeholder="Type a command, a thread or a project"
          className="h-12 flex-1 text-base outline-none"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={onKey}
        />
      </div>
      {list || <p className="p-4 text-soft">Nothing matches.</p>}
    </Dialog>
  );
}
