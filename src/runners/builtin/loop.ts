import { createOperationError, WaybillError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { getMessageText, type ToolCall } from '../../contracts/messages.ts';
import type { ModelReply } from '../../contracts/model.ts';
import type { RunHost } from '../../contracts/runner.ts';
import { formatColdCacheWarning, formatToolCallSubject } from '../../contracts/text/labels.ts';
import { formatSystemNote } from '../../conversation/request/system-note.ts';
import { executeToolCalls } from '../../tools/tool-calls.ts';
import { findHistoryBlocker, findRunBlockers } from './blockers.ts';
import { withCacheRefresh } from './cache-refresh.ts';
import { compactConversation } from './compaction.ts';
import { createCostLimitError } from './cost-limit.ts';
import { fitConversation } from './fit-conversation.ts';
import { FailedCallCounter } from './repeated-calls.ts';
import { type AgentEngine, type AgentSession, deliverPayload, openAgentSession } from './session.ts';
import { runStepWithRecovery } from './step.ts';
import { findTextToolCall } from './text-tool-call.ts';
import { createRuleDeliverer } from './touched-paths.ts';

/** When a call has failed this many times, the model is warned, and then the run is stopped. */
const REPEAT_WARNING_COUNT = 3;
const REPEAT_LIMIT_COUNT = 5;

/** Runs the agent loop: calls the model and executes its tool calls until it makes no more. */
export async function runPrompt(host: RunHost, engine: AgentEngine): Promise<void> {
  const session = await startSession(host, engine);
  const { coldTokens } = await deliverPayload(session);
  if (coldTokens > 0)
    host.notice({ code: 'cache_cold', message: formatColdCacheWarning(coldTokens, engine.model.facts.price) });

  const limit = host.run.limits.steps ?? LIMITS.runSteps;
  const toolNames = session.tools.map(({ name }) => name);
  const failedCalls = new FailedCallCounter(session.tools);
  const deliverRules = createRuleDeliverer(host);
  let hasRequestedRealCall = false;
  for (let steps = 1; ; steps++) {
    await fitConversation(session);
    const sent = await runStepWithRecovery(session);
    const { parts } = sent.reply;
    const text = getMessageText({ role: 'assistant', parts, origin: engine.model.origin });
    if (sent.hitCostLimit) throw createCostLimitError(session, 'The reply was truncated at that limit.');
    reportIncompleteReply(host, sent.reply.stop, text);

    const calls = parts.filter((part) => part.type === 'call');
    const textCall = calls.length === 0 ? findTextToolCall(text, toolNames) : undefined;
    if (calls.length > 0) {
      const execute = (): Promise<void> => executeToolCalls(session, session.tools, calls);
      // No request follows the last step, so there is no cache to keep.
      await (steps < limit ? withCacheRefresh(session, sent, execute) : execute());
      await deliverRules(calls);
      checkRepeatedFailures(session, failedCalls, calls);
    } else if (textCall) {
      if (hasRequestedRealCall || steps >= limit) throw createTextToolCallError(textCall);
      appendNotice(
        session,
        `Your reply holds a ${textCall} call as text, so nothing was run. Make it as a real tool call, or answer without it.`,
      );
    }
    hasRequestedRealCall = textCall !== undefined;

    // Steering messages that are not consumed here start the next run.
    if (steps >= limit && calls.length === 0) return;
    if (steps >= limit) {
      throw createOperationError(
        'step_limit',
        `The run was stopped at its limit of ${formatPlural(limit, 'step')}, before the model had finished.`,
        'Send another message to continue, or raise --max-steps.',
      );
    }
    if (host.takeSteeringMessages().length > 0) failedCalls.reset();
    else if (calls.length === 0 && !textCall) return;
  }
}

export async function runCompaction(host: RunHost, engine: AgentEngine): Promise<void> {
  const session = await startSession(host, engine);
  // Content dropped or withheld since the last run must not be sent in the summary request either.
  await deliverPayload(session, { ...session.facts, pruning: undefined });
  if (await compactConversation(session)) host.requests.addChanges(session.pendingChanges);
  else host.notice({ code: 'nothing_to_compact', message: 'There is no discussion to compact.' });
}

/**
 * Opens the session and checks the blockers again, since the model settings and tools may have changed after admission.
 */
async function startSession(host: RunHost, engine: AgentEngine): Promise<AgentSession> {
  const session = await openAgentSession(host, engine);
  const contextTokens = host.payload.blocks.reduce((sum, block) => sum + block.tokens, 0);
  const request = { ...host.run, contextTokens, overhead: session.overhead };
  const history = { ledger: host.conversation.getLedger(), messages: host.conversation.getMessages() };
  const blocker =
    (await findRunBlockers(request, engine.model.facts))[0] ??
    (host.run.kind === 'prompt' && findHistoryBlocker({ ...request, prompt: '' }, history, session));
  if (blocker) throw new WaybillError('refused', blocker);
  return session;
}

function reportIncompleteReply(host: RunHost, stop: ModelReply['stop'], text: string): void {
  if (stop === 'length') {
    host.notice({
      code: 'reply_cut',
      message: "The reply stopped at the model's output limit.",
      remedy: 'Ask it to continue, or raise max_output_tokens on the route.',
    });
  } else if (stop === 'end' && text.trim() === '') {
    host.notice({
      code: 'empty_reply',
      message: 'The model ended its turn with an empty reply.',
      remedy: 'Ask again, or /retry.',
    });
  }
}

function checkRepeatedFailures(session: AgentSession, failedCalls: FailedCallCounter, calls: ToolCall[]): void {
  const repeated = failedCalls.addStep(calls, session.host.conversation.getMessages());
  if (!repeated) return;
  const { call, count } = repeated;
  if (count === REPEAT_WARNING_COUNT)
    appendNotice(
      session,
      `The same ${call.name} call has failed ${count} times. Change it, or stop and say what is wrong.`,
    );
  if (count < REPEAT_LIMIT_COUNT) return;
  throw createOperationError(
    'repeated_tool_call',
    `The run was stopped because the same ${call.name} call failed ${count} times: ${formatToolCallSubject(call)}`,
    'Tell the model how to proceed, or choose another model.',
  );
}

function createTextToolCallError(toolName: string): WaybillError {
  return createOperationError(
    'text_tool_call',
    `The model wrote a ${toolName} call as plain text instead of calling the tool, so it was not run.`,
    "Check that the server supports tool calls for this model's chat template, or choose another model.",
  );
}

/** Adds a note for the model after the latest message. */
function appendNotice({ host: { conversation } }: AgentSession, text: string): void {
  const ledger = conversation.getLedger();
  const before = conversation.getMessages().at(-1)!.seq + 1;
  const notice = { before, form: 'notice', topic: `step ${before}`, text: formatSystemNote(text) } as const;
  conversation.saveLedger({ ...ledger, placements: [...ledger.placements, notice] });
}
