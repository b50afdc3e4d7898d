import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import type { ContentBlock, SessionUpdate, UsageUpdate } from '@agentclientprotocol/sdk';
import { createOperationError } from '../../contracts/errors.ts';
import type { SessionState } from '../external/session-state.ts';
import type { AgentTurn } from '../external/turn.ts';
import type { AcpClient } from './client.ts';
import type { AcpProfile } from './profiles.ts';
import type { SessionSettings } from './session-settings.ts';
import { ToolCallTracker } from './tool-calls.ts';
import { indicatesCompaction, type PromptResponse, toUsage } from './usage.ts';

const STOP_REASON_MESSAGES: Record<string, string> = {
  end_turn: 'received no usable response from its model',
  max_tokens: 'reached its token limit',
  max_turn_requests: 'reached its own step limit',
  refusal: 'refused to continue',
  cancelled: 'cancelled the prompt itself',
};

const RESPONSE_UPDATE_TYPES = ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'tool_call_update'];
const HISTORY_KEEPING_STOP_REASONS = ['end_turn', 'max_tokens', 'max_turn_requests'];

/** Tracks one `session/prompt` request until it ends. */
export class AcpPrompt {
  /** Whether Waybill cancelled the prompt after a compaction, to resend the files. */
  paused = false;
  /** The agent's cumulative cost in US dollars. */
  cost: number | null;
  readonly #client: AcpClient;
  readonly #profile: AcpProfile;
  readonly #turn: AgentTurn;
  readonly #settings: SessionSettings;
  readonly #sessionId: string;
  readonly #calls: ToolCallTracker;
  readonly #initialState: Pick<SessionState, 'unsettled' | 'heard'>;
  #costReported = false;
  #hasStartedResponse = false;
  #hasMessageText = false;
  #retried = false;
  #compacting = false;
  #messageId: string | null | undefined;

  constructor(client: AcpClient, profile: AcpProfile, turn: AgentTurn, settings: SessionSettings, cost: number | null) {
    this.#client = client;
    this.#profile = profile;
    this.#turn = turn;
    this.#settings = settings;
    this.#sessionId = turn.session.state.session;
    this.#calls = new ToolCallTracker(turn, profile.label);
    this.#initialState = { unsettled: turn.session.state.unsettled, heard: turn.session.state.heard };
    this.cost = cost;
  }

