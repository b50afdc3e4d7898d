import type { HomePaths } from '../config/home.ts';
import type { Env } from '../contracts/settings.ts';
import type { RunQueue } from '../runs/queue.ts';
import type { Store } from '../store/store.ts';

/** The application state of one process. Every front end passes it to the functions in this directory. */
export interface App {
  env: Env;
  home: HomePaths;
  /** For use cases only. Front ends call those, and follow changes through `events`. */
  store: Store;
  events: Pick<Store['events'], 'listAfter' | 'getLastId' | 'waitForChange' | 'notifyWaiters'>;
  now(): number;
  queue: RunQueue;
  /** Whether this process is long-running, like the chat and the workbench. */
  resident: boolean;
  /** Registers a `cleanup` that `close` calls after the runs have stopped. */
  onClose(cleanup: () => Promise<void>): void;
  /** Interrupts this process's active runs, terminates its child processes, and closes the store. */
  close(): Promise<void>;
}
