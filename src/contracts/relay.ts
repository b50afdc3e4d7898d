import type { Problem } from './errors.ts';
import type { RunStatus, Thread } from './records.ts';
import type { Attachment } from './selection.ts';
import type { Mode } from './mode.ts';
import type { ThreadListItem } from './ui/thread-list.ts';
import type { Digest } from './waybill.ts';

export const THREAD_SOURCES = ['waybill', 'codex', 'acp'] as const satisfies Thread['source'][];

/** The optional fields are absent for a Codex thread that was started outside Waybill. */
export interface ThreadSummary extends Partial<
  Pick<ThreadListItem, 'cost_usd' | 'fork_count' | 'forked_from' | 'automation' | 'match'>
> {
  id: string;
  title: string;
  /** Null if Codex does not report it in a listing. Request the thread's status instead. */
  revision: number | null;
  /** `external` is a Codex thread that was started outside Waybill. */
  status: Thread['status'] | 'external';
  source: Thread['source'];
  /** The active run, whose ID a steering message must specify. */
  run: string | null;
  updated_at: number;
}

export interface ThreadList {
  threads: ThreadSummary[];
  cursor: string | null;
  /** Set if the list is incomplete. */
  notice?: Problem;
}

export interface RelayMessage {
  id: string;
  role: 'user' | 'assistant' | 'tool' | 'context' | 'summary';
  text: string;
  /** Whether anything was masked, omitted or truncated. `text` contains a marker at each such position. */
  redacted: boolean;
  /** The origin of a relayed message. `thread` is empty if it was not sent from a thread. */
  source?: { thread: string; title: string };
}

/** The newest messages, in order. `cursor` selects the earlier ones. */
export interface ThreadPage {
  thread: ThreadSummary;
  messages: RelayMessage[];
  cursor: string | null;
}

/** The sender of a relay message. Every sender except the user needs approval. */
export type RelayActor =
  | { type: 'user' }
  | { type: 'agent'; thread: string; run: string }
  | { type: 'client'; name: string };

/** A delivery by the user requires `revision`, `key` and `expires_at`. For other senders they have defaults. */
export interface RelaySendRequest {
  thread: string;
  text: string;
  source?: Thread['source'];
  revision?: number;
  key?: string;
  expires_at?: number;
  /** The thread's active run. */
  steer?: string;
  attachments?: Attachment[];
}

/** The fields shared by a preview and a receipt. Neither contains the message text. */
export interface RelayEnvelope {
  intent: 'message' | 'steer';
  actor: RelayActor;
  project: string;
  thread: string;
  target_revision: number;
  content_digest: Digest;
  attachments: { id: string; digest: Digest | null }[];
  /** The mode of the run that receives the message. */
  mode: Mode;
  /** RFC 3339. */
  expires_at: string;
  notice?: Problem;
}

export interface RelaySendPreview extends RelayEnvelope {
  status: 'preview';
  /** The run that would be steered. */
  run: string | null;
  needs_approval: boolean;
  /** The problems that would block the run. */
  blockers: Problem[];
}

export interface RelayReceipt extends RelayEnvelope {
  id: string;
  run: string;
  /** The current status of `run`. */
  status: RunStatus;
  approval: string | null;
  /** The digest of the text that the user approved. */
  preview_digest: Digest | null;
  created_at: number;
}

export interface RelayDelivery {
  receipt: RelayReceipt;
  /** Whether the idempotency key had already delivered this message, so nothing changed. */
  replayed: boolean;
}
