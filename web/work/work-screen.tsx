import { PanelRight, Paperclip } from 'lucide-react';
import { type DragEvent, type ReactNode, useState } from 'react';
import { useInbox, useThread } from '../api/queries.ts';
import { AutomationThreadNotice } from '../automations/automation-thread-notice.tsx';
import { attachFiles } from '../composer/attach.ts';
import { CommandOutput } from '../composer/command-output.tsx';
import { Composer } from '../composer/composer.tsx';
import { StatusLine } from '../composer/status-line.tsx';
import { useDraftPreview } from '../context/use-draft-preview.ts';
import { ApprovalCard } from '../inbox/approval-card.tsx';
import { useRoute } from '../shell/router.ts';
import { getThreadTitle } from '../shell/use-threads.ts';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { togglePanel, usePanelOpen } from './panel-state.ts';
import { SidePanel } from './side-panel.tsx';
import { ThreadMenu } from './thread-menu.tsx';
import { TimelineView } from './timeline-view.tsx';
import { useTimeline } from './use-timeline.ts';
import { Welcome } from './welcome.tsx';
import { Link } from '../shell/link.tsx';
import { Badge } from '../ui/badge.tsx';
import { RunningCommands } from '../commands/command-card.tsx';

export function WorkScreen(): ReactNode {
  const { thread } = useRoute();
  return <ThreadView key={thread} id={thread} />;
}

function ThreadView({ id }: { id: string | undefined }): ReactNode {
  const thread = useThread(id).data;
  const timeline = useTimeline(id);
  const next = useDraftPreview();
  const approvals = useInbox().data?.approvals.filter((approval) => approval.thread === id) ?? [];
  const isPanelOpen = usePanelOpen();
  const runs = timeline.data?.entries.flatMap((entry) => (entry.type === 'outcome' ? [entry.run] : [])) ?? [];
  const isEmpty = !id || (timeline.data?.entries.length === 0 && !timeline.error);

  return (
    <DropZone>
      <Page
        title={getThreadTitle(thread)}
        subtitle={
          thread?.forked_from && (
            <Link to={{ thread: thread.forked_from }} title="Open the original thread">
              <Badge>fork</Badge>
            </Link>
          )
        }
        actions={
          <>
            {thread && <ThreadMenu thread={thread} />}
            {!isPanelOpen && (
              <Button variant="quiet" icon={PanelRight} label="Show context and changes" onClick={togglePanel} />
            )}
          </>
        }
      >
        <div className="flex min-h-0 flex-1 flex-col overflow-auto">
          {isEmpty ? (
            <QueryView query={next}>
              {(data) =>
                thread?.automation ? (
                  <AutomationThreadNotice run={thread.automation} hasWorktree={thread.worktree !== null} />
                ) : (
                  <Welcome next={data} />
                )
              }
            </QueryView>
          ) : (
            <QueryView query={timeline}>
              {(tail) => thread && <TimelineView thread={thread} timeline={timeline} tail={tail} />}
            </QueryView>
          )}
        </div>
        <div className="mx-auto w-full max-w-3xl space-y-1.5 px-2 pb-1.5 sm:px-4">
          <div className="max-h-[30vh] space-y-1.5 overflow-auto empty:hidden">
            <RunningCommands background />
          </div>
          <CommandOutput thread={id} />
          {approvals[0] && (
            <ApprovalCard key={approvals[0].id} approval={approvals[0]} queuedCount={approvals.length - 1} isDocked />
          )}
          {next.error && !isEmpty && !timeline.error && <QueryView query={next}>{() => null}</QueryView>}
          <Composer thread={thread} next={next.data} activeRun={runs.find(({ status }) => status === 'running')} />
          {next.data ? <StatusLine thread={thread} next={next.data} /> : <div className="h-6" />}
        </div>
      </Page>
      {isPanelOpen && <SidePanel thread={thread} next={next} lastRunNumber={runs.at(-1)?.number} />}
    </DropZone>
  );
}

function DropZone({ children }: { children: ReactNode }): ReactNode {
  const [isDragOver, setDragOver] = useState(false);
  const createFileDragHandler = (handle: (event: DragEvent) => void) => (event: DragEvent) => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    handle(event);
  };
  return (
    <div
      className="relative flex min-h-0 flex-1"
      onDragOver={createFileDragHandler(() => setDragOver(true))}
      onDrop={createFileDragHandler((event) => (setDragOver(false), attachFiles([...event.dataTransfer.files])))}
    >
      {children}
      {isDragOver && (
        <div
          className="absolute inset-0 z-40 flex rounded-xl border-2 border-dashed border-signal bg-sheet/95 *:pointer-events-none"
          onDragLeave={() => setDragOver(false)}
        >
          <EmptyState icon={Paperclip} title="Drop to attach">
            For this message only.
          </EmptyState>
        </div>
      )}
    </div>
  );
}
