import { basename } from 'node:path';
import type { HostTool, WorkspaceContext } from '../../contracts/runner.ts';
import type { Env, UserSettings } from '../../contracts/settings.ts';
import type { McpServerLaunchConfig } from '../../tools/mcp/launch-config.ts';
import { McpServerPool } from '../../tools/mcp/pool.ts';
import { loadMcpTools } from '../../tools/mcp/tools.ts';
import type { ToolHost } from '../../runs/services.ts';
import { createRedactor } from '../../secrets/redactor.ts';
import { getSecretVariables } from '../../secrets/variable-names.ts';
import { buildChildEnv, findExecutable } from '../../process/spawn.ts';
import type { App } from '../app.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';
import type { ProjectLocation } from '../project/location.ts';
import { getConfiguredServers, resolveHttpLaunch } from '../project/mcp-servers.ts';

const pools = new WeakMap<App, McpServerPool>();

/**
 * Loads the tools of the user's MCP servers and of the project's trusted ones. A project server with the name of a user
 * server is ignored.
 */
export async function loadMcpServerTools(
  app: App,
  location: ProjectLocation,
  { user, scope }: { user: UserSettings; scope: WorkspaceContext },
  host: ToolHost,
): Promise<{ tools: HostTool[]; release(): void }> {
  const configuredServers = getConfiguredServers(app, location, user.mcp_servers, scope.settings.mcp_servers);
  const servers = configuredServers.flatMap(({ name, settings, trusted }) => {
    if (trusted) return [[name, settings] as const];
    const message = `The project's MCP server ${name} is not trusted, so it was not started.`;
    host.notice({ code: 'untrusted', message, remedy: 'Review and allow it with: waybill trust' });
    return [];
  });
  // A variable in one server's `pass_env` is hidden from the other servers.
  const hiddenNames = getSecretVariables(user, Object.fromEntries(servers));
  const redactor = createRedactor(app.env, hiddenNames);
  const redactText = (text: string): Promise<string> => redactor.withEnvFileSecrets(scope).redactText(text);
  const { thread } = host.run;
  const launches = servers.flatMap(([name, settings]): McpServerLaunchConfig[] => {
    if ('url' in settings) {
      const launch = resolveHttpLaunch(app, name, settings);
      if (!('code' in launch)) return [{ ...launch, thread }];
      host.notice(launch);
      return [];
    }
    const { command, pass_env, timeout_s } = settings;
    const env = { ...buildChildEnv(app.env, { secretNames: hiddenNames, pass: pass_env }), [THREAD_ENV_VAR]: thread };
    return [{ name, command: resolveCommand(command, app.env), timeout_s, cwd: location.workspace.root, env }];
  });
  const lease = getServerPool(app).createLease();
  try {
    return {
      tools: await loadMcpTools(launches, { host, redactText, connect: lease.connect }),
      release: lease.release,
    };
  } catch (error) {
    lease.release();
    throw error;
  }
}

/**
 * Resolves the program on PATH. Windows would search the workspace first, where a cloned repository may have its own
 * `npx.cmd`.
 */
function resolveCommand([program = '', ...args]: string[], env: Env): string[] {
  return [(basename(program) === program && findExecutable(program, env)) || program, ...args];
}

function getServerPool(app: App): McpServerPool {
  const existingPool = pools.get(app);
  if (existingPool) return existingPool;
  const pool = new McpServerPool(app.home.cache);
  pools.set(app, pool);
  app.onClose(() => pool.close());
  return pool;
}
