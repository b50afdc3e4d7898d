// The queries that several screens read.
import { useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { convertErrorToProblem } from '../../src/contracts/errors.ts';
import type { EffectiveInstructions } from '../../src/contracts/instructions.ts';
import type { Thread } from '../../src/contracts/records.ts';
import { type ApiClient, createApiClient, type ResponseData, readJson } from './client.ts';
import { useApiQuery } from './query-client.ts';

const FILE_LIST_STALE_TIME_MS = 10_000;

export type SessionInfo = ResponseData<ApiClient['session']['$get']>;
export type Inbox = ResponseData<ApiClient['inbox']['$get']>;
export type Definitions = ResponseData<ApiClient['project']['definitions']['$get']>;

export const SESSION_QUERY = {
  queryKey: ['session'],
  queryFn: () => readJson(createApiClient(undefined).session.$get()),
} satisfies UseQueryOptions<SessionInfo>;

export function useSession(): UseQueryResult<SessionInfo> {
  return useQuery({ ...SESSION_QUERY, refetchOnMount: false });
}

export function useThread(id: string | undefined): UseQueryResult<Thread> {
  return useApiQuery(['thread', id], (api) => readJson(api.threads[':id'].$get({ param: { id: id ?? '' } })), {
    enabled: !!id,
  });
}

/** Returns whether thread `id` does not exist in this project. */
export function useIsThreadMissing(id: string | undefined): boolean {
  const { error } = useThread(id);
  return error !== null && ['unknown_thread', 'other_project'].includes(convertErrorToProblem(error).code);
}

/** Requests change events for the workspace of `thread`. The request is repeated when the thread's workspace changes. */
export function useWorkspaceWatch(thread: Thread | undefined): void {
  useApiQuery(['fixed', 'watch', thread?.worktree?.root ?? thread?.home], (api) =>
    readJson(api.files.watch.$post({ json: { thread: thread?.id } })),
  );
}

export function useInbox(): UseQueryResult<Inbox> {
  return useApiQuery(['inbox'], (api) => readJson(api.inbox.$get()));
}

export function useDefinitions(thread?: string): UseQueryResult<Definitions> {
  return useApiQuery(['definitions', thread], (api) => readJson(api.project.definitions.$get({ query: { thread } })));
}

export function useInstructions(thread?: string): UseQueryResult<EffectiveInstructions> {
  return useApiQuery(['instructions', thread], (api) =>
    readJson(api.project['effective-instructions'].$get({ query: { thread } })),
  );
}

/** Queries the sorted paths of all files in the workspace. */
export function useFileList(thread: string | undefined, enabled = true): UseQueryResult<string[]> {
  return useApiQuery(['files', thread], (api) => readJson(api.files.$get({ query: { thread } })), {
    enabled,
    staleTime: FILE_LIST_STALE_TIME_MS,
  });
}

export function useRuns(
  thread: string | undefined,
): UseQueryResult<ResponseData<ApiClient['threads'][':id']['runs']['$get']>> {
  return useApiQuery(
    ['runs', thread],
    (api) => readJson(api.threads[':id'].runs.$get({ param: { id: thread ?? '' } })),
    {
      enabled: !!thread,
    },
  );
}

export type AdmittedRun = ResponseData<ApiClient['runs'][':ref']['$get']>;

/** Queries a run with its waybill, which describes request number `request`, or else the last one. */
export function useAdmittedRun(
  thread: string | undefined,
  number: number | undefined,
  request?: number,
): UseQueryResult<AdmittedRun> {
  return useApiQuery(
    ['admitted', thread, number, request],
    (api) =>
      readJson(
        api.runs[':ref'].$get({ param: { ref: String(number) }, query: { thread, request: request?.toString() } }),
      ),
    {
      enabled: !!thread && !!number,
      structuralSharing: false,
      // While another request of the same run loads, its controls keep their position and the focus.
      placeholderData: (previous) =>
        previous?.run.thread === thread && previous?.run.number === number ? previous : undefined,
    },
  );
}
