import { type Message, getMessageText } from '../../contracts/messages.ts';
import type { ThreadExport } from '../threads/export.ts';
import { formatRelaySource } from './relay.ts';
import { formatEvidence } from './run.ts';
import { formatWaybillSummary } from './waybill.ts';

/** Formats a thread as Markdown. */
export function formatTranscript({ thread, messages, runs }: ThreadExport): string[] {
  const runsById = new Map(runs.map((run) => [run.id, run]));
  const sections = messages.flatMap((message, index) => {
    const run = message.run && messages[index + 1]?.run !== message.run ? runsById.get(message.run) : undefined;
    const runSummary = run
      ? [`Run ${run.number}, ${run.status}: ${formatWaybillSummary(run.waybill, run.runner)}`, ...formatEvidence(run)]
      : [];
    const sourceText = message.role === 'user' && message.source ? `, ${formatRelaySource(message.source)}` : '';
    const heading = `## ${message.seq}. ${message.role}${sourceText}${message.state === 'active' ? '' : ` (${message.state})`}`;
    return [
      heading,
      ...formatMessageBody(message),
      ...(run ? [runSummary.map((line) => `> ${line}`).join('  \n')] : []),
    ];
  });
  return [[`# ${thread.title || thread.id}`, ...sections].join('\n\n')];
}

function formatMessageBody(message: Message): string[] {
  if (message.role === 'tool') return [formatCodeBlock(message.text)];
  const calls = message.role === 'assistant' ? message.parts.filter((part) => part.type === 'call') : [];
  return [getMessageText(message), ...calls.map((call) => formatCodeBlock(`${call.name} ${call.input}`))].filter(
    Boolean,
  );
}

function formatCodeBlock(text: string): string {
  const longestFenceLength = (text.match(/`{3,}/g) ?? []).reduce(
    (maxLength, backticks) => Math.max(maxLength, backticks.length),
    2,
  );
  return ['`'.repeat(longestFenceLength + 1), text, '`'.repeat(longestFenceLength + 1)].join('\n');
}
