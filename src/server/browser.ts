import { SAFE_WORKING_DIRECTORY } from '../util/installation.ts';
import { loadUserSettings } from '../config/user.ts';
import type { Env } from '../contracts/settings.ts';
import { getApiKeyVariables } from '../secrets/variable-names.ts';
import { buildChildEnv, spawnProcessGroup } from '../process/spawn.ts';

const OPEN_COMMANDS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** Opens `url` in the default browser. Failures are ignored, since the link is also printed. */
export async function openBrowser(url: string, env: Env): Promise<void> {
  const openCommand = OPEN_COMMANDS[process.platform] ?? (env.DISPLAY || env.WAYLAND_DISPLAY ? ['xdg-open'] : null);
  const user = await loadUserSettings(env).catch(() => null);
  if (!openCommand) return;
  const { child } = spawnProcessGroup([...openCommand, url], {
    cwd: SAFE_WORKING_DIRECTORY,
    env: buildChildEnv(env, { secretNames: user ? getApiKeyVariables(user) : [] }),
    detached: true,
  });
  child.on('error', () => undefined).unref();
}
