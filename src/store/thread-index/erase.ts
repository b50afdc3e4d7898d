import type { Database } from '../sqlite.ts';

/**
 * Removes the documents of `thread` from the index. FTS5's `secure-delete` erases their entries, but not the page keys
 * in `search_index_idx`, each of which is a prefix of a term. If a key remains that no other document has, the index is
 * rewritten.
 */
export function eraseThreadDocuments(db: Database, thread: string): void {
  const rows = db.all<{ terms: string }>('DELETE FROM search_documents WHERE thread = ? RETURNING terms', thread);
  if (rows.length === 0) return;
  db.exec(`INSERT INTO search_index (search_index) VALUES ('flush')`);
  const prefixes = new Set<string>();
  for (const term of new Set(rows.flatMap(({ terms }) => terms.split(' '))))
    for (let length = 1; length <= term.length; length++) prefixes.add(term.slice(0, length));
  // A key starts with the number of its prefix index, and may end in the middle of a UTF-8 sequence.
  const hasOrphanedKey = db
    .all<{ term: string }>('SELECT DISTINCT CAST(substr(term, 2) AS TEXT) AS term FROM search_index_idx')
    .map(({ term }) => (term ?? '').replace(/\ufffd+$/, ''))
    .some((key) => prefixes.has(key) && !db.get('SELECT 1 FROM search_index WHERE search_index MATCH ?', `"${key}"*`));
  if (!hasOrphanedKey) return;
  // `optimize` leaves a single segment unchanged, so a temporary document adds a second one.
  db.exec(`INSERT INTO search_index (rowid, terms) VALUES (0, 'X');
    INSERT INTO search_index (search_index) VALUES ('optimize');
    INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', 0, 'X')`);
}

/** VACUUM holds the write lock while it copies the store, so a larger store would stall the runs of other processes. */
const MAX_VACUUM_BYTES = 128 * 1024 * 1024;

/** Rewrites the file after a deletion. `secure_delete` misses the copies that a B-tree rebalance left in live pages. */
export function eraseUnusedBytes(db: Database): void {
  const { size } = db.get<{ size: number }>(
    'SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size',
  )!;
  if (size <= MAX_VACUUM_BYTES) db.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
}
