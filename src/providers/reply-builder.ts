import { randomBytes } from 'node:crypto';
import type { AssistantPart, ToolCall } from '../contracts/messages.ts';
import { EMPTY_USAGE, type ModelReply, type ProviderCallContext, type Usage } from '../contracts/model.ts';

/** Accumulates a streamed reply. */
export class ReplyBuilder {
  readonly parts: AssistantPart[] = [];
  readonly usage: Usage = { ...EMPTY_USAGE, requests: 1 };
  readonly details: Pick<ModelReply, 'refusal' | 'cleared'> = {};
  /** Once reply text has been emitted to the user, the request cannot be retried. Reasoning does not prevent that. */
  hasEmittedText = false;
  emittedCharCount = 0;
  readonly #onDelta: ProviderCallContext['onDelta'];

  constructor(onDelta: ProviderCallContext['onDelta']) {
    this.#onDelta = onDelta;
  }

  emitDelta(kind: 'text' | 'reasoning', text: string): void {
    if (!text) return;
    this.hasEmittedText ||= kind === 'text';
    this.emittedCharCount += text.length;
    this.#onDelta(kind, text);
  }

  /** Emits `text` and appends it to the last part. A part that has `state` is closed, so a new one is started. */
  appendText(kind: 'text' | 'reasoning', text: string | null | undefined): void {
    if (!text) return;
    const last = this.parts.at(-1);
    if (last?.type === kind && last.state === undefined) last.text += text;
    else this.parts.push({ type: kind, text });
    this.emitDelta(kind, text);
  }

  /** Adds a tool call. Generates an id if `id` is missing or a duplicate, as with some servers. */
  addCall(id: string | null | undefined, name: string, input: string): ToolCall {
    const isIdUsable = id && !this.parts.some((part) => part.type === 'call' && part.id === id);
    const call: ToolCall = {
      type: 'call',
      id: isIdUsable ? id : `call_${randomBytes(9).toString('hex')}`,
      name,
      input,
    };
    this.parts.push(call);
    return call;
  }

  /** Merges the finite values of `reported` into the usage, keeping earlier values for the rest. */
  recordUsage(reported: Partial<Usage>): void {
    Object.assign(
      this.usage,
      Object.fromEntries(Object.entries(reported).filter(([, value]) => Number.isFinite(value))),
    );
  }
}
