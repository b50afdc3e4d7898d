import type { DeliveryFacts } from '../../contracts/ledger.ts';
import type { Model } from '../../contracts/model.ts';
import type { RunHost, Runner, RunnerCapabilities, RunnerQuery, WorkspaceContext } from '../../contracts/runner.ts';
import type { Env } from '../../contracts/settings.ts';
import { findRouteProblem } from '../../providers/catalog.ts';
import { openModel } from '../../providers/open-model.ts';
import type { Route } from '../../providers/route.ts';
import type { AgentEngine } from './session.ts';

export interface BuiltinRunnerOptions {
  route: Route;
  model: string;
  env: Env;
}

/** Creates Waybill's own agent. The loop and its tools load on the first run, so a preview does not load them. */
export function createBuiltinRunner(options: BuiltinRunnerOptions): Runner {
  const { route, env } = options;
  const problem = findRouteProblem(route, env);
  const loadModel = ({ probe, effort }: Pick<RunnerQuery, 'probe' | 'effort'>): Promise<Model> =>
    openModel(route, options.model, { env, effort, probe: probe && !problem });
  const buildDeliveryFacts = ({ facts }: Model, scope: WorkspaceContext): DeliveryFacts => ({
    rebuildable: true,
    updates: facts.updates,
    holder: `${route.name}/${options.model}`,
    effort: facts.effort,
    cacheLifeMs: facts.cacheLifeMs,
    pruning: scope.settings.context.prune
      ? { price: facts.price, canClear: facts.clearsToolResults, bindsReasoning: facts.bindsReasoning }
      : undefined,
    reasoningScope: facts.sharesReasoning ? `${route.name}/` : undefined,
    explicitCacheMinTokens: facts.explicitCacheMinTokens,
    native: {},
    copies: 'intact',
  });
  const createEngine = async ({ run, scope }: RunHost): Promise<AgentEngine> => {
    const model = await loadModel({ probe: true, effort: run.effort ?? undefined });
    return { model, facts: buildDeliveryFacts(model, scope) };
  };

  return {
    kind: 'waybill',
    traits: { loadsInstructions: false, reportsAllToolCalls: true, usesSandbox: true },
    async getCapabilities(query): Promise<RunnerCapabilities> {
      const { facts } = await loadModel(query);
      return {
        level: problem ? 'blocked' : 'tested',
        reason: problem?.message ?? `Waybill's own agent, over the ${route.protocol} protocol.`,
        blockers: problem ? [problem] : [],
        sign_in: null,
        enforcement: 'Waybill enforces the mode, and runs commands in its sandbox where one is available.',
        remarks: [],
        window: facts.window,
        transport_bytes: null,
        images: facts.images,
        price: facts.price,
        ...facts.effortSupport,
      };
    },
    findPromptBlockers: async (request, support) => (await import('./blockers.ts')).findRunBlockers(request, support),
    async findHistoryBlocker(request, history, query) {
      const model = await loadModel(query);
      const { findHistoryBlocker } = await import('./blockers.ts');
      return findHistoryBlocker(request, history, { model, facts: buildDeliveryFacts(model, query.scope) });
    },
    getDeliveryFacts: async (query) => buildDeliveryFacts(await loadModel(query), query.scope),
    run: async (host) => (await import('./loop.ts')).runPrompt(host, await createEngine(host)),
    compact: async (host) => (await import('./loop.ts')).runCompaction(host, await createEngine(host)),
    isLoaded: () => false,
    close: async () => {},
  };
}
