import { getHeaderVariables, getMcpServerVariables } from '../config/headers.ts';
import { getHomePaths } from '../config/home.ts';
import { readSettingsFile } from '../config/toml/settings-file.ts';
import type { Env, UserSettings } from '../contracts/settings.ts';

/** Returns the names of the environment variables that hold the routes' API keys. No command receives them. */
export function getApiKeyVariables(user: UserSettings): string[] {
  return Object.values(user.routes).flatMap((route) =>
    getHeaderVariables(route.headers).concat(route.api_key_env ?? []),
  );
}

/** Returns the API key variables and the variables that `mcpServers` receive through `pass_env`, headers or OAuth. */
export function getSecretVariables(
  user: UserSettings,
  mcpServers: UserSettings['mcp_servers'] = user.mcp_servers,
): string[] {
  return [...getApiKeyVariables(user), ...Object.values(mcpServers).flatMap(getMcpServerVariables)];
}

/**
 * Returns the variables that the user's config file names as `api_key_env` or in a header. The text is not parsed, because `pack` needs no other user
 * setting, and loading the parser and schema would add a third to its start-up time.
 */
export function readApiKeyVariables(env: Env): string[] {
  const text = readSettingsFile(getHomePaths(env).config)?.text ?? '';
  const keyVariables = Array.from(text.matchAll(/api_key_env["']?\s*=\s*["']([^"']+)/g), ([, name]) => name!);
  return [...keyVariables, ...getHeaderVariables({ text })];
}
