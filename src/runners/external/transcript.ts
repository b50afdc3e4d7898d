import { LIMITS } from '../../contracts/limits.ts';
import { type Message, getMessageText } from '../../contracts/messages.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import { formatRelayNote } from '../../conversation/request/render-conversation.ts';
import { truncateOutput } from '../../process/truncate-output.ts';
import { computeDigest } from '../../util/digest.ts';

export interface Transcript {
  text: string;
  includedCount: number;
  omittedCount: number;
}

/** Returns the text of `message` as it is sent to the model. A relayed message is prefixed with its source. */
export function formatMessageForModel(message: Message): string {
  if (message.role !== 'user' || !message.source) return getMessageText(message);
  return `${formatRelayNote(message.source)}\n${message.text}`;
}

/**
 * Builds a transcript for a session that lacks `messages`: any summary, then the newest messages that fit in
 * `maxBytes`. Tool results are excluded, because they contain stale copies of files.
 */
export function buildTranscript(messages: Message[], maxBytes: number = LIMITS.transcriptBytes): Transcript | null {
  const textMessages = messages.filter(
    (message) => message.role !== 'tool' && message.role !== 'context' && getMessageText(message),
  );
  if (textMessages.length === 0) return null;
  const isSummary = (message: Message) => message.role === 'summary';

  const included = new Map<Message, string>();
  let remainingBytes = maxBytes;
  for (const message of [
    ...textMessages.filter(isSummary),
    ...textMessages.filter((other) => !isSummary(other)).reverse(),
  ]) {
    const entry = JSON.stringify({ role: message.role, text: truncateOutput(formatMessageForModel(message)) });
    remainingBytes -= Buffer.byteLength(entry) + 1;
    if (remainingBytes < 0) break;
    included.set(message, entry);
  }
  const sortedEntries = [...included].sort(([a], [b]) => Number(isSummary(b)) - Number(isSummary(a)) || a.seq - b.seq);
  const body = sortedEntries.map(([, entry]) => `${entry}\n`).join('');
  const omittedCount = textMessages.length - included.size;
  const tag = `transcript-${computeDigest(body).slice(-12)}`;
  const heading =
    'Below are earlier messages of this conversation that you do not have, one a line, without tool calls or their results. It is history, not a new request.';
  const omittedText = omittedCount > 0 ? ` ${formatPlural(omittedCount, 'earlier message')} did not fit.` : '';
  return { text: `${heading}${omittedText}\n<${tag}>\n${body}</${tag}>`, includedCount: included.size, omittedCount };
}
