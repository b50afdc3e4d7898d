import type { CutView } from '../syntax.ts';
import { findLineEnd, type SkipSpan } from './prescan.ts';

/** The lexical rules for matching braces in a language with C-style comments. */
export interface BraceSyntax {
  /** A global regex that matches `{`, `}`, `;`, `//`, `/*` and the start of each literal. */
  delimiterPattern: RegExp;
  /**
   * Returns the offset after the literal or block comment that `opener` starts, or -1. Its content starts at `from`.
   */
  findEnd(text: string, opener: string, from: number): number;
  /** Returns whether `head`, the code from the last statement to a brace, looks like a function signature. */
  isFunctionHead(head: string): boolean;
}

const NEXT_LINE_COMMENT = /\n[ \t]*\/\//y;

/**
 * Returns the contents of comments and of probable function bodies. Returns an empty list if the braces are unbalanced.
 */
export function prescanBraces(
  { delimiterPattern, findEnd, isFunctionHead }: BraceSyntax,
  text: string,
  view: CutView,
): SkipSpan[] {
  const skips: SkipSpan[] = [];
  let [depth, headStart] = [0, 0];
  let body: { start: number; depth: number } | undefined;
  delimiterPattern.lastIndex = 0;
  for (let match = delimiterPattern.exec(text); match; match = delimiterPattern.exec(text)) {
    const [delimiter] = match;
    const from = delimiterPattern.lastIndex;
    let end = from;
    if (delimiter === '{') {
      if (!body && isFunctionHead(text.slice(headStart, match.index))) body = { start: from, depth };
      depth++;
    } else if (delimiter === '}') {
      if (--depth < 0) return [];
      if (body?.depth === depth) {
        if (body.start < match.index) skips.push([body.start, match.index, 'body']);
        body = undefined;
      }
    } else if (delimiter === '//') end = findLineCommentsEnd(text, from, view);
    else if (delimiter !== ';') end = findEnd(text, delimiter, from);
    if (end === -1) return [];

    const isComment = delimiter[0] === '/';
    const contentEnd = delimiter === '/*' ? end - 2 : end;
    if (isComment && !body && from < contentEnd) skips.push([from, contentEnd]);
    if (isComment || '{};'.includes(delimiter)) headStart = end;
    delimiterPattern.lastIndex = end;
  }
  return depth === 0 ? skips : [];
}

/**
 * Returns the end of a run of line comments. For an outline it stops after one line, since an outline keeps some
 * comments.
 */
function findLineCommentsEnd(text: string, from: number, view: CutView): number {
  for (let end = findLineEnd(text, from); ; end = findLineEnd(text, end + 1)) {
    NEXT_LINE_COMMENT.lastIndex = end;
    if (view === 'outline' || !NEXT_LINE_COMMENT.test(text)) return end;
  }
}
