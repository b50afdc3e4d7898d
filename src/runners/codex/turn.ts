import { setTimeout as delay } from 'node:timers/promises';
import { EMPTY_USAGE, type Usage } from '../../contracts/model.ts';
import { approveCommand, resolveEditTarget } from '../external/approvals.ts';
import type { AgentTurn } from '../external/turn.ts';
import { CODEX } from './metadata.ts';
import type { AppServerClient } from './app-server.ts';
import { BLOCK_COMMAND, type CodexHooks } from './hooks.ts';
import { toToolActivity } from './items.ts';
import type { HookInput, NativeTurn, Notification, ThreadItem, CodexTokenUsage } from './protocol.ts';
import { handleServerRequest } from './requests.ts';

const STEERING_POLL_INTERVAL_MS = 50;
/** Patterns for `codexErrorInfo`. An HTTP 400 from the provider is reported as `other`. */
const REJECTED_PATTERN = /^"(other|badRequest|\w+Policy)"$|"httpStatusCode":(400|413|422)/;
const UNAUTHORIZED_PATTERN = /^"unauthorized"$|"httpStatusCode":401/;

const INTERRUPT_TIMEOUT_MS = 30_000;
const APPLY_PATCH_PATTERN = /^\s*(?:cd \S+ && )?apply_patch <</;

/** Tracks one Codex turn, from the call that starts it to its completion. */
export class CodexTurn {
  /** Whether Waybill interrupted the turn after a compaction, to send the files again. */
  paused = false;
  compacted = false;
  /** Whether the provider rejected the content of the turn's first request. */
  wasRejected = false;
  /** Whether Codex has recorded the user's message. It may compact before it does. */
  inputRecorded = false;
  readonly #server: AppServerClient;
  readonly #hooks: CodexHooks | null;
  readonly #turn: AgentTurn;
  readonly #threadId: string;
  /** Items in progress, including those of Codex's sub-agents. */
  readonly #openItems = new Map<string, ThreadItem>();
  readonly #subAgentTurns = new Set<unknown>();
  readonly #subAgentTotals = new Map<unknown, number>();
  readonly #approvalItemIds = new Set<string>();
  /** The commands approved in the hook, for which Codex may request approval once more. */
  readonly #hookApprovedIds = new Set<string>();
  /** Steering messages that Codex has accepted but not yet recorded. An interrupt would discard them. */
  readonly #pendingSteering: string[] = [];
  #id: string | undefined;
  #interruptRequested = false;
  #pauseAfterCompaction = false;
  #calledTools = false;
  readonly #finished = Promise.withResolvers<NativeTurn>();

  constructor(server: AppServerClient, hooks: CodexHooks | null, turn: AgentTurn) {
    this.#hooks = hooks;
    this.#server = server;
    this.#turn = turn;
    this.#threadId = turn.session.state.session;
  }

