import type { Env } from '../../contracts/settings.ts';
import { findThreadIdByPrefix } from '../../store/search/thread-queries.ts';
import { openApp } from '../open-app.ts';
import { resolveProjectLocation } from '../project/location.ts';

/**
 * Returns the ID that starts with `prefix` in the project of `directory`, or `prefix` if there is none. It opens its own
 * app, because the command that follows decides whether its app is resident.
 */
export async function expandStoredThreadId(env: Env, directory: string, prefix: string): Promise<string> {
  const app = openApp({ env });
  try {
    return findThreadIdByPrefix(app.store.db, resolveProjectLocation(app, directory).project.id, prefix) ?? prefix;
  } finally {
    await app.close();
  }
}
