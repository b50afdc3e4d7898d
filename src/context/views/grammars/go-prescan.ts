import type { CutView } from '../syntax.ts';
import { findOffsetAfter, findLineEnd, findLiteralEnd, type SkipSpan } from './prescan.ts';

const DELIMITER = /[{}"'`/]|func\b|\nconst \(|\n\)/g;
/** A shorter literal is not worth skipping, and may be the `"C"` that an outline looks for. */
const SHORT_LITERAL_LENGTH = 64;

/**
 * Returns the contents of top-level functions, and of literals, constant groups and comments that contain nothing to
 * cut. Returns an empty list if the braces are unbalanced.
 */
export function prescanGo(text: string, view: CutView): SkipSpan[] {
  const skips: SkipSpan[] = [];
  const openBraces: number[] = [];
  let lastFunc = -1;
  let lastComment = -1;
  let constGroupStart = -1;
  let inDeclaration = false;
  const containsCuts = (start: number): boolean => lastFunc >= start || (view === 'outline' && lastComment >= start);
  const addSkip = (start: number, end: number): void => {
    while (skips.length > 0 && skips.at(-1)![0] >= start) skips.pop();
    if (end > start) skips.push([start, end]);
  };
  DELIMITER.lastIndex = 0;
  while (DELIMITER.test(text)) {
    const offset = DELIMITER.lastIndex - 1;
    const char = text[offset]!;
    let next = offset + 1;
    if (char === '{') openBraces.push(offset + 1);
    else if (char === '}') {
      const start = openBraces.pop();
      if (start === undefined) return [];
      if (inDeclaration && openBraces.length > 0) continue;
      if (isTypeBrace(text, start - 1) || (containsCuts(start) && !inDeclaration)) continue;
      addSkip(start, offset);
      inDeclaration = false;
    } else if (char === '(') constGroupStart = openBraces.length === 0 ? next : -1;
    else if (char === ')') {
      // The grammar requires the newline after the last constant.
      if (constGroupStart !== -1 && openBraces.length === 0 && !containsCuts(constGroupStart))
        addSkip(constGroupStart, offset - 1);
      constGroupStart = -1;
    } else if (char === 'c') {
      lastFunc = offset;
      if (openBraces.length === 0 && text[offset - 4] === '\n') inDeclaration = hasFunctionBody(text, offset);
    } else if (char === '/') {
      if (text[next] === '/') {
        next = findLineEnd(text, next);
        if (view === 'skeleton' && !(inDeclaration && openBraces.length > 0)) {
          while (text.startsWith('//', next + 1)) next = findLineEnd(text, next + 1);
          addSkip(offset + 2, next);
        }
      } else if (text[next] === '*') next = findOffsetAfter(text, '*/', next + 1);
      if (next !== offset + 1) lastComment = offset;
    } else {
      next = char === '`' ? findOffsetAfter(text, char, next) : findLiteralEnd(text, next, char);
      if (next - offset > SHORT_LITERAL_LENGTH) addSkip(offset + 1, next - 1);
    }
    if (next === -1) return [];
    DELIMITER.lastIndex = next;
  }
  return openBraces.length === 0 ? skips : [];
}

/** Returns false for a function implemented in assembly, where the next braces belong to another declaration. */
function hasFunctionBody(text: string, from: number): boolean {
  return /[{(,]\s*$/.test(text.slice(from, findLineEnd(text, from)));
}

function isTypeBrace(text: string, braceOffset: number): boolean {
  while (text[braceOffset - 1] === ' ') braceOffset--;
  return text.endsWith('struct', braceOffset) || text.endsWith('interface', braceOffset);
}
