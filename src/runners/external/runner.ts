import type { Runner, RunnerQuery } from '../../contracts/runner.ts';
import type { AgentAdapter, AgentInfo, ExternalRunnerOptions } from './adapter.ts';
import { AgentSupervisor } from './supervisor.ts';
import { readCachedAgentInfo } from './agent-info-cache.ts';
import { resolveLaunchConfig, createNotInstalledBlocker } from './launch.ts';
import { parseSessionState, findUnusableReason } from './session-state.ts';
import {
  getAgentBlockers,
  buildDeliveryFacts,
  findTrustBlocker,
  loadNativeRuleFiles,
  buildRunnerCapabilities,
} from './capabilities.ts';
import { settlesWithin } from '../../util/promises.ts';

/**
 * Admission cannot be cancelled, so it waits at most this long for the handshake. The run waits for a slower start and
 * checks again.
 */
const PROBE_TIMEOUT_MS = 5000;

/** Creates a runner for an agent that is a separate program, whose history is append-only for Waybill. */
export function createExternalRunner(adapter: AgentAdapter, options: ExternalRunnerOptions): Runner {
  const agent = new AgentSupervisor(adapter, options);
  const dependencies = { adapter, options, agent };

  /** Returns undefined if the program is not installed, and null if it has not completed a handshake yet. */
  async function loadAgentInfo(query: RunnerQuery): Promise<AgentInfo | null | undefined> {
    const currentInfo = agent.running?.info;
    if (currentInfo && getAgentBlockers(adapter, currentInfo).length === 0) return currentInfo;
    const launch = resolveLaunchConfig(options, adapter.label, query.scope.workspace.root);
    if (!launch) return undefined;
    if (!query.probe) return readCachedAgentInfo(query.scope.cacheDir, launch);
    // A process that reported blockers is restarted, because the user may have signed in or upgraded.
    const started = agent.running && !currentInfo ? agent.running : await agent.start(query, () => false);
    await settlesWithin(started.ready, PROBE_TIMEOUT_MS);
    return started.info;
  }

  return {
    kind: adapter.kind,
    traits: { loadsInstructions: true, reportsAllToolCalls: adapter.reportsAllToolCalls },
    async getCapabilities(query) {
      const untrusted = await findTrustBlocker(adapter, query.scope);
      const info = await loadAgentInfo({ ...query, probe: query.probe && !untrusted });
      const blockers =
        info === undefined
          ? [createNotInstalledBlocker(options, adapter.install)]
          : [...(untrusted ? [untrusted] : []), ...getAgentBlockers(adapter, info)];
      return buildRunnerCapabilities(
        adapter,
        query.mode,
        info ?? null,
        blockers,
        await loadNativeRuleFiles(adapter, query.scope, info ?? null),
      );
    },
    async getDeliveryFacts(query) {
      const { root } = query.scope.workspace;
      const stored = parseSessionState(query.state, root);
      const state = stored && !findUnusableReason(stored, root, null) ? stored : null;
      if (state && agent.running?.session === state.session && adapter.rules?.read !== 'every_step') {
        return buildDeliveryFacts(options, state);
      }
      const info = await loadAgentInfo({ ...query, probe: false });
      const { whole } = await loadNativeRuleFiles(adapter, query.scope, info ?? null);
      return buildDeliveryFacts(options, { copies: state?.copies ?? 'gone', native: whole });
    },
    run: async (host) => (await import('./run.ts')).runPrompt(dependencies, host),
    compact: async (host) => (await import('./run.ts')).runCompaction(dependencies, host),
    isLoaded: () => Boolean(agent.running?.session),
    close: () => agent.stop(),
  };
}
