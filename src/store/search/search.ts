import { createUsageError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { getMessageText, type MessageState } from '../../contracts/messages.ts';
import type { Thread } from '../../contracts/records.ts';
import type { MessageMatch } from '../../contracts/ui/thread-list.ts';
import type { Store } from '../store.ts';
import { DOCUMENTS_PER_THREAD, TITLE_SEQ } from '../thread-index/documents.ts';
import { parseSearchQuery } from '../thread-index/terms.ts';

export interface SearchQuery {
  search: string;
  cursor?: string | null;
  source?: Thread['source'];
  /** Selects only the threads of automations. */
  automations?: boolean;
  /** Also searches the messages that were forgotten or undone. Removed messages never match. */
  inactive?: boolean;
}

export interface SearchHit {
  thread: Thread;
  /** Null if only the title matches. */
  message: (Pick<MessageMatch, 'seq' | 'role'> & { text: string }) | null;
  /** The cursor of the hits that follow this one. */
  cursor: string;
}

/** Advancing an open FTS5 cursor over this many rows costs about as much as one new query. */
const MAX_SKIPPED_ROWS = 100;

/** node:sqlite binds numbers as REAL, and FTS5 seeks only to an INTEGER rowid. */
const MATCH_SQL = `SELECT rowid AS id FROM search_index WHERE search_index MATCH ? AND rowid < CAST(? AS INTEGER)
  ORDER BY rowid DESC`;

/**
 * Yields each thread of `project` in which the title or one message contains all the words of the query. The most
 * recently created thread is first. The work is proportional to the threads consumed, not to the stored messages.
 */
export function* searchThreads(store: Store, project: string, query: SearchQuery): Generator<SearchHit> {
  const expression = buildMatchExpression(query.search);
  const states: MessageState[] = ['active', 'compacted', ...(query.inactive ? (['forgotten', 'undone'] as const) : [])];
  let upperBound = parseSearchCursor(query.cursor);
  let hasMore = expression !== '';
  while (hasMore) {
    hasMore = false;
    let skippedRowCount = 0;
    for (const { id } of store.db.iterate<{ id: number }>(MATCH_SQL, expression, upperBound)) {
      if (id >= upperBound) {
        if ((hasMore = ++skippedRowCount > MAX_SKIPPED_ROWS)) break;
        continue;
      }
      skippedRowCount = 0;
      const seq = id % DOCUMENTS_PER_THREAD;
      const thread = findDocumentThread(store, id, project, query);
      const message = thread && seq !== TITLE_SEQ ? store.messages.get(thread.id, seq) : undefined;
      if (message && !states.includes(message.state)) continue;
      upperBound = id - seq;
      if (!thread) continue;
      yield {
        thread,
        message: message ? { seq, role: message.role as MessageMatch['role'], text: getMessageText(message) } : null,
        cursor: `s${upperBound}`,
      };
    }
  }
}

function findDocumentThread(store: Store, id: number, project: string, query: SearchQuery): Thread | undefined {
  const row = store.db.get<{ id: string }>(
    'SELECT t.id FROM search_threads s JOIN threads t ON t.id = s.thread WHERE number = ? AND project = ?',
    Math.floor(id / DOCUMENTS_PER_THREAD),
    project,
  );
  const thread = row && store.threads.get(row.id);
  if (!thread || (query.source && thread.source !== query.source)) return undefined;
  return query.automations && !thread.automation ? undefined : thread;
}

/** A term contains no ASCII punctuation, so it cannot end its quoted phrase. */
function buildMatchExpression(search: string): string {
  if (search.length > LIMITS.threadSearchChars)
    throw createUsageError(
      'too_large',
      `The search text has ${search.length} characters, over the limit of ${LIMITS.threadSearchChars}.`,
    );
  return parseSearchQuery(search)
    .map(({ terms, isPrefix }) => `"${terms.join(' ')}"${isPrefix ? '*' : ''}`)
    .join(' ');
}

function parseSearchCursor(cursor: string | null | undefined): number {
  if (!cursor) return Number.MAX_SAFE_INTEGER;
  if (/^s\d{1,15}$/.test(cursor)) return Number(cursor.slice(1));
  throw createUsageError('bad_cursor', `The cursor ${JSON.stringify(cursor)} was not returned by a thread search.`);
}
