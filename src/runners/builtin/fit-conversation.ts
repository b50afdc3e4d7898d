import { formatCount } from '../../contracts/text/format.ts';
import { pruneToolResults } from '../../conversation/pruning/prune.ts';
import { assertSameModel } from './blockers.ts';
import { compactConversation } from './compaction.ts';
import { findSizePressure } from './context-window.ts';
import type { AgentSession } from './session.ts';

/** Prepares the conversation for the next step: prunes old tool results, and compacts only if that is not enough. */
export async function fitConversation(session: AgentSession): Promise<void> {
  const { host, model, facts } = session;
  const { conversation } = host;
  const [ledger, messages] = [conversation.getLedger(), conversation.getMessages()];
  const input = { ledger, messages, facts, now: host.now(), explicitCache: conversation.cache.get() };
  const findPressure = (next: typeof ledger) => findSizePressure({ ledger: next, messages }, model.facts, host.run.id);

  let pruning = pruneToolResults(input);
  if (findPressure(pruning.ledger)) pruning = pruneToolResults(input, { force: true });
  const pressure = findPressure(pruning.ledger);
  if (pressure === 'window') assertSameModel(messages, model.origin);
  // If pruning is not enough it is skipped, so that the summary request still reads the conversation from the cache.
  if (pressure) {
    const cause =
      pressure === 'window'
        ? 'The context window was nearly full'
        : `The request was nearing ${formatCount(model.facts.priceStepTokens!)} tokens, above which the input price rises`;
    await compactConversation(session, cause);
    return;
  }
  if (pruning.ledger !== ledger) conversation.saveLedger(pruning.ledger);
  if (pruning.pruned) session.pendingChanges.push({ type: 'pruned', ...pruning.pruned });
}

/** Prunes whatever may be pruned, regardless of cost. Returns false if that is nothing. */
export function forcePruning({ host, facts, pendingChanges }: AgentSession): boolean {
  const { conversation } = host;
  const state = { ledger: conversation.getLedger(), messages: conversation.getMessages() };
  const input = { ...state, facts, now: host.now(), explicitCache: conversation.cache.get() };
  const { ledger, pruned } = pruneToolResults(input, { force: true });
  if (!pruned) return false;
  conversation.saveLedger(ledger);
  pendingChanges.push({ type: 'pruned', ...pruned });
  return true;
}
