import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../src/contracts/records.ts';
import { formatCount } from '../../src/contracts/text/format.ts';
import type { Waybill } from '../../src/contracts/waybill.ts';
import { navigate } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';

const PARTS = [
  ['system_tokens', 'Prompt', 'bg-edge'],
  ['tools_tokens', 'Tools', 'bg-soft'],
  ['context_tokens', 'Context', 'bg-pinned'],
  ['history_tokens', 'History', 'bg-cool'],
] as const;

/** The size of a whole request against the model's window. For a `run`, it can step through the run's requests. */
export function RequestSizeSummary({
  request,
  run,
}: {
  request: NonNullable<Waybill['request']>;
  run?: Run;
}): ReactNode {
  const { total_tokens: total, window_tokens: window, number, count = 0, reported_tokens: reported } = request;
  const showRequest = (target: number): void =>
    navigate({ thread: run!.thread, run: run!.number, request: target, view: 'waybill' }, 'replace');
  return (
    <section aria-label="The whole request" className="space-y-1.5 text-xs">
      <div className="flex h-6 items-center gap-1">
        <h2 className="caption">{number ? `Request ${number} of ${count}` : 'The whole request'}</h2>
        {run && number && count > 1 && (
          <>
            <Button
              small
              variant="quiet"
              icon={ChevronLeft}
              label="Previous request"
              disabled={number === 1}
              onClick={() => showRequest(number - 1)}
            />
            <Button
              small
              variant="quiet"
              icon={ChevronRight}
              label="Next request"
              disabled={number === count}
              onClick={() => showRequest(number + 1)}
            />
          </>
        )}
        <p className="ml-auto whitespace-nowrap text-soft" title="Waybill’s estimate, in tokens">
          <span className="text-ink tabular-nums">{formatCount(total)}</span>
          {window === null ? ', window unknown' : ` of ${formatCount(window)} window`}
        </p>
      </div>
      <div className="flex h-1.5 gap-px overflow-hidden rounded-full bg-wash">
        {PARTS.map(([key, , className]) => (
          <span
            key={key}
            className={className}
            style={{ width: `${(100 * request[key]) / Math.max(window ?? 0, total, 1)}%` }}
          />
        ))}
      </div>
      <p className="flex flex-wrap gap-x-3.5 gap-y-0.5 text-soft">
        {PARTS.map(([key, title, className]) => (
          <span key={key} className="flex items-center gap-1.5">
            <span className={`size-2 rounded-xs ${className}`} />
            {title} <span className="text-ink tabular-nums">{formatCount(request[key])}</span>
          </span>
        ))}
        {typeof reported === 'number' && <span>The provider reported {formatCount(reported)}</span>}
      </p>
    </section>
  );
}
