import { useInfiniteQuery } from '@tanstack/react-query';
import { useEffect, useMemo, useRef } from 'react';
import type { TimelineEntry, TimelinePage } from '../../src/contracts/ui/timeline.ts';
import { createApiClient, readJson } from '../api/client.ts';
import { buildQueryKey, useApiQuery } from '../api/query-client.ts';
import { deltaStore } from '../api/deltas.ts';
import { useProject } from '../shell/router.ts';

export interface Timeline {
  /** The last page of the thread. */
  data: TimelinePage | undefined;
  error: Error | null;
  refetch(): unknown;
  /** All loaded entries, oldest first. */
  entries: TimelineEntry[];
  /** Loads the previous page. Null when there is none, or while one loads. */
  loadEarlier: (() => void) | null;
}

/**
 * Queries a thread's timeline. The last page is refetched as it grows; earlier pages change only when history is
 * edited.
 */
export function useTimeline(thread: string | undefined): Timeline {
  const project = useProject();
  const param = { id: thread ?? '' };
  const start = useRef<string>(undefined);
  const { data, error, refetch } = useApiQuery(
    ['timeline', thread],
    async (api) => {
      const page = await readJson(api.threads[':id'].timeline.$get({ param, query: { from: start.current } }));
      start.current = page.start;
      return page;
    },
    { enabled: !!thread, gcTime: 0 },
  );
  const history = useInfiniteQuery({
    queryKey: buildQueryKey(project, ['history', thread, data?.start]),
    queryFn: ({ pageParam: before, signal }) =>
      readJson(createApiClient(project, signal).threads[':id'].timeline.$get({ param, query: { before } })),
    initialPageParam: data?.start,
    getNextPageParam: (page) => (page.has_earlier ? page.start : null),
    enabled: data?.has_earlier === true,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });

  const event = data?.event;
  useEffect(() => deltaStore.set(deltaStore.get().filter((delta) => delta.event > (event ?? 0))), [event]);

  const { data: pages, hasNextPage, isFetching, isError, fetchNextPage } = history;
  const olderEntries = useMemo(() => pages?.pages.toReversed().flatMap((page) => page.entries) ?? [], [pages]);
  const tail = data?.entries;
  return {
    data,
    error,
    refetch,
    entries: useMemo(() => olderEntries.concat(tail ?? []), [olderEntries, tail]),
    loadEarlier: hasNextPage && !isFetching && !isError ? () => void fetchNextPage() : null,
  };
}
