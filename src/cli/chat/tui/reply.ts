import { escapeControlCharacters } from '../../../contracts/text/escape.ts';
import { MARKDOWN_THEME } from './theme.ts';
import { type Block, fitRow, wrapRows } from './transcript.ts';

/** `Markdown` parses all its text after each change, so a streamed reply is split into segments of about this size. */
const SEGMENT_CHARS = 2000;
/** The parser's time is quadratic in the unmatched delimiters of a paragraph. With more, a segment is plain text. */
const MAX_PARAGRAPH_DELIMITERS = 500;

let Markdown: typeof import('@earendil-works/pi-tui').Markdown;

/** Loads the Markdown parser. It must have resolved before a `Reply` is rendered. */
export async function loadMarkdown(): Promise<void> {
  ({ Markdown } = await import('@earendil-works/pi-tui/dist/components/markdown.js'));
}

interface Segment {
  text: string;
  isPlain: boolean;
  rendered?: { width: number; rows: string[] };
}

/** A model's reply, rendered as Markdown. Appending text renders only the last segment again. */
export class Reply {
  #segments: Segment[] = [];
  #appendedText = '';

  appendText(text: string): void {
    this.#appendedText += text;
  }

  readonly render: Block = (width) => {
    if (this.#appendedText)
      this.#segments.push(...splitSegments((this.#segments.pop()?.text ?? '') + this.#appendedText));
    this.#appendedText = '';
    const rows: string[] = [];
    for (const segment of this.#segments) {
      if (segment.rendered?.width !== width) segment.rendered = { width, rows: renderSegment(segment, width) };
      if (segment.rendered.rows.length > 0) rows.push('');
      for (const row of segment.rendered.rows) rows.push(row);
    }
    return rows;
  };
}

/** Splits `text` only where a top-level block starts after a blank line, so each segment parses as it does in place. */
function splitSegments(text: string): Segment[] {
  let segment: Segment = { text: '', isPlain: false };
  const segments = [segment];
  let openFence: string | undefined;
  let isAfterBlankLine = false;
  let delimiterCount = 0;
  for (const line of text.split(/(?<=\n)/)) {
    const startsBlock = !openFence && isAfterBlankLine && line.endsWith('\n') && /^(?![-*+]\s|\d+[.)]\s)\S/.test(line);
    if (startsBlock && segment.text.length >= SEGMENT_CHARS) segments.push((segment = { text: '', isPlain: false }));
    segment.text += line;
    isAfterBlankLine = line.trim() === '';
    const fence = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (!openFence) openFence = fence;
    else if (fence?.startsWith(openFence) && line.trim() === fence) openFence = undefined;
    if (openFence) continue;
    if (/^\s*(?:$|[-*+|]\s|\d+[.)]\s)/.test(line)) delimiterCount = 0;
    delimiterCount += line.match(/[*_~[]/g)?.length ?? 0;
    if (delimiterCount > MAX_PARAGRAPH_DELIMITERS) segment.isPlain = true;
  }
  return segments;
}

function renderSegment({ text, isPlain }: Segment, width: number): string[] {
  const escapedText = escapeControlCharacters(text).trimEnd();
  try {
    if (!isPlain) return new Markdown(escapedText, 0, 0, MARKDOWN_THEME).render(width).map((row) => fitRow(row, width));
  } catch (error) {
    // Deeply nested quotes or lists overflow the parser's stack.
    if (!(error instanceof RangeError)) throw error;
  }
  return wrapRows(escapedText.split('\n'), width);
}
