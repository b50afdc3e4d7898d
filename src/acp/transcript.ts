import { randomUUID } from 'node:crypto';
import type { AgentContext, SessionUpdate, ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { getMessageReasoning, getMessageText, type Message } from '../contracts/messages.ts';
import { escapeSingleLine } from '../contracts/text/escape.ts';
import { createTextContent, describeToolCall, formatCodeBlock } from './content.ts';

const MAX_LIVE_OUTPUT_CHARS = 4_000;

type ChunkType = 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk';

/** Sends a session's messages and tool calls to the editor, and tracks the calls that have no result yet. */
export class Transcript {
  readonly client: AgentContext;
  readonly sessionId: string;
  /** The workspace that the paths of tool calls are relative to. */
  root: string;
  /** The absolute paths for which a successful call has shown a diff. */
  readonly pathsWithDiff: Set<string> = new Set();
  /** By the model's call id, which is unique only within one message. */
  readonly #openCalls = new Map<string, ToolCall>();
  readonly #commandOutputs = new Map<string, { call: ToolCall | undefined; text: string }>();

  constructor(client: AgentContext, sessionId: string, root: string) {
    this.client = client;
    this.sessionId = sessionId;
    this.root = root;
  }

  /** The connection writes in call order. A write fails only once it has closed, which cancels the session's runs. */
  sendUpdate(update: SessionUpdate): void {
    this.client.notify('session/update', { sessionId: this.sessionId, update }).catch(() => undefined);
  }

  sendChunk(sessionUpdate: ChunkType, text: string): void {
    if (text !== '') this.sendUpdate({ sessionUpdate, content: { type: 'text', text } });
  }

  /** Sends Waybill's own plain-text `lines`. */
  sendLines(lines: string[], language?: string): void {
    if (lines.length > 0) this.sendChunk('agent_message_chunk', `\n\n${formatCodeBlock(lines.join('\n'), language)}\n`);
  }

  /** A report is a completed tool call, which editors show collapsed and apart from the model's reply. */
  sendReport(title: string, content: ToolCallContent[]): void {
    const report = { toolCallId: randomUUID(), title: escapeSingleLine(title), content };
    this.sendUpdate({ sessionUpdate: 'tool_call', ...report, kind: 'other', status: 'completed' });
  }

  /** Sends a stored message with its text. */
  replayMessage(message: Message): void {
    if (message.role === 'user') this.sendChunk('user_message_chunk', message.text);
    if (message.role === 'context') this.sendLines([`Injected ${message.file.path}`]);
    if (message.role === 'assistant') {
      this.sendChunk('agent_thought_chunk', getMessageReasoning(message));
      this.sendChunk('agent_message_chunk', getMessageText(message));
    }
    this.sendActivity(message);
  }

  /** Sends the tool calls, the tool result or the compaction that `message` records. */
  sendActivity(message: Message): void {
    if (message.role === 'summary') this.sendLines(['The discussion so far was replaced with a summary.']);
    for (const [index, part] of message.role === 'assistant' ? message.parts.entries() : []) {
      if (part.type !== 'call') continue;
      const call = { ...describeToolCall(part, this.root), toolCallId: `call-${message.seq}-${index}` };
      this.#openCalls.set(part.id, call);
      this.sendUpdate({ sessionUpdate: 'tool_call', ...call, status: 'pending' });
    }
    if (message.role !== 'tool') return;
    const call = this.#openCalls.get(message.call);
    if (!call) return;
    this.#openCalls.delete(message.call);
    const diffs = message.failed ? [] : (call.content ?? []).filter((content) => content.type === 'diff');
    for (const { path } of diffs) this.pathsWithDiff.add(path);
    this.sendUpdate({
      sessionUpdate: 'tool_call_update',
      toolCallId: call.toolCallId,
      status: message.failed ? 'failed' : 'completed',
      content: diffs.length > 0 ? diffs : [createTextContent(message.text)],
    });
  }

  /** Returns the earliest call of `kind` without a result. Edits and commands execute in order, so it is the active one. */
  findOpenCall(kind: ToolKind): ToolCall | undefined {
    return this.#openCalls.values().find((call) => call.kind === kind);
  }

  /** Appends `text` to the live output of the command `commandId`. Its first use binds it to the active shell call. */
  sendCommandOutput(commandId: string, text: string): void {
    const output = this.#commandOutputs.getOrInsert(commandId, { call: this.findOpenCall('execute'), text: '' });
    // A background command outlives its call.
    if (!output.call || output.call !== this.findOpenCall('execute')) return;
    output.text = (output.text + text).slice(-MAX_LIVE_OUTPUT_CHARS).toWellFormed();
    this.sendUpdate({
      sessionUpdate: 'tool_call_update',
      toolCallId: output.call.toolCallId,
      status: 'in_progress',
      content: output.text === '' ? [] : [createTextContent(output.text)],
    });
  }
}
