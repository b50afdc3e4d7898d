import { createOperationError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ModelOrigin } from '../../contracts/messages.ts';
import type { ApprovalRequest, RunHost } from '../../contracts/runner.ts';
import { createApprovalNeededError } from '../../tools/tool.ts';
import { TranscriptWriter } from './transcript-writer.ts';
import type { AgentProcess } from './agent-process.ts';
import type { AgentSession } from './session-state.ts';
import { formatMessageForModel } from './transcript.ts';
import { settlesWithin } from '../../util/promises.ts';

/** How long an agent gets to handle an interrupt before it is killed. */
const INTERRUPT_TIMEOUT_MS = 3000;
const IDLE_CHECK_INTERVAL_MS = 10_000;

/** One run's interaction with an agent: its output, its approval requests and its stop conditions. */
export class AgentTurn {
  readonly host: RunHost;
  readonly session: AgentSession;
  readonly writer: TranscriptWriter;
  /** Steering messages that were dequeued too late for the running prompt. */
  readonly unsentSteering: string[] = [];
  /** The number of model requests so far that the protocol has reported. */
  stepCount = 0;
  readonly #program: AgentProcess;
  readonly #stop = new AbortController();
  #pendingUserWaits = 0;
  #reportedUnapprovedCommand = false;

  constructor(host: RunHost, session: AgentSession, program: AgentProcess, origin: ModelOrigin) {
    this.host = host;
    this.session = session;
    this.#program = program;
    this.writer = new TranscriptWriter(host, origin, program.launch.redactor);
  }

  get isStopped(): boolean {
    return this.#stop.signal.aborted || this.host.signal.aborted;
  }

  /**
   * The value for `SessionState.heard` once the agent has received all of this run's messages. A compaction run sends
   * none.
   */
  get latestUserSeq(): number | undefined {
    const { run, conversation } = this.host;
    if (run.kind === 'compact') return this.session.state.heard;
    return conversation.getMessages().findLast(({ role }) => role === 'user')?.seq;
  }

  /** Whether the agent was sent any file body that a compaction would discard. */
  get hasDeliveredBodies(): boolean {
    return this.host.conversation.getLedger().placements.some((placement) => placement.form !== 'notice');
  }

  /**
   * Reports that the agent compacted during the run. The notice is written immediately, because the run may end before
   * the files are sent again. `isPrevented` means that it cannot make a request before then.
   */
  reportCompaction({ isPrevented = false } = {}): void {
    const { label } = this.#program.launch;
    const message = `${label} compacted its context. It is handed the files again before it goes on.`;
    this.writer.writeNotice('agent_compacted', message);
    if (isPrevented) return;
    const warning = `${label} compacted in this run after ${formatPlural(this.stepCount, 'step')}, and its next request may have lacked the files.`;
    this.writer.writeNotice('request_without_files', warning);
  }

  /** Reports, once per run, that the agent ran a command without requesting approval. */
  reportUnapprovedCommand(): void {
    if (this.#reportedUnapprovedCommand || this.host.run.mode === 'auto') return;
    this.#reportedUnapprovedCommand = true;
    const message = `${this.#program.launch.label} ran a command without approval. Its own settings allowed that.`;
    this.writer.writeNotice('unasked_command', message);
  }

  throwIfStopped(): void {
    this.host.signal.throwIfAborted();
    this.#stop.signal.throwIfAborted();
  }

  /** Ends the run with `reason` as its error. */
  stop(reason: unknown): void {
    this.#stop.abort(reason);
  }

  /** Stops the run if it has reached its step limit. Call it before the agent makes another model request. */
  enforceStepLimit(): void {
    const limit = this.host.run.limits.steps;
    if (limit === undefined || this.stepCount < limit) return;
    const message = `${this.#program.launch.label} was stopped at the limit of ${formatPlural(limit, 'step')}.`;
    this.stop(createOperationError('step_limit', message, 'Send another message to continue, or raise --max-steps.'));
  }

  /**
   * Waits for `finished`. If the run is stopped, calls `interrupt`, and kills the agent if it has not finished after
   * `INTERRUPT_TIMEOUT_MS`.
   */
  async waitForCompletion<T>(finished: Promise<T>, interrupt: () => void): Promise<T> {
    const program = this.#program;
    const stopSignal = AbortSignal.any([this.host.signal, this.#stop.signal]);
    program.lastActivityAt = Date.now();
    using _watchdog = setInterval(() => this.#checkIdleTimeout(), IDLE_CHECK_INTERVAL_MS);
    try {
      return await program.wait(finished, stopSignal);
    } catch (error) {
      if (stopSignal.aborted && program.isRunning) {
        interrupt();
        if (!(await settlesWithin(program.wait(finished), INTERRUPT_TIMEOUT_MS))) await program.stop();
      }
      throw error;
    }
  }

  async approve(request: ApprovalRequest): Promise<boolean> {
    const [title, preview] = await Promise.all([this.writer.mask(request.title), this.writer.mask(request.preview)]);
    // Flushes first, so that the output that led to the request is shown before it.
    await this.writer.flush();
    if (this.isStopped) return false;
    const maskedRequest = { ...request, title, preview };
    const decision = await this.waitForUser(this.host.approve(maskedRequest));
    // Stops the run: the agent would treat it as a denial, and a script would mistake the reply for completed work.
    if (decision === 'unanswered') this.stop(createApprovalNeededError(maskedRequest));
    return decision === 'approved' && !this.isStopped;
  }

  /** Awaits `promise` with the idle timeout suspended, because the agent is waiting for the user. */
  async waitForUser<T>(promise: Promise<T>): Promise<T> {
    this.#pendingUserWaits++;
    try {
      return await promise;
    } finally {
      this.#pendingUserWaits--;
      this.#program.lastActivityAt = Date.now();
    }
  }

  takeSteering(): string[] {
    const { length } = this.host.takeSteeringMessages();
    return length === 0 ? [] : this.host.conversation.getMessages().slice(-length).map(formatMessageForModel);
  }

  #checkIdleTimeout(): void {
    if (this.#pendingUserWaits > 0 || Date.now() - this.#program.lastActivityAt < LIMITS.agentIdleTimeoutMs) return;
    this.#program.fail(
      'agent_hung',
      `produced no output within the idle timeout of ${LIMITS.agentIdleTimeoutMs / 60_000} minutes and was terminated.`,
    );
  }
}
