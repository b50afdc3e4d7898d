import type { McpConnection } from './connection.ts';
import type { McpServerLaunchConfig } from './launch-config.ts';
import { StartTimeoutMarker } from './start-timeout-marker.ts';

const IDLE_TIMEOUT_MS = 10 * 60_000;
const MAX_IDLE_SERVERS = 16;

export interface McpServerLease {
  /** Returns a connection to the server, and restarts the server if it has exited. */
  connect(launch: McpServerLaunchConfig, signal: AbortSignal): Promise<McpConnection>;
  release(): void;
}

/**
 * Keeps servers running between runs. The key is the launch configuration, which includes the thread id, so threads
 * never share a server's state, and a changed command gets a new process.
 */
export class McpServerPool {
  readonly #idle = new Map<string, { connection: McpConnection; timer: NodeJS.Timeout }>();
  readonly #closing = new Set<Promise<void>>();

  readonly #cacheDir: string;

  constructor(cacheDir: string) {
    this.#cacheDir = cacheDir;
  }

  /** Creates a lease for one run, which has exclusive use of its servers until it calls `release`. */
  createLease(): McpServerLease {
    const leased = new Map<string, McpConnection>();
    return {
      connect: async (launch, signal) => {
        const key = JSON.stringify(launch);
        let connection = leased.get(key) ?? this.#takeIdle(key);
        if (!connection?.isAlive) {
          await connection?.close();
          connection = new (await import('./connection.ts')).McpConnection(launch);
          await connection.open(signal, new StartTimeoutMarker(this.#cacheDir, launch));
        }
        leased.set(key, connection);
        return connection;
      },
      release: () => {
        for (const [key, connection] of leased) {
          this.#closeIdle(key);
          this.#idle.set(key, { connection, timer: setTimeout(() => this.#closeIdle(key), IDLE_TIMEOUT_MS).unref() });
        }
        for (const key of [...this.#idle.keys()].slice(0, -MAX_IDLE_SERVERS)) this.#closeIdle(key);
      },
    };
  }

  async close(): Promise<void> {
    for (const key of this.#idle.keys()) this.#closeIdle(key);
    await Promise.all(this.#closing);
  }

  #takeIdle(key: string): McpConnection | undefined {
    const entry = this.#idle.get(key);
    clearTimeout(entry?.timer);
    this.#idle.delete(key);
    return entry?.connection;
  }

  #closeIdle(key: string): void {
    const closing = this.#takeIdle(key)?.close();
    if (!closing) return;
    this.#closing.add(closing);
    void closing.then(() => this.#closing.delete(closing));
  }
}
