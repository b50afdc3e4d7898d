// Route validation and default models. Loads no SDK.
import { findHeaderProblem } from '../config/headers.ts';
import type { Env, UserSettings } from '../contracts/settings.ts';
import type { Blocker } from '../contracts/waybill.ts';
import { resolveEndpoint, type Route } from './route.ts';

/** The default model of each hosted built-in route, in the order in which a new thread tries them. */
export const DEFAULT_MODELS: Record<string, string> = {
  anthropic: 'claude-sonnet-5-6',
  openai: 'gpt-6.2-sol',
  gemini: 'gemini-3.8-flash',
  openrouter: 'anthropic/claude-sonnet-5.6',
};

export function findRouteProblem(route: Route, env: Env): Blocker | null {
  const { name, api_key_env: variable } = route;
  const { key, baseUrl, loopback, proxy } = resolveEndpoint(route, env);
  if (!route.enabled) {
    return {
      code: 'route_disabled',
      message: `The route "${name}" is disabled.`,
      remedy: `Set enabled = true under [routes.${name}] in config.toml, or choose another model.`,
    };
  }
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    return {
      code: 'bad_address',
      message: `The address of the route "${name}" is not an http or https URL.`,
      remedy: 'Correct its base_url in config.toml, or the environment variable that sets it.',
    };
  }
  if (proxy !== undefined && !(/^https?:\/\//i.test(proxy) && URL.canParse(proxy))) {
    return {
      code: 'bad_proxy',
      message: 'HTTPS_PROXY is not an http or https URL.',
      remedy: `Correct it, or add ${new URL(baseUrl).hostname} to NO_PROXY.`,
    };
  }
  if (key !== undefined && /[^ -~]/.test(key)) {
    return {
      code: 'bad_key',
      message: `${variable} contains a line break or a character outside printable ASCII.`,
      remedy: `Set ${variable} to the key alone.`,
    };
  }
  if (key === undefined && variable) {
    return {
      code: 'no_key',
      message: `The route "${name}" needs a key, and ${variable} is not set.`,
      remedy: `Set ${variable} in the environment that Waybill starts in.`,
    };
  }
  // Without this check, a local route that lacks `base_url` would send files to the protocol vendor's hosted API.
  if (key === undefined && route.base_url === undefined && !loopback) {
    return {
      code: 'bad_address',
      message: `The route "${name}" has neither an address nor a key.`,
      remedy: `Set base_url or api_key_env under [routes.${name}] in config.toml.`,
    };
  }
  return findHeaderProblem(route.headers, env, `route "${name}"`);
}

/** Returns `route/model` for the first built-in route whose API key is set. */
export function findDefaultHostedModel(settings: UserSettings, env: Env): string | null {
  for (const [name, model] of Object.entries(DEFAULT_MODELS)) {
    if (findEligibleRoute(settings, name, env)?.api_key_env) return `${name}/${model}`;
  }
  return null;
}

/** Returns `ollama/model` if Ollama is running and has a model that can call tools. */
export async function findDefaultOllamaModel(settings: UserSettings, env: Env): Promise<string | null> {
  const route = findEligibleRoute(settings, 'ollama', env);
  if (!route) return null;
  const { findUsableOllamaModel } = await import('./model-info/probe.ts');
  const model = await findUsableOllamaModel(resolveEndpoint(route, env));
  return model === undefined ? null : `ollama/${model}`;
}

/**
 * Returns the route if it may become the default automatically. A managed route may not, since using it starts a
 * process.
 */
function findEligibleRoute(settings: UserSettings, name: string, env: Env): Route | undefined {
  const route = settings.routes[name] && { name, ...settings.routes[name] };
  return route && !route.command && !findRouteProblem(route, env) ? route : undefined;
}
