import { FileInput, X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { formatBytes } from '../../../src/contracts/text/format.ts';
import type { TimelineEntry } from '../../../src/contracts/ui/timeline.ts';
import { runSlashCommand } from '../../composer/actions.ts';
import { showBody } from '../../context/content-dialog.tsx';
import { Markdown } from '../../markdown/markdown.tsx';
import { Button } from '../../ui/button.tsx';
import { PathName } from '../../ui/escaped-text.tsx';
import { Badge } from '../../ui/badge.tsx';
import { OutcomeEntry } from './outcome.tsx';
import { RequestEntry, UserMessage } from './request.tsx';
import type { ActionAvailability } from './run-actions.tsx';
import { StepsEntry } from './steps.tsx';
import { StoredReasoning } from './reasoning.tsx';

type Props = { entry: TimelineEntry; thread: string } & ActionAvailability;

export const EntryView: (props: Props) => ReactNode = memo(({ entry, thread, ...availability }: Props) => {
  if (entry.type === 'outcome') return <OutcomeEntry run={entry.run} approvals={entry.approvals} {...availability} />;
  if (entry.type === 'request') return <RequestEntry run={entry.run} state={entry.state} seq={entry.seq} />;
  const isActive = entry.state === 'active';
  return (
    <div className={isActive ? 'py-1.5' : 'border-l-2 border-dashed border-edge py-1.5 pl-3 text-soft'}>
      {!isActive && entry.type !== 'steps' && entry.type !== 'reasoning' && (
        <p className="caption">{entry.state}: the model no longer gets this</p>
      )}
      {entry.type === 'steps' && <StepsEntry thread={thread} steps={entry.steps} approvals={entry.approvals} />}
      {entry.type === 'reasoning' && <StoredReasoning thread={thread} seq={entry.seq} />}
      {entry.type === 'text' && <TextEntry entry={entry} />}
      {entry.type === 'injection' && (
        <InjectionEntry thread={thread} entry={entry} canRemove={isActive && availability.isIdle} />
      )}
    </div>
  );
});

function TextEntry({ entry }: { entry: Extract<TimelineEntry, { type: 'text' }> }): ReactNode {
  const { role, text, from } = entry;
  if ('pending' in entry)
    return (
      <>
        <UserMessage text={text} from={from} />
        <p className="caption pt-1">The run gets this at its next step</p>
      </>
    );
  if (role === 'assistant') return <Markdown text={text} />;
  if (role === 'user') return <UserMessage text={text} from={from} />;
  return (
    <details className="card px-3 py-2">
      <summary className="font-medium">Summary of the earlier discussion</summary>
      <div className="pt-2">
        <Markdown text={text} />
      </div>
    </details>
  );
}

function InjectionEntry({
  thread,
  entry: { file, seq },
  canRemove,
}: {
  thread: string;
  entry: Extract<TimelineEntry, { type: 'injection' }>;
  canRemove: boolean;
}): ReactNode {
  const showInjectedContent = (): void =>
    showBody(thread, file.sent_digest, {
      title: file.path,
      description: 'As it was when it was injected',
      isImage: file.view === 'image',
    });
  return (
    <div className="flex h-9 items-center gap-2.5 rounded-lg border border-attached/60 bg-attached/8 pr-1.5 pl-3">
      <FileInput className="text-good" />
      <Badge tone="good">Context</Badge>
      <button type="button" className="min-w-0 hover:underline" onClick={showInjectedContent}>
        <PathName path={file.path} />
      </button>
      <span className="flex-1 text-xs whitespace-nowrap text-soft">injected · {formatBytes(file.source_bytes)}</span>
      {canRemove && (
        <Button
          small
          variant="quiet"
          icon={X}
          label="Remove this injection"
          onClick={() => runSlashCommand(`/remove ${seq}`)}
        />
      )}
    </div>
  );
}
