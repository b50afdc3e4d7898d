import type { Run } from '../contracts/records.ts';
import type { CommandExecutor, HostTool, RunHost, Runner, WorkspaceContext } from '../contracts/runner.ts';
import type { UserSettings } from '../contracts/settings.ts';
import type { Store } from '../store/store.ts';

/** Describes a runner that has not been opened yet. Specs with equal keys can share an open runner. */
export interface RunnerSpec {
  key: string;
  open(): Promise<Runner>;
}

/** The settings and environment for project commands in one thread's workspace. */
export type CommandContext = Omit<RunContext, 'runner' | 'tools'>;

/** The settings of a run. They are read when it starts, not when it is admitted. */
export interface RunContext {
  scope: WorkspaceContext;
  user: UserSettings;
  runner: RunnerSpec;
  executeCommand: CommandExecutor;
  isTrusted(commandName: 'verify' | 'setup'): boolean;
  /** Creates the tools that higher layers add to a run. Their `close` releases whatever they started. */
  tools(host: ToolHost): Promise<HostTools & Pick<RunHost, 'shell'>>;
}

export type ToolHost = Pick<RunHost, 'run' | 'approve' | 'notice' | 'signal' | 'conversation'>;

export interface HostTools extends Pick<RunHost, 'threadToolServer' | 'env'> {
  threadTools: HostTool[];
  loadMcpTools(): Promise<HostTool[]>;
  close(): Promise<void>;
}

/** The dependencies that the run queue gets from the app. */
export interface RunServices {
  store: Store;
  loadRunContext(run: Run): Promise<RunContext>;
  /** Called with an unexpected error that ended a run. The run's record stores only the message. */
  onInternalError(error: unknown): void;
}
