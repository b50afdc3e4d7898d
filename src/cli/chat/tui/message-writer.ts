import type { CommandRecord } from '../../../contracts/commands.ts';
import { getMessageReasoning, getMessageText, type Message, type ToolCall } from '../../../contracts/messages.ts';
import { formatActivity } from '../../activity.ts';
import { styleLines } from '../../style.ts';
import { createReasoningBlock, createToolBlock, createUserBlock } from './blocks.ts';
import { Reply } from './reply.ts';
import type { Transcript } from './transcript.ts';

/** Appends stored messages to a transcript, pairing each tool result with its call by id. */
export class MessageWriter {
  /** The calls that have no result yet, by id. */
  readonly pendingCalls: Map<string, ToolCall> = new Map();
  readonly commands: Map<string, CommandRecord> = new Map();
  /** Set when an edit's approval has displayed its diff, until the next result of an edit. */
  hasPreviewedEdit = false;
  readonly #transcript: Transcript;

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  writeMessage(message: Message): void {
    if (message.role === 'assistant') {
      const reasoning = getMessageReasoning(message);
      if (reasoning) this.#transcript.append(createReasoningBlock(reasoning));
      const reply = new Reply();
      reply.appendText(getMessageText(message));
      this.#transcript.append(reply.render);
      this.registerCalls(message);
    } else if (message.role === 'tool') this.#writeResult(message);
    else if (message.role === 'user')
      this.#transcript.append(createUserBlock(message.text, message.source && `From ${message.source.title}`));
    else if (message.role === 'context')
      this.#transcript.appendRows(styleLines('dim', [`Injected ${message.file.path}`]));
    else this.#transcript.appendRows(formatActivity(message));
  }

  registerCalls({ parts }: Extract<Message, { role: 'assistant' }>): void {
    for (const part of parts) if (part.type === 'call') this.pendingCalls.set(part.id, part);
  }

  #writeResult(result: Extract<Message, { role: 'tool' }>): void {
    const call = this.pendingCalls.get(result.call) ?? {
      type: 'call',
      id: result.call,
      name: result.name,
      input: '{}',
    };
    this.pendingCalls.delete(result.call);
    const command = result.command ? this.commands.get(result.command) : undefined;
    this.#transcript.append(createToolBlock(call, result, { command, wasPreviewed: this.hasPreviewedEdit }));
    if (call.name === 'edit' || call.name === 'write') this.hasPreviewedEdit = false;
  }
}
