import type { Ledger } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import { estimateTokens } from '../request/size.ts';
import { isSeqInRanges } from './history.ts';

type Reply = Extract<Message, { role: 'assistant' }>;

/** Providers return a summary of the reasoning or no text at all, so a block counts as at least this long. */
const MIN_REASONING_TOKENS = 2000;
/** The usual price of an output token as a multiple of a token written to the cache. */
const OUTPUT_TO_WRITE_RATIO = 4;
/** The model would repeat only its latest reasoning, so the loss is bounded. */
const MAX_REASONING_LOSS_TOKENS = 16_000;

/** Returns the replies from `seq` on whose signed or encrypted reasoning is still sent. */
export function listSignedReplies(ledger: Ledger, messages: Message[], seq: number): Reply[] {
  return messages.filter(
    (message): message is Reply =>
      message.role === 'assistant' &&
      message.seq >= seq &&
      !isSeqInRanges(ledger.stripped, message.seq) &&
      message.parts.some((part) => part.type === 'reasoning' && part.state !== undefined),
  );
}

/** Estimates the cost of repeating the reasoning that a rewrite at `seq` strips, in tokens written to the cache. */
export function estimateReasoningLoss(ledger: Ledger, messages: Message[], seq: number): number {
  const tokens = listSignedReplies(ledger, messages, seq)
    .flatMap(({ parts }) => parts.filter((part) => part.type === 'reasoning'))
    .reduce((sum, { text }) => sum + Math.max(MIN_REASONING_TOKENS, estimateTokens(text)), 0);
  return Math.min(MAX_REASONING_LOSS_TOKENS, tokens * OUTPUT_TO_WRITE_RATIO);
}
