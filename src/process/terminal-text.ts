import { StringDecoder } from 'node:string_decoder';

/** How many lines a program can move the cursor up to redraw. */
const SCREEN_LINES = 100;
const MAX_LINE_CHARS = 1024 * 1024;
const MAX_COLUMN = 1000;
const MAX_SEQUENCE_CHARS = 4096;

/* oxlint-disable no-control-regex */
const CONTROL_PATTERN = /[\0-\x08\x0b-\x1f\x7f]/;
/** A CSI sequence with its parameters and final byte, a string such as OSC, another escape, or one control character. */
const TOKEN_PATTERN =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\0-\x08\n-\x1f\x7f]/g;
const INCOMPLETE_SEQUENCE_PATTERN = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/* oxlint-enable no-control-regex */

/**
 * Converts a program's output to the plain text that a terminal would finally show, in constant memory. Colors are
 * removed, and carriage returns, erasures and cursor movements are applied. Clearing the screen keeps the earlier text.
 */
export class TerminalText {
  readonly #decoder = new StringDecoder();
  readonly #onText: (text: string) => void;
  readonly #onLines: ((lines: string) => void) | undefined;
  #lines = [''];
  #row = 0;
  #column = 0;
  #incompleteSequence = '';

  /**
   * `onText` receives the text that can no longer change. `onLines` receives each line as soon as it ends, including
   * one that is redrawn later.
   */
  constructor(onText: (text: string) => void, onLines?: (lines: string) => void) {
    this.#onText = onText;
    this.#onLines = onLines;
  }

  write(chunk: Buffer): void {
    let text = this.#incompleteSequence + this.#decoder.write(chunk);
    this.#incompleteSequence = INCOMPLETE_SEQUENCE_PATTERN.exec(text.slice(-MAX_SEQUENCE_CHARS))?.[0] ?? '';
    text = text.slice(0, text.length - this.#incompleteSequence.length);
    if (this.#row === this.#lines.length - 1 && !CONTROL_PATTERN.test(text)) this.#writePlainText(text);
    else this.#writeControlledText(text);

    if (this.#column > MAX_LINE_CHARS) this.#endLine();
    const excess = Math.min(this.#row, this.#lines.length - SCREEN_LINES);
    if (excess <= 0) return;
    this.#onText(`${this.#lines.splice(0, excess).join('\n')}\n`);
    this.#row -= excess;
  }

  /** Returns the text that `onText` has not received yet. */
  getScreenText(): string {
    return this.#lines.slice(0, Math.max(this.#row, this.#lines.findLastIndex(Boolean)) + 1).join('\n');
  }

  end(): void {
    this.#print(this.#decoder.end());
    this.#onText(this.getScreenText());
    this.#lines = [''];
    this.#row = this.#column = 0;
  }

  /** Passes on all but the last lines of `text` as one block, without splitting it. */
  #writePlainText(text: string): void {
    const blockStart = text.indexOf('\n') + 1;
    let blockEnd = text.length;
    for (let count = 0; count < SCREEN_LINES && blockEnd > blockStart; count++)
      blockEnd = text.lastIndexOf('\n', blockEnd - 2) + 1;
    if (blockStart === 0 || blockEnd <= blockStart) return this.#writeControlledText(text);
    this.#writeControlledText(text.slice(0, blockStart));
    const block = text.slice(blockStart, blockEnd);
    this.#onText(this.getScreenText() + block);
    this.#onLines?.(block);
    this.#lines = [''];
    this.#row = 0;
    this.#writeControlledText(text.slice(blockEnd));
  }

  #writeControlledText(text: string): void {
    let position = 0;
    for (const match of text.matchAll(TOKEN_PATTERN)) {
      this.#print(text.slice(position, match.index));
      const [token, parameters, command] = match;
      position = match.index + token.length;
      if (command) this.#applySequence(command, Number.parseInt(parameters!) || 0);
      else if (token === '\n') this.#endLine();
      else if (token === '\r') this.#column = 0;
      else if (token === '\b') this.#column = Math.max(0, this.#column - 1);
      // A NUL separates records, as in the output of `find -print0`.
      else if (token === '\0') this.#print('␀');
    }
    this.#print(text.slice(position));
  }

  #applySequence(command: string, parameter: number): void {
    const count = Math.min(parameter || 1, MAX_COLUMN);
    const line = this.#lines[this.#row]!;
    if (command === 'A' || command === 'F') this.#row = Math.max(0, this.#row - count);
    if (command === 'B' || command === 'E') this.#row = Math.min(this.#lines.length - 1, this.#row + count);
    if (command === 'E' || command === 'F') this.#column = 0;
    if (command === 'C') this.#column += count;
    if (command === 'D') this.#column = Math.max(0, this.#column - count);
    if (command === 'G') this.#column = count - 1;
    if (command === 'J' && parameter === 0) this.#lines.length = this.#row + 1;
    if ((command === 'K' || command === 'J') && parameter === 0) this.#lines[this.#row] = line.slice(0, this.#column);
    if (command === 'K' && parameter === 1)
      this.#lines[this.#row] = (' '.repeat(this.#column) + line.slice(this.#column)).trimEnd();
    if (command === 'K' && parameter === 2) this.#lines[this.#row] = '';
  }

  #print(text: string): void {
    if (!text) return;
    const line = this.#lines[this.#row]!;
    const column = this.#column;
    this.#column += text.length;
    this.#lines[this.#row] =
      column === line.length ? line + text : line.slice(0, column).padEnd(column) + text + line.slice(this.#column);
  }

  #endLine(): void {
    this.#onLines?.(`${this.#lines[this.#row]}\n`);
    this.#row++;
    this.#column = 0;
    this.#lines[this.#row] ??= '';
  }
}
