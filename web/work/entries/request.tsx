import { ChevronRight, CornerDownRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MessageState } from '../../../src/contracts/messages.ts';
import type { Run } from '../../../src/contracts/records.ts';
import { readJson } from '../../api/client.ts';
import { useApiQuery } from '../../api/query-client.ts';
import { getAutomationRunRoute } from '../../automations/data.ts';
import { executeSlashCommand } from '../../composer/actions.ts';
import { Link } from '../../shell/link.tsx';
import { openConfirmDialog } from '../../ui/confirm-dialog.tsx';
import { Barcode } from '../../ui/barcode.tsx';
import { useMountDelay } from '../../lib/debounce.ts';
import { Badge } from '../../ui/badge.tsx';
import { formatTimestamp } from '../../lib/format-time.ts';
import { removeTerminalCommands } from '../../remedies/problem-remedies.ts';

/** Delays the summary request, so that rows that are only scrolled past fetch nothing. */
const FETCH_DELAY_MS = 80;

/** The start of a run: its prompt, agent, model and mode, and a summary of its waybill. */
export function RequestEntry({ run, state, seq }: { run: Run; state: MessageState; seq: number | null }): ReactNode {
  const runLabels = [
    run.agent ?? (run.runner === 'builtin' ? null : run.runner),
    run.model,
    run.effort && `effort ${run.effort}`,
    run.mode,
  ].filter(Boolean);
  const { source } = run;
  return (
    <div className="group space-y-2 pt-5 pb-2">
      <div className="flex items-center gap-2.5 text-xs whitespace-nowrap text-soft">
        <h2>
          <Link
            to={{ thread: run.thread, run: run.number }}
            className="caption font-semibold! text-signal! hover:underline"
          >
            Run {run.number}
          </Link>
        </h2>
        <span className="truncate">{runLabels.join(' · ')}</span>
        {source.type === 'automation' && (
          <Link to={getAutomationRunRoute(source.id)} title="See the automation’s run">
            <Badge>automation</Badge>
          </Link>
        )}
        {state !== 'active' && <Badge>{state}</Badge>}
        <span className="flex-1 border-t" />
        {seq !== null && state === 'active' && (
          <button
            type="button"
            title="Take this message and its attachments out of the conversation"
            className="sr-only hover:text-ink group-hover:not-sr-only focus:not-sr-only"
            onClick={() => confirmRemove(seq)}
          >
            Remove
          </button>
        )}
        <time>{formatTimestamp(run.created_at)}</time>
      </div>
      <UserMessage
        text={run.kind === 'compact' ? 'Compact the context' : run.prompt}
        from={source.type === 'relay' ? source.title || 'outside any thread' : null}
      />
      <WaybillSummary run={run} />
    </div>
  );
}

/** A message from the user, or relayed from another thread. */
export function UserMessage({ text, from }: { text: string; from: string | null }): ReactNode {
  return (
    <div className="rounded-lg bg-wash px-3.5 py-2.5">
      {from !== null && (
        <p className="flex items-center gap-1.5 text-xs text-soft">
          <CornerDownRight />
          Relayed from {from}
        </p>
      )}
      <p
        tabIndex={text.length > 400 ? 0 : undefined}
        className="max-h-96 overflow-auto text-base wrap-anywhere whitespace-pre-wrap"
      >
        {text}
      </p>
    </div>
  );
}

function confirmRemove(seq: number): void {
  const detail = 'The model no longer gets it, or what was attached to it. The replies and your files stay.';
  openConfirmDialog({
    title: 'Remove this message?',
    detail,
    action: 'Remove',
    danger: true,
    run: () => executeSlashCommand(`/remove ${seq}`),
  });
}

function WaybillSummary({ run }: { run: Run }): ReactNode {
  const { data, error } = useApiQuery(
    ['summary', run.id],
    (api) => readJson(api.runs[':ref'].summary.$get({ param: { ref: run.id } })),
    {
      enabled: useMountDelay(FETCH_DELAY_MS),
      staleTime: Infinity,
    },
  );
  return (
    <Link
      to={{ thread: run.thread, run: run.number, view: 'waybill' }}
      className="block rounded-lg border border-dashed border-edge px-3 py-1.5 text-xs hover:bg-paper"
    >
      <span className="flex h-5 items-center gap-2.5">
        {data ? (
          <Barcode digest={data.digest} className="h-3.5 w-16" />
        ) : (
          <span className="h-3.5 w-16 shrink-0 bg-wash" />
        )}
        <span className="caption text-ink!">Waybill</span>
        <span className="flex-1 truncate text-soft">{data?.line ?? error?.message}</span>
        <ChevronRight className="text-soft" />
      </span>
      {data?.omissions.map((line) => (
        <span key={line} className="mt-0.5 block truncate text-warn" title={line}>
          {removeTerminalCommands(line)}
        </span>
      ))}
    </Link>
  );
}
