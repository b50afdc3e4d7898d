import { ChartColumn, type LucideIcon, RefreshCw, Scissors, Shrink } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import type { RequestChange, RequestSummary } from '../../src/contracts/request.ts';
import { formatCount, formatPlural, formatUsageCost } from '../../src/contracts/text/format.ts';
import { readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { joinClassNames } from '../lib/class-names.ts';
import { Link } from '../shell/link.tsx';
import { useRoute } from '../shell/router.ts';
import { EmptyState, QueryView } from '../ui/states.tsx';

const MAX_BARS = 400;
const CHANGE_ICONS: Record<RequestChange['type'], LucideIcon> = {
  pruned: Scissors,
  rebuilt: RefreshCw,
  compacted: Shrink,
};

/** The size and cached share of each request of the open thread, with prunings, rebuilds and compactions marked. */
export function RequestChart(): ReactNode {
  const { thread } = useRoute();
  const query = useApiQuery(
    ['runs', thread, 'requests'],
    (api) => readJson(api.threads[':id'].requests.$get({ param: { id: thread ?? '' } })),
    { enabled: !!thread },
  );
  if (!thread || query.data?.requests.length === 0)
    return (
      <EmptyState icon={ChartColumn} title="No requests yet">
        Each request of the builtin agent is drawn here. Other agents do not report theirs.
      </EmptyState>
    );
  return (
    <QueryView query={query}>
      {({ requests }) => <RequestBars thread={thread} requests={requests.slice(-MAX_BARS)} />}
    </QueryView>
  );
}

function RequestBars({ thread, requests }: { thread: string; requests: RequestSummary[] }): ReactNode {
  const maxTokens = Math.max(1, ...requests.map(getRequestTokens));
  const scrollRef = useRef<HTMLOListElement>(null);
  useEffect(() => void scrollRef.current?.scrollTo({ left: scrollRef.current.scrollWidth }), [requests.length]);
  const changed = requests.filter(({ changes }) => changes.length > 0);
  return (
    <div className="flex flex-1 flex-col gap-3 p-4 text-xs text-soft">
      <p className="flex flex-wrap gap-x-3.5 gap-y-1 *:flex *:items-center *:gap-1.5">
        <span>
          <span className="size-2 rounded-xs bg-attached" />
          From the cache
        </span>
        <span>
          <span className="size-2 rounded-xs bg-pinned" />
          Not cached
        </span>
        {Object.entries(CHANGE_ICONS).map(([type, Icon]) => (
          <span key={type} className="capitalize">
            <Icon className="size-3!" />
            {type}
          </span>
        ))}
      </p>
      <div className="flex h-52 gap-2">
        <div className="flex flex-col justify-between pt-3 pb-5 text-right tabular-nums">
          <span>{formatCount(maxTokens)}</span>
          <span>0</span>
        </div>
        <ol ref={scrollRef} aria-label="Requests" className="flex min-w-0 flex-1 gap-0.5 overflow-x-auto">
          {requests.map((request) => (
            <li
              key={`${request.run} ${request.number}`}
              className={joinClassNames('flex max-w-10 min-w-3 flex-1', request.number === 1 && 'not-first:ml-1.5')}
            >
              <RequestBar thread={thread} request={request} maxTokens={maxTokens} />
            </li>
          ))}
        </ol>
      </div>
      <ul className="space-y-1 wrap-anywhere">
        {changed.toReversed().map(({ run, run_number, number, changes }) => (
          <li key={`${run} ${number}`}>
            <span className="text-ink">
              Run {run_number}, request {number}:
            </span>{' '}
            {changes.map(formatChange).join('; ')}
          </li>
        ))}
      </ul>
    </div>
  );
}

function RequestBar({
  thread,
  request,
  maxTokens,
}: {
  thread: string;
  request: RequestSummary;
  maxTokens: number;
}): ReactNode {
  const { run_number: run, number, kind, usage, changes } = request;
  const [tokens, cached] = [getRequestTokens(request), usage?.cache_read_tokens];
  const description = [
    `Run ${run}, request ${number}${kind === 'step' ? '' : ` (${kind})`}: ${formatCount(tokens)} tokens ${usage?.input_tokens ? 'reported' : 'estimated'}`,
    typeof cached === 'number' ? `${formatCount(cached)} cached` : 'cache unknown',
    ...(usage ? [`cost ${formatUsageCost(usage)}`] : []),
    ...changes.map(formatChange),
  ].join(', ');
  const Icon = changes[0] && CHANGE_ICONS[changes[0].type];
  return (
    <Link
      to={{ screen: 'work', thread, run, request: number, view: 'waybill' }}
      aria-label={description}
      title={description}
      className="flex min-w-0 flex-1 flex-col items-center hover:bg-paper"
    >
      <span className="h-5">{Icon && <Icon className="size-3! text-ink" />}</span>
      <span
        className={joinClassNames('relative w-full flex-1 border-b border-edge', kind === 'refresh' && 'opacity-45')}
      >
        <span
          className="absolute inset-x-0 bottom-0 rounded-t-xs bg-pinned"
          style={{ height: `${(100 * tokens) / maxTokens}%` }}
        />
        <span
          className="absolute inset-x-0 bottom-0 bg-attached"
          style={{ height: `${(100 * (cached ?? 0)) / maxTokens}%` }}
        />
      </span>
      <span className="h-5 leading-5">{number === 1 && run}</span>
    </Link>
  );
}

function getRequestTokens({ usage, size }: RequestSummary): number {
  return usage?.input_tokens ?? size.total_tokens;
}

function formatChange(change: RequestChange): string {
  if (change.type === 'rebuilt') return `rebuilt: ${change.reason}`;
  if (change.type === 'compacted') return `compacted ${formatPlural(change.count, 'message')}`;
  return `pruned ${formatPlural(change.count, 'tool result')} (${formatCount(change.tokens)} tokens)`;
}
