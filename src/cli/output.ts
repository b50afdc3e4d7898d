import { fstatSync, writeFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { escapeControlCharacters } from '../contracts/text/escape.ts';
import { decodeUtf8 } from '../util/utf8.ts';

const PROGRESS_DELAY_MS = 300;
const PROGRESS_INTERVAL_MS = 100;
const PROGRESS_BAR_WIDTH = 20;

export function printLines(lines: string[]): void {
  if (lines.length > 0) writeStdout(`${escapeControlCharacters(lines.join('\n'))}\n`);
}

function ignoreError(): void {}

export function printToStderr(lines: string[]): void {
  if (lines.length === 0) return;
  // A write error on standard error cannot be reported, and a run must still end cleanly.
  if (process.stderr.listenerCount('error', ignoreError) === 0) process.stderr.on('error', ignoreError);
  process.stderr.write(`${escapeControlCharacters(lines.join('\n'))}\n`);
}

/**
 * Prints `value` as JSON. `JSON.stringify` escapes most control characters, and `escapeControlCharacters` writes the
 * rest as JSON escapes.
 */
export function printJson(value: unknown): void {
  writeStdout(`${escapeControlCharacters(JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0))}\n`);
}

/** Writes `content` unchanged to a pipe or a file, and with control characters escaped to a terminal. */
export function printContent(content: Uint8Array | string): void {
  writeStdout(
    process.stdout.isTTY
      ? escapeControlCharacters(typeof content === 'string' ? content : decodeUtf8(content))
      : content,
  );
}

let isStdoutFile: boolean | undefined;

/**
 * Writes to standard output. Files are written directly, because Node's stream ignores a short write, so a full disk
 * would silently truncate the output.
 */
export function writeStdout(data: Uint8Array | string): void {
  if (!(isStdoutFile ??= fstatSync(1).isFile())) return void process.stdout.write(data);
  try {
    writeFileSync(1, data);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

/** Runs `operation`, and shows its progress on standard error if that is a terminal. */
export async function withProgress<T>(
  label: string,
  operation: (onProgress?: (done: number, total: number) => void) => Promise<T>,
): Promise<T> {
  if (!isatty(2)) return operation();
  let nextUpdateAt = performance.now() + PROGRESS_DELAY_MS;
  let hasPrinted = false;
  try {
    return await operation((done, total) => {
      if (performance.now() < nextUpdateAt) return;
      nextUpdateAt = performance.now() + PROGRESS_INTERVAL_MS;
      hasPrinted = true;
      const bar = '#'.repeat((PROGRESS_BAR_WIDTH * done) / Math.max(1, total)).padEnd(PROGRESS_BAR_WIDTH);
      process.stderr.write(`\r\u001b[K${label} ${done} of ${total} [${bar}]`);
    });
  } finally {
    if (hasPrinted) process.stderr.write('\r\u001b[K');
  }
}
