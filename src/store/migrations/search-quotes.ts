import type { FileQuote } from '../../contracts/messages.ts';
import type { Database } from '../sqlite.ts';

const SELECT_SEARCH_RESULTS = `SELECT rowid, content ->> 'text' AS text FROM messages
  WHERE role = 'tool' AND content ->> 'name' = 'search'`;

/** Adds `quotes` to the search results of format 1, which named their files only in `path:line:text` rows. */
export function addSearchQuotes(db: Database): void {
  for (const { rowid, text } of db.all<{ rowid: number; text: string }>(SELECT_SEARCH_RESULTS)) {
    const matchesByPath = Map.groupBy(text.matchAll(/^(.+?):(\d+):/gm), ([, path]) => path!);
    const quotes = [...matchesByPath].map(([path, matches]): FileQuote => ({
      path,
      source_digest: null,
      lines: matches.map(([, , line]) => [Number(line), Number(line)]),
    }));
    db.run(
      `UPDATE messages SET content = json_set(content, '$.quotes', json(?)) WHERE rowid = ?`,
      JSON.stringify(quotes),
      rowid,
    );
  }
}
