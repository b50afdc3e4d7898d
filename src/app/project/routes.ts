import { loadUserSettings } from '../../config/user.ts';
import { createUsageError, WaybillError } from '../../contracts/errors.ts';
import type { Env } from '../../contracts/settings.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import { findRouteProblem } from '../../providers/catalog.ts';
import type { Route } from '../../providers/route.ts';
import type { App } from '../app.ts';
import {
  findLiveServerLease,
  findManagedServerBlocker,
  type ServerStartResult,
  startManagedServer,
} from './managed-routes.ts';
import { requireRoute } from '../wiring/runners.ts';

export interface RouteStatus {
  name: string;
  protocol: string;
  managed: boolean;
  /** The server process that Waybill started, if it is running. */
  pid: number | null;
  problem: Blocker | null;
}

/** Lists every route with its blocker, if any. Sends no request to any server. */
export async function listRoutes(app: App): Promise<RouteStatus[]> {
  const { routes } = await loadUserSettings(app.env);
  return Promise.all(
    Object.entries(routes).map(async ([name, settings]) => ({
      name,
      protocol: settings.protocol,
      managed: settings.command !== undefined,
      pid: (await findLiveServerLease(app, name))?.pid ?? null,
      problem: findRouteBlocker(app.env, { name, ...settings }),
    })),
  );
}

function findRouteBlocker(env: Env, route: Route): Blocker | null {
  return findRouteProblem(route, env) ?? findManagedServerBlocker(env, route);
}

export async function startRoute(app: App, name: string): Promise<ServerStartResult> {
  const user = await loadUserSettings(app.env);
  const route = requireRoute(user, name);
  if (!route.command)
    throw createUsageError(
      'not_managed',
      `The route "${name}" has no command to start.`,
      `Add command and health_url under [routes.${name}] in config.toml.`,
    );
  const problem = findRouteBlocker(app.env, route);
  if (problem) throw new WaybillError('refused', problem);
  return startManagedServer(app, user, route);
}
