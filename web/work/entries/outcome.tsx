import type { ReactNode } from 'react';
import { formatCost, formatCount, formatPlural, formatUsageCost } from '../../../src/contracts/text/format.ts';
import type { Usage } from '../../../src/contracts/model.ts';
import { hasRunEnded, type Run, type RunStatus, type Verification } from '../../../src/contracts/records.ts';
import type { ApprovalSummary } from '../../../src/contracts/ui/timeline.ts';
import { escapeSingleLine } from '../../../src/contracts/text/escape.ts';
import { showBody } from '../../context/content-dialog.tsx';
import { Changes } from '../../diff/changes.tsx';
import { Link } from '../../shell/link.tsx';
import { Button } from '../../ui/button.tsx';
import type { Tone } from '../../lib/class-names.ts';
import { Badge } from '../../ui/badge.tsx';
import { Notice } from '../../ui/states.tsx';
import { formatDuration } from '../../lib/format-time.ts';
import { ResolvedApprovals } from './resolved-approvals.tsx';
import { type ActionAvailability, RunActions } from './run-actions.tsx';

const TONES: Record<RunStatus, Tone> = {
  queued: 'cool',
  running: 'signal',
  completed: 'good',
  failed: 'bad',
  cancelled: 'plain',
  interrupted: 'warn',
};

/** The end of a run: its evidence, followed by the available actions. */
export function OutcomeEntry({
  run,
  approvals,
  ...availability
}: { run: Run; approvals: ApprovalSummary[] } & ActionAvailability): ReactNode {
  const { changed_files: changes, verify, notices, rebuild, undone, worktree } = run.evidence;
  const isUnverified = run.status === 'completed' && verify !== null && verify.status !== 'passed';
  const showsChanges = hasRunEnded(run) && changes.length > 0;
  return (
    <div className="space-y-2 py-1.5">
      {notices.map((notice, index) => (
        <Notice key={index} tone="plain" problem={notice} />
      ))}
      <ResolvedApprovals thread={run.thread} approvals={approvals} />
      {run.error && run.status !== 'cancelled' && <Notice problem={run.error} />}
      {(showsChanges || verify) && (
        <section aria-label={`Evidence of run ${run.number}`} className="card divide-y overflow-hidden">
          {showsChanges && <Changes thread={run.thread} run={run.number} opened={0} />}
          {verify && <VerificationRow thread={run.thread} verify={verify} />}
        </section>
      )}
      {rebuild && <p className="text-xs text-soft">The context was rewritten: {escapeSingleLine(rebuild.reason)}</p>}
      {formatCacheMaintenance(run.evidence).map((line) => (
        <p key={line} className="text-xs text-soft">
          {line}
        </p>
      ))}
      {run.status !== 'running' && (
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1 text-xs text-soft">
          {undone ? (
            <Badge>undone</Badge>
          ) : (
            <Badge tone={isUnverified ? 'warn' : TONES[run.status]}>{isUnverified ? 'unverified' : run.status}</Badge>
          )}
          {worktree && showsChanges && <Badge>{worktree}</Badge>}
          <span className="flex-1 basis-56 tabular-nums" title="Tokens as the provider reported them">
            {formatRunStats(run).join(' · ')}
          </span>
          <RunActions run={run} {...availability} />
        </div>
      )}
    </div>
  );
}

function VerificationRow({
  thread,
  verify: { command, status, exit_code, output },
}: {
  thread: string;
  verify: Verification;
}): ReactNode {
  const hasRun = status === 'passed' || status === 'failed';
  return (
    <div className="flex h-9 items-center gap-2.5 pr-1.5 pl-3">
      <Badge tone={status === 'passed' ? 'good' : status === 'failed' ? 'bad' : 'warn'}>
        {hasRun ? `verify ${status}` : status === 'unverified' ? 'not verified' : `not verified: ${status}`}
      </Badge>
      <span className="code flex-1 truncate">{escapeSingleLine(command)}</span>
      {status === 'untrusted' && (
        <Link to={{ screen: 'inbox', thread }} className="link pr-1.5 text-xs">
          Review trust
        </Link>
      )}
      {output && (
        <Button
          small
          variant="quiet"
          onClick={() => showBody(thread, output, { title: command, description: `Exit code ${exit_code ?? 'none'}` })}
        >
          Output
        </Button>
      )}
    </div>
  );
}

function formatCacheMaintenance({ prunings = [], refreshes }: Run['evidence']): string[] {
  const sumField = (field: 'results' | 'tokens'): number => prunings.reduce((sum, pruning) => sum + pruning[field], 0);
  return [
    ...(prunings.length > 0
      ? [
          `Pruned ${formatPlural(sumField('results'), 'old tool result')}, which freed ${formatCount(sumField('tokens'))} tokens.`,
        ]
      : []),
    ...(refreshes?.count
      ? [
          `Refreshed the cache ${formatPlural(refreshes.count, 'time')} while waiting (cost ${formatCost(refreshes.cost_usd)}).`,
        ]
      : []),
  ];
}

function formatRunStats({ usage, started_at, ended_at, status }: Run): string[] {
  if (status === 'queued') return ['Its context is frozen as admitted'];
  return [
    ...(started_at && ended_at ? [formatDuration(ended_at - started_at)] : []),
    ...(usage.requests > 0 ? formatReportedUsage(usage) : []),
  ];
}

function formatReportedUsage({
  input_tokens: input,
  cache_read_tokens: cached,
  output_tokens: output,
  cost_usd,
  incomplete,
}: Usage): string[] {
  return [
    input === null ? 'tokens unknown' : `${formatCount(input)} in${cached ? ` (${formatCount(cached)} cached)` : ''}`,
    ...(output === null ? [] : [`${formatCount(output)} out`]),
    cost_usd === null ? 'cost unknown' : formatUsageCost({ cost_usd, incomplete }),
  ];
}
