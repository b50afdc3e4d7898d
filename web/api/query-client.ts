import { type Query, QueryClient, useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { getCurrentRoute, useProject } from '../shell/router.ts';
import { showErrorToast } from '../ui/toast.tsx';
import { type ApiClient, createApiClient } from './client.ts';
import type { TopicKey } from './topics.ts';

export const queryClient: QueryClient = new QueryClient({
  // The server is on loopback, so it is reachable even when the browser is offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' } },
});

/** A topic followed by its parameters, usually a thread id. Events invalidate queries by key prefix. */
export type QueryKey = readonly [...TopicKey, ...unknown[]];

export function buildQueryKey(project: string, key: QueryKey): unknown[] {
  return [project, ...key];
}

/** Runs a query for the current project. The event stream invalidates it when its data changes. */
export function useApiQuery<T>(
  key: QueryKey,
  load: (api: ApiClient) => Promise<T>,
  options: Omit<UseQueryOptions<T>, 'queryKey' | 'queryFn'> = {},
): UseQueryResult<T> {
  const project = useProject();
  return useQuery({
    queryKey: buildQueryKey(project, key),
    queryFn: ({ signal }) => load(createApiClient(project, signal)),
    ...options,
  });
}

/** Returns an API client for the current project, for use in event handlers. */
export function getApiClient(): ApiClient {
  return createApiClient(getCurrentRoute().project);
}

/** Runs `mutation`. If it fails, shows an error toast and resolves to undefined. Its effects arrive as events. */
export function runMutation<T>(mutation: (api: ApiClient) => Promise<T>): Promise<T | undefined> {
  return mutation(getApiClient()).catch((error: unknown) => void showErrorToast(error));
}

const staleQueries = new WeakSet<Query>();

/**
 * Refetches the queries that match `queryKey`. A fetch in progress finishes first, so that a stream of events cannot
 * starve a query.
 */
export function refetchQueries(queryKey: unknown[]): void {
  for (const query of queryClient.getQueryCache().findAll({ queryKey })) {
    if (query.state.fetchStatus === 'fetching') staleQueries.add(query);
    else void queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true });
  }
}

queryClient.getQueryCache().subscribe(({ query }) => {
  if (query.state.fetchStatus === 'idle' && staleQueries.delete(query))
    queueMicrotask(() => refetchQueries([...query.queryKey]));
});
