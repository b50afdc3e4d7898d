import { loadUserSettings, setDefaultModel } from '../../config/user.ts';
import { getErrorMessage } from '../../contracts/errors.ts';
import { findRouteProblem } from '../../providers/catalog.ts';
import { listModels } from '../../providers/list-models.ts';
import type { App } from '../app.ts';
import { listInstalledRunners, resolveModel } from '../wiring/runners.ts';

export interface ModelList {
  default_model: string | null;
  /** `problem` is the reason why a route lists no models. */
  routes: { name: string; protocol: string; models: string[]; problem: string | null }[];
  /** The installed external runners. */
  runners: string[];
}

/** Queries each usable route for its models. */
export async function listAvailableModels(app: App): Promise<ModelList> {
  const user = await loadUserSettings(app.env);
  const routes = await Promise.all(
    Object.entries(user.routes).map(async ([name, settings]) => {
      const route = { name, ...settings };
      const entry = {
        name,
        protocol: route.protocol,
        models: [],
        problem: findRouteProblem(route, app.env)?.message ?? null,
      };
      if (entry.problem) return entry;
      return listModels(route, app.env).then(
        (models) => ({ ...entry, models: models.map((model) => `${name}/${model}`) }),
        (error: unknown) => ({ ...entry, problem: getErrorMessage(error) }),
      );
    }),
  );
  return { default_model: user.default_model ?? null, routes, runners: listInstalledRunners(app.env, user) };
}

export async function selectDefaultModel(app: App, name: string): Promise<void> {
  resolveModel(await loadUserSettings(app.env), name);
  await setDefaultModel(app.env, name);
}
