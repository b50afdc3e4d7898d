import type { ExplicitCache, Model } from '../contracts/model.ts';
import type { Env } from '../contracts/settings.ts';
import type { ModelTarget } from './adapter.ts';
import { type ModelInfoOptions, resolveModelInfo } from './model-info/model-info.ts';
import { parseClaudeGeneration, parseModelGeneration } from './model-info/model-names.ts';
import { resolveEndpoint, type Route } from './route.ts';

export interface OpenModelOptions extends ModelInfoOptions {
  /** Overrides the default idle timeout. */
  idleTimeoutMs?: number;
}

/** Opens a model. Previews call this too, so the modules that only sending needs load on the first send. */
export async function openModel(route: Route, model: string, options: OpenModelOptions): Promise<Model> {
  const endpoint = { ...resolveEndpoint(route, options.env), idleTimeoutMs: options.idleTimeoutMs };
  const target = { endpoint, model, ...(await resolveModelInfo(endpoint, model, options)) };
  return {
    origin: { protocol: route.protocol, model },
    facts: target.modelInfo,
    send: async (request, call) => (await import('./send.ts')).sendModelRequest(target, request, call),
    ...(supportsCacheRefresh(target) && {
      refresh: async (request, call) => (await import('./send.ts')).sendCacheRefresh(target, request, call),
    }),
  };
}

function supportsCacheRefresh({ endpoint, model, modelInfo }: ModelTarget): boolean {
  if (endpoint.route.protocol === 'openai-responses') return parseModelGeneration(model, 'gpt') >= 5.6;
  // Before Claude 4.6, thinking has a token budget, which is rejected together with `max_tokens: 0`.
  return modelInfo.clearsToolResults && (parseClaudeGeneration(model) >= 4.6 || modelInfo.effort === 'none');
}

/** Deletes an explicit cache. Succeeds if it no longer exists. */
export async function deleteExplicitCache(route: Route, cache: ExplicitCache, env: Env): Promise<void> {
  const { deleteGeminiCache } = await import('./gemini/cache.ts');
  await deleteGeminiCache(resolveEndpoint(route, env), cache.name);
}
