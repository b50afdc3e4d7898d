// Re-reading a file returns only the changed lines. They are verbatim, which any model can use, unlike a diff.
import type { LineRange } from '../../contracts/waybill.ts';
import { createFrame } from '../../context/compose/render.ts';
import { splitLines } from '../../workspace/text/diff.ts';
import { computeDigest } from '../../util/digest.ts';

/** The unchanged lines on each side, which let the model locate the change. */
const CONTEXT_LINES = 3;
/** Diff time is quadratic in this value, and more lines would not fit in one result. */
const MAX_CHANGED_LINES = 2000;

/**
 * Renders, in frames, the line ranges of `text` that replace lines of `previousText`. Returns null if they differ by
 * more than `MAX_CHANGED_LINES`.
 */
export async function renderChangedLines(path: string, previousText: string, text: string): Promise<string | null> {
  const { structuredPatch } = await import('diff');
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_CHANGED_LINES };
  const hunks = structuredPatch('', '', previousText, text, '', '', options)?.hunks;
  if (!hunks) return null;

  const lines = splitLines(text);
  return hunks
    .map(({ oldStart, oldLines, newStart, newLines }) => {
      const range: LineRange = [newStart, newStart + newLines - 1];
      const body = lines.slice(newStart - 1, range[1]).join('');
      const { open, close } = createFrame(
        { kind: 'file', id: path, role: 'data', view: 'range', lines: [range], digest: computeDigest(body) },
        { replaces: `lines ${oldStart}-${oldStart + oldLines - 1}` },
      );
      return open + body + close;
    })
    .join('');
}
