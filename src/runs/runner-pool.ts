import type { Runner } from '../contracts/runner.ts';
import type { RunnerSpec } from './services.ts';

interface PoolEntry {
  thread: string;
  key: string;
  opening: Promise<Runner>;
  runner?: Runner;
  refCount: number;
}

/**
 * Caches open runners by thread, so that the process probed at admission also executes the run and is reused for the
 * next one.
 */
export class RunnerPool {
  #entries: PoolEntry[] = [];

  async use<T>(thread: string, spec: RunnerSpec, callback: (runner: Runner) => Promise<T>): Promise<T> {
    let entry = this.#entries.find((candidate) => candidate.thread === thread && candidate.key === spec.key);
    if (!entry) this.#entries.push((entry = { thread, key: spec.key, opening: spec.open(), refCount: 0 }));
    entry.refCount++;
    try {
      entry.runner = await entry.opening;
      return await callback(entry.runner);
    } finally {
      entry.refCount--;
    }
  }

  isLoaded(thread: string): boolean {
    return this.#entries.some((entry) => entry.thread === thread && entry.runner?.isLoaded());
  }

  /** Closes the unused runners of `thread`, or of all threads if it is undefined. */
  async closeIdle(thread?: string): Promise<void> {
    const idle = this.#entries.filter(
      (entry) => entry.refCount === 0 && (thread === undefined || entry.thread === thread),
    );
    this.#entries = this.#entries.filter((entry) => !idle.includes(entry));
    await Promise.all(idle.map(async (entry) => entry.runner?.close()));
  }
}
