import type { Effort } from './effort.ts';
import type { CommandAccess, CommandRecord } from './commands.ts';
import type { ErrorKind, Problem } from './errors.ts';
import type { Usage } from './model.ts';
import type { Tier } from './selection.ts';
import type { Mode } from './mode.ts';
import type { Digest } from './waybill.ts';

export interface Project {
  id: string;
  name: string;
  /** The checkout's real path. */
  root: string;
}

/** Settings that persist on a thread. An absent one falls back to the agent, the project, then the user's config. */
export interface ThreadSettings {
  /** An agent or a runner. */
  agent?: string;
  model?: string;
  /** The user's default model when the thread was created. It applies while the thread's agent specifies no model. */
  default_model?: string;
  mode?: Mode;
  effort?: Effort;
  tier?: Tier;
  budget?: number;
}

export interface Worktree {
  root: string;
  /** The commit it started from. */
  base: string;
  /** Whether the project's `setup` command has run in it. */
  prepared: boolean;
  /** When `setup` finished. Ignored files that are no newer than this are its output, not unapplied work. */
  prepared_at?: number;
}

export interface Thread {
  id: string;
  project: string;
  title: string;
  revision: number;
  status: 'idle' | 'queued' | 'running' | 'waiting';
  /** The kind of runner that last served it. */
  source: 'waybill' | 'codex' | 'acp';
  settings: ThreadSettings;
  /** The checkout, or the user's own worktree, that it was started in. */
  home: string;
  /** A worktree that Waybill created for it. */
  worktree: Worktree | null;
  forked_from: string | null;
  /** The automation run that created it. Cleared when a message from another source is sent to the thread. */
  automation?: string;
  created_at: number;
  updated_at: number;
}

export type RunStatus = 'queued' | 'running' | 'completed' | 'failed' | 'cancelled' | 'interrupted';

export interface RunLimits {
  steps?: number;
  cost_usd?: number;
  timeout_s?: number;
}

/** Who started a run. */
export type RunSource =
  | { type: 'user' }
  /** `thread` is null when the user sent it from outside any thread. */
  | { type: 'relay'; thread: string | null; title: string; depth: number }
  | { type: 'automation'; id: string };

export interface FileChange {
  path: string;
  /** Digests of the stored bytes. Null where the file did not exist. */
  before: Digest | null;
  after: Digest | null;
  /** `tool` is the agent's edit tools, `verify` the verify command, and `other` anything else while a tool ran. */
  by: 'tool' | 'verify' | 'other';
  /** The permission bits before and after the change, if a snapshot recorded them. */
  mode?: number;
  after_mode?: number;
  /** Whether it was executable before. Runs of format 1 have this instead of `mode`. */
  executable?: true;
  /** Set with `withheld` if the file was deleted. */
  deleted?: true;
  /** The withheld file whose content this path received. `after` is then the digest of content that is not stored. */
  moved_from?: string;
  /** Set if its content was not stored, so it can be neither shown nor restored. */
  withheld?: keyof typeof UNSTORED_REASONS;
}

/** The reasons why a changed file's content was not stored. */
export const UNSTORED_REASONS = {
  secret: 'it is withheld as a secret',
  too_large: 'it is too large to keep a copy of',
  link: 'it is a link',
  generated: 'it is generated output',
  repository: 'it is a git repository',
  unreadable: 'it could not be read',
  converted: 'git converts it, so its earlier bytes are not known',
} as const;

export interface Verification {
  command: string;
  /** `unverified` means that the workspace has changes on which the command has not passed, and that it did not run. */
  status: 'passed' | 'failed' | 'denied' | 'untrusted' | 'unverified';
  exit_code: number | null;
  /** The digest of the stored output. */
  output: Digest | null;
}

/** The recorded results of a run, in addition to its waybill and usage. */
export interface Evidence {
  changed_files: FileChange[];
  approvals: Pick<Approval, 'id' | 'kind' | 'title' | 'status'>[];
  verify: Verification | null;
  /** The builtin agent's commands, each with its access level. Absent if it ran none. */
  commands?: CommandRecord[];
  /** What invalidated the cached prefix. */
  rebuild: { reason: string; item: string | null } | null;
  /** The batches of pruned tool results, each with the number of the first request without them. */
  prunings?: { request: number; results: number; tokens: number; by: 'waybill' | 'provider' }[];
  /** The requests that only renewed the prompt cache. `tokens` is the size of the prefix last renewed. */
  refreshes?: { count: number; tokens: number; cost_usd: number | null };
  notices: Problem[];
  undone: boolean;
  /** What happened to the changes of a run in a worktree. Absent until the worktree is applied or discarded. */
  worktree?: 'applied' | 'discarded';
}

export interface Run {
  id: string;
  thread: string;
  /** Its 1-based position in the thread. */
  number: number;
  kind: 'prompt' | 'compact';
  status: RunStatus;
  prompt: string;
  /** The named agent, if any. */
  agent: string | null;
  runner: string;
  model: string | null;
  mode: Mode;
  /** The requested reasoning effort. The waybill has the level in force. */
  effort?: Effort;
  /** Set once the user has allowed edits for the rest of the run. */
  edits_allowed?: boolean;
  limits: RunLimits;
  source: RunSource;
  /** The policy when an approval is needed: wait for a response, or deny because no user is available. */
  approvals: 'wait' | 'deny';
  usage: Usage;
  evidence: Evidence;
  error: (Problem & { kind: ErrorKind }) | null;
  created_at: number;
  started_at: number | null;
  ended_at: number | null;
}

export function hasRunEnded(run: Pick<Run, 'status'>): boolean {
  return run.status !== 'queued' && run.status !== 'running';
}

export type ApprovalKind = 'edit' | 'shell' | 'verify' | 'setup' | 'mcp' | 'tool' | 'relay' | 'workflow';

export interface Approval {
  id: string;
  project: string;
  thread: string;
  run: string | null;
  kind: ApprovalKind;
  /** One line without file content: the path, the command or the target. */
  title: string;
  /** The digest of the exact preview that is being approved. Its text is a stored body. */
  preview: Digest;
  /** The digest of the stored command, if the approval can cover that exact command for the rest of the thread. */
  command: Digest | null;
  /** `stale` is a relay message that was not sent, because its target changed or was deleted after the preview. */
  status: 'pending' | 'approved' | 'denied' | 'unanswered' | 'expired' | 'cancelled' | 'stale';
  /** The thread that a relay message is for, and its revision in the preview. */
  target?: { thread: string; revision: number };
  /** The access level of a command. Absent if Waybill cannot confine it. */
  access?: CommandAccess;
  /** Set if no mode or grant can approve the request. */
  always?: boolean;
  /** The command patterns that the user may allow together with the request, such as `npm test *`. */
  patterns?: string[];
  /** The digest of the user's stored reason for a denial. */
  reason?: Digest;
  created_at: number;
  expires_at: number;
  settled_at: number | null;
}

export interface Page<T> {
  items: T[];
  /** The cursor for the next page. Null on the last page. */
  cursor: string | null;
}
