import { Ellipsis, ShieldQuestion } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { ApprovalKind } from '../../src/contracts/records.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { showToast } from '../ui/toast.tsx';
import { readJson, readText } from '../api/client.ts';
import { runMutation, useApiQuery } from '../api/query-client.ts';
import type { Inbox } from '../api/queries.ts';
import { Diff } from '../diff/diff.tsx';
import { hasHunkHeader } from '../diff/parse.ts';
import { Link } from '../shell/link.tsx';
import { Button } from '../ui/button.tsx';
import { useMountDelay } from '../lib/debounce.ts';
import { EscapedTextBlock } from '../ui/escaped-text.tsx';
import { Menu } from '../ui/menu.tsx';
import { Badge } from '../ui/badge.tsx';
import { QueryView } from '../ui/states.tsx';
import { formatCountdown } from '../lib/format-time.ts';
import { useNow } from '../lib/use-now.ts';
import { ClippedContent } from '../ui/clipped-content.tsx';
import { listApprovalChoices } from '../../src/contracts/ui/approval-choices.ts';
import type { ApprovalAnswerKind } from '../../src/contracts/commands.ts';
import { AccessBadge } from '../commands/command-card.tsx';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';

const KIND_LABELS: Record<ApprovalKind, string> = {
  edit: 'Edit',
  shell: 'Command',
  verify: 'Verify',
  setup: 'Set-up',
  mcp: 'MCP tool',
  tool: 'Tool',
  relay: 'Relay',
  workflow: 'Workflow',
};

/**
 * The next approval replaces the previous one in the same position. This delay keeps a click meant for the previous one
 * from granting it.
 */
const APPROVE_DELAY_MS = 400;
/** A longer preview may need scrolling, and not every system shows a scrollbar, so its line count is displayed. */
const VISIBLE_LINE_COUNT = 8;

const STALE_MESSAGE = 'This message is stale: its target thread has changed or was deleted.';

interface Props {
  approval: Inbox['approvals'][number];
  /** Whether it is docked above the composer, where it handles keyboard shortcuts. */
  isDocked?: boolean;
  /** The number of approvals queued after this one. */
  queuedCount?: number;
}

/** One approval with its exact preview. It cannot be approved before that preview is displayed. */
export function ApprovalCard({ approval, isDocked, queuedCount }: Props): ReactNode {
  const { id, thread, kind, title, preview: digest } = approval;
  const preview = useApiQuery(
    ['fixed', thread, digest],
    (api) => readText(api.threads[':id'].bodies[':digest'].$get({ param: { id: thread, digest } })),
    { staleTime: Infinity, gcTime: 0 },
  );
  const lineCount = preview.data?.trimEnd().split('\n').length ?? 0;
  const [isAnswered, setAnswered] = useState(false);
  const canApprove = useMountDelay(APPROVE_DELAY_MS) && preview.isSuccess && !isAnswered && !approval.stale;
  const submitDecision = async (decision: ApprovalAnswerKind, reason?: string): Promise<void> => {
    setAnswered(true);
    const json = { decision, preview: digest, reason };
    const answered = await runMutation((api) => readJson(api.inbox.approvals[':id'].$post({ param: { id }, json })));
    if (!answered) setAnswered(false);
    else if (answered.status === 'stale') showToast(`${STALE_MESSAGE} Nothing was sent.`, 'warn');
  };
  const grantItems = listApprovalChoices(approval)
    .filter(({ decision }) => decision !== 'approve' && decision !== 'deny')
    .map(({ decision, label }) => ({
      title: escapeSingleLine(label),
      disabled: !canApprove,
      run: () => submitDecision(decision),
    }));
  const promptForReason = (): void =>
    openConfirmDialog({
      title: 'Decline with a reason',
      input: { label: 'What the agent should do instead' },
      action: 'Decline',
      run: (reason) => submitDecision('deny', reason),
    });
  const handleKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const isTyping = event.target instanceof HTMLTextAreaElement && event.target.value !== '';
    if (!event.altKey || event.repeat || isTyping || !canApprove || document.querySelector('dialog')) return;
    const decision = ({ KeyY: 'approve', KeyN: 'deny' } as const)[event.code];
    if (decision) void (event.preventDefault(), submitDecision(decision));
  });
  useEffect(() => {
    if (!isDocked) return undefined;
    window.addEventListener('keydown', handleKeyDown);
    return () => window.removeEventListener('keydown', handleKeyDown);
  }, [isDocked]);

  return (
    <section
      aria-label={`Approval: ${escapeSingleLine(title)}`}
      className="overflow-hidden rounded-xl border border-signal/50 bg-sheet"
    >
      <div className="flex items-center gap-2.5 border-b bg-signal/6 px-3 py-2">
        <ShieldQuestion className="text-signal" />
        <h2 className="min-w-0 flex-1 truncate font-medium">{escapeSingleLine(title)}</h2>
        {lineCount > VISIBLE_LINE_COUNT && (
          <span className="text-xs whitespace-nowrap text-soft">{lineCount} lines</span>
        )}
        {approval.access ? <AccessBadge access={approval.access} /> : <Badge tone="signal">{KIND_LABELS[kind]}</Badge>}
      </div>
      {approval.stale && (
        <p role="status" className="border-b bg-warn/10 px-3 py-1.5">
          {STALE_MESSAGE} Nothing was sent, and it can only be declined.
        </p>
      )}
      <ClippedContent className="max-h-[32vh] [--diff-height:32vh]">
        <QueryView query={preview}>
          {(previewText) =>
            kind === 'edit' && hasHunkHeader(previewText) ? (
              <Diff text={previewText} path={title} />
            ) : (
              <EscapedTextBlock text={previewText} />
            )
          }
        </QueryView>
      </ClippedContent>
      <div className="flex items-center gap-1.5 border-t py-2 pr-2 pl-3">
        <p className="flex min-w-0 flex-1 flex-wrap gap-x-3 text-xs text-soft">
          {isDocked ? (
            <span className="max-sm:hidden">Alt+Y approves, Alt+N declines</span>
          ) : (
            <Link to={{ screen: 'work', thread }} className="link truncate">
              {approval.thread_title}
            </Link>
          )}
          {queuedCount ? <span>{queuedCount} more waiting</span> : <Expiry expiresAt={approval.expires_at} />}
        </p>
        <Menu
          align="end"
          trigger={<Button variant="quiet" icon={Ellipsis} label="More answers" />}
          groups={[grantItems, [{ title: 'Decline with a reason…', disabled: isAnswered, run: promptForReason }]]}
        />
        <Button disabled={isAnswered} onClick={() => submitDecision('deny')}>
          Decline
        </Button>
        <Button variant="primary" disabled={!canApprove} onClick={() => submitDecision('approve')}>
          Approve
        </Button>
      </div>
    </section>
  );
}

function Expiry({ expiresAt }: { expiresAt: number }): ReactNode {
  return <span className="tabular-nums">Expires in {formatCountdown(expiresAt - useNow(1000))}</span>;
}
