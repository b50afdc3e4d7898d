// The traces contain file sizes and line counts from the history of yamadashy/repomix. Idle times and all text are
// synthetic.
import { readFileSync } from 'node:fs';

export interface EditTrace {
  file_bytes: number[];
  turns: { idle_s: number; edits: { file: number; added: number; removed: number }[] }[];
}

/** A large edit is split into hunks of this many lines, each of which adds its own context lines to a patch. */
const HUNK_LINES = 10;

export function loadEditTraces(): EditTrace[] {
  return JSON.parse(readFileSync(new URL('data/edit-traces.json', import.meta.url), 'utf8'));
}

export interface TextGenerator {
  /** Returns `count` unique lines of `LINE_BYTES` bytes. */
  generateLines(count: number): string[];
  applyEdit(lines: string[], change: { added: number; removed: number }): void;
}

export const LINE_BYTES = 40;

export function createTextGenerator(): TextGenerator {
  let lineCount = 0;
  let seed = 1;
  const nextRandomInt = (limit: number): number => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  const generateLines = (count: number): string[] =>
    Array.from(
      { length: count },
      () => `  const value${++lineCount} = next(state);`.padEnd(LINE_BYTES - 1, ';') + '\n',
    );
  return {
    generateLines,
    applyEdit(text, { added, removed }) {
      const hunkCount = Math.ceil(Math.max(added, removed) / HUNK_LINES);
      const getHunkLineCount = (count: number, hunk: number): number => Math.floor((count + hunk) / hunkCount);
      for (let hunk = 0; hunk < hunkCount; hunk++) {
        const removedCount = getHunkLineCount(removed, hunk);
        text.splice(
          nextRandomInt(Math.max(1, text.length - removedCount + 1)),
          removedCount,
          ...generateLines(getHunkLineCount(added, hunk)),
        );
      }
    },
  };
}
