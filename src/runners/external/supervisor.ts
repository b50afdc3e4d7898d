import { WaybillError } from '../../contracts/errors.ts';
import type { RunnerQuery } from '../../contracts/runner.ts';
import type { AgentAdapter, AgentInfo, AgentConnection, ExternalRunnerOptions } from './adapter.ts';
import { writeCachedAgentInfo } from './agent-info-cache.ts';
import { resolveLaunchConfig, createNotInstalledBlocker } from './launch.ts';

export type LaunchContext = Pick<RunnerQuery, 'scope' | 'mode' | 'env'>;

export interface RunningAgent {
  key: string;
  connection: AgentConnection;
  ready: Promise<AgentInfo>;
  /** Set when the handshake completes. */
  info: AgentInfo | null;
  /** The id of the session that it has loaded. */
  session: string | null;
}

/** Keeps at most one process of an agent, and replaces it when it has exited or cannot be reused. */
export class AgentSupervisor {
  readonly #adapter: AgentAdapter;
  readonly #options: ExternalRunnerOptions;
  #current: RunningAgent | undefined;
  #operationQueue: Promise<unknown> = Promise.resolve();

  constructor(adapter: AgentAdapter, options: ExternalRunnerOptions) {
    this.#adapter = adapter;
    this.#options = options;
  }

  get running(): RunningAgent | undefined {
    return this.#current?.connection.program.isRunning ? this.#current : undefined;
  }

  /** Returns the running process if its launch key matches and `canReuse` accepts it. Otherwise starts a new one. */
  start(context: LaunchContext, canReuse: (running: RunningAgent) => boolean): Promise<RunningAgent> {
    return this.#serialize(async () => {
      const { scope, mode, env } = context;
      const key = JSON.stringify([scope.workspace.root, this.#adapter.getLaunchKey(mode), env ?? {}]);
      const { running } = this;
      if (running && running.key === key && canReuse(running)) return running;
      await this.#current?.connection.program.stop();

      const launch = resolveLaunchConfig(this.#options, this.#adapter.label, scope.workspace.root, env);
      if (!launch) throw new WaybillError('refused', createNotInstalledBlocker(this.#options, this.#adapter.install));
      const connection = await this.#adapter.connect(launch, scope, mode);
      const started: RunningAgent = { key, connection, ready: connection.handshake(), info: null, session: null };
      started.ready.then(
        (info) => writeCachedAgentInfo(scope.cacheDir, launch, (started.info = info)),
        () => connection.program.stop(),
      );
      return (this.#current = started);
    });
  }

  stop(): Promise<void> {
    return this.#serialize(async () => this.#current?.connection.program.stop());
  }

  #serialize<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#operationQueue.then(operation);
    this.#operationQueue = result.catch(() => {});
    return result;
  }
}
