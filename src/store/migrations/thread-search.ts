import { indexThreadMessages, indexTitle } from '../thread-index/documents.ts';
import type { Database } from '../sqlite.ts';

/**
 * `terms` is already tokenized, so the ASCII tokenizer only splits it at spaces. Without an index for a prefix's length,
 * FTS5 reads all the matches of that prefix before it returns the first. `secure-delete` removes a deleted document's
 * entries from the index pages; by default they stay until a merge.
 */
const THREAD_SEARCH_SCHEMA = `
CREATE TABLE search_threads (
  number INTEGER PRIMARY KEY, thread TEXT NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE
);
CREATE TABLE search_documents (
  id INTEGER PRIMARY KEY, thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, terms TEXT NOT NULL
);
CREATE INDEX search_documents_by_thread ON search_documents (thread);
CREATE VIRTUAL TABLE search_index USING fts5 (
  terms, content = search_documents, content_rowid = id, columnsize = 0, tokenize = ascii,
  prefix = '2 3 4 5 6 7 8 9 10 11 12'
);
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER delete_search_entries AFTER DELETE ON search_documents
BEGIN INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', OLD.id, OLD.terms); END;

CREATE INDEX threads_by_parent ON threads (data ->> 'forked_from');
CREATE INDEX run_costs ON runs (thread, data ->> '$.usage.cost_usd');
`;

/** Creates the full-text index and the indexes for thread lists, and indexes the existing threads. */
export function addThreadSearch(db: Database): void {
  // Segment merges free pages that contain terms, which must not outlive their thread.
  db.exec('PRAGMA secure_delete = ON');
  db.exec(THREAD_SEARCH_SCHEMA);
  const threads = db.all<{ id: string; title: string }>(
    `SELECT id, title FROM threads ORDER BY data ->> 'created_at', rowid`,
  );
  for (const { id, title } of threads) {
    indexTitle(db, id, title);
    indexThreadMessages(db, id);
  }
}
