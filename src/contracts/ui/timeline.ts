import type { MessageState } from '../messages.ts';
import type { Approval, Run } from '../records.ts';
import type { InjectedFile } from '../selection.ts';

/** A one-line summary of a tool call. Its full input and result are in the messages that it references. */
export interface TimelineStep {
  id: string;
  name: string;
  /** The path, command or pattern that it acts on. */
  subject: string;
  call: number;
  /** Set if the message `call` has reasoning and no text, so that the reasoning has no entry of its own. */
  has_reasoning?: true;
  /** `command` is the ID of the command that the call started. */
  result: { seq: number; failed: boolean; command?: string } | null;
}

export type ApprovalSummary = Pick<Approval, 'id' | 'kind' | 'title' | 'status' | 'preview'>;

/** An entry in a thread's displayed timeline. Each run has a `request`, intermediate entries, and an `outcome`. */
export type TimelineEntry = { key: string; state: MessageState } & (
  | { type: 'request'; run: Run; seq: number | null }
  | { type: 'text'; role: 'user' | 'assistant' | 'summary'; seq: number; text: string; from: string | null }
  | { type: 'steps'; at: number; steps: TimelineStep[]; approvals: ApprovalSummary[] }
  /** A steering message that the run has accepted and not yet added to the conversation. */
  | { type: 'text'; role: 'user'; seq: 0; text: string; from: string | null; pending: true }
  | { type: 'reasoning'; seq: number }
  | { type: 'injection'; seq: number; file: InjectedFile }
  | { type: 'outcome'; run: Run; approvals: ApprovalSummary[] }
);

export interface TimelinePage {
  entries: TimelineEntry[];
  /**
   * The cursor of the page's start. Pass it as `before` to get the previous page, or as `from` to refetch this page
   * with newer entries.
   */
  start: string;
  has_earlier: boolean;
  /** The text that the active run has streamed since its last message, as of the event ID `event`. */
  streamed: string;
  streamed_reasoning: string;
  event: number;
}
