import { escapeCharacter } from '../../contracts/text/escape.ts';

// Errors that explain why an edit's old text did not match, with enough detail for the model to correct it on retry.
import { distance } from 'fastest-levenshtein';
import { createOperationError, type Problem, WaybillError } from '../../contracts/errors.ts';

const MAX_REPORTED_MATCHES = 8;
const MAX_QUOTED_CHARS = 240;
const MAX_COMPARED_LINES = 50;
const MAX_SEARCHED_LINES = 50_000;

/** `quotedLine` is the number of the file's line that the message quotes, if any. */
export class NoMatchError extends WaybillError {
  readonly quotedLine: number | undefined;

  constructor(problem: Problem, quotedLine: number | undefined) {
    super('failed', problem);
    this.quotedLine = quotedLine;
  }
}

export function createMultipleMatchesError(text: string, matchOffsets: number[]): WaybillError {
  const lines = [...new Set(matchOffsets.slice(0, MAX_REPORTED_MATCHES).map((start) => getLineNumber(text, start)))];
  const suffix = matchOffsets.length > MAX_REPORTED_MATCHES ? ' and later' : '';
  return createOperationError(
    'several_matches',
    `The text to replace occurs ${matchOffsets.length} times, at line${lines.length > 1 ? 's' : ''} ${lines.join(', ')}${suffix}.`,
    'Quote more of the surrounding lines to pick one, or replace all of them.',
  );
}

export function createNoMatchError(text: string, oldText: string, replacement: string): WaybillError {
  const { hint, quotedLine } = describeClosestMatch(text.split('\n'), oldText.split('\n'));
  const hints = [hint];
  if (/^ *\d+(\t|[:|→])/.test(oldText)) hints.push('Line numbers are not part of the file.');
  const replacementOffset =
    replacement.trim().length >= 12 && !oldText.includes(replacement) ? text.indexOf(replacement) : -1;
  if (replacementOffset !== -1)
    hints.push(`The new text is already there, at line ${getLineNumber(text, replacementOffset)}.`);
  const message = ['The text to replace is not in the file.', ...hints].filter(Boolean).join(' ');
  const remedy =
    'Quote the current text exactly, white space included. Read those lines again if they may have changed.';
  return new NoMatchError({ code: 'no_match', message, remedy }, quotedLine);
}

function describeClosestMatch(lines: string[], expectedLines: string[]): { hint: string; quotedLine?: number } {
  const start = findBestAlignment(
    lines.map(stripWhitespace),
    expectedLines.slice(0, MAX_COMPARED_LINES).map(stripWhitespace),
  );
  if (start === null) return { hint: '' };
  const offset = expectedLines.findIndex((line, index) => {
    const actual = lines[start + index] ?? '';
    // The quoted text may begin and end in the middle of a line.
    if (index === 0) return expectedLines.length === 1 || !actual.endsWith(line);
    return index === expectedLines.length - 1 ? !actual.startsWith(line) : actual !== line;
  });
  const [actual, quoted] = [lines[start + offset], expectedLines[offset]];
  if (actual === undefined || quoted === undefined) return { hint: `The nearest match starts at line ${start + 1}.` };
  const difference = stripWhitespace(actual) === stripWhitespace(quoted) ? 'differs in white space' : 'differs';
  const quotedLine = start + offset + 1;
  const hint = `The nearest match starts at line ${start + 1}, and line ${quotedLine} ${difference}: the file has ${quoteLine(actual)} where you quoted ${quoteLine(quoted)}.`;
  return { hint, quotedLine };
}

/**
 * Returns the index in `lines` where the most of `expectedLines` matches, or else the alignment with the line most
 * similar to the longest expected line.
 */
function findBestAlignment(lines: string[], expectedLines: string[]): number | null {
  let best: { start: number | null; score: number } = { start: null, score: 3 };
  for (let start = 0; start < lines.length; start++) {
    const score = expectedLines.reduce(
      (sum, line, index) => sum + (lines[start + index] === line ? line.length : 0),
      0,
    );
    if (score > best.score) best = { start, score };
  }
  if (best.start !== null) return best.start;

  const longest = expectedLines.reduce((a, b) => (b.length > a.length ? b : a));
  const [index, anchor] = [expectedLines.indexOf(longest), longest.slice(0, MAX_QUOTED_CHARS)];
  best = { start: null, score: 0.6 };
  for (let start = 0; start + index < Math.min(lines.length, MAX_SEARCHED_LINES) && anchor; start++) {
    const line = lines[start + index]!.slice(0, MAX_QUOTED_CHARS);
    const score = line.includes(anchor) ? 1 : 1 - distance(line, anchor) / Math.max(line.length, anchor.length);
    if (score > best.score) best = { start, score };
  }
  return best.start;
}

function stripWhitespace(line: string): string {
  return line.replace(/\s+/g, '');
}

/** Quotes `line`, escaping invisible characters and non-ASCII spaces. */
function quoteLine(line: string): string {
  const quoted = JSON.stringify(line.slice(0, MAX_QUOTED_CHARS)).replace(/(?! )[\p{Z}\p{Cf}]/gu, escapeCharacter);
  return line.length > MAX_QUOTED_CHARS ? `${quoted}...` : quoted;
}

function getLineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