  async run(start: () => Promise<unknown>): Promise<void> {
    const turn = this.#turn;
    const initialStepCount = turn.stepCount;
    this.#server.listener = {
      onNotification: (notification) => this.#handleNotification(notification),
      onRequest: (request) => {
        if (request.method === 'item/commandExecution/requestApproval')
          this.#approvalItemIds.add(request.params.itemId);
        return handleServerRequest(turn, request, this.#openItems, this.#hookApprovedIds);
      },
    };
    if (this.#hooks) this.#hooks.handler = (input) => this.#handleHook(input);
    const steeringTimer =
      turn.host.run.kind === 'prompt' ? setInterval(() => this.#sendSteering(), STEERING_POLL_INTERVAL_MS) : undefined;
    try {
      const finishedTurn = await turn.waitForCompletion(
        start().then(() => this.#finished.promise),
        () => this.#interrupt(),
      );
      this.wasRejected =
        turn.stepCount === initialStepCount &&
        REJECTED_PATTERN.test(JSON.stringify(finishedTurn.error?.codexErrorInfo ?? null));
      if (finishedTurn.status !== 'completed' && !(this.paused && finishedTurn.status === 'interrupted'))
        throw await this.#createTurnError(finishedTurn);
      if (finishedTurn.status === 'completed' && turn.stepCount === initialStepCount)
        turn.host.recordUsage({ ...EMPTY_USAGE, requests: 1 });
    } finally {
      clearInterval(steeringTimer);
      this.#server.listener = null;
      if (this.#hooks) this.#hooks.handler = null;
      turn.unsentSteering.push(...this.#pendingSteering);
      for (const item of this.#openItems.values()) this.#recordItem(item);
      // An interrupt leaves Codex's commands running in the background.
      if (turn.isStopped && this.#openItems.size > 0 && this.#server.program.isRunning) {
        await this.#server.call('thread/backgroundTerminals/clean', { threadId: this.#threadId }).catch(() => {});
      }
    }
  }

  async #handleHook(input: HookInput): Promise<object> {
    if (input.hook_event_name === 'PostCompact') {
      if (input.turn_id !== this.#id || !this.#pauseAfterCompaction) return { continue: true };
      // The hook delays the next request until the interrupt has ended the turn. If the hook stopped the turn itself,
      // Codex could record the user's message without reporting it, and the message would be sent twice.
      await Promise.race([this.#finished.promise, delay(INTERRUPT_TIMEOUT_MS, undefined, { ref: false })]);
      return { continue: false };
    }
    const {
      tool_use_id: itemId,
      tool_input: { command },
    } = input;
    // Codex turns this command into an edit, and requests approval for that.
    if (APPLY_PATCH_PATTERN.test(command) || this.#turn.host.run.mode === 'read') return {};
    if (!(await approveCommand(this.#turn, command, []))) return BLOCK_COMMAND;
    this.#approvalItemIds.add(itemId);
    this.#hookApprovedIds.add(itemId);
    return {};
  }

  #handleNotification(notification: Notification): void {
    const { method, params } = notification;
    if (method === 'item/started') this.#openItems.set(params.item.id, params.item);
    if (method === 'item/completed') this.#openItems.delete(params.item.id);
    if (params.threadId !== this.#threadId) return this.#recordSubAgentUsage(notification);
    const { writer: mirror, session } = this.#turn;
    switch (method) {
      case 'turn/started':
        this.#id = params.turn.id;
        if (this.#interruptRequested) this.#interrupt();
        return;
      case 'turn/completed':
        if (params.turn.id !== this.#id) return;
        session.save({ turn: params.turn.id });
        return this.#finished.resolve(params.turn);
      case 'item/started':
        return this.#handleItemStarted(params.item);
      case 'item/completed':
        return this.#handleItemCompleted(params.item);
      case 'item/agentMessage/delta':
        return mirror.writeDelta('text', params.delta);
      case 'item/reasoning/summaryTextDelta':
        return mirror.writeDelta('reasoning', params.delta);
      case 'thread/tokenUsage/updated':
        return this.#recordUsage(params.tokenUsage, params.turnId === this.#id);
      case 'warning':
        return mirror.writeNotice('agent_warning', `Codex: ${params.message}`);
      case 'error':
        if (params.willRetry) mirror.writeNotice('agent_retry', `Codex is trying again: ${params.error.message}`);
    }
  }

  #handleItemStarted(item: ThreadItem): void {
    const turn = this.#turn;
    if (item.type === 'contextCompaction') {
      this.#pauseAfterCompaction = turn.host.run.kind === 'prompt' && turn.hasDeliveredBodies;
      // If this process exits now, it is unknown whether the compaction completed.
      turn.session.save({ copies: 'doubt' });
    } else if (toToolActivity(item, (path) => path)) this.#calledTools = true;
  }

  #handleItemCompleted(item: ThreadItem): void {
    if (item.type === 'contextCompaction') {
      // Without the hook, only an interrupt can stop the next request, so it precedes any slower work here.
      if (this.#pauseAfterCompaction) this.#interrupt();
      this.paused = this.#pauseAfterCompaction;
      if (this.paused) this.#turn.reportCompaction({ isPrevented: this.#hooks !== null });
      this.compacted = true;
      this.#turn.session.save({ copies: 'gone' });
    } else if (item.type === 'userMessage') {
      const steeringIndex = this.#pendingSteering.indexOf(item.content[0]?.text ?? '');
      if (this.inputRecorded && steeringIndex >= 0) this.#pendingSteering.splice(steeringIndex, 1);
      this.inputRecorded = true;
      if (this.#pendingSteering.length === 0) this.#turn.session.save({ heard: this.#turn.latestUserSeq });
    } else if (item.type === 'agentMessage' || item.type === 'plan') this.#turn.writer.endReply(item.text);
    else this.#recordItem(item);
  }

  #recordItem(item: ThreadItem): void {
    const activity = toToolActivity(item, (path) => resolveEditTarget(this.#turn.host.scope, path).path);
    if (activity) this.#turn.writer.writeToolCall(activity);
    const didRunCommand = item.type === 'commandExecution' && item.status !== 'declined';
    // In mode `read` no approval is requested, because the sandbox confines every command.
    if (didRunCommand && !this.#approvalItemIds.has(item.id) && this.#turn.host.run.mode !== 'read')
      this.#turn.reportUnapprovedCommand();
  }

  /** Records token usage. Codex repeats its usage notifications, so only a changed `total` counts as a request. */
  #recordUsage({ total, last }: { total: CodexTokenUsage; last: CodexTokenUsage }, isCurrentTurn: boolean): void {
    const turn = this.#turn;
    if (total.totalTokens === turn.session.state.tokens) return;
    if (isCurrentTurn) {
      turn.stepCount++;
      if (this.#calledTools) turn.enforceStepLimit();
      if (turn.isStopped) this.#interrupt();
      this.#calledTools = false;
      turn.host.recordUsage(toUsage(last));
    }
    turn.session.save({ tokens: total.totalTokens });
  }

  /** Adds a sub-agent's requests to the run's usage. */
  #recordSubAgentUsage({ method, params }: Notification): void {
    if (method === 'turn/started') this.#subAgentTurns.add(params.turn.id);
    if (method !== 'thread/tokenUsage/updated' || !this.#subAgentTurns.has(params.turnId)) return;
    const { total, last } = params.tokenUsage;
    if (this.#subAgentTotals.get(params.threadId) !== total.totalTokens) this.#turn.host.recordUsage(toUsage(last));
    this.#subAgentTotals.set(params.threadId, total.totalTokens);
  }

  #sendSteering(): void {
    if (!this.#id || this.#interruptRequested) return;
    try {
      for (const text of [...this.#turn.unsentSteering.splice(0), ...this.#turn.takeSteering()]) {
        this.#pendingSteering.push(text);
        const params = { threadId: this.#threadId, expectedTurnId: this.#id, input: [{ type: 'text', text }] };
        // If the turn has just ended, the text stays in `#pendingSteering` and is sent as a separate prompt.
        this.#server.call('turn/steer', params).catch(() => {});
      }
    } catch (error) {
      this.#turn.stop(error);
    }
  }

  #interrupt(): void {
    this.#interruptRequested = true;
    if (this.#id) this.#server.call('turn/interrupt', { threadId: this.#threadId, turnId: this.#id }).catch(() => {});
  }

  #createTurnError({ error }: NativeTurn): Promise<Error> {
    const { program } = this.#server;
    const agentMessage = error?.message ?? '';
    if (UNAUTHORIZED_PATTERN.test(JSON.stringify(error?.codexErrorInfo ?? null)))
      return program.createError('auth', 'could not sign in.', agentMessage, CODEX.login);
    if (error?.codexErrorInfo !== 'contextWindowExceeded')
      return program.createError('agent_failed', 'did not finish.', agentMessage);
    return program.createError(
      'context_overflow',
      'exceeded its context window.',
      agentMessage,
      'Use /compact or /forget, or drop some files.',
    );
  }
}

function toUsage(request: CodexTokenUsage): Usage {
  return {
    input_tokens: request.inputTokens,
    cache_read_tokens: request.cachedInputTokens,
    cache_write_tokens: request.cacheWriteInputTokens ?? null,
    output_tokens: request.outputTokens,
    cost_usd: null,
    requests: 1,
  };
}
