import type { CutView } from '../syntax.ts';
import { findLineEnd, findLiteralEnd, type SkipSpan } from './prescan.ts';

const DELIMITER = /[\n"'#\\()[\]{}]/g;
const NEXT_CODE = /[^ \t\f\r\n]/g;
const DEF = /(?:async[ \t]+)?def[ \t]/y;
const STRING = /[a-zA-Z]{0,2}["'(]/y;

const COLLECTION_ASSIGNMENT = /\w+ = [([{]/y;
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

/**
 * Returns the statements of each function, and the contents of docstrings and collection literals. Returns an empty
 * list if a bracket or string is unclosed.
 */
export function prescanPython(text: string, view: CutView): SkipSpan[] {
  const skips: SkipSpan[] = [];
  let def: { indent: number; statements: number; skip?: SkipSpan } | undefined;
  for (let end = 0; ;) {
    NEXT_CODE.lastIndex = end;
    if (!NEXT_CODE.test(text)) return skips;
    const start = NEXT_CODE.lastIndex - 1;
    if (text[start] === '#') {
      end = findLineEnd(text, start);
      continue;
    }
    end = findStatementEnd(text, start);
    if (end === -1) return [];

    const indent = start - Math.max(text.lastIndexOf('\n', start), text[start - 1] === '\f' ? start - 1 : -1);
    if (def && indent <= def.indent) def = undefined;
    if (def?.skip) def.skip[1] = end;
    else if (def && (def.statements++ > 0 || !matchesAtOffset(STRING, text, start)))
      skips.push((def.skip = [start, end]));
    else if (!def && matchesAtOffset(DEF, text, start)) def = { indent, statements: 0 };
    else {
      const content = findLiteralContent(text, start, text[end - 1] === '\r' ? end - 1 : end, view);
      if (content && content[0] < content[1]) skips.push(content);
    }
  }
}

/**
 * Returns the contents of a statement that is one docstring or collection literal. Collections are not skipped for an
 * outline, which needs their comments.
 */
function findLiteralContent(text: string, start: number, end: number, view: CutView): SkipSpan | null {
  if (text.startsWith('"""', start)) return findStringEnd(text, start) === end ? [start + 3, end - 3] : null;
  if (view === 'outline' || !matchesAtOffset(COLLECTION_ASSIGNMENT, text, start)) return null;
  return text[end - 1] === CLOSERS[text[COLLECTION_ASSIGNMENT.lastIndex - 1]!]
    ? [COLLECTION_ASSIGNMENT.lastIndex, end - 1]
    : null;
}

/** Returns the end offset of the logical line that begins at `start`, or -1. */
function findStatementEnd(text: string, start: number): number {
  let depth = 0;
  DELIMITER.lastIndex = start;
  while (DELIMITER.test(text)) {
    let next = DELIMITER.lastIndex;
    const char = text[next - 1]!;
    if (char === '\n') {
      if (depth === 0) return next - 1;
    } else if (char === '#') next = findLineEnd(text, next);
    else if (char === '\\') next += text[next] === '\r' ? 2 : 1;
    else if (char === '"' || char === "'") next = findStringEnd(text, next - 1);
    else depth += '([{'.includes(char) ? 1 : -1;
    if (next === -1 || depth < 0) return -1;
    DELIMITER.lastIndex = next;
  }
  return depth === 0 ? text.length : -1;
}

function findStringEnd(text: string, start: number): number {
  const quoteCharacter = text[start]!;
  const quote =
    text[start + 1] === quoteCharacter && text[start + 2] === quoteCharacter
      ? quoteCharacter.repeat(3)
      : quoteCharacter;
  const end = findLiteralEnd(text, start + quote.length, quote);
  if (end === -1 || !/[ft]r?$/i.test(text.slice(Math.max(0, start - 2), start))) return end;
  // Since Python 3.12 a replacement field may reuse its string's quotes, which only the parser can handle.
  const fields = text.slice(start, end).replaceAll('{{', '');
  return fields.split('{').length > fields.split('}').length ? -1 : end;
}

function matchesAtOffset(pattern: RegExp, text: string, offset: number): boolean {
  pattern.lastIndex = offset;
  return pattern.test(text);
}
