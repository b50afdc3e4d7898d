import type { DeliveryFacts, DeliveryPlan } from '../../contracts/ledger.ts';
import {
  isUsageUnreported,
  type Model,
  type ModelReply,
  type ModelRequest,
  type ProviderCallContext,
  type ToolSpec,
  type Usage,
} from '../../contracts/model.ts';
import type { NewRequest, RequestChange } from '../../contracts/request.ts';
import type { RunHost } from '../../contracts/runner.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { toSeqRanges } from '../../conversation/ledger/history.ts';
import { applyClearingReport } from '../../conversation/pruning/clearing-report.ts';
import { measureRequest } from '../../conversation/request/describe.ts';
import { renderConversation } from '../../conversation/request/render-conversation.ts';
import { estimateConversationSize, getPreambleTokens } from '../../conversation/request/size.ts';
import { computeDigest } from '../../util/digest.ts';
import type { ConversationState } from './context-window.ts';
import { getAffordableOutputTokens, type CostContext } from './cost-limit.ts';
import { measurePreamble, toToolSpecs } from './preamble.ts';
import { SYSTEM_PROMPT } from './prompts.ts';
import type { Tool, ToolContext } from '../../tools/tool.ts';
import { loadRunTools } from '../../tools/tool-calls.ts';

export interface AgentEngine {
  model: Model;
  facts: DeliveryFacts;
}

/** The state of one run: its fixed configuration and its cost so far. */
export interface AgentSession extends CostContext, ToolContext {
  tools: Tool[];
  toolSpecs: ToolSpec[];
  /** The changes to the conversation since the last request. The next request records them. */
  pendingChanges: RequestChange[];
  getBody(digest: Digest): Uint8Array;
}

export async function openAgentSession(host: RunHost, engine: AgentEngine): Promise<AgentSession> {
  const tools = await loadRunTools(host);
  const toolSpecs = toToolSpecs(tools);
  const preambleSize = measurePreamble(toolSpecs);
  // Caches the bodies, which every step renders again.
  const bodies = new Map<Digest, Uint8Array>();
  return {
    ...engine,
    host,
    tools,
    toolSpecs,
    facts: { ...engine.facts, preamble: computeDigest(SYSTEM_PROMPT + JSON.stringify(toolSpecs)), preambleSize },
    window: engine.model.facts.window,
    overhead: getPreambleTokens(preambleSize),
    pendingChanges: [],
    spent: 0,
    getBody(digest) {
      const body = bodies.get(digest) ?? host.conversation.getBody(digest);
      bodies.set(digest, body);
      return body;
    },
  };
}

/** Delivers the run's payload, and queues what that changed for the record of the next request. */
export async function deliverPayload(session: AgentSession, facts = session.facts): Promise<DeliveryPlan> {
  const plan = await session.host.deliver(facts);
  if (plan.rebuild) session.pendingChanges.push({ type: 'rebuilt', reason: plan.rebuild.reason });
  if (plan.pruned) session.pendingChanges.push({ type: 'pruned', ...plan.pruned });
  return plan;
}

export function buildModelRequest(session: AgentSession, { ledger, messages }: ConversationState): ModelRequest {
  return {
    system: SYSTEM_PROMPT,
    tools: session.toolSpecs,
    ...renderConversation(ledger, messages, session.getBody),
    tokens: session.overhead + estimateConversationSize(ledger, messages).total,
  };
}

/** A reply that stops at its limit may be a few tokens short of it. */
const OUTPUT_LIMIT_TOLERANCE = 0.95;

export interface SentRequest {
  request: ModelRequest;
  record: NewRequest;
  at: number;
  reply: ModelReply;
  /** Whether the cost limit truncated the reply. */
  hitCostLimit: boolean;
}

/**
 * Records and sends one request within the run's cost limit. `state` is the conversation that `request` was built from.
 * Only a reply to the user is streamed.
 */
export async function sendWithinCostLimit(
  session: AgentSession,
  request: ModelRequest,
  state: ConversationState,
): Promise<SentRequest> {
  const { host, model } = session;
  host.signal.throwIfAborted();
  const affordable = getAffordableOutputTokens(session, request);
  const at = host.now();
  let record = createRequestRecord(session, request, state, session.pendingChanges.splice(0));
  const number = host.requests.begin(record);
  const reply = await model.send(
    { ...request, affordable },
    createCallContext(session, { isStreamed: !request.textOnly }),
  );
  recordSessionUsage(session, reply.usage);
  if (request.clearing) {
    const { ledger, changes } = applyClearingReport(host.conversation.getLedger(), record.changes, reply.cleared);
    host.conversation.saveLedger(ledger);
    record = createRequestRecord(session, request, { ...state, ledger }, changes);
  }
  host.requests.finish(number, { usage: reply.usage, ...(request.clearing && record) });
  const hitCostLimit =
    reply.stop === 'length' && (reply.usage.output_tokens ?? 0) >= (affordable ?? Infinity) * OUTPUT_LIMIT_TOLERANCE;
  return { request, record, at, reply, hitCostLimit };
}

export function createCallContext(session: AgentSession, { isStreamed }: { isStreamed: boolean }): ProviderCallContext {
  const { host } = session;
  return {
    thread: host.run.thread,
    signal: host.signal,
    now: host.now,
    cache: host.conversation.cache,
    onDelta: isStreamed ? host.emitDelta : () => {},
    onRestart: host.discardDeltas,
    onNotice: (code, message) => host.notice({ code, message }),
    onExtraUsage: (usage) => recordSessionUsage(session, usage),
  };
}

export function recordSessionUsage(session: AgentSession, usage: Usage): void {
  const { cost_usd } = session.host.recordUsage(usage);
  if (!isUsageUnreported(usage)) session.spent = cost_usd;
}

function createRequestRecord(
  { window }: AgentSession,
  request: ModelRequest,
  { ledger, messages }: ConversationState,
  changes: RequestChange[],
): NewRequest {
  const size = measureRequest(ledger, messages, window);
  // A summary request adds its instruction, or a whole transcript, to the conversation that it was built from.
  if (request.textOnly && request.tokens > size.total_tokens) {
    size.history_tokens += request.tokens - size.total_tokens;
    size.total_tokens = request.tokens;
  }
  return { kind: request.textOnly ? 'summary' : 'step', size, changes, ledger, messages: toSeqRanges(messages) };
}
