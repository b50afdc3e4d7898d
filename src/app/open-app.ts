import { ensureHomeDirectory, type HomePaths } from '../config/home.ts';
import { completePendingRestore } from '../config/restore-journal.ts';
import { initTempFileTracking } from '../util/temp-files.ts';
import type { Env } from '../contracts/settings.ts';
import { RunQueue } from '../runs/queue.ts';
import { openStore } from '../store/store.ts';
import { isProcessAlive } from '../process/spawn.ts';
import type { App } from './app.ts';

export interface AppOptions {
  env: Env;
  now?: () => number;
  /** Set by the chat and the workbench, which keep an external agent's process between runs. */
  resident?: boolean;
}

export function openApp({ env, now, resident = false }: AppOptions): App {
  const home = openHome(env);
  const store = openStore(home.store, now);
  const queue = new RunQueue(
    {
      store,
      loadRunContext: async (run) => (await import('./wiring/run-context.ts')).loadRunContext(app, run),
      onInternalError(error) {
        if (env.WAYBILL_DEBUG) console.error(error);
      },
    },
    resident,
  );
  const cleanups: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    await queue.close();
    await Promise.all(cleanups.map((work) => work()));
  };
  let closing: Promise<void> | undefined;
  const app: App = {
    env,
    home,
    store,
    events: store.events,
    now: store.now,
    queue,
    resident,
    onClose: (work) => void cleanups.push(work),
    close: () => (closing ??= close().finally(() => store.db.close())),
  };
  return app;
}

/**
 * Creates the home directory if needed, and cleans up after killed processes: finishes a restore and removes temporary
 * files.
 */
export function openHome(env: Env): HomePaths {
  const home = ensureHomeDirectory(env);
  completePendingRestore(home);
  initTempFileTracking(home.temporary, isProcessAlive);
  return home;
}
