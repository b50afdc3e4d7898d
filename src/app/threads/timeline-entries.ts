import { type Message, getMessageReasoning, getMessageText } from '../../contracts/messages.ts';
import type { Approval, Run } from '../../contracts/records.ts';
import type { ApprovalSummary, TimelineEntry, TimelineStep } from '../../contracts/ui/timeline.ts';
import { formatToolCallSubject } from '../../contracts/text/labels.ts';

/**
 * Merges `messages` and `runs` into chronological timeline entries. A message outside any run, such as an injection,
 * keeps its position.
 */
export function buildTimelineEntries(
  messages: Message[],
  runs: Run[],
  getApprovals: (run: Run) => Approval[],
): TimelineEntry[] {
  const messagesByRun = new Map(runs.map((run): [string, Message[]] => [run.id, []]));
  const standaloneMessages: Message[] = [];
  for (const message of messages) (messagesByRun.get(message.run ?? '') ?? standaloneMessages).push(message);

  const entries: TimelineEntry[] = [];
  for (const run of runs) {
    const runMessages = messagesByRun.get(run.id) ?? [];
    const nextIndex = standaloneMessages.findIndex(({ seq, at }) =>
      runMessages[0] ? seq > runMessages[0].seq : at > run.created_at,
    );
    entries.push(
      ...buildMessageEntries(standaloneMessages.splice(0, nextIndex < 0 ? standaloneMessages.length : nextIndex)),
      ...buildRunEntries(run, runMessages, getApprovals(run)),
    );
  }
  return [...entries, ...buildMessageEntries(standaloneMessages)];
}

function buildRunEntries(run: Run, messages: Message[], approvals: Approval[]): TimelineEntry[] {
  const prompt = messages[0]?.role === 'user' ? messages[0] : undefined;
  const messageEntries = buildMessageEntries(prompt ? messages.slice(1) : messages);
  const outcomeApprovals: ApprovalSummary[] = [];
  for (const { id, kind, title, status, preview, created_at } of approvals) {
    const stepsEntry = messageEntries.findLast((entry) => entry.type === 'steps' && entry.at <= created_at);
    (stepsEntry?.type === 'steps' && kind !== 'verify' ? stepsEntry.approvals : outcomeApprovals).push({
      id,
      kind,
      title,
      status,
      preview,
    });
  }
  return [
    { type: 'request', key: `request-${run.number}`, state: prompt?.state ?? 'active', run, seq: prompt?.seq ?? null },
    ...messageEntries,
    {
      type: 'outcome',
      key: `outcome-${run.number}`,
      state: 'active',
      run: { ...run, prompt: '' },
      approvals: outcomeApprovals,
    },
  ];
}

/** Converts `messages` to entries. Consecutive tool calls with no text between them are grouped into one entry. */
function buildMessageEntries(messages: Message[]): TimelineEntry[] {
  const entries: TimelineEntry[] = [];
  const stepsByCallId = new Map<string, TimelineStep>();
  for (const message of messages) {
    const { seq, state, at } = message;
    // Reasoning that leads only to tool calls belongs to the first of them, so that consecutive steps stay grouped.
    const hasReasoning = getMessageReasoning(message) !== '';
    const firstCall = message.role === 'assistant' && message.parts.find((part) => part.type === 'call');
    const reasoningCall = hasReasoning && getMessageText(message).trim() === '' && firstCall;
    if (hasReasoning && !reasoningCall) entries.push({ type: 'reasoning', key: `reasoning-${seq}`, state, seq });
    if (message.role === 'context')
      entries.push({ type: 'injection', key: `message-${seq}`, state, seq, file: message.file });
    else if (message.role === 'tool') {
      const step = stepsByCallId.get(message.call);
      if (step) step.result = { seq, failed: message.failed, command: message.command };
    } else if (getMessageText(message).trim() !== '') {
      const from = (message.role === 'user' && message.source?.title) || null;
      entries.push({
        type: 'text',
        key: `message-${seq}`,
        state,
        role: message.role,
        seq,
        text: getMessageText(message),
        from,
      });
    }

    for (const part of message.role === 'assistant' ? message.parts : []) {
      if (part.type !== 'call') continue;
      const step: TimelineStep = {
        id: part.id,
        name: part.name,
        subject: formatToolCallSubject(part),
        call: seq,
        result: null,
        ...(part === reasoningCall && { has_reasoning: true }),
      };
      const lastEntry = entries.at(-1);
      stepsByCallId.set(part.id, step);
      if (lastEntry?.type === 'steps' && lastEntry.state === state) lastEntry.steps.push(step);
      else entries.push({ type: 'steps', key: `steps-${seq}`, state, at, steps: [step], approvals: [] });
    }
  }
  return entries;
}
