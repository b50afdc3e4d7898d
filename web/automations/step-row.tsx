import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StepView } from '../../src/contracts/automation.ts';
import { formatUsageCost, formatPlural } from '../../src/contracts/text/format.ts';
import { showBody } from '../context/content-dialog.tsx';
import { Link } from '../shell/link.tsx';
import { Badge } from '../ui/badge.tsx';
import { formatDuration } from '../lib/format-time.ts';
import { StatusBadge } from './status-badge.tsx';

/** One step of an automation run. `owner` is the id of the run's thread, which stores the step outputs. */
export function StepRow({ step, owner, verified }: { step: StepView; owner: string; verified?: boolean }): ReactNode {
  const { label, subject, status, thread, output, usage, checks, warnings, error, started_at, ended_at } = step;
  const details = [
    subject !== 'default' && subject,
    started_at !== null && ended_at !== null && formatDuration(ended_at - started_at),
    usage.requests > 0 && `cost ${formatUsageCost(usage)}`,
    step.type !== 'trial' && step.failures > 0 && formatPlural(step.failures, 'failed try', 'failed tries'),
    step.interruptions > 0 && formatPlural(step.interruptions, 'interruption'),
  ];
  return (
    <li className="flex items-start gap-3 px-3 py-2">
      <span className="mt-px flex w-24 shrink-0">
        {step.type === 'trial' && status === 'completed' ? (
          <Badge tone="good">passed</Badge>
        ) : (
          <StatusBadge status={status} verified={step.type === 'agent' ? verified : undefined} />
        )}
      </span>
      <div className="min-w-0 flex-1 wrap-anywhere">
        <span className="font-medium">{label}</span>
        <span className="ml-2 text-xs text-soft">{details.filter(Boolean).join(' · ')}</span>
        {error && checks.length === 0 && (
          <p className="whitespace-pre-wrap text-soft">
            {error.message} {error.remedy}
          </p>
        )}
        {warnings.map((warning) => (
          <p key={warning} className="text-warn">
            {warning}
          </p>
        ))}
        {checks.map(({ what, passed, found }, index) => (
          <p key={index} className="flex items-start gap-1.5 text-soft">
            {passed ? (
              <Check aria-label="Passed" className="mt-0.75 text-good" />
            ) : (
              <X aria-label="Failed" className="mt-0.75 text-bad" />
            )}
            <span>
              {what}
              {found && <span className="text-ink"> · {found}</span>}
            </span>
          </p>
        ))}
      </div>
      {output && (
        <button
          type="button"
          className="link"
          onClick={() => showBody(owner, output, { title: label, description: 'Its output' })}
        >
          Output
        </button>
      )}
      {thread && (
        <Link to={{ screen: 'work', thread }} className="link">
          Thread
        </Link>
      )}
    </li>
  );
}
