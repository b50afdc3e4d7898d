import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Diff } from '../diff/diff.tsx';
import { Button } from '../ui/button.tsx';
import { EscapedText } from '../ui/escaped-text.tsx';
import { useStore } from '../lib/store.ts';
import { runSlashCommand } from './actions.ts';
import { commandOutputStore } from './command-result.ts';

/** The commands that a result of /undo, /forget or /apply can offer, each with the title of its button. */
const FOLLOW_UP_TITLES = { '/undo': 'Undo', '/redo': 'Redo', '/apply --ignored': 'Apply the ignored files too' };

export function CommandOutput({ thread }: { thread: string | undefined }): ReactNode {
  const result = useStore(commandOutputStore);
  if (!result || result.thread !== thread) return null;
  const followUps = Object.entries(FOLLOW_UP_TITLES).filter(
    ([line]) => /^\/(?:undo|forget|apply)\b/.test(result.command) && result.text.includes(`: ${line}`),
  );
  return (
    <section aria-label="Command output" className="card overflow-hidden">
      <div className="flex items-center border-b bg-paper py-0.5 pr-1 pl-3">
        <span className="code flex-1 truncate">{result.command}</span>
        {result.action && (
          <Button small className="mr-1" onClick={() => result.action?.run()}>
            {result.action.title}
          </Button>
        )}
        {followUps.map(([line, title]) => (
          <Button key={line} small className="mr-1" onClick={() => runSlashCommand(line)}>
            {title}
          </Button>
        ))}
        <Button small variant="quiet" icon={X} label="Close the output" onClick={() => commandOutputStore.set(null)} />
      </div>
      <div tabIndex={0} className="max-h-[34vh] overflow-auto [--diff-height:34vh]">
        {result.isDiff ? (
          <Diff text={result.text} path="" />
        ) : (
          <pre className="code px-3 py-2 max-sm:wrap-anywhere max-sm:whitespace-pre-wrap">
            <EscapedText text={result.text} />
          </pre>
        )}
      </div>
    </section>
  );
}
