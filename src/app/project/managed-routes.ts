import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createOperationError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Env, UserSettings } from '../../contracts/settings.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import type { Route } from '../../providers/route.ts';
import { getApiKeyVariables } from '../../secrets/variable-names.ts';
import { deleteServerLease, saveServerLease, type ServerLease, findServerLease } from '../../store/tables/servers.ts';
import { waitUntil } from '../../util/wait.ts';
import { killProcessTree, readProcessStartTime } from '../../process/process-tree.ts';
import { buildChildEnv, findExecutable, isProcessAlive, spawnProcessGroup } from '../../process/spawn.ts';
import type { App } from '../app.ts';

const HEALTH_POLL_INTERVAL_MS = 50;
const HEALTH_TIMEOUT_MS = 2000;

/** `external` means that a server was already responding at `health_url`. Waybill uses it and never stops it. */
export type ServerStartResult = { state: 'started' | 'reused'; pid: number } | { state: 'external'; pid: null };

/**
 * Returns why a managed route cannot start, or null. A missing program disables the route, and there is no fallback
 * route.
 */
export function findManagedServerBlocker(env: Env, { name, command, health_url }: Route): Blocker | null {
  if (!command) return null;
  const remedy = `Correct [routes.${name}] in config.toml, or choose another model.`;
  if (!health_url)
    return { code: 'route_disabled', message: `The route "${name}" has a command but no health_url.`, remedy };
  if (findExecutable(command[0] ?? '', env)) return null;
  return {
    code: 'route_disabled',
    message: `The route "${name}" is disabled, because its program ${command[0]} is not installed.`,
    remedy,
  };
}

/** Resolves when the route's server is ready. The server outlives this process, so that its model stays loaded. */
export async function startManagedServer(app: App, user: UserSettings, route: Route): Promise<ServerStartResult> {
  const { db } = app.store;
  let existingLease = await findLiveServerLease(app, route.name);
  if (existingLease && !isDeepStrictEqual(existingLease.command, route.command)) {
    await stopManagedServer(app, route.name);
    existingLease = undefined;
  }
  if (!existingLease && (await isHealthy(route))) return { state: 'external', pid: null };

  // If processes race here, the write lock lets one start the server, and the others find its lease.
  const { lease, state } = db.transaction(() => {
    const current = findServerLease(db, route.name);
    return current
      ? { lease: current, state: 'reused' as const }
      : { lease: spawnServer(app, user, route), state: 'started' as const };
  });
  if (state === 'started')
    saveServerLease(db, route.name, { ...lease, started: await readProcessStartTime(lease.pid) });
  await waitUntilHealthy(app, route, lease.pid);
  return { state, pid: lease.pid };
}

/** Stops only the process that Waybill started for `route`. Returns its pid, or null if there was none. */
export async function stopManagedServer(app: App, route: string): Promise<number | null> {
  const lease = await findLiveServerLease(app, route);
  if (!lease?.started) return null;
  await killProcessTree(lease.pid);
  deleteServerLease(app.store.db, route, lease.pid);
  return lease.pid;
}

/** Returns the route's lease if the process that was started is still running. Otherwise deletes the lease. */
export async function findLiveServerLease(app: App, route: string): Promise<ServerLease | undefined> {
  const lease = findServerLease(app.store.db, route);
  if (
    !lease ||
    (isProcessAlive(lease.pid) && (lease.started === null || lease.started === (await readProcessStartTime(lease.pid))))
  )
    return lease;
  deleteServerLease(app.store.db, route, lease.pid);
  return undefined;
}

function spawnServer(app: App, user: UserSettings, route: Route): ServerLease {
  const { command = [], api_key_env: key, pass_env } = route;
  const env = buildChildEnv(app.env, {
    secretNames: getApiKeyVariables(user),
    pass: [...(key ? [key] : []), ...pass_env],
  });
  mkdirSync(app.home.cache, { recursive: true });
  const logFd = openSync(getLogPath(app, route), 'w', 0o600);
  const { child } = spawnProcessGroup(command, {
    cwd: app.home.root,
    env,
    detached: true,
    stdio: ['ignore', logFd, logFd],
  });
  closeSync(logFd);
  child.on('error', () => undefined);
  if (child.pid === undefined)
    throw createOperationError('server_failed', `The route "${route.name}" could not start ${command[0]}.`);
  const lease = { pid: child.pid, started: null, command };
  saveServerLease(app.store.db, route.name, lease);
  return lease;
}

async function waitUntilHealthy(app: App, route: Route, pid: number): Promise<void> {
  const state = await waitUntil(async () => ((await isHealthy(route)) ? 'ready' : !isProcessAlive(pid) && 'exited'), {
    intervalMs: HEALTH_POLL_INTERVAL_MS,
    timeoutMs: LIMITS.serverStartTimeoutMs,
  });
  if (state === 'ready') return;
  const cause =
    state === 'exited' ? 'exited before it was ready' : `was not ready after ${LIMITS.serverStartTimeoutMs / 1000} s`;
  await stopManagedServer(app, route.name);
  throw createOperationError(
    'server_failed',
    `The server of the route "${route.name}" ${cause}.`,
    `Its output is in ${getLogPath(app, route)}`,
  );
}

function isHealthy({ health_url = '' }: Route): Promise<boolean> {
  return fetch(health_url, { signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS), redirect: 'error' }).then(
    async (response) => (await response.body?.cancel(), response.ok),
    () => false,
  );
}

function getLogPath(app: App, route: Route): string {
  return join(app.home.cache, `route-${encodeURIComponent(route.name)}.log`);
}
