// Use cases on stored threads. The caller has already checked with `findThread` that a thread id is in its project.
import { createUsageError } from '../../contracts/errors.ts';
import type { Message } from '../../contracts/messages.ts';
import type { Page, Thread } from '../../contracts/records.ts';
import type { ThreadListItem } from '../../contracts/ui/thread-list.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { findExcerpt } from '../../store/search/excerpt.ts';
import { type SearchHit, searchThreads } from '../../store/search/search.ts';
import { getThreadTotals } from '../../store/search/thread-queries.ts';
import type { App } from '../app.ts';

/**
 * Lists a project's threads, most recently updated first, or with `search`, the matching ones, most recently created
 * first. Only a search or `automations` includes automation threads. Excerpts are not redacted, so they are for the user.
 */
export function listProjectThreads(
  { store }: App,
  projectId: string,
  query: { limit: number; search?: string; cursor?: string; automations?: boolean },
): Page<ThreadListItem> {
  const { limit, search = '' } = query;
  const buildItem = (thread: Thread, message?: SearchHit['message']): ThreadListItem => {
    const excerpt = message && findExcerpt(message.text, search);
    const match = excerpt ? { seq: message.seq, role: message.role, ...excerpt } : null;
    return { ...thread, ...getThreadTotals(store.db, thread.id), match };
  };
  if (search.trim() === '') {
    const { items, cursor } = store.threads.list(projectId, { ...query, own: true });
    return { items: items.map((thread) => buildItem(thread)), cursor };
  }
  const hits = searchThreads(store, projectId, { ...query, search, inactive: true })
    .take(limit + 1)
    .toArray();
  return {
    items: hits.slice(0, limit).map(({ thread, message }) => buildItem(thread, message)),
    cursor: hits.length > limit ? hits[limit - 1]!.cursor : null,
  };
}

export function renameThread(app: App, threadId: string, title: string): Thread {
  return app.store.threads.update(threadId, { title });
}

export function getThreadMessage(app: App, threadId: string, seq: number): Message {
  const message = app.store.messages.get(threadId, seq);
  if (!message) throw createUsageError('unknown_message', `Thread ${threadId} has no message ${seq}.`);
  return message;
}

/** Returns the last `limit` active messages, oldest first. */
export function listRecentMessages(app: App, threadId: string, limit: number): Message[] {
  return app.store.messages.listBefore(threadId, Number.MAX_SAFE_INTEGER, limit, 'active');
}

export function readThreadBody(app: App, threadId: string, digest: Digest): Uint8Array {
  return app.store.bodies.get(threadId, digest);
}
