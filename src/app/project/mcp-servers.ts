// Lists the configured MCP servers, and signs in to and out of those that use OAuth.
import { existsSync, rmSync } from 'node:fs';
import { findHeaderProblem, resolveHeaders } from '../../config/headers.ts';
import { loadProjectSettings } from '../../config/project.ts';
import { loadUserSettings } from '../../config/user.ts';
import { createRefusalError, createUsageError, type Problem, WaybillError } from '../../contracts/errors.ts';
import type { McpServerSettings } from '../../contracts/settings.ts';
import { getCredentialsPath } from '../../tools/mcp/credentials.ts';
import type { HttpLaunchConfig } from '../../tools/mcp/launch-config.ts';
import type { App } from '../app.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import type { ProjectLocation } from './location.ts';
import { isTrusted, trustRequests } from './trust.ts';

type HttpServerSettings = Extract<McpServerSettings, { url: string }>;

export interface McpServerStatus {
  name: string;
  source: 'user' | 'project';
  transport: 'stdio' | 'http';
  /** The program, or the origin of the URL. The rest of either may contain a secret. */
  target: string;
  trusted: boolean;
  signed_in: boolean;
}

/** Lists the servers from their settings alone. Starts none and sends no request. */
export async function listMcpServers(app: App, location: ProjectLocation): Promise<McpServerStatus[]> {
  return (await loadConfiguredServers(app, location)).map(({ settings, ...server }) =>
    'url' in settings
      ? {
          ...server,
          transport: 'http',
          target: URL.parse(settings.url)?.origin ?? 'an invalid URL',
          signed_in: existsSync(getCredentialsPath(app.home.root, settings.url)),
        }
      : { ...server, transport: 'stdio', target: settings.command[0]!, signed_in: false },
  );
}

export async function signInToMcpServer(
  app: App,
  location: ProjectLocation,
  name: string,
  { showUrl, stop }: { showUrl: (url: string) => Promise<void>; stop: AbortSignal },
): Promise<void> {
  assertNotInsideRun(app.env, 'Signing in to an MCP server');
  const { settings, trusted } = await requireHttpServer(app, location, name);
  if (!trusted) {
    const message = `The project's MCP server ${name} is not trusted.`;
    throw createRefusalError('untrusted', message, 'Review and allow it with: waybill trust');
  }
  const launch = resolveHttpLaunch(app, name, settings);
  if ('code' in launch) throw new WaybillError('usage', launch);
  if (launch.headers.authorization)
    throw createUsageError('bad_usage', `The MCP server ${name} has an Authorization header, so it needs no sign-in.`);
  await (await import('../../tools/mcp/sign-in.ts')).signInToServer(launch, showUrl, stop);
}

/** Deletes the server's stored tokens. Returns whether there were any. */
export async function signOutOfMcpServer(app: App, location: ProjectLocation, name: string): Promise<boolean> {
  const path = getCredentialsPath(app.home.root, (await requireHttpServer(app, location, name)).settings.url);
  const wasSignedIn = existsSync(path);
  rmSync(path, { force: true });
  return wasSignedIn;
}

/** Returns the launch configuration of an HTTP server, or the reason why it cannot be used. */
export function resolveHttpLaunch(app: App, name: string, settings: HttpServerSettings): HttpLaunchConfig | Problem {
  const { url, headers, oauth = {}, timeout_s } = settings;
  const address = URL.parse(url);
  if (!address || address.username || address.password) {
    const message = `The url of the MCP server ${name} is invalid, or contains a user name or password.`;
    return { code: 'bad_address', message, remedy: 'Correct it, and put a credential in its headers instead.' };
  }
  const clientSecret = oauth.client_secret_env && app.env[oauth.client_secret_env]?.trim();
  if (oauth.client_secret_env && !clientSecret) {
    const message = `The MCP server ${name} needs ${oauth.client_secret_env}, which is not set.`;
    return {
      code: 'no_key',
      message,
      remedy: `Set ${oauth.client_secret_env} in the environment that Waybill starts in.`,
    };
  }
  return (
    findHeaderProblem(headers, app.env, `MCP server ${name}`) ?? {
      name,
      url,
      timeout_s,
      headers: resolveHeaders(headers, app.env),
      oauth: { clientId: oauth.client_id, clientSecret, scope: oauth.scope, callbackPort: oauth.callback_port },
      credentialsPath: getCredentialsPath(app.home.root, url),
    }
  );
}

type ConfiguredServer = Pick<McpServerStatus, 'name' | 'source' | 'trusted'> & { settings: McpServerSettings };

/** Returns the user's and the project's servers. A project server with the name of a user server is ignored. */
export function getConfiguredServers(
  app: App,
  location: ProjectLocation,
  userServers: Record<string, McpServerSettings>,
  projectServers: Record<string, McpServerSettings>,
): ConfiguredServer[] {
  return Object.entries({ ...projectServers, ...userServers }).map(([name, settings]) => {
    const source = Object.hasOwn(userServers, name) ? 'user' : 'project';
    const trusted = source === 'user' || isTrusted(app, location.project.id, trustRequests.forServer(name, settings));
    return { name, source, trusted, settings };
  });
}

async function loadConfiguredServers(app: App, location: ProjectLocation): Promise<ConfiguredServer[]> {
  const [user, project] = await Promise.all([loadUserSettings(app.env), loadProjectSettings(location.workspace)]);
  return getConfiguredServers(app, location, user.mcp_servers, project.mcp_servers);
}

async function requireHttpServer(
  app: App,
  location: ProjectLocation,
  name: string,
): Promise<{ settings: HttpServerSettings; trusted: boolean }> {
  const server = (await loadConfiguredServers(app, location)).find((entry) => entry.name === name);
  if (server && 'url' in server.settings) return { settings: server.settings, trusted: server.trusted };
  const message = server
    ? `The MCP server ${name} is a program, and only a server with a url has a sign-in.`
    : `There is no MCP server named "${name}".`;
  throw createUsageError('bad_usage', message, 'See: waybill mcp list');
}
