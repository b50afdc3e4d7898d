import type { InjectedFile } from './selection.ts';
import type { Digest, LineRange } from './waybill.ts';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

export interface ToolCall {
  type: 'call';
  id: string;
  name: string;
  /** JSON text, exactly as the model wrote it. */
  input: string;
  /** Provider state that must be sent back with the call, such as a thought signature. */
  state?: Json;
}

export type AssistantPart =
  | { type: 'text'; text: string; state?: Json }
  | { type: 'reasoning'; text: string; state?: Json }
  | ToolCall;

/** The protocol and model that produced an assistant message. A part's `state` is valid only for them. */
export interface ModelOrigin {
  protocol: string;
  model: string;
}

/**
 * The file content that a `read` or `write` call exposed, so that the ledger can detect when it duplicates or
 * supersedes a context item.
 */
export interface FileReadInfo {
  path: string;
  source_digest: Digest;
  lines: LineRange;
  /** Whether the result covers every line of the file. */
  whole: boolean;
  /** The stored text of the file, if the request contains all its lines from this message on. */
  text?: { digest: Digest; lines: number };
  /** The digest of the stored text that supplies the lines which the result omits as unchanged. */
  base?: Digest;
  /** The result only references text that the request already contained. */
  reference?: true;
}

/** Lines of one file that a tool result quotes. */
export interface FileQuote {
  path: string;
  /** Null for a result stored in format 1, which did not record it. */
  source_digest: Digest | null;
  lines: LineRange[];
}

/** An image in a tool result. `digest` names its base64 text, which is a stored body. */
export interface ToolImage {
  digest: Digest;
  media_type: string;
  tokens: number;
}

export interface ToolResult {
  text: string;
  failed: boolean;
  images?: ToolImage[];
  /** The ID of the command that the call started, as in `Evidence.commands`. */
  command?: string;
  read?: FileReadInfo;
  /** Excerpts of files other than `read`, such as search matches. The tool declares them; `text` is never parsed. */
  quotes?: FileQuote[];
}

export type MessageContent =
  /** `source` names the thread that a relayed message came from. */
  | { role: 'user'; text: string; source?: { thread: string; title: string } }
  | { role: 'assistant'; parts: AssistantPart[]; origin: ModelOrigin }
  | ({ role: 'tool'; call: string; name: string } & ToolResult)
  | { role: 'context'; file: InjectedFile }
  /** Replaces all the messages that compaction removed, so it is rendered before the other messages. */
  | { role: 'summary'; text: string };

/** Only `active` messages are sent to the model. */
export type MessageState = 'active' | 'removed' | 'forgotten' | 'compacted' | 'undone';

export type Message = MessageContent & {
  /** Its sequence number in the thread, which users also enter as its ID. */
  seq: number;
  run: string | null;
  state: MessageState;
  at: number;
};

/** Returns the user-visible text of `message`. Reasoning is never included. */
export function getMessageText(message: MessageContent): string {
  if (message.role === 'context') return message.file.path;
  if (message.role !== 'assistant') return message.text;
  return message.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** Returns the readable reasoning of `message`, or an empty string. */
export function getMessageReasoning(message: MessageContent): string {
  if (message.role !== 'assistant') return '';
  return message.parts.flatMap((part) => (part.type === 'reasoning' && part.text.trim()) || []).join('\n\n');
}
