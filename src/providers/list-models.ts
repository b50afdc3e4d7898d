import { WaybillError } from '../contracts/errors.ts';
import type { Env } from '../contracts/settings.ts';
import { loadAdapter } from './registry.ts';
import { findRouteProblem } from './catalog.ts';
import { resolveEndpoint, type Route } from './route.ts';
import { toWaybillError } from './transport/error-messages.ts';
import { ProviderError } from './transport/provider-error.ts';
import { withTransport } from './transport/http-transport.ts';

const LIST_TIMEOUT_MS = 10_000;

/** Returns the sorted model names that the route's server offers. */
export async function listModels(route: Route, env: Env): Promise<string[]> {
  const problem = findRouteProblem(route, env);
  if (problem) throw new WaybillError('usage', problem);
  const endpoint = { ...resolveEndpoint(route, env), idleTimeoutMs: LIST_TIMEOUT_MS };
  const adapter = await loadAdapter[route.protocol]();
  try {
    return (await withTransport(endpoint, undefined, adapter.listModels)).toSorted();
  } catch (error) {
    throw error instanceof ProviderError ? toWaybillError(error, endpoint) : error;
  }
}
