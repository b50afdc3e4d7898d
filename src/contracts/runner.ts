import type { Effort, EffortSupport } from './effort.ts';
import type { CommandAccess, RunShell } from './commands.ts';
import type { Problem } from './errors.ts';
import type { DeliveryFacts, DeliveryPlan, Ledger } from './ledger.ts';
import type { Json, Message, MessageContent, ToolResult } from './messages.ts';
import type { ExplicitCache, ModelInfo, ToolSpec, Usage } from './model.ts';
import type { ApprovalKind, Run, RunLimits } from './records.ts';
import type { RequestLog } from './request.ts';
import type { ProjectSettings } from './settings.ts';
import type { Blocker, Digest, Payload, Workspace } from './waybill.ts';

/** A workspace with the settings that determine which of its files may be read and sent. */
export interface WorkspaceContext {
  workspace: Workspace;
  settings: ProjectSettings;
  /** Digests of the secret findings that the user allowed, by path. */
  allowed: Record<string, Digest[]>;
  /** The secret values in Waybill's own environment, such as the routes' keys. Never serialize them. */
  inheritedSecrets: string[];
  /** Digests of the project's trust requests that the user accepted. */
  trusted: Digest[];
  /** The directory of the user's personal rules, skills and commands: `WAYBILL_HOME`. */
  personalDirectory?: string;
  /** The directory of the disposable cache. */
  cacheDir: string;
}

export interface ApprovalRequest {
  kind: ApprovalKind;
  /** One line without file content. */
  title: string;
  /** Exactly what will happen: the diff, the command or the text. */
  preview: string;
  /** The exact shell command, which `allow_commands` and a thread's grants may cover. */
  command?: string;
  /** Requires approval even if the mode would allow the action. */
  always?: boolean;
  /** The access level at which `command` would run. Absent if Waybill cannot confine it. */
  access?: CommandAccess;
  /** Receives the user's reason for a denial. Without it, the reason is sent as a steering message. */
  onDenialReason?(reason: string): void;
}

/** `forbidden` means that the mode disallows the action. `unanswered` means that no user was available. */
export type ApprovalDecision = 'approved' | 'denied' | 'forbidden' | 'unanswered';

/** A tool from a higher layer: a thread tool or an MCP server's tool. It requests its own approvals. */
export interface HostTool extends ToolSpec {
  call(input: unknown): Promise<ToolResult>;
}

export interface ShellResult {
  /** Null if a signal ended it, as on abort or timeout. */
  exit_code: number | null;
  /** Standard output and error together, within the tool output limits. */
  output: string;
  timed_out: boolean;
}

/**
 * Runs a shell command in the workspace without provider keys, and redacts its output. The caller obtains any approval.
 * An abort is reported in the result, not thrown. `timeoutMs` defaults to `LIMITS.commandMs`.
 */
export type CommandExecutor = (
  command: string,
  options: { signal: AbortSignal; timeoutMs?: number },
) => Promise<ShellResult>;

/** A thread's conversation in the store. Every write is fenced by the run's lease. */
export interface Conversation {
  /** Returns the active messages, including this run's prompt. */
  getMessages(): Message[];
  append(content: MessageContent): Message;
  /** Marks the messages in `seqs` as compacted, and appends the `summary` that replaces them. */
  compact(seqs: number[], summary: string): void;
  getLedger(): Ledger;
  saveLedger(ledger: Ledger): void;
  getBody(digest: Digest): Uint8Array;
  /** Stores `text` as a body of the thread, and returns its digest. */
  storeBody(text: string): Digest;
  /**
   * Returns the state that this runner stores with the thread, such as its session ID. Null if another runner last
   * served the thread.
   */
  getState(): Json;
  saveState(state: Json): void;
  cache: { get(): ExplicitCache | null; set(cache: ExplicitCache | null): void };
}

