import { WaybillError } from '../../contracts/errors.ts';
import { formatCount } from '../../contracts/text/format.ts';
import type { DeliveryFacts } from '../../contracts/ledger.ts';
import type { Message, ModelOrigin } from '../../contracts/messages.ts';
import type { Model, ModelInfo } from '../../contracts/model.ts';
import type { RunLimits } from '../../contracts/records.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import { countTokens } from '../../context/tokenizer/count-tokens.ts';
import { invalidateHistory } from '../../conversation/pruning/state.ts';
import { isReasoningValid } from '../../conversation/ledger/cache-state.ts';
import { pruneToolResults } from '../../conversation/pruning/prune.ts';
import { estimateTokens } from '../../conversation/request/size.ts';
import { type ConversationState, estimateRequestTokens, findSizePressure } from './context-window.ts';

/** The approximate tokens of the system prompt and tools, for a draft whose tools are not known yet. */
const DEFAULT_OVERHEAD_TOKENS = 1500;

interface BlockerCheckInput {
  prompt: string;
  limits: RunLimits;
  contextTokens: number;
  overhead?: number;
}

/** Returns the reasons why the builtin agent cannot run this prompt, even after compacting all history. */
export async function findRunBlockers(
  request: BlockerCheckInput,
  model: Pick<ModelInfo, 'window' | 'price'>,
): Promise<Blocker[]> {
  const blockers = model.window === null ? [] : await findWindowBlockers(request, model.window);
  if (request.limits.cost_usd !== undefined && model.price === null) {
    blockers.push({
      code: 'unknown_price',
      message: "The model's price is unknown, so a cost limit cannot be enforced.",
      remedy: "Add it to the route's prices in config.toml, or use --max-steps instead.",
    });
  }
  return blockers;
}

async function findWindowBlockers(request: BlockerCheckInput, window: number): Promise<Blocker[]> {
  const fixedTokens = request.contextTokens + (request.overhead ?? DEFAULT_OVERHEAD_TOKENS);
  // A text never has more tokens than bytes, so nearly every run avoids loading the tokenizer.
  if (fixedTokens + Buffer.byteLength(request.prompt) < window) return [];
  const tokens = await countTokens(request.prompt);
  if (fixedTokens + tokens < window) return [];
  return [
    {
      code: 'prompt_too_large',
      message: `The message has ${formatCount(tokens)} tokens, and context and tools take ${formatCount(fixedTokens)}, but the model's window is ${formatCount(window)}.`,
      remedy: 'Shorten the message, /drop some context, or choose a model with a larger window.',
    },
  ];
}

/**
 * Returns a blocker if the thread is moving to a model whose window cannot hold its history. Compacting it unasked
 * would replace the discussion with that smaller model's summary.
 */
export function findHistoryBlocker(
  { prompt, contextTokens, overhead = DEFAULT_OVERHEAD_TOKENS }: Omit<BlockerCheckInput, 'limits'>,
  { ledger, messages }: ConversationState,
  { model, facts }: { model: Model; facts: DeliveryFacts },
): Blocker | undefined {
  const { window } = model.facts;
  const hasModelChanged = (ledger.holder ?? facts.holder) !== facts.holder || isFromOtherModel(messages, model.origin);
  if (window === null || !hasModelChanged) return undefined;

  const input = { ledger, messages, facts, now: 0, explicitCache: null };
  // The selection and the prompt count as fixed tokens, because the ledger does not hold this run's yet.
  const preambleSize = { system: overhead + contextTokens + estimateTokens(prompt), tools: 0 };
  const attachments = ledger.placements.filter((placement) => placement.form === 'body' && placement.attached);
  const history = { ...ledger, placements: attachments, last: undefined, preambleSize };
  const current = isReasoningValid(input) ? history : invalidateHistory(history, messages, 0);
  const state = { ledger: pruneToolResults({ ...input, ledger: current }, { force: true }).ledger, messages };
  if (!messages.some(({ role }) => role === 'assistant') || !findSizePressure(state, { window, priceStepTokens: null }))
    return undefined;
  const detail = `: the request would have about ${formatCount(estimateRequestTokens(state))} tokens, and the window is ${formatCount(window)}, part of which the reply needs`;
  return createHistoryBlocker(model.origin.model, detail);
}

/** Throws `history_too_large` unless the model `origin` wrote the latest reply. Call it before compacting unasked. */
export function assertSameModel(messages: Message[], origin: ModelOrigin): void {
  if (isFromOtherModel(messages, origin)) throw new WaybillError('failed', createHistoryBlocker(origin.model));
}

/** Returns whether the latest complete reply in `messages` came from a model other than `origin`. */
function isFromOtherModel(messages: Message[], origin: ModelOrigin): boolean {
  const replies = messages.filter((message) => message.role === 'assistant');
  const latest = replies.findLast((reply) => reply.origin.protocol !== 'partial')?.origin;
  return latest !== undefined && (latest.protocol !== origin.protocol || latest.model !== origin.model);
}

function createHistoryBlocker(modelName: string, detail = ''): Blocker {
  return {
    code: 'history_too_large',
    message: `The thread's history does not fit the context window of ${modelName}${detail}.`,
    remedy:
      'Choose a model with a larger window, /compact to replace the history with a summary, /forget it, or start a /new thread.',
  };
}
