import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { getErrorMessage, createUsageError } from '../contracts/errors.ts';
import type { Env } from '../contracts/settings.ts';

export interface HomePaths {
  root: string;
  config: string;
  store: string;
  cache: string;
  worktrees: string;
  /** The directory of marker files that record the temporary files in use. */
  temporary: string;
}

/** Returns the paths of the user's settings and state. Nothing is read or created. */
export function getHomePaths(env: Env): HomePaths {
  const userHome = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  // A variable set in a file or an editor's settings arrives with its tilde unexpanded.
  const root = resolve((env.WAYBILL_HOME || '~/.waybill').replace(/^~(?=$|[/\\])/, () => userHome));
  return {
    root,
    config: join(root, 'config.toml'),
    store: join(root, 'state.db'),
    cache: join(root, 'cache'),
    worktrees: join(root, 'worktrees'),
    temporary: join(root, 'tmp'),
  };
}

const STICKY_BIT = 0o1000;

/** Creates the Waybill home directory if needed, and restricts it to its owner, because it stores file bodies. */
export function ensureHomeDirectory(env: Env): HomePaths {
  const paths = getHomePaths(env);
  try {
    mkdirSync(paths.root, { recursive: true, mode: 0o700 });
    const { mode, uid } = statSync(paths.root);
    // A sticky directory, such as /tmp, is shared on purpose, and restricting it would break other programs.
    if (mode & 0o077 && !(mode & STICKY_BIT) && uid === process.getuid?.()) chmodSync(paths.root, 0o700);
  } catch (error) {
    throw createUsageError(
      'bad_home',
      `Waybill cannot use ${paths.root} as its home: ${getErrorMessage(error)}`,
      'Set WAYBILL_HOME to a writable directory.',
    );
  }
  return paths;
}
