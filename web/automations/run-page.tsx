import type { ReactNode } from 'react';
import { type AutomationReport, AUTOMATION_KIND_TITLES } from '../../src/contracts/automation.ts';
import { formatUsageCost, formatReportedCount } from '../../src/contracts/text/format.ts';
import { readJson } from '../api/client.ts';
import { runMutation, useApiQuery } from '../api/query-client.ts';
import { useInbox } from '../api/queries.ts';
import { ApprovalCard } from '../inbox/approval-card.tsx';
import { Link } from '../shell/link.tsx';
import { navigate } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { EscapedText } from '../ui/escaped-text.tsx';
import { Column, Page, Section } from '../ui/page.tsx';
import { DescriptionItem } from '../ui/badge.tsx';
import { QueryView, Notice } from '../ui/states.tsx';
import { formatDuration, formatTimestamp } from '../lib/format-time.ts';
import { TAB_BY_KIND } from './data.ts';
import { ScoreTable } from './evaluations.tsx';
import { WorkflowGraph } from './workflow-graph.tsx';
import { StatusBadge } from './status-badge.tsx';
import { StepRow } from './step-row.tsx';
import { useChanges } from '../diff/changes.tsx';

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useApiQuery(['automation', 'runs', id], (api) =>
    readJson(api.automations.runs[':id'].$get({ param: { id } })),
  );
  const run = query.data;
  return (
    <Page
      title={run ? `${AUTOMATION_KIND_TITLES[run.kind]} ${run.name}` : 'Automations'}
      subtitle={run && <StatusBadge status={run.status} verified={run.verified} />}
      actions={run && <AutomationRunActions run={run} />}
    >
      <QueryView query={query}>{(report) => <RunReport run={report} />}</QueryView>
    </Page>
  );
}

function AutomationRunActions({ run: { id, kind, status, error } }: { run: AutomationReport }): ReactNode {
  const postAction = (action: 'cancel' | 'resume'): unknown =>
    runMutation((api) => api.automations.runs[':id'][action].$post({ param: { id } }));
  const hasStopped = status === 'failed' || status === 'cancelled';
  return (
    <>
      <Link to={{ view: TAB_BY_KIND[kind] }} className="link mr-2">
        All {TAB_BY_KIND[kind]}
      </Link>
      {hasStopped && error?.code !== 'evaluation_failed' && (
        <Button onClick={() => postAction('resume')}>Resume</Button>
      )}
      {!hasStopped && status !== 'completed' && <Button onClick={() => postAction('cancel')}>Cancel</Button>}
    </>
  );
}

function RunReport({ run }: { run: AutomationReport }): ReactNode {
  const { id, kind, name, thread, steps, error, notices } = run;
  const approvals = useInbox().data?.approvals.filter((approval) =>
    steps.some((step) => step.approval === approval.id),
  );
  return (
    <Column>
      <RunDetails run={run} />
      {kind === 'workflow' && (
        <div className="card">
          <WorkflowGraph name={name} steps={steps} verified={run.verified} />
        </div>
      )}
      <div className="space-y-2 empty:hidden">
        {approvals?.map((approval) => (
          <ApprovalCard key={approval.id} approval={approval} />
        ))}
        {error && run.status === 'failed' && <Notice problem={error} />}
        {notices.map((notice) => (
          <Notice key={notice.code} tone={notice.code === 'setup' ? 'plain' : 'warn'} problem={notice} />
        ))}
        {run.worktree && run.ended_at !== null && <WorktreeNotice thread={thread} />}
      </div>
      {kind === 'evaluation' && <ScoreTable scores={run.scores} />}
      <Section title={kind === 'evaluation' ? 'Tries' : 'Steps'}>
        <ul className="card divide-y">
          {steps.map((step) => (
            <StepRow key={`${id} ${step.id}`} step={step} owner={thread} verified={run.verified} />
          ))}
        </ul>
      </Section>
    </Column>
  );
}

function WorktreeNotice({ thread }: { thread: string }): ReactNode {
  const { data: changes, isPending } = useChanges(thread);
  if (isPending) return null;
  if (changes?.length === 0)
    return <Notice tone="plain" problem={{ message: 'Its worktree has no changes left to apply.' }} />;
  return (
    <Notice
      tone="plain"
      problem={{ message: 'Its edits are in a worktree. Your checkout gets them only when you apply them.' }}
    >
      <Button small variant="primary" onClick={() => navigate({ screen: 'work', thread, view: 'changes' })}>
        Review changes
      </Button>
    </Notice>
  );
}

function RunDetails({ run }: { run: AutomationReport }): ReactNode {
  const { id, thread, schedule, created_at, ended_at, usage, inputs } = run;
  return (
    <dl className="grid grid-cols-2 sm:grid-cols-4 gap-x-6 gap-y-3">
      <DescriptionItem name="Run">
        <Link to={{ screen: 'work', thread }} title="Open its thread" className="code link">
          {id}
        </Link>
      </DescriptionItem>
      <DescriptionItem name={schedule ? `Started by ${schedule}` : 'Started'}>
        {formatTimestamp(created_at)}
        {ended_at !== null && ` · ${formatDuration(ended_at - created_at)}`}
      </DescriptionItem>
      <DescriptionItem name="Reported tokens">
        {usage.requests > 0
          ? `${formatReportedCount(usage.input_tokens)} in, ${formatReportedCount(usage.output_tokens)} out`
          : 'none'}
      </DescriptionItem>
      <DescriptionItem name="Reported cost">{usage.requests > 0 ? formatUsageCost(usage) : 'none'}</DescriptionItem>
      {Object.entries(inputs).map(([input, value]) => (
        <DescriptionItem key={input} name={input} className="col-span-full">
          <span className="line-clamp-4 whitespace-pre-wrap">
            <EscapedText text={value} />
          </span>
        </DescriptionItem>
      ))}
    </dl>
  );
}
