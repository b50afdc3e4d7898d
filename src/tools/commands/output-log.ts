import { LIMITS } from '../../contracts/limits.ts';
import { TerminalText } from '../../process/terminal-text.ts';

const HALF_LIMIT_CHARS = LIMITS.commandOutputChars / 2;
const MAX_LIVE_CHARS = 16 * 1024;

/** The plain text of one command's output. Past `LIMITS.commandOutputChars`, it retains the start and the end. */
export class OutputLog {
  readonly #terminal = new TerminalText(
    (text) => this.#append(text),
    (lines) => this.#appendLiveLines(lines),
  );
  #head = '';
  #tail = '';
  #discardedChars = 0;
  #liveText = '';
  #hasSkippedLiveText = false;
  /** Increases with each chunk. */
  revision = 0;

  write(chunk: Buffer): void {
    this.revision++;
    this.#terminal.write(chunk);
  }

  end(): void {
    this.#terminal.end();
  }

  getText(): string {
    this.#trimTail();
    const limit = `${LIMITS.commandOutputChars} characters`;
    const gap =
      this.#discardedChars > 0 ? `[Discarded ${this.#discardedChars} characters. At most ${limit} are kept.]\n` : '';
    return this.#head + gap + this.#tail + this.#terminal.getScreenText();
  }

  /** Returns the most recent whole lines since the last call, for a live view. */
  takeLiveText(): string {
    const recentText = keepLastLines(this.#liveText, MAX_LIVE_CHARS);
    const hasSkipped = this.#hasSkippedLiveText || recentText.length < this.#liveText.length;
    this.#liveText = '';
    this.#hasSkippedLiveText = false;
    return hasSkipped ? `[…]\n${recentText}` : recentText;
  }

  /** `text` consists of whole lines, except at the end of the output. */
  #append(text: string): void {
    const capacity = this.#tail || this.#discardedChars > 0 ? 0 : HALF_LIMIT_CHARS - this.#head.length;
    const headLength = text.length <= capacity ? text.length : text.slice(0, capacity).lastIndexOf('\n') + 1;
    this.#head += text.slice(0, headLength);
    this.#tail += text.slice(headLength);
    if (this.#tail.length > 2 * HALF_LIMIT_CHARS) this.#trimTail();
  }

  #trimTail(): void {
    const tail = keepLastLines(this.#tail, LIMITS.commandOutputChars - this.#head.length);
    this.#discardedChars += this.#tail.length - tail.length;
    this.#tail = tail;
  }

  #appendLiveLines(lines: string): void {
    this.#liveText += lines;
    if (this.#liveText.length <= 8 * MAX_LIVE_CHARS) return;
    this.#liveText = keepLastLines(this.#liveText, MAX_LIVE_CHARS);
    this.#hasSkippedLiveText = true;
  }
}

/** Never keeps part of a line, because the redactor would not recognize part of a secret. */
function keepLastLines(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return text.slice(text.indexOf('\n', text.length - maxChars - 1) + 1 || text.length);
}
