import type { ErrorCode } from '../../contracts/error-codes/index.ts';
import type { AssistantPart, ModelOrigin } from '../../contracts/messages.ts';
import type { RunHost } from '../../contracts/runner.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { truncateOutput } from '../../process/truncate-output.ts';
import { computeDigest } from '../../util/digest.ts';

/** One completed tool call of the agent. */
export interface ToolActivity {
  name: string;
  input: Record<string, string>;
  output: string;
  failed: boolean;
}

/**
 * Writes an agent's replies and tool calls to the thread, in order. A call is written together with its result, so the
 * conversation stays valid for a provider even if the agent's calls overlap.
 */
export class TranscriptWriter {
  /** The number of tool calls so far. */
  toolCallCount = 0;
  readonly #host: RunHost;
  readonly #origin: ModelOrigin;
  readonly #redactor: Redactor;
  #text = '';
  #writes: Promise<void> = Promise.resolve();

  constructor(host: RunHost, origin: ModelOrigin, redactor: Redactor) {
    this.#host = host;
    this.#origin = origin;
    this.#redactor = redactor;
  }

  writeDelta(kind: 'text' | 'reasoning', text: string): void {
    if (kind === 'text') this.#text += text;
    this.#enqueueWrite(() => this.#host.emitDelta(kind, text));
  }

  /** Ends the reply that is being streamed. `fullText` is its final text, if the agent provides one. */
  endReply(fullText: string = this.#text): void {
    if (fullText.length > this.#text.length && fullText.startsWith(this.#text))
      this.writeDelta('text', fullText.slice(this.#text.length));
    this.#text = '';
    if (fullText)
      this.#enqueueWrite(async () => this.#appendAssistantPart({ type: 'text', text: await this.mask(fullText) }));
  }

  writeToolCall(activity: ToolActivity): void {
    // The id is generated and the name sanitized, because a provider may reject the agent's own if the thread later
    // switches to it.
    const id = `call_${computeDigest(`${this.#host.run.id} ${this.toolCallCount++}`).slice(-24)}`;
    const name = activity.name.replaceAll(/[^\w-]/g, '_').slice(0, 64) || 'tool';
    this.#enqueueWrite(async () => {
      // The agent's tools can read withheld files, and the thread may later switch to another provider.
      const redactor = this.#redactor.withEnvFileSecrets(this.#host.scope);
      const sanitizeText = async (text: string) => truncateOutput(await redactor.redactText(text));
      const fields = await Promise.all(
        Object.entries(activity.input).map(async ([key, text]) => [key, await sanitizeText(text)]),
      );
      const text = await sanitizeText(activity.output);
      this.#appendAssistantPart({ type: 'call', id, name, input: JSON.stringify(Object.fromEntries(fields)) });
      this.#host.conversation.append({ role: 'tool', call: id, name, text, failed: activity.failed });
    });
  }

  writeNotice(code: ErrorCode, message: string): void {
    this.#enqueueWrite(async () => this.#host.notice({ code, message: truncateOutput(await this.mask(message)) }));
  }

  mask(text: string): Promise<string> {
    return this.#redactor.redactText(text);
  }

  /** Resolves when all pending writes are stored, and rejects if one failed. */
  flush(): Promise<void> {
    return this.#writes;
  }

  #appendAssistantPart(part: AssistantPart): void {
    this.#host.conversation.append({ role: 'assistant', parts: [part], origin: this.#origin });
  }

  #enqueueWrite(write: () => void | Promise<void>): void {
    this.#writes = this.#writes.then(write);
    this.#writes.catch(() => {});
  }
}
