import type { ReactNode } from 'react';
import type { AutomationKind } from '../../src/contracts/automation.ts';
import { Link } from '../shell/link.tsx';
import { Section } from '../ui/page.tsx';
import { formatDuration, formatTimestamp } from '../lib/format-time.ts';
import { getAutomationRunRoute, useAutomationRuns } from './data.ts';
import { StatusBadge } from './status-badge.tsx';

export function RunList({ kind }: { kind: AutomationKind }): ReactNode {
  const runs = useAutomationRuns(kind);
  if (runs.length === 0) return null;
  return (
    <Section title="Latest runs">
      <ul className="card divide-y overflow-hidden">
        {runs.map(({ id, name, status, verified, schedule, error, created_at, ended_at }) => (
          <li key={id}>
            <Link to={getAutomationRunRoute(id)} className="flex items-center gap-3 px-3 py-2 hover:bg-wash">
              <span className="flex w-24 shrink-0">
                <StatusBadge status={status} verified={verified} />
              </span>
              <span className="truncate font-medium">{name}</span>
              <span className="min-w-0 flex-1 truncate text-soft">
                {error?.message ?? (schedule && `By the schedule ${schedule}`)}
              </span>
              <span className="shrink-0 text-xs text-soft tabular-nums">
                {formatTimestamp(created_at)}
                {ended_at !== null && ` · ${formatDuration(ended_at - created_at)}`}
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </Section>
  );
}
