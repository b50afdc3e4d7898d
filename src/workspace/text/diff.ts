const DIFF_TIMEOUT_MS = 1000;

/**
 * Creates a unified diff for display. A null `before` or `after` means that the file is absent. If diffing times out,
 * the result is a single replacement hunk.
 */
export async function createUnifiedDiff(path: string, before: string | null, after: string | null): Promise<string> {
  if (before === after) return '';
  const { structuredPatch } = await import('diff');
  const patch =
    before && after
      ? structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_TIMEOUT_MS })
      : undefined;
  const hunks = patch?.hunks ?? buildReplacementHunks(before ?? '', after ?? '');
  return [
    `--- ${before === null ? '/dev/null' : quoteDiffPath(`a/${path}`)}`,
    `+++ ${after === null ? '/dev/null' : quoteDiffPath(`b/${path}`)}`,
    ...hunks.flatMap((hunk) => [
      `@@ -${formatHunkRange(hunk.oldStart, hunk.oldLines)} +${formatHunkRange(hunk.newStart, hunk.newLines)} @@`,
      hunk.lines.join('\n'),
    ]),
    '',
  ].join('\n');
}

/** Splits `text` into lines, keeping the line endings. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function buildReplacementHunks(before: string, after: string) {
  const [removed, added] = [splitLines(before), splitLines(after)];
  const createLineFormatter = (sign: string) => (line: string) =>
    sign + (line.endsWith('\n') ? line.slice(0, -1) : `${line}\n\\ No newline at end of file`);
  const lines = [...removed.map(createLineFormatter('-')), ...added.map(createLineFormatter('+'))];
  if (lines.length === 0) return [];
  return [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }];
}

function formatHunkRange(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}

/** Quotes `path` if needed, so that a line break in it cannot be mistaken for a line of the diff. */
function quoteDiffPath(path: string): string {
  return /[\p{Cc}"\\]/u.test(path) ? JSON.stringify(path) : path;
}
