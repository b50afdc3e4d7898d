import type { UseQueryResult } from '@tanstack/react-query';
import { type ApiClient, type ResponseData, readJson } from '../api/client.ts';
import { getApiClient, useApiQuery } from '../api/query-client.ts';

type PathTokenCount = ResponseData<ApiClient['files']['weights']['$post']>[number];

const BATCH_SIZE = 100;
const STALE_TIME_MS = 30_000;

interface PendingRequest {
  thread: string | undefined;
  path: string;
  resolve(tokenCount: PathTokenCount): void;
  reject(error: unknown): void;
}

let pendingRequests: PendingRequest[] = [];
let isDraining = false;

/**
 * Queries the token count of a file or directory in the full view. Rows that mount together are batched into one
 * request, and only one request is in flight. A new `digest` triggers a recount.
 */
export function useTokenCount(
  thread: string | undefined,
  path: string,
  digest: string | null,
  enabled: boolean,
): UseQueryResult<PathTokenCount> {
  const load = (): Promise<PathTokenCount> =>
    new Promise((resolve, reject) => {
      pendingRequests.push({ thread, path, resolve, reject });
      if (!isDraining) setTimeout(drainRequests);
      isDraining = true;
    });
  return useApiQuery(['files', thread, 'weight', path, digest], load, {
    enabled,
    staleTime: STALE_TIME_MS,
    gcTime: STALE_TIME_MS,
  });
}

async function drainRequests(): Promise<void> {
  while (pendingRequests.length > 0) {
    // The newest requests are for the visible rows. Files go before directories, which take longer.
    const { thread, path } =
      pendingRequests.findLast((request) => !request.path.endsWith('/')) ?? pendingRequests.at(-1)!;
    const batch = pendingRequests
      .filter((request) => request.thread === thread && request.path.endsWith('/') === path.endsWith('/'))
      .slice(-BATCH_SIZE);
    pendingRequests = pendingRequests.filter((request) => !batch.includes(request));
    await readJson(
      getApiClient().files.weights.$post({ json: { thread, paths: batch.map((request) => request.path) } }),
    ).then(
      (tokenCounts) => batch.forEach((request, index) => request.resolve(tokenCounts[index]!)),
      (error: unknown) => batch.forEach((request) => request.reject(error)),
    );
  }
  isDraining = false;
}
