import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { isProcessAlive } from '../spawn.ts';

/** The name of a script, in a command's subdirectory, that undoes what the command's sandbox changed on the host. */
export const RECOVERY_SCRIPT = 'recover';

/** Go makes its caches read-only. */
const CLEANUP_SCRIPT = `for script in "$0"/command-*/${RECOVERY_SCRIPT}; do [ -f "$script" ] && sh "$script"; done
rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }`;

export interface SessionDirectory {
  path: string;
  remove(): Promise<void>;
}

/**
 * Creates a private directory under `parent` that is removed when this process exits, even by `kill -9`: a shell waits
 * on a pipe that the OS then closes. Also removes the directories that a power loss left behind.
 */
export function createSessionDirectory(parent: string): SessionDirectory {
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(parent))
    if (/^\d+-/.test(name) && !isProcessAlive(Number.parseInt(name))) startCleaner(join(parent, name)).stdin.end();

  const path = realpathSync(mkdtempSync(join(parent, `${process.pid}-`)));
  const cleaner = startCleaner(path);
  return {
    path,
    async remove() {
      if (!cleaner.pid || cleaner.exitCode !== null || cleaner.signalCode) return;
      cleaner.ref();
      cleaner.stdin.end();
      await once(cleaner, 'exit');
    },
  };
}

function startCleaner(path: string) {
  const cleaner = spawn('/bin/sh', ['-c', `read _; ${CLEANUP_SCRIPT}`, path], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // The next session removes a directory whose cleaner failed.
  cleaner.on('error', () => {}).stdin.on('error', () => {});
  cleaner.unref();
  (cleaner.stdin as Socket).unref();
  return cleaner;
}