/** A runner's entire interface to the higher layers, for one run. */
export interface RunHost {
  run: Run;
  scope: WorkspaceContext;
  /** The admitted, immutable payload. */
  payload: Payload;
  conversation: Conversation;
  signal: AbortSignal;
  now(): number;
  /** The thread tools. */
  threadTools: HostTool[];
  /** The command and environment of an MCP server that offers the thread tools to this thread. */
  threadToolServer: { command: string[]; env: Record<string, string> };
  /** Returns the tools of the user's MCP servers, which are started on the first call. */
  loadMcpTools(): Promise<HostTool[]>;
  /**
   * Environment variables for every process that this run starts, so that Waybill can detect a call from inside a run.
   */
  env: Record<string, string>;
  executeCommand: CommandExecutor;
  /** Runs the agent's own commands, in the sandbox if one is available. */
  shell: RunShell;
  /** Plans the payload's delivery, stores the new ledger and completes the waybill. Call it again after compaction. */
  deliver(facts: DeliveryFacts): Promise<DeliveryPlan>;
  emitDelta(kind: 'text' | 'reasoning', text: string): void;
  /** Deletes the text streamed since the last message, so that it is not stored as a partial reply. */
  discardDeltas(): void;
  /** Appends the rules that apply to the file `path` and that the conversation lacks, and adds them to the waybill. */
  deliverRules(path: string): Promise<void>;
  requests: RequestLog;
  /** Resolves once `now()` has reached `time`. Rejects soon after `signal` aborts. */
  waitUntilTime(time: number, signal: AbortSignal): Promise<void>;
  notice(notice: Problem): void;
  /** Adds `usage` to the run's usage, and returns the total. */
  recordUsage(usage: Usage): Usage;
  /** Applies the mode and the existing grants, and prompts the user if they do not decide `request`. */
  approve(request: ApprovalRequest): Promise<ApprovalDecision>;
  /**
   * Await this before starting a process that can modify the workspace at any time, such as an external agent or a
   * background command. Every change from then until the run ends is recorded as the run's.
   */
  waitForSnapshot(): Promise<void>;
  /** Await this after a tool call. Records what changed since `approve` approved the call's command. */
  recordCommandChanges(): Promise<void>;
  /** Call before an edit tool writes `path`. The run can then be undone even if its process is killed. */
  recordPendingEdit(path: string, after?: Uint8Array): void;
  /** Dequeues the pending steering messages of this run, and appends them to the conversation. */
  takeSteeringMessages(): string[];
}

/** The capabilities of a runner and its model that are known before anything is sent. */
export interface RunnerCapabilities extends EffortSupport {
  level: 'tested' | 'unverified' | 'blocked';
  reason: string;
  blockers: Blocker[];
  /** The authentication status that an external runner reports. */
  sign_in: 'subscription' | 'api_key' | 'signed_out' | 'unknown' | null;
  /** Who enforces the mode, in one sentence. */
  enforcement: string;
  /** Remarks for the waybill, such as what Waybill cannot inspect. */
  remarks: string[];
  window: number | null;
  /** The maximum bytes that one run can send to the runner. */
  transport_bytes: number | null;
  images: boolean;
  price: ModelInfo['price'];
}

/** The thread state that is passed to a runner outside a run. */
export interface RunnerQuery {
  scope: WorkspaceContext;
  mode: Run['mode'];
  effort?: Effort;
  state: Json;
  /**
   * Whether the runner may start a process or query a server. A preview may not, and reports the last known
   * capabilities.
   */
  probe: boolean;
  /** The thread's `RunHost.env`, so that a process started by a probe can be reused for the run. */
  env?: Record<string, string>;
}

/** Runs the loop for one thread, with one model. It may keep a process between runs, until `close`. */
export interface Runner {
  /** Recorded as the thread's `source`. Callers branch on `traits` and `getCapabilities`, never on this. */
  kind: 'waybill' | 'codex' | 'acp';
  /** The capabilities that depend on neither the model nor the installed version. */
  traits: {
    /** Whether it loads rule files and lists skills itself, in which case Waybill adds neither to the context. */
    loadsInstructions: boolean;
    /** Whether it reports every tool call, so that a run without one cannot have changed a file. */
    reportsAllToolCalls: boolean;
    /** Whether its commands run through `RunHost.shell`, and so in Waybill's sandbox. */
    usesSandbox?: boolean;
  };
  getCapabilities(query: RunnerQuery): Promise<RunnerCapabilities>;
  /** Returns the reasons to refuse a composed prompt. Absent if the runner cannot determine them before the run. */
  findPromptBlockers?(
    request: { prompt: string; limits: RunLimits; contextTokens: number },
    support: RunnerCapabilities,
  ): Promise<Blocker[]>;
  /** Returns a blocker if the thread's history does not fit the model that the thread is switching to. */
  findHistoryBlocker?(
    request: { prompt: string; contextTokens: number },
    history: { ledger: Ledger; messages: Message[] },
    query: RunnerQuery,
  ): Promise<Blocker | undefined>;
  /** Returns the `DeliveryFacts` that `run` would use, for a preview. */
  getDeliveryFacts(query: RunnerQuery): Promise<DeliveryFacts>;
  /** Resolves when the model has finished. Rejects with a `WaybillError`, or with the signal's reason. */
  run(host: RunHost): Promise<void>;
  compact(host: RunHost): Promise<void>;
  /** Returns the state for a fork of the whole thread. Without this method, a fork starts with no state. */
  forkState?(state: Json): Json;
  /** Returns whether the runner has a live process with the thread loaded. */
  isLoaded(): boolean;
  close(): Promise<void>;
}
