import { Inbox as InboxIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useInbox, useSession } from '../api/queries.ts';
import { getAutomationRunRoute, TAB_BY_KIND } from '../automations/data.ts';
import { Link } from '../shell/link.tsx';
import { Column, Page, Section } from '../ui/page.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { formatAge } from '../lib/format-time.ts';
import { ApprovalCard } from './approval-card.tsx';
import { FailureRow } from './failure-row.tsx';
import { TrustSection } from './trust.tsx';
import { UnappliedWork } from './unapplied-work.tsx';

export default function InboxScreen(): ReactNode {
  const projects = useSession().data?.projects ?? [];
  return (
    <Page title="Inbox" subtitle="What waits for you in this project">
      <QueryView query={useInbox()}>
        {({ approvals, runs, automations, unapplied, other_projects: otherProjects }) => (
          <Column>
            {approvals.length + runs.length + automations.length + unapplied.length === 0 && (
              <EmptyState icon={InboxIcon} title="No run needs you">
                Approvals, unapplied work and failed runs arrive here, from this page, a terminal or an automation.
              </EmptyState>
            )}
            {approvals.length > 0 && (
              <Section title="Approval Center">
                {approvals.map((approval) => (
                  <ApprovalCard key={approval.id} approval={approval} />
                ))}
              </Section>
            )}
            <UnappliedWork entries={unapplied} />
            {runs.length > 0 && (
              <Section title="Runs that did not finish">
                <ul className="card divide-y">
                  {runs.map((run) => (
                    <FailureRow
                      key={run.id}
                      badge={run.status}
                      title={run.thread_title}
                      to={{ screen: 'work', thread: run.thread, run: run.number }}
                      description={`run ${run.number}${run.ended_at === null ? '' : ` · ${formatAge(run.ended_at)}`}`}
                      problem={run.error}
                      dismiss={(api) => api.inbox.runs[':id'].$delete({ param: { id: run.id } })}
                    />
                  ))}
                </ul>
              </Section>
            )}
            {automations.length > 0 && (
              <Section title="Automations that failed or stopped">
                <ul className="card divide-y">
                  {automations.map(({ id, kind, name, problem, at }) => (
                    <FailureRow
                      key={`${kind} ${id}`}
                      badge={kind}
                      title={name}
                      to={
                        kind === 'schedule'
                          ? { screen: 'automations', view: TAB_BY_KIND[kind] }
                          : getAutomationRunRoute(id)
                      }
                      description={formatAge(at)}
                      problem={problem}
                      dismiss={(api) => api.automations.dismiss.$post({ json: { id, kind } })}
                    />
                  ))}
                </ul>
              </Section>
            )}
            <TrustSection />
            {otherProjects.length > 0 && (
              <Section title="Approvals in other projects">
                <p className="flex gap-4">
                  {otherProjects.map((id) => (
                    <Link key={id} to={{ project: id }} className="link">
                      {projects.find((project) => project.id === id)?.name ?? id}
                    </Link>
                  ))}
                </p>
              </Section>
            )}
          </Column>
        )}
      </QueryView>
    </Page>
  );
}
