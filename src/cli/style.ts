import { styleText } from 'node:util';
import { escapeControlCharacters } from '../contracts/text/escape.ts';

type Style = 'bold' | 'dim' | 'italic' | 'underline' | 'strikethrough' | 'red' | 'green' | 'yellow' | 'cyan';

const USE_COLOR = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

/** Styles text that is already safe to print. */
export function applyStyle(style: Style, text: string): string {
  return USE_COLOR ? styleText(style, text, { validateStream: false }) : text;
}

/** Escapes control characters in untrusted `lines`, and applies `style` unless it is null. */
export function styleLines(style: Style | null, lines: string[]): string[] {
  return lines
    .flatMap((line) => escapeControlCharacters(line).split('\n'))
    .map((line) => (style ? applyStyle(style, line) : line));
}

export function styleDiff(diff: string): string[] {
  const styles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
  return styleLines(null, [diff.replace(/\n$/, '')]).map((line) => {
    const style = /^(?:\+\+\+|---) /.test(line) ? 'bold' : styles[line.charAt(0)];
    return style ? applyStyle(style, line) : line;
  });
}
