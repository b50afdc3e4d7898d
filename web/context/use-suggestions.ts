import { keepPreviousData, type UseQueryResult } from '@tanstack/react-query';
import { type ApiClient, type ResponseData, readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { useDebouncedValue } from '../lib/debounce.ts';
import { useRoute } from '../shell/router.ts';

const DEBOUNCE_MS = 250;
const INDEXING_POLL_INTERVAL_MS = 500;

export type Suggestions = ResponseData<ApiClient['search']['suggest']['$post']>;

/** Queries the `limit` best files for `task`. An empty task returns no files, and starts the index. */
export function useSuggestions(task: string, limit: number): UseQueryResult<Suggestions> {
  const { thread } = useRoute();
  const query = useDebouncedValue(task.trim(), DEBOUNCE_MS);
  return useApiQuery(
    ['fixed', 'suggestions', thread, query, limit],
    (api) => readJson(api.search.suggest.$post({ json: { thread, query, limit } })),
    {
      gcTime: 0,
      placeholderData: keepPreviousData,
      refetchInterval: ({ state }) => (state.data?.indexing ? INDEXING_POLL_INTERVAL_MS : false),
    },
  );
}

export function formatIndexProgress({ done, total }: NonNullable<Suggestions['indexing']>): string {
  return total > 0 ? `Indexing ${done.toLocaleString('en')} of ${total.toLocaleString('en')} files…` : 'Indexing…';
}
