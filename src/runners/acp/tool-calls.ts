import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { createOperationError } from '../../contracts/errors.ts';
import { announceEdits } from '../external/approvals.ts';
import type { ToolActivity } from '../external/transcript-writer.ts';
import type { AgentTurn } from '../external/turn.ts';
import { raceWithSignal } from '../../util/promises.ts';
import { getCallCommand, isEditCall, getCallOutput, approveToolCall, getCallTargets } from './permissions.ts';

type TrackedCall = ToolCallUpdate & { asked?: boolean; allowed?: boolean; onEnd?(): void };

/**
 * The tool calls of one prompt. An update contains only the changed fields, so each call is merged from its updates.
 */
export class ToolCallTracker {
  readonly #turn: AgentTurn;
  readonly #label: string;
  readonly #openCalls = new Map<string, TrackedCall>();
  readonly #closedCallIds = new Set<string>();
  readonly #cancelController = new AbortController();

  constructor(turn: AgentTurn, label: string) {
    this.#turn = turn;
    this.#label = label;
  }

  get hasCalls(): boolean {
    return this.#openCalls.size + this.#closedCallIds.size > 0;
  }

  update(update: ToolCallUpdate): void {
    if (this.#closedCallIds.has(update.toolCallId) && !update.title) return;
    const call = this.#mergeUpdate(update);
    const { host } = this.#turn;
    // `thread_send` asks the user through the tool server, so the agent is expected to be idle until they answer.
    if (!call.onEnd && `${call.name} ${call.title}`.includes('thread_send')) {
      void this.#turn.waitForUser(new Promise<void>((resolve) => (call.onEnd = resolve)));
    }
    if (call.status !== 'completed' && call.status !== 'failed') {
      // If the agent does not request permission, this is the last chance to snapshot the files for undo.
      const mayEdit = host.run.mode === 'edit' || host.run.mode === 'auto';
      if (mayEdit && isEditCall(call) && !call.asked) announceEdits(this.#turn, getCallTargets(host.scope, call));
      return;
    }
    if (call.status === 'completed' && !call.allowed) this.#checkUnapprovedCall(call);
    this.#finishCall(call);
    if (this.#openCalls.size === 0) this.#turn.enforceStepLimit();
  }

  async handlePermissionRequest({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const call = Object.assign(this.#mergeUpdate(toolCall), { asked: true });
    try {
      // An `allow_always` answer would outlast this approval and the mode.
      const allowOnce = options.find((option) => option.kind === 'allow_once');
      call.allowed =
        allowOnce !== undefined &&
        (await raceWithSignal(approveToolCall(this.#turn, call), this.#cancelController.signal));
      const option = call.allowed ? allowOnce : options.find(({ kind }) => kind === 'reject_once');
      if (option) return { outcome: { outcome: 'selected', optionId: option.optionId } };
    } catch (error) {
      if (!this.#cancelController.signal.aborted) this.#turn.stop(error);
    }
    return { outcome: { outcome: 'cancelled' } };
  }

  /** Cancels pending permission requests. The protocol requires that they are answered as cancelled. */
  cancel(): void {
    this.#cancelController.abort();
  }

  close(): void {
    this.cancel();
    for (const call of this.#openCalls.values()) this.#finishCall(call);
  }

  #mergeUpdate(update: ToolCallUpdate): TrackedCall {
    // Overlapping calls come from one model request.
    if (this.#openCalls.size === 0) {
      this.#turn.stepCount++;
      this.#turn.writer.endReply();
    }
    const call = this.#openCalls.get(update.toolCallId) ?? { toolCallId: update.toolCallId };
    this.#openCalls.set(call.toolCallId, call);
    const isSet = (value: unknown) =>
      value !== null && value !== undefined && !(Array.isArray(value) && value.length === 0);
    return Object.assign(call, Object.fromEntries(Object.entries(update).filter(([, value]) => isSet(value))));
  }

  #finishCall(call: TrackedCall): void {
    call.onEnd?.();
    this.#openCalls.delete(call.toolCallId);
    this.#closedCallIds.add(call.toolCallId);
    this.#turn.writer.writeToolCall(this.#toActivity(call));
  }

  #toActivity(call: TrackedCall): ToolActivity {
    const targets = getCallTargets(this.#turn.host.scope, call);
    const failed = call.status !== 'completed';
    const statusText =
      call.asked && !call.allowed
        ? 'Not allowed.'
        : call.status === 'failed'
          ? 'Failed.'
          : failed
            ? 'It had not finished.'
            : 'Done.';
    // File content is not stored in the thread: it may be withheld, and would soon be stale.
    const showsFile =
      (call.kind === 'read' && !failed) || targets.some(({ category: standing }) => standing === 'withheld');
    const output = (showsFile ? '' : getCallOutput(call)) || statusText;
    if (call.kind === 'execute') return { name: 'shell', input: { command: getCallCommand(call) }, output, failed };
    const name = isEditCall(call) ? 'edit' : call.kind === 'read' ? 'read' : (call.name ?? call.kind ?? 'tool');
    const path = targets.map((target) => target.path).join(', ');
    return { name, input: path ? { path } : { title: call.title ?? '' }, output, failed };
  }

  #checkUnapprovedCall(call: TrackedCall): void {
    const { host } = this.#turn;
    const { mode } = host.run;
    if (isEditCall(call) && (mode === 'read' || mode === 'ask')) {
      const paths = getCallTargets(host.scope, call).map((target) => target.path);
      const message = `${this.#label} changed ${paths.join(', ') || 'a file'} without approval, which the mode ${mode} does not allow.`;
      this.#turn.stop(
        createOperationError(
          'mode_not_kept',
          message,
          'Review the change. Set the agent to ask before edits, or use --mode edit.',
        ),
      );
    } else if (call.kind === 'execute') this.#turn.reportUnapprovedCommand();
  }
}
