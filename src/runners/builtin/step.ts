import { createOperationError, WaybillError } from '../../contracts/errors.ts';
import { recordRequest } from '../../conversation/ledger/cache-state.ts';
import { invalidateHistory } from '../../conversation/pruning/state.ts';
import { assertSameModel } from './blockers.ts';
import { compactConversation } from './compaction.ts';
import { forcePruning } from './fit-conversation.ts';
import { type AgentSession, buildModelRequest, type SentRequest, sendWithinCostLimit } from './session.ts';

const RECOVERY_REMEDY =
  'If something in the thread causes this, /remove that message or tool result, /drop that file, or /compact.';

/** Runs a step. Each recovery from a failed request is tried at most once. */
export async function runStepWithRecovery(session: AgentSession): Promise<SentRequest> {
  const { conversation } = session.host;
  const recoveries: Record<string, (() => boolean | Promise<boolean>)[] | undefined> = {
    stale_thinking: [
      () => {
        conversation.saveLedger(invalidateHistory(conversation.getLedger(), conversation.getMessages(), 0));
        return true;
      },
    ],
    context_overflow: [() => forcePruning(session), () => compactAfterOverflow(session)],
  };
  const recover = async (code: string): Promise<boolean> => {
    const recovery = recoveries[code]?.shift();
    return recovery !== undefined && ((await recovery()) || recover(code));
  };
  for (;;) {
    try {
      return await runStep(session);
    } catch (error) {
      if (!(error instanceof WaybillError)) throw error;
      if (!(await recover(error.code))) throw addRecoveryRemedy(error);
    }
  }
}

async function runStep(session: AgentSession): Promise<SentRequest> {
  const { host, model, overhead } = session;
  const { conversation } = host;
  const state = { ledger: conversation.getLedger(), messages: conversation.getMessages() };
  const startedAt = host.now();
  const sent = await sendWithinCostLimit(session, buildModelRequest(session, state), state);
  const { parts, usage, stop, refusal } = sent.reply;
  // The ledger is read again, since the user may have edited the history while the model was answering.
  conversation.saveLedger(recordRequest(conversation.getLedger(), state.messages, { at: startedAt, overhead, usage }));
  if (stop === 'refusal') {
    // A refused reply that is sent again makes the model keep refusing.
    host.discardDeltas();
    const message = `The model refused to continue, and its reply was discarded.${refusal ? ` ${refusal}` : ''}`;
    throw createOperationError('model_refused', message, RECOVERY_REMEDY);
  }
  if (parts.length > 0) conversation.append({ role: 'assistant', parts, origin: model.origin });
  return sent;
}

function compactAfterOverflow(session: AgentSession): Promise<boolean> {
  assertSameModel(session.host.conversation.getMessages(), session.model.origin);
  return compactConversation(session, 'The context window overflowed');
}

function addRecoveryRemedy(error: WaybillError): WaybillError {
  if (!['rejected', 'context_overflow', 'stale_thinking'].includes(error.code)) return error;
  // A provider remedy that already names these commands has nothing to add.
  const remedy =
    error.remedy && !/\/(remove|compact)/.test(error.remedy) ? `${error.remedy} ${RECOVERY_REMEDY}` : RECOVERY_REMEDY;
  return createOperationError(error.code, error.message, remedy);
}
