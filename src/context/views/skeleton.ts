import { decodeUtf8 } from '../../util/utf8.ts';
import { type Cuts, createCuts, type HiddenSpan } from './cuts.ts';
import { isAtLineEdge, isBlank, LF } from './lines.ts';
import { createByteOffsetLookup } from './offsets.ts';
import type { CutView } from './syntax.ts';
import { loadSyntaxAnalyzer } from './syntax-loader.ts';

/** Comments that change what the code means, or that declare something. */
const DIRECTIVE =
  /^(?:#!|\/\/go:|\/\/export |\/\/ \+build |\/\/\/\s*<(?:reference|amd-)|# (?:frozen_string_literal|typed):|\/\/ ?(?:swift-tools-version|@dart\b|@flow\b|> using ))|@(?:typedef|callback|import|jsx\w*)\s/;

/** Finds the cuts for `view`, or returns the reason why the file does not support it. */
export async function findCuts(
  path: string,
  utf8: Uint8Array,
  view: CutView,
): Promise<{ cuts: Cuts } | { unsupported: string }> {
  const syntax = await loadSyntaxAnalyzer(path);
  if (!syntax) return { unsupported: `No ${view} for this type of file.` };
  const text = decodeUtf8(utf8);
  const hideable = await syntax.findHideableSpans(text, view);
  if ('unsupported' in hideable) return hideable;

  const comments = new Set(hideable.comments.filter(({ start, end }) => !DIRECTIVE.test(text.slice(start, end))));
  const getByteOffset = createByteOffsetLookup(text, utf8);
  const spans: HiddenSpan[] = [];
  let lastComment: HiddenSpan | undefined;
  for (const original of filterOutermostSpans([...hideable.bodies, ...comments])) {
    const span = { start: getByteOffset(original.start), end: getByteOffset(original.end), marker: original.marker };
    if (!comments.has(original)) spans.push(span);
    else if (lastComment && continuesCommentRun(utf8, lastComment, span)) lastComment.end = span.end;
    else if (!separatesCode(utf8, span)) spans.push((lastComment = span));
  }
  if (hidesEverything(utf8, spans)) return { unsupported: 'It contains only comments, so its outline would be empty.' };
  const cuts = createCuts(utf8, spans);
  return cuts.hidden.length === 0 && hideable.syntaxError ? hideable.syntaxError : { cuts };
}

function filterOutermostSpans(spans: HiddenSpan[]): HiddenSpan[] {
  let coveredEnd = 0;
  return spans
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter((span) => {
      if (span.start < coveredEnd || span.end <= span.start) return false;
      coveredEnd = span.end;
      return true;
    });
}

/** Returns whether `comment` continues `run`. Consecutive comments share one marker. */
function continuesCommentRun(utf8: Uint8Array, run: HiddenSpan, comment: HiddenSpan): boolean {
  return run.marker === comment.marker && isBlank(utf8, run.end, comment.start) && endsLine(utf8, comment);
}

/** Returns whether `comment` contains the only newline between two pieces of code, which may terminate a statement. */
function separatesCode(utf8: Uint8Array, comment: HiddenSpan): boolean {
  const { start, end } = comment;
  return !endsLine(utf8, comment) && !isAtLineEdge(utf8, start, -1) && utf8.subarray(start, end).includes(LF);
}

/** Returns whether the span ends its line. Some grammars include the newline in a comment. */
function endsLine(utf8: Uint8Array, { end }: HiddenSpan): boolean {
  return utf8[end - 1] === LF || isAtLineEdge(utf8, end, 1);
}

function hidesEverything(utf8: Uint8Array, spans: HiddenSpan[]): boolean {
  return (
    spans.length > 0 &&
    spans.every((span, index) => isBlank(utf8, spans[index - 1]?.end ?? 0, span.start)) &&
    isBlank(utf8, spans.at(-1)!.end, utf8.length)
  );
}
