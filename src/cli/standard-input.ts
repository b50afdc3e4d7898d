import { fstatSync } from 'node:fs';
import { createRefusalError, createUsageError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Attachment } from '../contracts/selection.ts';
import { formatBytes } from '../contracts/text/format.ts';
import { settlesWithin } from '../util/promises.ts';
import { decodeUtf8 } from '../util/utf8.ts';
import { decodeFileBytes } from '../workspace/text/charset/decode.ts';
import { printToStderr } from './output.ts';

const STDIN_DESCRIPTOR = 0;
const ATTACHMENT_NAME = 'stdin.txt';

/** Reads standard input to its end, as the text of a message. */
export async function readPrompt(): Promise<string> {
  const chunks: Buffer[] = [];
  await readChunks('The message', (chunk) => chunks.push(chunk));
  const decoded = await decodeFileBytes(Buffer.concat(chunks));
  if (decoded.ok) return decodeUtf8(decoded.utf8);
  const { code, message } = decoded.omission;
  throw createUsageError(code, `Standard input is not usable as a message. ${message}`, 'Send it as UTF-8.');
}

/** Returns piped or redirected standard input as an attachment. Reports a pipe that stays idle, and stops waiting. */
export async function readPipedAttachments(): Promise<Attachment[]> {
  const stats = fstatSync(STDIN_DESCRIPTOR);
  if (stats.isCharacterDevice() || stats.isDirectory()) return [];
  const chunks: Buffer[] = [];
  const reading = readChunks('Standard input', (chunk) => chunks.push(chunk));
  // A command in a shell pipeline closes its end when it exits, so it may pause once it has started to write. A socket
  // comes from a parent process, which may never close it.
  const getTimeoutMs = (): number =>
    chunks.length > 0 && stats.isFIFO() ? LIMITS.commandTimeoutMs : LIMITS.stdinTimeoutMs;
  for (let chunkCount = 0; !(await settlesWithin(reading, getTimeoutMs())); chunkCount = chunks.length) {
    if (chunks.length > chunkCount) continue;
    process.stdin.destroy();
    const effect = chunks.length > 0 ? 'only its data so far is attached' : 'nothing from it is attached';
    printToStderr([
      `Standard input stayed open and idle for ${getTimeoutMs() / 1000} s, so ${effect}. Save slow output to a file and use --attach, or skip the wait with < /dev/null.`,
    ]);
    return createAttachments(chunks);
  }
  await reading;
  return createAttachments(chunks);
}

function createAttachments(chunks: Buffer[]): Attachment[] {
  return chunks.length > 0 ? [{ name: ATTACHMENT_NAME, bytes: Buffer.concat(chunks) }] : [];
}

async function readChunks(subject: string, onChunk: (chunk: Buffer) => void): Promise<void> {
  let byteCount = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    byteCount += chunk.length;
    if (byteCount > LIMITS.promptBytes) {
      const message = `${subject} is over the limit of ${formatBytes(LIMITS.promptBytes)}.`;
      throw createRefusalError('too_large', message, 'Save it as a file, and pin the lines that matter.');
    }
    onChunk(chunk);
  }
}
