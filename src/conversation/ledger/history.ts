import type { Ledger, SeqRange } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';

export function isSeqInRanges(ranges: SeqRange[] | undefined, seq: number): boolean {
  return ranges?.some(([first, last]) => first <= seq && seq <= last) ?? false;
}

export function toSeqRanges(messages: Message[]): SeqRange[] {
  const ranges: SeqRange[] = [];
  for (const { seq } of messages) {
    const lastRange = ranges.at(-1);
    if (lastRange?.[1] === seq - 1) lastRange[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}

export function truncateSeqRanges(ranges: SeqRange[] | undefined, seq: number): SeqRange[] {
  return (ranges ?? []).filter(([first]) => first < seq).map(([first, last]) => [first, Math.min(last, seq - 1)]);
}

export function getPromptSeqs(messages: Message[]): Set<number> {
  return new Set(messages.filter((message) => message.role === 'user').map((message) => message.seq));
}

export function findSummarySeq(messages: Message[]): number | null {
  return messages.findLast((message) => message.role === 'summary')?.seq ?? null;
}

/**
 * Marks the reasoning of all messages from `seq` on as stripped. A signature covers everything before it, so a rewrite
 * at `seq` invalidates all later ones.
 */
export function stripReasoning(ledger: Ledger, messages: Message[], seq: number): Ledger {
  const end = messages.at(-1)?.seq ?? 0;
  const stripped = truncateSeqRanges(ledger.stripped, Math.min(seq, end + 1));
  if (seq <= end) stripped.push([stripped.at(-1)?.[1] === seq - 1 ? stripped.pop()![0] : seq, end]);
  return { ...ledger, stripped };
}

/**
 * Returns the first `seq` at which the history differs from the last request, or null if messages were only appended.
 */
export function findFirstEditedSeq(ledger: Ledger, messages: Message[], promptSeq: number): number | null {
  const { last, stale } = ledger;
  if (!last) return stale === null ? null : 1;
  if (last.summary !== findSummarySeq(messages)) return 1;

  // A partial fork numbers its own messages from the fork point.
  const maxSeq = stale === null ? Infinity : Math.min(promptSeq, (last.messages.at(-1)?.[1] ?? 0) + 1);
  const activeSeqs = new Set(messages.map((message) => message.seq));
  for (const [first, end] of last.messages) {
    for (let seq = first; seq <= end; seq++) if (!activeSeqs.has(seq)) return Math.min(seq, maxSeq);
  }
  return stale === null ? null : maxSeq;
}

export type ToolMessage = Extract<Message, { role: 'tool' }>;

/**
 * Groups tool results by the `seq` of the assistant message that made the call. Omits results whose call was removed,
 * since providers reject them.
 */
export function groupResultsByCaller(messages: Message[]): Map<number, ToolMessage[]> {
  const results = new Map<number, ToolMessage[]>();
  let callerSeq = 0;
  let pendingCallIds: string[] = [];
  for (const message of messages) {
    if (message.role === 'assistant') {
      callerSeq = message.seq;
      pendingCallIds = message.parts.flatMap((part) => (part.type === 'call' ? [part.id] : []));
      if (pendingCallIds.length > 0) results.set(callerSeq, []);
    } else if (message.role === 'tool' && pendingCallIds.includes(message.call)) {
      pendingCallIds.splice(pendingCallIds.indexOf(message.call), 1);
      results.get(callerSeq)?.push(message);
    }
  }
  return results;
}
