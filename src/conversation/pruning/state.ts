// Which tool results are pruned, and what replaces them in a request.
import type { Ledger } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import { stripReasoning, type ToolMessage } from '../ledger/history.ts';
import { formatSystemNote } from '../request/system-note.ts';

/** A loaded skill holds instructions, so it is never pruned. */
export const SKILL_TOOL = 'skill';

/** Below about 100 tokens, a placeholder saves too little. */
const MIN_PRUNED_CHARS = 400;

/** Returns the `seq` of each result that the model no longer reads, whether Waybill or the provider replaces it. */
export function getPrunedSeqs({ pruned = [], cleared = [] }: Pick<Ledger, 'pruned' | 'cleared'>): Set<number> {
  return new Set([...pruned, ...cleared]);
}

/** Returns whether the file text of `result` is in its call, which pruning leaves unchanged. */
export function isEditResult({ name }: Pick<ToolMessage, 'name'>): boolean {
  return name === 'edit' || name === 'write';
}

/** Returns whether `result` is a reference or a list of changed lines, which is meaningless without an earlier text. */
export function dependsOnEarlierRead(result: ToolMessage): boolean {
  return !isEditResult(result) && (result.read?.reference === true || result.read?.base !== undefined);
}

/** A dependent result is pruned whatever its size, because it would otherwise protect its target indefinitely. */
export function isPrunable(result: ToolMessage): boolean {
  const isLarge = result.text.length > MIN_PRUNED_CHARS || result.images !== undefined;
  return result.name !== SKILL_TOOL && (isLarge || dependsOnEarlierRead(result));
}

export function formatPlaceholder(result: ToolMessage): string {
  if (dependsOnEarlierRead(result)) return formatSystemNote('Pruned. Read the file again if you need it.');
  return formatSystemNote(`Pruned. To get it back, call recall with id ${result.seq}.`);
}

/**
 * Strips the reasoning from `seq` on. No signature then covers those results, so placeholders take over from the
 * provider's clearing. The results that stay cleared are still the oldest ones, as the provider requires.
 */
export function invalidateHistory(ledger: Ledger, messages: Message[], seq: number): Ledger {
  const stripped = stripReasoning(ledger, messages, seq);
  const prunedSeqs = getPrunedSeqs(ledger);
  if (prunedSeqs.size === 0) return stripped;
  const [pruned, cleared] = [new Set(ledger.pruned), new Set(ledger.cleared)];
  const results = messages.filter((message) => message.role === 'tool').filter((result) => prunedSeqs.has(result.seq));
  return {
    ...stripped,
    pruned: results
      .filter((result) => pruned.has(result.seq) || (result.seq >= seq && isPrunable(result)))
      .map((result) => result.seq),
    cleared: results.map((result) => result.seq).filter((resultSeq) => resultSeq < seq && cleared.has(resultSeq)),
  };
}
