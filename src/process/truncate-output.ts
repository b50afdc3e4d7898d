import { formatBytes } from '../contracts/text/format.ts';
import { LIMITS } from '../contracts/limits.ts';

const NEWLINE = 0x0a;
/** The head and the tail each get half of the limits, minus space for the truncation marker and a trailing message. */
const MAX_SEGMENT_BYTES = LIMITS.toolOutputBytes / 2 - 256;
const MAX_SEGMENT_LINES = LIMITS.toolOutputLines / 2 - 2;

interface TruncationOptions {
  /** Appended to the truncation marker, to say how to get the rest. */
  remedy?: string;
  /** Text that follows the output, and that must fit within the limits too. */
  suffix?: string;
}

/** Returns `text` if it is within the tool output limits, otherwise its head and tail around a truncation marker. */
export function truncateOutput(text: string, options?: TruncationOptions): string {
  const output = createOutputCollector(options);
  output.add(Buffer.from(text));
  return output.text();
}

/** Creates a streaming, constant-memory equivalent of `truncateOutput`. */
export function createOutputCollector(options: TruncationOptions = {}): { add(chunk: Buffer): void; text(): string } {
  const suffix = Buffer.from(options.suffix ?? '');
  const reserved = {
    bytes: Math.min(suffix.length, Math.floor(MAX_SEGMENT_BYTES / 2)),
    lines: countNewlines(suffix) + Math.sign(suffix.length),
  };
  let head: Buffer = Buffer.alloc(0);
  let tail: Buffer = head;
  let byteCount = 0;
  let newlineCount = 0;
  return {
    add(chunk) {
      const remainingBytes = LIMITS.toolOutputBytes - head.length;
      if (remainingBytes > 0) head = Buffer.concat([head, chunk.subarray(0, remainingBytes)]);
      tail = Buffer.concat([tail, chunk.subarray(-MAX_SEGMENT_BYTES)]).subarray(-MAX_SEGMENT_BYTES);
      byteCount += chunk.length;
      newlineCount += countNewlines(chunk);
    },
    text() {
      const lineCount = newlineCount + (byteCount > 0 && tail.at(-1) !== NEWLINE ? 1 : 0);
      if (byteCount + reserved.bytes <= LIMITS.toolOutputBytes && lineCount + reserved.lines <= LIMITS.toolOutputLines)
        return head.toString() + suffix.toString();
      const start = takeFirstLines(head, MAX_SEGMENT_BYTES - reserved.bytes, MAX_SEGMENT_LINES - reserved.lines);
      const end = takeLastLines(tail.subarray(-(byteCount - start.length)));
      const from = countNewlines(start) + 1;
      const to = Math.max(from, newlineCount - countNewlines(end));
      const limit = `${LIMITS.toolOutputLines} lines or ${formatBytes(LIMITS.toolOutputBytes)}`;
      const truncationMarker = `[Cut ${byteCount - start.length - end.length} bytes, in lines ${from}-${to} of ${lineCount}. Output is limited to ${limit}.${options.remedy ? ` ${options.remedy}` : ''}]`;
      return `${start.toString()}${start.at(-1) === NEWLINE ? '' : '\n'}${truncationMarker}\n${end.toString()}${suffix.toString()}`;
    },
  };
}

function takeFirstLines(bytes: Buffer, maxBytes: number, maxLines: number): Buffer {
  let end = 0;
  for (let line = 0; line < maxLines; line++) {
    const next = bytes.indexOf(NEWLINE, end) + 1;
    if (next === 0 || next > maxBytes) break;
    end = next;
  }
  if (end > 0) return bytes.subarray(0, end);
  for (end = maxBytes; end > maxBytes - 3 && isUtf8ContinuationByte(bytes[end]);) end--;
  return bytes.subarray(0, end);
}

function takeLastLines(bytes: Buffer): Buffer {
  let start = bytes.length;
  for (let line = 0; line < MAX_SEGMENT_LINES && start > 1; line++) {
    const previous = bytes.lastIndexOf(NEWLINE, start - 2) + 1;
    if (previous === 0) break;
    start = previous;
  }
  if (start < bytes.length) return bytes.subarray(start);
  for (start = 0; start < 3 && isUtf8ContinuationByte(bytes[start]);) start++;
  return bytes.subarray(start);
}

function isUtf8ContinuationByte(byte: number | undefined): boolean {
  return byte !== undefined && (byte & 0xc0) === 0x80;
}

function countNewlines(bytes: Buffer): number {
  let count = 0;
  for (let offset = bytes.indexOf(NEWLINE); offset !== -1; offset = bytes.indexOf(NEWLINE, offset + 1)) count++;
  return count;
}
