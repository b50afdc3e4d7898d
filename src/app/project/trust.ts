import { listAgents } from '../../config/agents.ts';
import { loadProjectSettings } from '../../config/project.ts';
import { loadUserSettings } from '../../config/user.ts';
import { isModeAboveAsk, type Mode } from '../../contracts/mode.ts';
import type { AgentSettings, McpServerSettings } from '../../contracts/settings.ts';
import type { TrustRequest } from '../../contracts/trust.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { computeTrustDigest } from '../../config/trust-digest.ts';
import type { App } from '../app.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { type ProjectLocation, loadWorkspaceContext } from './location.ts';
import { createSandboxTrustRequest } from './sandbox.ts';
import { listInstalledRunners } from '../wiring/runners.ts';

export interface TrustEntry extends TrustRequest {
  digest: Digest;
  trusted: boolean;
  /** For an entry that has changed since the user trusted it: its `detail` at that time. */
  previous_detail?: string;
}

export const trustRequests = {
  forCommand: (name: 'verify' | 'setup', command: string): TrustRequest => ({
    what: `${name} command`,
    detail: command,
  }),
  forMode: (mode: Mode): TrustRequest => ({ what: 'default mode', detail: mode }),
  forServer: (name: string, server: McpServerSettings): TrustRequest => ({
    what: `MCP server ${name}`,
    detail:
      'url' in server
        ? JSON.stringify({ url: server.url, headers: server.headers, oauth: server.oauth })
        : JSON.stringify(server.command) + (server.pass_env.length > 0 ? ` with ${server.pass_env.join(', ')}` : ''),
  }),
  forAgent: (agent: AgentSettings): TrustRequest => ({
    what: `agent ${agent.id}`,
    detail: `mode ${agent.mode}`,
    binding: JSON.stringify(agent),
  }),
};

export function isTrusted(app: App, project: string, request: TrustRequest): boolean {
  return app.store.projects.state.get(project, 'trusted')?.includes(computeTrustDigest(request)) ?? false;
}

/** Lists the project settings that take effect only when trusted. */
export async function listTrustEntries(app: App, location: ProjectLocation): Promise<TrustEntry[]> {
  const settings = await loadProjectSettings(location.workspace);
  const agents = (await listAgents(location.project.root)).flatMap((agent) => ('value' in agent ? [agent.value] : []));
  const { loadAutomationTrustRequests } = await import('../../automation/trust.ts');
  // An unfinished automation run uses a snapshot of its definition, so its trust is kept even if the file has changed
  // since.
  const activeRequests = app.store.automations
    .listRunning()
    .filter((run) => run.project === location.project.id)
    .flatMap((run) => app.store.automations.getPlan(run.id).claims)
    .filter((request) => isTrusted(app, location.project.id, request));
  const requests: TrustRequest[] = [
    ...(settings.verify ? [trustRequests.forCommand('verify', settings.verify)] : []),
    ...(settings.setup ? [trustRequests.forCommand('setup', settings.setup)] : []),
    ...(settings.sandbox ? [createSandboxTrustRequest(settings.sandbox)] : []),
    ...(isModeAboveAsk(settings.mode) ? [trustRequests.forMode(settings.mode)] : []),
    ...Object.entries(settings.mcp_servers).map(([name, server]) => trustRequests.forServer(name, server)),
    ...agents.filter((agent) => isModeAboveAsk(agent.mode)).map(trustRequests.forAgent),
    ...(await loadAutomationTrustRequests(location.project.root, settings.verify, agents)),
    ...(await listRunnerTrustRequests(app, location)),
    ...activeRequests,
  ];
  const previousEntries = app.store.projects.state.get(location.project.id, 'trusted_entries') ?? [];
  return [...new Map(requests.map((request) => [computeTrustDigest(request), request]))].map(([digest, request]) => {
    const { what, detail } = request;
    const trusted = isTrusted(app, location.project.id, request);
    const previous = trusted ? undefined : previousEntries.find((entry) => entry.what === what);
    return { what, detail, digest, trusted, ...(previous && { previous_detail: previous.detail }) };
  });
}

/** Trusts exactly `digests`, and records their entries so that a later change can be shown. */
export async function trustEntries(app: App, location: ProjectLocation, digests: Digest[]): Promise<void> {
  const entries = (await listTrustEntries(app, location)).filter(({ digest }) => digests.includes(digest));
  setTrustedDigests(app, location, digests, entries);
}

/** Replaces the project's trusted set with `digests`, the entries that the user was shown. */
export function setTrustedDigests(
  app: App,
  location: ProjectLocation,
  digests: Digest[],
  entries: TrustRequest[] = [],
): void {
  assertNotInsideRun(app.env, 'Trusting a project');
  app.store.projects.state.set(location.project.id, 'trusted', digests);
  app.store.projects.state.set(
    location.project.id,
    'trusted_entries',
    entries.map(({ what, detail }) => ({ what, detail })),
  );
  app.store.events.publishToProject(location.project.id, { type: 'selection' });
}

/**
 * Lists the trust requests for project files that the installed runners would load. Covers both the checkout and the
 * worktree, so that trusting a worktree keeps the checkout's files trusted.
 */
async function listRunnerTrustRequests(app: App, location: ProjectLocation): Promise<TrustRequest[]> {
  const [{ detectProfile }, { loadAgentTrustRequests }, user, scope] = await Promise.all([
    import('../../runners/acp/profiles.ts'),
    import('../../runners/external/project-trust.ts'),
    loadUserSettings(app.env),
    loadWorkspaceContext(app, location),
  ]);
  const { workspace } = scope;
  const pendingRequests = listInstalledRunners(app.env, user).flatMap((name) =>
    [...new Set([workspace.origin, workspace.root])].map((root) =>
      loadAgentTrustRequests(detectProfile({ name, settings: user.runners[name]! }), {
        ...scope,
        workspace: { ...workspace, root },
      }),
    ),
  );
  return (await Promise.all(pendingRequests)).flat();
}
