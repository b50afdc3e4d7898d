import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount, formatReportedCount, formatUsageCost } from '../../src/contracts/text/format.ts';
import { addUsage, EMPTY_USAGE, type Usage } from '../../src/contracts/model.ts';
import { useRuns } from '../api/queries.ts';
import { Link } from '../shell/link.tsx';
import { useRoute } from '../shell/router.ts';
import { DescriptionItem } from '../ui/badge.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';

const MAX_AXIS_LABELS = 20;

/** Each run's input tokens as the provider reported them, split into cached and uncached. */
export function CacheChart(): ReactNode {
  const { thread } = useRoute();
  const query = useRuns(thread);
  const empty = (
    <EmptyState icon={ChartColumn} title="No figures yet">
      Once a thread has run, this shows how much of each run came from the provider’s cache.
    </EmptyState>
  );
  if (!thread) return empty;
  return (
    <QueryView query={query}>
      {(allRuns) => {
        const runs = allRuns.filter(({ usage }) => usage.requests > 0);
        if (runs.length === 0) return empty;
        const total = runs.map(({ usage }) => usage).reduce(addUsage, EMPTY_USAGE);
        const maxInputTokens = Math.max(1, ...runs.map(({ usage }) => usage.input_tokens ?? 0));
        const labelInterval = Math.ceil(runs.length / MAX_AXIS_LABELS);
        return (
          <div className="flex flex-1 flex-col gap-4 p-4">
            <dl className="flex gap-8">
              <DescriptionItem name="From the cache">
                <Swatch look="bg-attached" />
                {formatReportedCount(total.cache_read_tokens)}
              </DescriptionItem>
              <DescriptionItem name="Paid in full">
                <Swatch look="bg-pinned" />
                {formatReportedCount(getUncachedTokens(total))}
              </DescriptionItem>
              <DescriptionItem name="Cost">{formatUsageCost(total)}</DescriptionItem>
              <DescriptionItem name="Source" className="ml-auto">
                Input tokens as reported, runs {runs[0]?.number}–{runs.at(-1)?.number}
              </DescriptionItem>
            </dl>
            <div className="flex min-h-32 flex-1 gap-2">
              <div className="flex flex-col justify-between pb-5 text-right text-xs text-soft tabular-nums">
                <span>{formatCount(maxInputTokens)}</span>
                <span>0</span>
              </div>
              <div className="flex flex-1 gap-1 border-t border-dashed">
                {runs.map(({ number, usage }, index) => {
                  const description = `Run ${number}: ${formatReportedCount(usage.cache_read_tokens)} cached, ${formatReportedCount(getUncachedTokens(usage))} paid, cost ${formatUsageCost(usage)}`;
                  return (
                    <Link
                      key={number}
                      to={{ screen: 'work', thread, run: number }}
                      aria-label={description}
                      title={description}
                      className="flex max-w-16 min-w-0 flex-1 flex-col hover:bg-paper"
                    >
                      <span className="relative flex-1 border-b border-edge">
                        <span
                          className="absolute inset-x-0 bottom-0 rounded-t-xs bg-pinned"
                          style={{ height: `${((usage.input_tokens ?? 0) / maxInputTokens) * 100}%` }}
                        />
                        <span
                          className="absolute inset-x-0 bottom-0 bg-attached"
                          style={{ height: `${((usage.cache_read_tokens ?? 0) / maxInputTokens) * 100}%` }}
                        />
                      </span>
                      <span className="h-5 text-center text-xs leading-5 text-soft">
                        {index % labelInterval === 0 && number}
                      </span>
                    </Link>
                  );
                })}
              </div>
            </div>
          </div>
        );
      }}
    </QueryView>
  );
}

function Swatch({ look: className }: { look: string }): ReactNode {
  return <span className={`mr-1.5 inline-block size-2 rounded-xs ${className}`} />;
}

function getUncachedTokens({ input_tokens: input, cache_read_tokens: cached }: Usage): number | null {
  return input === null ? null : input - (cached ?? 0);
}
