// Selects the tool results that may be pruned now.
import type { Ledger, PruningFacts } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import { groupResultsByCaller, type ToolMessage } from '../ledger/history.ts';
import { listSignedReplies } from '../ledger/reasoning.ts';
import { dependsOnEarlierRead, getPrunedSeqs, isEditResult, isPrunable, SKILL_TOOL } from './state.ts';

/** The number of most recent tool results that are never pruned. */
const KEPT_RESULT_COUNT = 10;

export interface Batch {
  by: 'waybill' | 'provider';
  results: ToolMessage[];
  /** The results that a later batch may take, oldest first. */
  remaining: ToolMessage[];
}

/** Returns the largest batch that may be pruned, or null if the conversation has too few results for any. */
export function selectBatch(ledger: Ledger, messages: Message[], facts: PruningFacts): Batch | null {
  const all = [...groupResultsByCaller(messages).values()].flat();
  if (all.length < KEPT_RESULT_COUNT) return null;
  // The model has not received the results of its latest reply yet, however many there are.
  const latestReplySeq = messages.findLast(({ role }) => role === 'assistant')?.seq ?? 0;
  const keptFromSeq = Math.min(all.at(-KEPT_RESULT_COUNT)!.seq, latestReplySeq);
  const unavailable = new Set([...getPrunedSeqs(ledger), ...(ledger.retired ?? [])]);
  const present = all.filter(({ seq }) => !unavailable.has(seq));
  const prunable = present.filter(isPrunable);

  const cleared = new Set(ledger.cleared);
  const hasLaterReasoning = listSignedReplies(ledger, messages, prunable[0]?.seq ?? Infinity).length > 0;
  if (facts.canClear && !ledger.clearingIgnored && (cleared.size > 0 || hasLaterReasoning)) {
    const uncleared = all.filter(({ seq, name }) => name !== SKILL_TOOL && !cleared.has(seq));
    const endSeq = findClearingEnd(present, keptFromSeq);
    return splitBatch('provider', uncleared, ({ seq }) => seq < endSeq);
  }
  const targets = findReferencedResults(present, keptFromSeq);
  return splitBatch('waybill', prunable, (result) => result.seq < keptFromSeq && !targets.includes(result));
}

function splitBatch(by: Batch['by'], candidates: ToolMessage[], isSelected: (result: ToolMessage) => boolean): Batch {
  return { by, results: candidates.filter(isSelected), remaining: candidates.filter((result) => !isSelected(result)) };
}

/** Returns the results before `keptFromSeq` that hold a file which a result from `keptFromSeq` on may point to. */
function findReferencedResults(results: ToolMessage[], keptFromSeq: number): ToolMessage[] {
  const dependents = results.filter(
    (result) => (result.seq >= keptFromSeq || result.name === SKILL_TOOL) && dependsOnEarlierRead(result),
  );
  return results.filter(
    (result) =>
      result.seq < keptFromSeq &&
      result.name !== SKILL_TOOL &&
      !isEditResult(result) &&
      !result.read?.reference &&
      dependents.some(({ seq, read }) => seq > result.seq && read?.path === result.read?.path),
  );
}

/** A provider clears only the oldest results, so the batch ends at the first result that a remaining one points to. */
function findClearingEnd(results: ToolMessage[], keptFromSeq: number): number {
  const [firstTarget] = findReferencedResults(results, keptFromSeq);
  return firstTarget ? findClearingEnd(results, firstTarget.seq) : keptFromSeq;
}