  async send(prompt: ContentBlock[]): Promise<void> {
    const turn = this.#turn;
    const [stepsBefore, costBefore] = [turn.stepCount, this.cost];
    // If this process exits before the agent responds, it is unknown whether the agent received the message.
    turn.session.save({ unsettled: true });
    this.#client.listener = {
      onUpdate: ({ sessionId, update }) =>
        sessionId === this.#sessionId && this.#runHandler(() => this.#handleUpdate(update)),
      onPermissionRequest: (request) => this.#calls.handlePermissionRequest(request),
      onLog: (line) => this.#runHandler(() => this.#handleLogLine(line)),
    };
    let reply: PromptResponse | undefined;
    const pendingReply = this.#client.agent
      .request('session/prompt', { sessionId: this.#sessionId, prompt })
      .then(async (response) => {
        // The SDK may resolve a request before it dispatches the updates that arrived just before the reply.
        await nextTurnOfLoop();
        return (reply = response);
      });
    try {
      const { stopReason } = await turn.waitForCompletion(pendingReply, () => this.#cancel());
      turn.throwIfStopped();
      const isLost = this.#profile.id === 'gemini' && !this.#isPromptInHistory(reply);
      if (this.paused || (stopReason === 'end_turn' && !isLost)) return;
      const reason = STOP_REASON_MESSAGES[stopReason] ?? `stopped with the unknown stopReason "${stopReason}"`;
      throw createOperationError(
        'agent_stopped',
        `${this.#profile.label} ${reason}.`,
        'Send another message to continue.',
      );
    } catch (error) {
      throw await this.#client.translateError(error, 'agent_failed', 'did not finish.');
    } finally {
      this.#client.listener = null;
      turn.writer.endReply();
      this.#calls.close();
      if (reply?.stopReason === 'end_turn') turn.stepCount++;
      this.#recordOutcome(reply, Math.max(1, turn.stepCount - stepsBefore), costBefore);
    }
  }

  #recordOutcome(reply: PromptResponse | undefined, requestCount: number, costBefore: number | null): void {
    const { session, host } = this.#turn;
    session.save(
      this.#isPromptInHistory(reply) ? { unsettled: false, heard: this.#turn.latestUserSeq } : this.#initialState,
    );
    if (this.cost !== null && this.cost !== session.state.cost) session.save({ cost: this.cost });
    if (!reply && !this.#hasStartedResponse) return;
    // opencode reports zero for a model whose price it does not know.
    const cost = this.#costReported && costBefore !== null && this.cost! > costBefore ? this.cost! - costBefore : null;
    host.recordUsage(toUsage(reply?.usage, this.#profile, requestCount, cost));
  }

  /** Returns whether the prompt is certainly in the agent's history. By the protocol, a refused prompt is not. */
  #isPromptInHistory(reply: PromptResponse | undefined): boolean {
    if (reply && reply.stopReason !== 'cancelled')
      return (
        HISTORY_KEEPING_STOP_REASONS.includes(reply.stopReason) &&
        (this.#profile.keepsCancelledPrompt || this.#wasAnswered(reply))
      );
    if (!this.#profile.keepsCancelledPrompt) return false;
    // An agent may report an error as a message, so after a failure only a tool call proves that it had started.
    return reply ? this.#hasStartedResponse : this.#client.program.isRunning && this.#calls.hasCalls;
  }

  /**
   * Returns whether the model responded. If its first response is empty or invalid, Gemini CLI discards the prompt but
   * reports `end_turn`.
   */
  #wasAnswered({ usage }: PromptResponse): boolean {
    if (this.#calls.hasCalls) return true;
    return this.#hasMessageText && !(this.#retried && usage?.inputTokens === 0);
  }

  #handleUpdate(update: SessionUpdate): void {
    const { writer: mirror, session } = this.#turn;
    if (!this.#hasStartedResponse && RESPONSE_UPDATE_TYPES.includes(update.sessionUpdate)) {
      this.#hasStartedResponse = true;
      session.save({ unsettled: this.#initialState.unsettled, heard: this.#turn.latestUserSeq });
    }
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.messageId !== this.#messageId) mirror.endReply();
        this.#messageId = update.messageId;
        this.#hasMessageText = true;
        if (update.content.type === 'text') mirror.writeDelta('text', update.content.text);
        return;
      case 'agent_thought_chunk':
        if (update._meta?.retry) {
          this.#retried = true;
          mirror.endReply();
        }
        if (update.content.type === 'text') mirror.writeDelta('reasoning', update.content.text);
        return;
      case 'tool_call':
      case 'tool_call_update':
        return this.#calls.update(update);
      case 'usage_update':
        return this.#handleUsageUpdate(update);
      case 'compaction_update':
        if (update.status === 'in_progress') session.save({ copies: 'doubt' });
        if (update.status === 'completed') this.#handleCompaction();
        return;
      case 'current_mode_update':
        return this.#settings.handleModeChange(update.currentModeId);
      case 'notice':
        if (update.severity !== 'info') mirror.writeNotice('agent_warning', `${this.#profile.label}: ${update.title}`);
    }
  }

  #handleUsageUpdate(update: UsageUpdate): void {
    const { session } = this.#turn;
    if (update.cost?.currency === 'USD') [this.cost, this.#costReported] = [update.cost.amount, true];
    if (this.#profile.compaction !== 'fewer_tokens' || update.used === session.state.tokens) return;
    if (indicatesCompaction(session.state.tokens, update)) this.#handleCompaction();
    session.save({ tokens: update.used });
  }

  /** Detects a compaction in opencode's log: the summary request, followed by the next iteration of its loop. */
  #handleLogLine(line: string): void {
    if (this.#profile.compaction !== 'log' || !line.includes(`session.id=${this.#sessionId}`)) return;
    if (/ message=stream .* agent=compaction\b/.test(line)) {
      this.#compacting = true;
      this.#turn.session.save({ copies: 'doubt' });
    } else if (this.#compacting && line.includes(' message=loop ')) this.#handleCompaction();
  }

  #handleCompaction(): void {
    const turn = this.#turn;
    if (!this.paused && turn.host.run.kind === 'prompt' && turn.hasDeliveredBodies) {
      this.paused = true;
      this.#cancel();
      turn.reportCompaction();
    }
    // Agents keep their latest turns, but do not report which.
    turn.session.save({ copies: 'doubt' });
  }

  #cancel(): void {
    this.#calls.cancel();
    this.#client.agent.notify('session/cancel', { sessionId: this.#sessionId }).catch(() => {});
  }

  /**
   * Runs `handler` and stops the turn if it throws. The SDK would only log the error, and the run would continue as if
   * everything were stored.
   */
  #runHandler(handler: () => void): void {
    try {
      handler();
    } catch (error) {
      this.#turn.stop(error);
    }
  }
}
