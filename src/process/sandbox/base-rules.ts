import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Env } from '../../contracts/settings.ts';
import { findCoveringRule, isPathVisible } from './path-rules.ts';
import { findRealPath, findStats, isAtOrUnder } from './paths.ts';
import type { PathRule } from './policy.ts';

/** Every user's home directory, and the directories that hold other programs' sockets and temporary files. */
const PRIVATE_DIRECTORIES =
  process.platform === 'darwin'
    ? ['/Users', '/private/tmp', '/private/var/tmp']
    : ['/home', '/root', '/run', '/var/tmp', '/mnt/c/Users', '/mnt/wsl', '/mnt/wslg'];

/** Variables that relocate a tool's cache, and its subdirectory in the private cache. */
const CACHE_VARIABLES = {
  npm_config_cache: 'npm',
  GOCACHE: 'go-build',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  YARN_CACHE_FOLDER: 'yarn',
  CCACHE_DIR: 'ccache',
  DENO_DIR: 'deno',
};

/** Variables that name sockets, directories and proxies that a confined command cannot use. */
const HOST_SERVICE_VARIABLE_PATTERN =
  /^(?:(?:https?|all|no|ftp)_proxy|npm_config_(?:https_)?proxy|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|(?:WAYLAND_)?DISPLAY|NODE_COMPILE_CACHE)$/i;

export interface PrivateDirectories {
  temporary: string;
  cache: string;
}

export function getUserHome(env: Env): string {
  const home = env.HOME || homedir();
  return findRealPath(home) ?? home;
}

/** Appends the rules that hide `paths`, where they exist and are still visible. */
export function hideDirectories(rules: PathRule[], paths: string[]): void {
  const realPaths = paths.flatMap((path) => findRealPath(path) ?? []).toSorted((a, b) => a.length - b.length);
  for (const path of realPaths)
    if (path !== '/' && isPathVisible(rules, path) && findStats(path)?.isDirectory())
      rules.push({ type: 'hide', path });
}

/** Appends the rules that make the existing `paths` accessible, under both their given and their real names. */
export function exposePaths(rules: PathRule[], paths: string[], type: 'read' | 'write'): void {
  for (const path of paths.toSorted((a, b) => a.length - b.length)) {
    const realPath = findRealPath(path);
    if (!realPath) continue;
    if (type === 'write' || !isPathVisible(rules, realPath) || findStats(realPath)?.isSocket())
      rules.push({ type, path: realPath });
    if (realPath !== path && findCoveringRule(rules, path)?.type === 'hide' && !isAtOrUnder(realPath, path))
      rules.push({ type: 'symlink', path, source: realPath });
  }
}

/** Returns the rules that hide the private directories and add writable replacements, for read and write access. */
export function createConfinedRules(env: Env, directories: PrivateDirectories): PathRule[] {
  for (const path of Object.values(directories)) mkdirSync(path, { recursive: true, mode: 0o700 });
  const home = getUserHome(env);
  const isMounted = process.platform === 'linux';
  const rules: PathRule[] = isMounted
    ? [{ type: 'write', path: '/tmp', source: directories.temporary }]
    : Object.values(directories).map((path) => ({ type: 'write', path }));
  hideDirectories(rules, [...PRIVATE_DIRECTORIES, ...(env.TMPDIR && isMounted ? [env.TMPDIR] : [])]);
  if (!hasHomeDirectory(home)) return rules;
  if (findCoveringRule(rules, home)?.type !== 'hide') rules.push({ type: 'hide', path: home });
  if (isMounted) rules.push({ type: 'write', path: join(home, '.cache'), source: directories.cache });
  return rules;
}

/** Returns `env` for read and write access, with the temporary and cache directories relocated. */
export function createConfinedEnv(env: Env, directories: PrivateDirectories): Env {
  const home = getUserHome(env);
  const isMounted = process.platform === 'linux';
  const temporary = isMounted ? '/tmp' : directories.temporary;
  const mountedCache = hasHomeDirectory(home) ? join(home, '.cache') : '/tmp/.cache';
  const cache = isMounted ? mountedCache : directories.cache;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !HOST_SERVICE_VARIABLE_PATTERN.test(name))),
    ...Object.fromEntries(Object.entries(CACHE_VARIABLES).map(([name, directory]) => [name, join(cache, directory)])),
    HOME: home,
    TMPDIR: temporary,
    TMP: temporary,
    TEMP: temporary,
    XDG_CACHE_HOME: cache,
    npm_config_update_notifier: 'false',
  };
}

/** A service account's home may be missing, or be a shared directory. */
function hasHomeDirectory(home: string): boolean {
  return dirname(home) !== home && home !== '/tmp' && (findStats(home)?.isDirectory() ?? false);
}
