import type { Ledger, Placement, PreambleSize } from '../../contracts/ledger.ts';
import type { AssistantPart, Message, ToolResult } from '../../contracts/messages.ts';
import { formatPlaceholder } from '../pruning/state.ts';
import { getVisibleParts } from './redaction.ts';
import { isSeqInRanges, groupResultsByCaller } from '../ledger/history.ts';

/** The token overhead of a message envelope. */
const WRAPPER_TOKENS = 20;
/** The tokens of a block's frame, apart from its path. Most are in the two hexadecimal tags. */
const FRAME_TOKENS = 33;
/** The approximate size of the placeholder that a provider puts in a cleared tool result. */
const CLEARED_RESULT_TOKENS = 10;

/**
 * Estimates tokens from the byte length. Accurate enough for rebuild and compaction decisions, and avoids loading the
 * tokenizer.
 */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

export function getPreambleTokens(size: PreambleSize | undefined): number {
  return size ? size.system + size.tools : 0;
}

/** The maximum factor by which a provider's tokenizer alone can exceed the estimate. */
const MAX_TOKENIZER_RATIO = 2;

export function getTokenizerRatio({ last }: Ledger): number {
  return last?.size ? Math.min(Math.max(1, last.size.reported / last.size.estimated), MAX_TOKENIZER_RATIO) : 1;
}

/** Predicts the provider's token count for a request of `estimate` tokens, calibrated by its last reported count. */
export function estimateProviderTokens(ledger: Ledger, estimate: number): number {
  const lastSize = ledger.last?.size;
  if (!lastSize || estimate < lastSize.estimated) return estimate * getTokenizerRatio(ledger);
  return lastSize.reported + (estimate - lastSize.estimated) * getTokenizerRatio(ledger);
}

export interface ConversationSize {
  /** The tokens from the start of the conversation to the end of each placement. */
  ends: number[];
  /** The tokens of the messages alone. */
  history: number;
  total: number;
}

export function estimateConversationSize(ledger: Ledger, messages: Message[]): ConversationSize {
  const [retired, pruned, cleared] = [new Set(ledger.retired), new Set(ledger.pruned), new Set(ledger.cleared)];
  const results = groupResultsByCaller(messages);
  // A result whose call was removed is not sent.
  const sentResults = new Set<Message>([...results.values()].flat());
  const estimateContentTokens = (message: Message): number => {
    if (message.role === 'assistant')
      return estimateReplyTokens(
        getVisibleParts(message, results.get(message.seq), retired),
        isSeqInRanges(ledger.stripped, message.seq),
      );
    if (message.role === 'context' || retired.has(message.seq)) return 0;
    if (cleared.has(message.seq)) return CLEARED_RESULT_TOKENS;
    if (message.role === 'tool' && pruned.has(message.seq)) return estimateTokens(formatPlaceholder(message));
    return message.role === 'tool' ? estimateResultTokens(message) : estimateTokens(message.text);
  };
  const ends: number[] = [];
  let history = 0;
  let placedTokens = 0;
  const countPlacementsUpTo = (seq: number): void => {
    for (let next; (next = ledger.placements[ends.length]) && next.before <= seq;) {
      placedTokens += estimatePlacementTokens(next);
      ends.push(placedTokens + history);
    }
  };
  for (const message of messages) {
    countPlacementsUpTo(message.seq);
    if (message.role !== 'tool' || sentResults.has(message)) history += WRAPPER_TOKENS + estimateContentTokens(message);
  }
  countPlacementsUpTo(Infinity);
  return { ends, history, total: placedTokens + history };
}

export function estimateResultTokens({ text, images = [] }: ToolResult): number {
  return images.reduce((sum, { tokens }) => sum + tokens, estimateTokens(text));
}

function estimateFrameTokens({ id }: { id: string }): number {
  return FRAME_TOKENS + Math.ceil(id.length / 3);
}

export function estimatePlacementTokens(placement: Placement): number {
  if (placement.form === 'notice') return estimateTokens(placement.text);
  return (
    estimateFrameTokens(placement.block) + (placement.form === 'patch' ? placement.tokens : placement.block.tokens)
  );
}

function estimateReplyTokens(parts: AssistantPart[], isReasoningStripped: boolean): number {
  let tokens = 0;
  for (const part of parts) {
    if (part.type === 'reasoning' && isReasoningStripped) continue;
    tokens += estimateTokens(part.type === 'call' ? part.input : part.text);
  }
  return tokens;
}
