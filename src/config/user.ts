import type { InferOutput } from 'valibot';
import type { configSchema } from '../contracts/schemas/config.ts';
import type { Env, RouteSettings, RunnerSettings, UserSettings } from '../contracts/settings.ts';
import { getBuiltinRoutes, getBuiltinRunners } from './builtins.ts';
import { ensureHomeDirectory, getHomePaths } from './home.ts';
import type { ForbiddenKeyCheck } from './toml/settings-file.ts';
import { readSettingsFile, type SettingsFile } from './toml/settings-file.ts';

/** Loads the user's settings. A table named after a built-in route or runner is merged into it. */
export async function loadUserSettings(env: Env): Promise<UserSettings> {
  const source = readSettingsFile(getHomePaths(env).config);
  const routes = getBuiltinRoutes(env);
  const runners = getBuiltinRunners();
  if (!source) return { allow_commands: [], routes, runners, mcp_servers: {} };

  const file = await parseUserConfig(source);
  // For any other name, the schema requires the fields that the built-in entries already have.
  for (const [name, route] of Object.entries(file.routes))
    routes[name] = { ...routes[name], ...route } as RouteSettings;
  // `claude` and `claude-agent-acp` share their settings, unless each has its own table.
  const claude = file.runners.claude ?? file.runners['claude-agent-acp'];
  for (const [name, runner] of Object.entries({ claude, 'claude-agent-acp': claude, ...file.runners })) {
    const pass_env = [...new Set([...(runners[name]?.pass_env ?? []), ...(runner?.pass_env ?? [])])];
    runners[name] = { ...runners[name], ...runner, pass_env } as RunnerSettings;
  }
  return { ...file, routes, runners };
}

/** Saves `default_model`, and preserves the rest of the file. */
export async function setDefaultModel(env: Env, model: string): Promise<void> {
  const [{ editSettings }, { setTomlKey, formatTomlString }] = await Promise.all([
    import('./toml/edit-settings.ts'),
    import('./toml/edit.ts'),
  ]);
  await editSettings(
    ensureHomeDirectory(env).config,
    parseUserConfig,
    (text) => setTomlKey(text, 'default_model', formatTomlString(model)),
    { newMode: 0o600 },
  );
}

export async function parseUserConfig(source: SettingsFile): Promise<InferOutput<typeof configSchema>> {
  const [{ parseSettings }, schemas] = await Promise.all([
    import('./toml/parse.ts'),
    import('../contracts/schemas/config.ts'),
  ]);
  return parseSettings(source, schemas.configSchema, checkInlineSecretKey);
}

const checkInlineSecretKey: ForbiddenKeyCheck = (key) => {
  if (!/^(?:(?:api|auth|access|secret)[_-]?)?(?:key|token|secret|password)$/i.test(key)) return undefined;
  return {
    cause: 'is not allowed: Waybill does not store API keys in files',
    remedy: 'Put the key in an environment variable, and name it in the route: api_key_env = "LOCAL_KEY".',
  };
};
