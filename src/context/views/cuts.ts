// Cuts are computed once by a parser and cached. Applying them needs no parser and no scan of the text.
import type { LineRange } from '../../contracts/waybill.ts';
import { isAtLineEdge, toBuffer, isWhitespace, createLineNumberLookup, createLineOffsetLookup } from './lines.ts';
import { toInlineMarker, toCommentMarker, type Marker, MARKER_NAMES, formatMarker } from './markers.ts';
import { mergeRanges } from './ranges.ts';

/** A span of a file to hide, and the marker that may replace it. */
export interface HiddenSpan {
  start: number;
  end: number;
  marker: Marker;
}

type Cut = [startByte: number, endByte: number, firstLine: number, lastLine: number, marker: number];

/** JSON-serializable, and contains none of the file's text. */
export interface Cuts {
  lineCount: number;
  /** Sorted and non-overlapping. */
  hidden: Cut[];
}

/** Text longer than this always has more tokens than a marker. */
const ALWAYS_CUT_BYTES = 80;
/** Roughly one match for each token. */
const TOKEN = /[A-Z]?[a-z]{1,8}|[A-Z]{1,4}|\d{1,3}|[^\sA-Za-z\d]{1,3}/g;

/**
 * Replaces each cut with its marker, except for the lines in `keep`. `lines` lists the source lines that are shown in
 * full; the markers identify all others.
 */
export function applyCuts(
  utf8: Uint8Array,
  cuts: Cuts,
  keep: LineRange[] = [],
): { body: Uint8Array; lines: LineRange[]; cut: boolean } {
  const { hidden, lineCount } = keep.length > 0 ? excludeLinesFromCuts(utf8, cuts, keep) : cuts;
  if (hidden.length === 0) return { body: utf8, lines: lineCount > 0 ? [[1, lineCount]] : [], cut: false };

  const markers = hidden.map((cut) => formatMarker(MARKER_NAMES[cut[4]]!, cut[2], cut[3]));
  const size = hidden.reduce((sum, cut, index) => sum - (cut[1] - cut[0]) + markers[index]!.length, utf8.length);
  const body = Buffer.allocUnsafe(size);
  const lines: LineRange[] = [];
  let readOffset = 0;
  let writeOffset = 0;
  let line = 1;
  hidden.forEach(([start, end, first, last], index) => {
    body.set(utf8.subarray(readOffset, start), writeOffset);
    writeOffset += start - readOffset;
    writeOffset += body.write(markers[index]!, writeOffset, 'latin1');
    if (first > line) lines.push([line, first - 1]);
    readOffset = end;
    line = last + 1;
  });
  body.set(utf8.subarray(readOffset), writeOffset);
  if (line <= lineCount) lines.push([line, lineCount]);
  return { body, lines, cut: true };
}

/**
 * Converts sorted byte spans to cuts. Whitespace around a span is kept, so markers preserve indentation and line
 * endings.
 */
export function createCuts(utf8: Uint8Array, spans: HiddenSpan[]): Cuts {
  const bytes = toBuffer(utf8);
  const getLineNumber = createLineNumberLookup(bytes);
  const hidden: Cut[] = [];
  for (let { start, end, marker } of spans) {
    while (start < end && isWhitespace(bytes[start])) start++;
    while (start < end && isWhitespace(bytes[end - 1])) end--;
    if (start >= end) continue;
    if (!isAtLineEdge(bytes, end, 1)) marker = toInlineMarker(marker);
    const first = getLineNumber(start);
    const last = getLineNumber(end - 1);
    const savesTokens =
      end - start > ALWAYS_CUT_BYTES ||
      hasMoreTokens(bytes.toString('utf8', start, end), formatMarker(marker, first, last));
    if (savesTokens) hidden.push([start, end, first, last, MARKER_NAMES.indexOf(marker)]);
  }
  return { lineCount: bytes.length === 0 ? 0 : getLineNumber(bytes.length - 1), hidden };
}

function hasMoreTokens(text: string, marker: string): boolean {
  return text.length > marker.length && (text.match(TOKEN)?.length ?? 0) > marker.match(TOKEN)!.length;
}

/** Removes the lines in `keep` from `cuts`. */
function excludeLinesFromCuts(utf8: Uint8Array, cuts: Cuts, keep: LineRange[]): Cuts {
  const getLineOffset = createLineOffsetLookup(utf8);
  const keptSpans = mergeRanges(keep).map(([from, to]) => ({ start: getLineOffset(from), end: getLineOffset(to + 1) }));
  const spans: HiddenSpan[] = [];
  let firstKeptIndex = 0;
  for (const [cutStart, end, , , index] of cuts.hidden) {
    let start = cutStart;
    let marker = MARKER_NAMES[index]!;
    while (firstKeptIndex < keptSpans.length && keptSpans[firstKeptIndex]!.end <= start) firstKeptIndex++;
    for (
      let keptIndex = firstKeptIndex;
      keptIndex < keptSpans.length && keptSpans[keptIndex]!.start < end;
      keptIndex++
    ) {
      marker = toCommentMarker(marker);
      spans.push({ start, end: keptSpans[keptIndex]!.start, marker });
      start = keptSpans[keptIndex]!.end;
    }
    spans.push({ start, end, marker });
  }
  return createCuts(utf8, spans);
}
