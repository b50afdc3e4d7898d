// A document is a thread's title or one of its messages. Its ID is `number * DOCUMENTS_PER_THREAD + seq`, so a thread's
// documents are one ID range, which a search can skip after the first match. Both are explicit primary keys, because
// VACUUM may renumber implicit rowids.
import { getMessageText, type MessageContent } from '../../contracts/messages.ts';
import type { Database } from '../sqlite.ts';
import { listTerms } from './terms.ts';

export const DOCUMENTS_PER_THREAD: number = 2 ** 26;
/** Message sequence numbers start at 1. */
export const TITLE_SEQ = 0;

/** Indexes what the user and the model said. Tool results, reasoning and file bodies are not indexed. */
export function indexMessage(db: Database, thread: string, seq: number, message: MessageContent): void {
  if (message.role === 'tool' || message.role === 'context') return;
  insertDocument(db, getDocumentId(db, thread, seq), thread, getMessageText(message));
}

/** Indexes all the messages of `thread`, which must have none in the index. */
export function indexThreadMessages(db: Database, thread: string): void {
  const rows = db.all<{ seq: number; content: string }>(
    `SELECT seq, content FROM messages WHERE thread = ? AND role NOT IN ('tool', 'context') ORDER BY seq`,
    thread,
  );
  for (const { seq, content } of rows) indexMessage(db, thread, seq, JSON.parse(content));
}

export function indexTitle(db: Database, thread: string, title: string): void {
  const id = getDocumentId(db, thread, TITLE_SEQ);
  db.run('DELETE FROM search_documents WHERE id = ?', id);
  insertDocument(db, id, thread, title);
}

function insertDocument(db: Database, id: number, thread: string, text: string): void {
  const { words, symbols } = listTerms(text);
  const terms = [...words, ...symbols].join(' ');
  if (!terms) return;
  db.run('INSERT INTO search_documents (id, thread, terms) VALUES (?, ?, ?)', id, thread, terms);
  // Not a trigger: its statement savepoint would make FTS5 write one segment for each document of a bulk insert.
  db.run('INSERT INTO search_index (rowid, terms) VALUES (CAST(? AS INTEGER), ?)', id, terms);
}

function getDocumentId(db: Database, thread: string, seq: number): number {
  const { number } =
    db.get<{ number: number }>('SELECT number FROM search_threads WHERE thread = ?', thread) ??
    db.get<{ number: number }>('INSERT INTO search_threads (thread) VALUES (?) RETURNING number', thread)!;
  return number * DOCUMENTS_PER_THREAD + seq;
}
