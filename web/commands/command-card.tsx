import { ChevronRight, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type CommandAccess, type CommandRecord, formatAccess } from '../../src/contracts/commands.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { readJson } from '../api/client.ts';
import { runMutation, useApiQuery } from '../api/query-client.ts';
import { showContent } from '../context/content-dialog.tsx';
import { useStore } from '../lib/store.ts';
import { Link } from '../shell/link.tsx';
import { useRoute } from '../shell/router.ts';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { EscapedText } from '../ui/escaped-text.tsx';
import { MAX_LIVE_OUTPUT_CHARS, outputStore } from './output-store.ts';

const ACCESS_TONES = { read: 'plain', write: 'cool', host: 'warn', unsandboxed: 'bad' } as const;

/** Queries every command of `thread`, or without one, the project's running commands. */
export function useCommands(thread?: string): CommandRecord[] {
  return (
    useApiQuery(['commands', thread], (api) => readJson(api.commands.$get({ query: { thread } }))).data?.commands ?? []
  );
}

export function AccessBadge({ access }: { access: CommandAccess }): ReactNode {
  return <Badge tone={ACCESS_TONES[access]}>{formatAccess(access)}</Badge>;
}

export function showCommandOutput({ id, title, access }: CommandRecord): void {
  showContent({
    title,
    description: `The whole output · ${formatAccess(access)}`,
    load: async (api) => new Response((await readJson(api.commands[':id'].$get({ param: { id } }))).output),
  });
}

/** A running command with its access level and live output. The output of a background command starts folded. */
function CommandCard({ command }: { command: CommandRecord }): ReactNode {
  const { id, thread, access, background } = command;
  const [isOpen, setOpen] = useState(!background);
  const title = escapeSingleLine(command.title);
  const route = useRoute();
  return (
    <section aria-label={`Command: ${title}`} className="card overflow-hidden">
      <div className="flex h-8 items-center gap-2 pr-1">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
          className="group flex h-full min-w-0 flex-1 items-center gap-2 pl-2.5"
        >
          <ChevronRight className="text-soft group-aria-expanded:rotate-90" />
          <span className="code truncate">{title}</span>
          {background && <span className="text-xs whitespace-nowrap text-soft max-sm:hidden">in the background</span>}
        </button>
        {(route.screen !== 'work' || route.thread !== thread) && (
          <Link to={{ screen: 'work', thread }} className="link text-xs">
            Thread
          </Link>
        )}
        <AccessBadge access={access} />
        <Button
          small
          variant="quiet"
          icon={Square}
          label={`Stop ${title}`}
          className="*:size-2.5! *:fill-current"
          onClick={() => runMutation((api) => api.commands[':id'].stop.$post({ param: { id } }))}
        />
      </div>
      {isOpen && <LiveOutput id={id} />}
    </section>
  );
}

function LiveOutput({ id }: { id: string }): ReactNode {
  const { data } = useApiQuery(
    ['fixed', 'command', id],
    (api) => readJson(api.commands[':id'].$get({ param: { id } })),
    { gcTime: 0 },
  );
  const newerEvents = (useStore(outputStore)[id] ?? []).filter(({ event }) => data && event > data.event);
  const text = [data?.output.slice(-MAX_LIVE_OUTPUT_CHARS), ...newerEvents.map((event) => event.text)].join('');
  // A reversed flex column stays scrolled to its end as the text grows.
  return (
    <div tabIndex={0} className="flex max-h-44 flex-col-reverse overflow-auto border-t bg-paper">
      <pre className="code px-3 py-2 wrap-anywhere whitespace-pre-wrap">
        {text ? (
          <EscapedText text={text.slice(-MAX_LIVE_OUTPUT_CHARS)} />
        ) : (
          <span className="text-soft">No output yet.</span>
        )}
      </pre>
    </div>
  );
}

/** The running commands of `thread`, or of the whole project, that are in the background or not. */
export function RunningCommands({ thread, background }: { thread?: string; background: boolean }): ReactNode {
  return useCommands(thread)
    .filter((command) => command.status === 'running' && command.background === background)
    .map((command) => <CommandCard key={command.id} command={command} />);
}
