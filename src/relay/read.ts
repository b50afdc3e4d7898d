import { createUsageError, createRefusalError, WaybillError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Thread } from '../contracts/records.ts';
import type { ThreadList, ThreadPage, ThreadSummary } from '../contracts/relay.ts';
import { interruptOrphanedRuns } from '../runs/finalize.ts';
import {
  isNativeThreadId,
  listUnadoptedThreads,
  NATIVE_CURSOR_PREFIX,
  readNativeThreadStatus,
  createNoAdapterProblem,
  readNativeThreadPage,
} from './native-threads.ts';
import type { RelayReadContext } from './context.ts';
import { maskTitle, takeNewestWithinLimit, toRelayMessage } from './redact.ts';
import { searchRedactedThreads } from './search.ts';
import type { SearchQuery } from '../store/search/search.ts';
import { getThreadTotals } from '../store/search/thread-queries.ts';

export interface RelayQuery {
  source?: Thread['source'];
  limit?: number;
  cursor?: string | null;
  /** Leaves the threads of automations out of a list, except those that own a worktree. */
  own?: boolean;
}

export type RelayListQuery = RelayQuery & Partial<SearchQuery>;

/** Lists threads, most recently updated first. With the source `codex`, threads started outside Waybill follow. */
export async function listThreads(context: RelayReadContext, query: RelayListQuery): Promise<ThreadList> {
  const { source, cursor, automations } = query;
  const search = query.search?.trim();
  const limit = validatePageSize(query.limit);
  if (source === 'codex' && cursor?.startsWith(NATIVE_CURSOR_PREFIX))
    return listUnadoptedThreads(context, limit, cursor);

  interruptOrphanedRuns(context.store);
  const page = search
    ? await searchRedactedThreads(context, { ...query, search, limit })
    : context.store.threads.list(context.project.id, { ...query, limit });
  const storedThreads = {
    threads: await Promise.all(page.items.map((thread) => buildThreadSummary(context, thread))),
    cursor: page.cursor,
  };
  if (page.cursor || source === undefined || source === 'waybill') return storedThreads;
  if (!context.findRunner(source)) {
    if (storedThreads.threads.length === 0 && !cursor)
      throw new WaybillError('refused', createNoAdapterProblem(source));
    return { ...storedThreads, notice: createNoAdapterProblem(source) };
  }
  if (source === 'acp' || search || automations) return storedThreads;
  if (storedThreads.threads.length === limit) return { ...storedThreads, cursor: NATIVE_CURSOR_PREFIX };
  const native = await listUnadoptedThreads(context, limit - storedThreads.threads.length, NATIVE_CURSOR_PREFIX);
  return { threads: [...storedThreads.threads, ...native.threads], cursor: native.cursor };
}

export async function getThreadStatus(
  context: RelayReadContext,
  id: string,
  source?: Thread['source'],
): Promise<ThreadSummary> {
  const thread = findStoredThread(context, id, source);
  return thread ? buildThreadSummary(context, thread) : readNativeThreadStatus(context, id);
}

/** Reads one page of the active messages. Removed, forgotten and undone messages are excluded. */
export async function readThread(
  context: RelayReadContext,
  id: string,
  { source, cursor, chars = LIMITS.relayReadChars, ...query }: RelayQuery & { chars?: number },
): Promise<ThreadPage> {
  const limit = validatePageSize(query.limit);
  const thread = findStoredThread(context, id, source);
  if (thread?.id !== id) {
    // Only Codex has the messages from before the thread was adopted.
    const page = await readNativeThreadPage(context, id, { limit, cursor, chars });
    return thread ? { ...page, thread: await buildThreadSummary(context, thread) } : page;
  }
  if (cursor && !/^\d{1,15}$/.test(cursor))
    throw createUsageError('bad_cursor', `The cursor is not a message id of thread ${id}.`);
  const stored = context.store.messages.listBefore(id, Number(cursor || Number.MAX_SAFE_INTEGER), limit + 1, 'active');
  const messages = await takeNewestWithinLimit(stored.slice(-limit).map(toRelayMessage), context.redactor, chars);
  return {
    thread: await buildThreadSummary(context, thread),
    messages,
    cursor: messages.length < stored.length ? messages[0]!.id : null,
  };
}

/**
 * Returns the project's thread with this `id`, or the thread that adopted it. Returns null for an unadopted Codex
 * thread.
 */
export function findStoredThread(context: RelayReadContext, id: string, source?: Thread['source']): Thread | null {
  const { store, project } = context;
  const storedId = isNativeThreadId(id) ? store.receipts.findAdoptingThread(id) : id;
  if (storedId !== undefined) interruptOrphanedRuns(store, storedId);
  const thread = storedId === undefined ? null : store.threads.require(storedId);
  if (thread && thread.project !== project.id)
    throw createRefusalError(
      'other_project',
      `Thread ${id} belongs to another project, and the relay stays within one.`,
    );
  const actualSource = thread?.source ?? 'codex';
  if (source && source !== actualSource)
    throw createRefusalError('other_source', `The source of thread ${id} is ${actualSource}, not ${source}.`);
  return thread;
}

export function findActiveRunId({ store }: Pick<RelayReadContext, 'store'>, thread: string): string | null {
  return store.runs.listUnfinished(thread).find((run) => run.status === 'running')?.id ?? null;
}

async function buildThreadSummary(
  context: RelayReadContext,
  thread: Thread & Pick<ThreadSummary, 'match'>,
): Promise<ThreadSummary> {
  const { id, revision, status, source, updated_at, forked_from, automation, match } = thread;
  const details = { ...getThreadTotals(context.store.db, id), forked_from, automation, match };
  const run = status === 'idle' ? null : findActiveRunId(context, id);
  return {
    id,
    title: await maskTitle(thread.title, context.redactor),
    revision,
    status,
    source,
    run,
    updated_at,
    ...details,
  };
}

function validatePageSize(limit: number = LIMITS.relayDefaultPageSize): number {
  if (Number.isInteger(limit) && limit >= 1 && limit <= LIMITS.relayMaxPageSize) return limit;
  throw createUsageError(
    'bad_limit',
    `limit must be an integer from 1 to ${LIMITS.relayMaxPageSize}; got ${limit}.`,
    'Use the cursor for more.',
  );
}
