import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import type { Thread } from '../../src/contracts/records.ts';
import { createApiClient, readJson } from '../api/client.ts';
import { buildQueryKey } from '../api/query-client.ts';
import { useProject } from './router.ts';
import type { ThreadListItem } from '../../src/contracts/ui/thread-list.ts';
import { useDebouncedValue } from '../lib/debounce.ts';

interface ThreadsQuery {
  data: ThreadListItem[] | undefined;
  /** Like `data`, but undefined while that is still the result of an earlier search. */
  currentData: ThreadListItem[] | undefined;
  error: Error | null;
  refetch(): unknown;
  loadMore(): void;
}

const SEARCH_DEBOUNCE_MS = 120;

/** Queries the user's or the automations' threads, or all that contain `text`, one page at a time. */
export function useThreads(text: string, automations = false): ThreadsQuery {
  const search = useDebouncedValue(text.trim(), SEARCH_DEBOUNCE_MS);
  const project = useProject();
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage, isPlaceholderData } = useInfiniteQuery({
    queryKey: buildQueryKey(project, ['threads', search, automations]),
    queryFn: ({ pageParam: cursor, signal }) =>
      readJson(
        createApiClient(project, signal).threads.$get({
          query: { search, cursor, automations: automations ? 'true' : undefined },
        }),
      ),
    initialPageParam: '',
    getNextPageParam: (page) => page.cursor,
    placeholderData: keepPreviousData,
  });
  const items = useMemo(() => data?.pages.flatMap((page) => page.items), [data]);
  return {
    data: items,
    currentData: isPlaceholderData || search !== text.trim() ? undefined : items,
    error,
    refetch,
    loadMore: () => void (hasNextPage && !isFetching && fetchNextPage()),
  };
}

export function getThreadTitle(thread: Pick<Thread, 'title'> | undefined): string {
  return thread?.title || 'New thread';
}
