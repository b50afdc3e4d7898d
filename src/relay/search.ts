import type { Page, Thread } from '../contracts/records.ts';
import type { MessageMatch } from '../contracts/ui/thread-list.ts';
import { findExcerpt } from '../store/search/excerpt.ts';
import { searchThreads, type SearchQuery } from '../store/search/search.ts';
import type { RelayReadContext } from './context.ts';
import { maskCredentials, maskTitle } from './redact.ts';

/**
 * Searches threads for a reader that may be an agent. A message is masked before its excerpt is cut, and it counts as a
 * match only if the masked text matches, so that a query cannot confirm a guess at a credential.
 */
export async function searchRedactedThreads(
  { store, project, redactor }: RelayReadContext,
  query: SearchQuery & { limit: number },
): Promise<Page<Thread & { match: MessageMatch | null }>> {
  const items: (Thread & { match: MessageMatch | null })[] = [];
  let [readCursor, lastItemCursor] = [query.cursor, ''];
  for (;;) {
    // Each batch is read completely, so that no statement stays open across an await.
    const hits = searchThreads(store, project.id, { ...query, cursor: readCursor })
      .take(query.limit + 1)
      .toArray();
    for (const { thread, message, cursor } of hits) {
      readCursor = cursor;
      const excerpt = message && findExcerpt(await maskCredentials(message.text, redactor), query.search);
      if (!excerpt && !findExcerpt(await maskTitle(thread.title, redactor), query.search)) continue;
      if (items.length === query.limit) return { items, cursor: lastItemCursor };
      items.push({ ...thread, match: excerpt && { seq: message.seq, role: message.role, ...excerpt } });
      lastItemCursor = cursor;
    }
    if (hits.length <= query.limit) return { items, cursor: null };
  }
}
