import { formatRelaySource } from '../app/format/relay.ts';
import type { Message } from '../contracts/messages.ts';
import { escapeSingleLine } from '../contracts/text/escape.ts';
import { formatToolCallSubject } from '../contracts/text/labels.ts';
import { applyStyle, styleLines } from './style.ts';

const MAX_LINE_CHARS = 160;
const MAX_OUTPUT_LINES = 4;

/**
 * Formats the agent's activity in `message`, apart from its streamed text: one line for each tool call, and the end of
 * a shell or failed result.
 */
export function formatActivity(message: Message): string[] {
  if (message.role === 'assistant') {
    return message.parts.flatMap((part) =>
      part.type === 'call'
        ? [`${applyStyle('cyan', `• ${escapeSingleLine(part.name)}`)} ${escapeSingleLine(formatToolCallSubject(part))}`]
        : [],
    );
  }
  if (message.role === 'user' && message.source)
    return styleLines('dim', [`A message was ${formatRelaySource(message.source)}.`]);
  if (message.role === 'summary') return styleLines('dim', ['The discussion so far was replaced with a summary.']);
  if (message.role !== 'tool' || (!message.failed && message.name !== 'shell')) return [];
  const lines = message.text.trimEnd().split('\n').slice(-MAX_OUTPUT_LINES);
  return styleLines(
    message.failed ? 'red' : 'dim',
    lines.map((line) => `  ${line.slice(0, MAX_LINE_CHARS)}`),
  );
}
