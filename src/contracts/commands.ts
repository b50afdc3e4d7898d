import type { Digest } from './waybill.ts';

/** What a command may do, from least to most. All but `unsandboxed` are levels of the sandbox. */
export const ACCESS_LEVELS = ['read', 'write', 'host', 'unsandboxed'] as const;
export type CommandAccess = (typeof ACCESS_LEVELS)[number];
export type SandboxAccess = Exclude<CommandAccess, 'unsandboxed'>;

/** Whether `granted` permits everything that `requested` does. */
export function includesAccess(granted: CommandAccess, requested: CommandAccess): boolean {
  return ACCESS_LEVELS.indexOf(granted) >= ACCESS_LEVELS.indexOf(requested);
}

/** A command, or a pattern that ends in ` *`, that runs at up to `access` without an approval. */
export interface CommandGrant {
  command: string;
  access: CommandAccess;
  /** Compares `command` as text, even if it ends in ` *`. */
  exact?: boolean;
}

export const APPROVAL_ANSWERS = ['approve', 'always', 'allow_prefix', 'save_prefix', 'allow_edits', 'deny'] as const;

/**
 * Every answer but `deny` approves the request. In addition, `always` allows the exact command for the thread,
 * `allow_prefix` allows the approval's `patterns` for the thread, `save_prefix` adds them to `allow_commands`, and
 * `allow_edits` allows edits for the rest of the run.
 */
export type ApprovalAnswerKind = (typeof APPROVAL_ANSWERS)[number];

/** A command that the builtin agent ran. */
export interface CommandRecord {
  id: string;
  thread: string;
  run: string;
  /** The start of the command's first line. */
  title: string;
  access: CommandAccess;
  background: boolean;
  status: 'running' | 'exited' | 'timed_out' | 'stopped';
  /** Null unless `status` is `exited`, and if a signal ended the command. */
  exit_code: number | null;
  /** The digest of the stored, redacted output. Null while the command is running. */
  output: Digest | null;
  started_at: number;
  ended_at: number | null;
}

export interface CommandRequest extends Pick<CommandRecord, 'title' | 'access' | 'background'> {
  command: string;
  /** When a foreground command is stopped, or how long to wait for the first output of a background command. */
  timeoutMs: number;
}

export interface CommandResult {
  record: CommandRecord;
  /** The whole redacted output so far, as plain text. */
  output: string;
  /** What the sandbox blocked or changed, for the model. */
  notes: string[];
}

/** Runs the builtin agent's commands for one run. The caller obtains any approval. */
export interface RunShell {
  /** Returns the level at which `command` runs, or undefined if no sandbox is available. */
  resolveAccess(command: string, requested?: CommandAccess): Promise<CommandAccess | undefined>;
  runCommand(request: CommandRequest): Promise<CommandResult>;
  /** Reads any command of the thread, after stopping it or after waiting up to `waitMs` for more output. */
  readCommand(id: string, options: { stop?: boolean; waitMs?: number }): Promise<CommandResult>;
}

export function formatCommandStatus({ status, exit_code }: Pick<CommandRecord, 'status' | 'exit_code'>): string {
  if (status === 'exited') return exit_code === null ? 'stopped' : `exit code ${exit_code}`;
  return status === 'timed_out' ? 'timed out' : status;
}

export function formatAccess(access: CommandAccess): string {
  return access === 'unsandboxed' ? 'no sandbox' : `${access} access`;
}

/** Formats how many commands ran at each level, and which are still running. */
export function formatCommandSummary(commands: CommandRecord[]): string {
  const counts = ACCESS_LEVELS.flatMap((level) => {
    const count = commands.filter(({ access }) => access === level).length;
    return count > 0 ? [`${count} with ${formatAccess(level)}`] : [];
  });
  const runningIds = commands.filter(({ status }) => status === 'running').map(({ id }) => id);
  return `Commands: ${counts.join(', ')}${runningIds.length > 0 ? ` · still running: ${runningIds.join(', ')}` : ''}`;
}
