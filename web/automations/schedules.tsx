import { CalendarClock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ScheduleEntry } from '../../src/contracts/automation.ts';
import { runMutation } from '../api/query-client.ts';
import { Link } from '../shell/link.tsx';
import { Button } from '../ui/button.tsx';
import { EscapedText } from '../ui/escaped-text.tsx';
import { DescriptionItem, Badge } from '../ui/badge.tsx';
import { EmptyState, Notice } from '../ui/states.tsx';
import { formatTimestamp } from '../lib/format-time.ts';
import { type Catalog, getAutomationRunRoute } from './data.ts';
import { DefinitionPanel } from './definition-panel.tsx';
import { StatusBadge } from './status-badge.tsx';

const STATE_TONES = { enabled: 'good', disabled: 'plain', changed: 'warn' } as const;
const CHANGED_NOTICE = {
  message: 'This schedule, or what it starts, has changed since you enabled it, so it starts nothing.',
  remedy: 'Read it, then enable it again.',
};
const NO_RUN_REASONS = {
  started: 'Its thread was deleted',
  overlap: 'Its last run had not ended',
  missed: 'Nothing was running to fire it',
  refused: '',
};

export function Schedules({ schedules }: Catalog): ReactNode {
  if (schedules.length > 0) return schedules.map((entry) => <SchedulePanel key={entry.path} entry={entry} />);
  return (
    <EmptyState icon={CalendarClock} title="No schedules">
      A schedule starts an agent, a workflow or an evaluation at set times. Write one in .waybill/schedules/NAME.toml.
    </EmptyState>
  );
}

function SchedulePanel({ entry }: { entry: ScheduleEntry }): ReactNode {
  const { id: name, state, digest, timing, start, next, firings, problem } = entry;
  const setEnabledDigest = (enabledDigest: string | null): unknown =>
    runMutation((api) => api.automations.schedules.$put({ json: { name, digest: enabledDigest } }));
  const actions = (
    <>
      <Badge tone={STATE_TONES[state]}>{state}</Badge>
      {state !== 'disabled' && <Button onClick={() => setEnabledDigest(null)}>Disable</Button>}
      {state !== 'enabled' && !problem && <Button onClick={() => setEnabledDigest(digest)}>Enable</Button>}
    </>
  );
  return (
    <DefinitionPanel entry={entry} actions={actions}>
      {timing && start && (
        <div className="space-y-3 p-3.5">
          {state === 'changed' && <Notice tone="warn" problem={CHANGED_NOTICE} />}
          <dl className="grid sm:grid-cols-3 gap-x-6 gap-y-3">
            <DescriptionItem name="Starts">
              The {start.type} {start.name}
              {start.type === 'agent' && (
                <span className="line-clamp-2 text-soft">
                  <EscapedText text={start.prompt} />
                </span>
              )}
            </DescriptionItem>
            <DescriptionItem name="When">
              <code className="code">{timing.cron}</code> in {timing.timezone}
              <span className="block text-soft">
                overlap: {timing.overlap} · missed: {timing.missed}
              </span>
            </DescriptionItem>
            <DescriptionItem name={state === 'enabled' ? 'Next, in your time' : 'Next if enabled, in your time'}>
              {next.map((time) => (
                <span key={time} className="block tabular-nums not-first:text-soft">
                  {formatTimestamp(time)}
                </span>
              ))}
            </DescriptionItem>
          </dl>
          {firings.length > 0 && <FiringList firings={firings} />}
        </div>
      )}
    </DefinitionPanel>
  );
}

function FiringList({ firings }: Pick<ScheduleEntry, 'firings'>): ReactNode {
  return (
    <div>
      <h3 className="caption">Past firings</h3>
      <ul className="divide-y">
        {firings.map(({ due, outcome, run, status, problem }) => (
          <li key={due} className="flex flex-wrap items-center gap-x-3 py-1.5">
            <span className="w-40 shrink-0 tabular-nums">{formatTimestamp(due)}</span>
            <span className="flex w-24 shrink-0">
              {status ? <StatusBadge status={status} /> : <Badge tone={problem ? 'bad' : 'plain'}>{outcome}</Badge>}
            </span>
            {run && status ? (
              <Link to={getAutomationRunRoute(run)} className="link">
                Open the run
              </Link>
            ) : (
              <span className="wrap-anywhere text-soft">{problem?.message ?? NO_RUN_REASONS[outcome]}</span>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}
