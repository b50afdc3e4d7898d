import { createOperationError } from '../../contracts/errors.ts';
import type { Encoding } from '../../contracts/waybill.ts';
import { splitLines } from './diff.ts';
import { createNoMatchError, createMultipleMatchesError } from './match-errors.ts';
import { applySplices, type Splice } from './splice.ts';

export interface TextSource {
  bytes: Uint8Array;
  /** The decoded text, without a BOM. */
  text: string;
  encoding: Encoding;
}

export interface EditedText {
  bytes: Uint8Array;
  text: string;
}

const DIFF_TIMEOUT_MS = 1000;

const NEW_FILE_ENCODING: Encoding = {
  charset: 'utf-8',
  confidence: 'exact',
  bom: false,
  truncated: false,
  replacements: 0,
};

/** Replaces the exact text `edit.old`, treating LF and CRLF as equal. Bytes outside the change are preserved. */
export async function replaceText(
  source: TextSource,
  edit: { old: string; new: string; all?: boolean },
): Promise<EditedText> {
  const [text, oldText, replacement] = [normalizeToLf(source.text), normalizeToLf(edit.old), normalizeToLf(edit.new)];
  if (oldText === '')
    throw createOperationError('empty_match', 'The text to replace is empty.', 'Quote the lines next to the place.');
  if (oldText === replacement) {
    throw createOperationError(
      'no_change',
      'The old and the new text are the same. Edits keep the line ends that the file has.',
    );
  }
  const matchOffsets = findOccurrences(text, oldText);
  if (matchOffsets.length === 0) throw createNoMatchError(text, oldText, replacement);
  // A second match may overlap the first, as `aa` does in `aaa`.
  const secondOffset = edit.all ? -1 : text.indexOf(oldText, matchOffsets[0]! + 1);
  if (secondOffset !== -1)
    throw createMultipleMatchesError(text, matchOffsets.length > 1 ? matchOffsets : [...matchOffsets, secondOffset]);
  const changes = await computeSplices(oldText, replacement);
  const splices = matchOffsets.flatMap((position) =>
    changes.map(({ start, end, text }) => ({ start: position + start, end: position + end, text })),
  );
  return applySplices(source, mapSplicesToOriginal(source.text, splices));
}

/**
 * Replaces a file's whole text. Unchanged lines keep their bytes, and a missing final newline stays missing. A new file
 * is written verbatim as UTF-8.
 */
export async function rewriteText(source: TextSource | null, text: string): Promise<EditedText> {
  if (source === null || source.text === '') {
    const empty = source ?? { bytes: new Uint8Array(), text: '', encoding: NEW_FILE_ENCODING };
    return applySplices(empty, [{ start: 0, end: 0, text }]);
  }
  const before = normalizeToLf(source.text);
  let after = normalizeToLf(source.encoding.bom && !before.startsWith('\ufeff') ? text.replace(/^\ufeff/, '') : text);
  // Models usually append a final newline. It is treated as intentional only if it is the only change.
  if (!before.endsWith('\n') && after !== `${before}\n`) after = after.replace(/(?<!\n)\n$/, '');
  return applySplices(source, mapSplicesToOriginal(source.text, await computeSplices(before, after)));
}

function normalizeToLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

function findOccurrences(text: string, searchText: string): number[] {
  const starts = [];
  for (
    let position = text.indexOf(searchText);
    position !== -1;
    position = text.indexOf(searchText, position + searchText.length)
  )
    starts.push(position);
  return starts;
}

/**
 * Computes the minimal splices that turn `before` into `after`, so that lines quoted only for context are not modified.
 */
async function computeSplices(before: string, after: string): Promise<Splice[]> {
  const { diffArrays } = await import('diff');
  const parts = diffArrays(splitLines(before), splitLines(after), { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return splitSpliceByLine(before, { start: 0, end: before.length, text: after });
  const splices: Splice[] = [];
  let position = 0;
  for (const part of parts) {
    const text = part.value.join('');
    if ((part.added || part.removed) && splices.at(-1)?.end !== position)
      splices.push({ start: position, end: position, text: '' });
    if (part.added) splices.at(-1)!.text += text;
    else position += text.length;
    if (part.removed) splices.at(-1)!.end = position;
  }
  return splices.flatMap((splice) => splitSpliceByLine(before, splice));
}

/**
 * Pairs old lines with new ones, so that each changed line keeps its own line ending. The last pair includes the
 * remaining lines.
 */
function splitSpliceByLine(before: string, { start, end, text }: Splice): Splice[] {
  const [removed, added] = [splitLines(before.slice(start, end)), splitLines(text)];
  const pairCount = Math.max(0, Math.min(removed.length, added.length) - 1);
  const splices = removed.slice(0, pairCount).map((line, index) => {
    start += line.length;
    return { start: start - line.length, end: start, text: added[index]! };
  });
  return [...splices, { start, end, text: added.slice(pairCount).join('') }].map((splice) =>
    trimSplice(before, splice),
  );
}

/** Trims the common prefix and suffix of the old and new text, without splitting a surrogate pair. */
function trimSplice(before: string, { start, end, text }: Splice): Splice {
  const minLength = Math.min(end - start, text.length);
  let prefixLength = 0;
  while (prefixLength < minLength && before[start + prefixLength] === text[prefixLength]) prefixLength++;
  if (/[\ud800-\udbff]/.test(text[prefixLength - 1] ?? '')) prefixLength--;
  let suffixLength = 0;
  while (
    suffixLength < minLength - prefixLength &&
    before[end - 1 - suffixLength] === text[text.length - 1 - suffixLength]
  )
    suffixLength++;
  if (/[\udc00-\udfff]/.test(text[text.length - suffixLength] ?? '')) suffixLength--;
  return {
    start: start + prefixLength,
    end: end - suffixLength,
    text: text.slice(prefixLength, text.length - suffixLength),
  };
}

/**
 * Maps ordered `splices` from the LF-normalized form of `text` onto `text` itself. Inserted lines use the line ending
 * of the line that they are inserted into.
 */
function mapSplicesToOriginal(text: string, splices: Splice[]): Splice[] {
  let originalOffset = 0;
  let normalizedOffset = 0;
  const advanceTo = (offset: number) => {
    for (; normalizedOffset < offset; normalizedOffset++)
      originalOffset += text.startsWith('\r\n', originalOffset) ? 2 : 1;
    return originalOffset;
  };
  const lastNewline = text.lastIndexOf('\n');
  let newline = -1;
  return splices.map((splice) => {
    const [start, end] = [advanceTo(splice.start), advanceTo(splice.end)];
    if (newline < start) newline = start > lastNewline ? lastNewline : text.indexOf('\n', start);
    return { start, end, text: text[newline - 1] === '\r' ? splice.text.replaceAll('\n', '\r\n') : splice.text };
  });
}
