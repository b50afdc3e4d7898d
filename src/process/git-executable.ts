import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../contracts/settings.ts';
import { findTrustedExecutable } from './spawn.ts';

/** Returns the git to run for `directory`. It is never one inside the outermost repository that contains `directory`. */
export function findGitExecutable(directory: string, env: Env): string {
  let outermostRoot = directory;
  for (let path = directory; path !== dirname(path); path = dirname(path))
    if (existsSync(join(path, '.git'))) outermostRoot = path;
  return findTrustedExecutable('git', env, outermostRoot) ?? 'git';
}
