import { LIMITS } from '../../contracts/limits.ts';
import { type JsonCache, openJsonCache } from '../../util/json-cache.ts';
import type { McpServerLaunchConfig } from './launch-config.ts';

/**
 * A marker file for a server that timed out at startup. It outlives the process, so that later runs use a shorter
 * timeout.
 */
export class StartTimeoutMarker {
  readonly #hungAtMs: JsonCache<number>;

  /** The file name is derived from the command or URL and `timeout_s`, so changing either invalidates the marker. */
  constructor(cacheDir: string, launch: McpServerLaunchConfig) {
    const target = 'url' in launch ? launch.url : launch.command;
    this.#hungAtMs = openJsonCache(cacheDir, 'runners', ['hung', target, launch.timeout_s]);
  }

  get isRecent(): boolean {
    return Date.now() - (this.#hungAtMs.read() ?? 0) < LIMITS.mcpTimeoutMarkerTtlMs;
  }

  set(): void {
    this.#hungAtMs.write(Date.now());
  }

  clear(): void {
    this.#hungAtMs.remove();
  }
}
