import type { ErrorCode } from '../../contracts/error-codes/index.ts';
import { findClosestMatch } from '../../util/closest-match.ts';
import { createUsageError } from '../../contracts/errors.ts';
import type { Env, RunnerSettings, UserSettings } from '../../contracts/settings.ts';
import type { Blocker } from '../../contracts/waybill.ts';
import type { Route } from '../../providers/route.ts';
import type { RunnerSpec } from '../../runs/services.ts';
import { getApiKeyVariables } from '../../secrets/variable-names.ts';
import { findExecutable } from '../../process/spawn.ts';
import type { App } from '../app.ts';

export const BUILTIN_RUNNER = 'builtin';

/** Returns the spec for opening `runner`. Its module is imported only when it is opened. */
export function createRunnerSpec(env: Env, user: UserSettings, runner: string, model: string | null): RunnerSpec {
  if (runner === BUILTIN_RUNNER) {
    const options = { ...resolveModel(user, model ?? ''), env };
    return {
      key: JSON.stringify([options.route, options.model]),
      open: async () => (await import('../../runners/builtin/runner.ts')).createBuiltinRunner(options),
    };
  }
  const settings = Object.hasOwn(user.runners, runner) ? user.runners[runner] : undefined;
  if (!settings) throw createUnknownNameError('runner', runner, [BUILTIN_RUNNER, ...Object.keys(user.runners)]);
  const options = { name: runner, settings, model, env, secretNames: getApiKeyVariables(user) };
  return {
    key: JSON.stringify([runner, settings, model]),
    open: async () =>
      settings.protocol === 'codex'
        ? (await import('../../runners/codex/runner.ts')).createCodexRunner(options)
        : (await import('../../runners/acp/runner.ts')).createAcpRunner(options),
  };
}

/** Splits `ROUTE/MODEL` at the first slash, because a model name may contain more slashes. */
export function resolveModel(user: UserSettings, name: string): { route: Route; model: string } {
  const [, routeName, model] = /^([^/]+)\/(.+)$/s.exec(name) ?? [];
  if (!routeName || !model) {
    throw createUsageError(
      'unknown_model',
      `"${name}" is not a model name: it must be ROUTE/MODEL.`,
      `The routes are ${Object.keys(user.routes).join(', ')}. See: waybill model list`,
    );
  }
  return { route: requireRoute(user, routeName, 'unknown_model'), model };
}

/** Returns the route through which Waybill calls the model, or undefined if the runner calls its own models. */
export function findModelRoute(
  user: UserSettings,
  { runner, model }: { runner: string | null; model: string | null },
): { route: Route; model: string } | undefined {
  return runner === BUILTIN_RUNNER && model ? resolveModel(user, model) : undefined;
}

export function requireRoute(user: UserSettings, name: string, code?: ErrorCode): Route {
  const route = Object.hasOwn(user.routes, name) ? user.routes[name] : undefined;
  if (!route) throw createUnknownNameError('route', name, Object.keys(user.routes), code);
  return { name, ...route };
}

/**
 * Returns the blockers of the managed server for `model`, if it has one. With `start`, also starts the server if
 * needed.
 */
export async function prepareManagedServer(
  app: App,
  user: UserSettings,
  { runner, model }: { runner: string | null; model: string | null },
  start: boolean,
): Promise<Blocker[]> {
  const route = findModelRoute(user, { runner, model })?.route;
  if (!route?.command || !route.enabled) return [];
  const { findManagedServerBlocker, startManagedServer } = await import('../project/managed-routes.ts');
  const problem = findManagedServerBlocker(app.env, route);
  if (!problem && start) await startManagedServer(app, user, route);
  return problem ? [problem] : [];
}

export function hasRoutePrefix(user: UserSettings, model: string): boolean {
  return model.includes('/') && Object.hasOwn(user.routes, model.slice(0, model.indexOf('/')));
}

/** Returns the configured runners without `claude-agent-acp`, which is an alias of the Claude runner. */
export function listDistinctRunners(user: UserSettings): [string, RunnerSettings][] {
  return Object.entries(user.runners).filter(([name]) => name !== 'claude-agent-acp');
}

/** Returns the runners whose programs are installed, Codex first. */
export function listInstalledRunners(env: Env, user: UserSettings): string[] {
  return listDistinctRunners(user)
    .filter(([, { command }]) => findExecutable(command[0] ?? '', env) !== null)
    .map(([name]) => name);
}

export function createUnknownNameError(
  kind: 'agent' | 'route' | 'runner' | 'skill',
  name: string,
  knownNames: string[],
  code: ErrorCode = `unknown_${kind}`,
): Error {
  const closestName = findClosestMatch(name, knownNames);
  return createUsageError(
    code,
    `There is no ${kind} named "${name}".`,
    closestName ? `Did you mean "${closestName}"?` : `Choose from: ${knownNames.join(', ')}.`,
  );
}
