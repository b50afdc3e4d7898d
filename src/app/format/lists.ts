import { type Message, getMessageText, type ToolCall } from '../../contracts/messages.ts';
import { formatToolCallSubject } from '../../contracts/text/labels.ts';
import type { PinList } from '../context/pins/pins.ts';
import { formatTable } from './table.ts';

export const DROPPED_ALL_MESSAGE =
  'Dropped every pin and note. Tracked files go on being sent, even ones that were dropped here before.';

export const DROP_CAVEAT = "This stops automatic context. The agent's file tools can still read a dropped file.";

export function formatPins({ pins, drops, notes }: PinList): string[] {
  const rows = [
    ...pins.map(({ scope, view, selector }) => [scope, view, selector]),
    ...drops.map(({ scope, selector }) => [scope, 'dropped', selector]),
    ...notes.map(({ scope, id, text }) => [scope, 'note', `${id}: ${text}`]),
  ];
  return rows.length > 0 ? formatTable(rows) : ['Nothing is pinned.'];
}

function formatCall(call: ToolCall): string {
  return `${call.name} ${formatToolCallSubject(call).slice(0, 60)}`.trim();
}

/** Formats one line per message, with the id that `/remove` takes. */
export function formatMessages(messages: Message[]): string[] {
  const callsById = new Map<string, string>();
  const rows = messages.map((message) => {
    for (const part of message.role === 'assistant' ? message.parts : [])
      if (part.type === 'call') callsById.set(part.id, formatCall(part));
    const calls =
      message.role === 'assistant'
        ? message.parts.flatMap((part) => (part.type === 'call' ? [`[${formatCall(part)}]`] : []))
        : [];
    const text =
      message.role === 'tool'
        ? `result of ${callsById.get(message.call) ?? message.name}, ${message.text.length} characters`
        : [getMessageText(message), ...calls].join(' ');
    return [String(message.seq), message.role, text.trim().slice(0, 100)];
  });
  return rows.length > 0 ? formatTable(rows, [0]) : ['The conversation is empty.'];
}
