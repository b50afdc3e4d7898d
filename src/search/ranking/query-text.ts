// Reduces a query of any size to the text that is worth analysing.

const MAX_QUERY_LENGTH = 16_000;
const MAX_LINE_LENGTH = 2000;
const MAX_TITLE_LENGTH = 200;

const FAILURE_LINE = /error|exception|fail|panic|fatal|traceback|assert|^\s+at |File "|\.\w+:\d+/i;
/** `numpy: 1.26.4` or `pytest==8.1`, as in the environment section of a bug report. */
const VERSION_LINE = /^[\s*+-]*[\w .-]{1,40}?(?::|==|\s)\s*(?:v?\d+\.\d\S*|None|installed)(?:\s+\S+)?\s*$/;

export interface QueryText {
  /** The first line, or its first sentence if the line is long. */
  title: string;
  /** Includes the title. */
  text: string;
}

export function prepareQueryText(rawQuery: string): QueryText {
  const lines = removeHtmlComments(rawQuery)
    .split(/\r?\n|\r/)
    .filter((line) => line.trim() !== '')
    .map((line, _, all) => line.slice(0, all.length === 1 ? MAX_QUERY_LENGTH : MAX_LINE_LENGTH))
    .filter((line, index) => index === 0 || line.length > 80 || !VERSION_LINE.test(line));
  const text = (rawQuery.length > MAX_QUERY_LENGTH ? condenseLog(lines) : lines).join('\n');
  return { title: getTitle(lines[0] ?? ''), text };
}

function getTitle(firstLine: string): string {
  if (firstLine.length <= MAX_TITLE_LENGTH) return firstLine;
  const prefix = firstLine.slice(0, MAX_TITLE_LENGTH);
  return /^.{30,}?[.?!](?=\s)/.exec(prefix)?.[0] ?? prefix;
}

/** Issue templates put their instructions in comments. */
function removeHtmlComments(text: string): string {
  const [first = '', ...rest] = text.split('<!--');
  const kept = first + rest.map((part) => (part.includes('-->') ? part.slice(part.indexOf('-->') + 3) : part)).join('');
  return kept.trim() === '' ? text : kept;
}

/** Drops lines that differ from an earlier one only in numbers, then keeps the first line, failures, and both ends. */
function condenseLog(lines: string[]): string[] {
  const distinctLines = [
    ...Map.groupBy(lines, (line) => line.replace(/[\da-f]*\d[\da-f]*/g, '0').slice(0, 300)).values(),
  ].map(([line]) => line!);
  const prioritized = distinctLines
    .map((line, index) => {
      const distanceFromEnds = Math.min(index, distinctLines.length - index);
      return {
        line,
        index,
        priority: index === 0 ? -Infinity : distanceFromEnds - (FAILURE_LINE.test(line) ? lines.length : 0),
      };
    })
    .sort((a, b) => a.priority - b.priority);
  let length = 0;
  return prioritized
    .filter(({ line }) => (length += line.length) <= MAX_QUERY_LENGTH)
    .sort((a, b) => a.index - b.index)
    .map(({ line }) => line);
}
