// The interfaces that the Codex and ACP runners implement. Their shared code is in this directory.
import type { Effort } from '../../contracts/effort.ts';
import type { UserPart } from '../../contracts/model.ts';
import type { RunHost, WorkspaceContext, RunnerCapabilities } from '../../contracts/runner.ts';
import type { Mode } from '../../contracts/mode.ts';
import type { Env, RunnerSettings } from '../../contracts/settings.ts';
import type { Blocker, Digest } from '../../contracts/waybill.ts';
import type { AgentProcess, Launch } from './agent-process.ts';
import type { SessionState } from './session-state.ts';
import type { AgentTurn } from './turn.ts';

export interface ExternalRunnerOptions {
  name: string;
  settings: RunnerSettings;
  model: string | null;
  env: Env;
  secretNames: string[];
}

/** What an agent reports about itself in the handshake. */
export interface AgentInfo {
  version: string | null;
  signIn: NonNullable<RunnerCapabilities['sign_in']>;
  images: boolean;
  /** Whether it loads its rule files in this workspace. */
  loadsRules: boolean;
  /** One blocker for each required capability that it lacks. */
  blockers: Blocker[];
}

export interface AgentAdapter {
  kind: 'codex' | 'acp';
  reportsAllToolCalls: boolean;
  label: string;
  testedVersion: string | null;
  install: string;
  login: string;
  /** The reasoning effort levels that it takes, if any. */
  efforts?: Effort[];
  /** How it loads rule files, or null if unknown. `agent` is its name in Effective Instructions. */
  rules: { agent: string; read: 'at_start' | 'every_step'; needsTrust?: true } | null;
  /** The project files that it applies without a trust check of its own. The `safeKeys` in them need no trust. */
  obeys?: { files: string[]; directories: string[]; safeKeys: string[] };
  enforcement(mode: Mode): string;
  /** Modes with the same key can share one process. */
  getLaunchKey(mode: Mode): string;
  connect(launch: Launch, scope: WorkspaceContext, mode: Mode): Promise<AgentConnection>;
}

export interface OpenedSession {
  id: string;
  /** The subset of the expected rule files that the agent loaded in full. */
  native: Record<string, Digest>;
}

export interface PromptInput {
  /** Files and other content that the user did not write. */
  context: UserPart[];
  /** The prompt, or null if the agent should only continue. */
  text: string | null;
}

/**
 * `pause` means that the agent was interrupted after compacting. `resendText` is the prompt to send again with the
 * files.
 */
export type PromptResult = { type: 'done' } | { type: 'pause'; resendText: string | null };

/** A connection to one running agent. It has at most one session. */
export interface AgentConnection {
  program: AgentProcess;
  handshake(): Promise<AgentInfo>;
  /** Starts a session, or resumes the one in `state`. Rejects with the code `agent_rejected` if the agent refuses. */
  open(host: RunHost, state: SessionState | null, expected: Record<string, Digest>): Promise<OpenedSession>;
  prompt(turn: AgentTurn, input: PromptInput): Promise<PromptResult>;
  compact(turn: AgentTurn): Promise<void>;
}
