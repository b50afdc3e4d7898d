// Resolves model metadata before any request, from the user's settings, the server and the price data.
import { getHomePaths } from '../../config/home.ts';
import { VERSION } from '../../util/installation.ts';
import { type Effort, resolveEffort } from '../../contracts/effort.ts';
import type { ModelInfo } from '../../contracts/model.ts';
import type { Env } from '../../contracts/settings.ts';
import { type JsonCache, openJsonCache } from '../../util/json-cache.ts';
import type { ModelTarget } from '../adapter.ts';
import { type Endpoint, isOpenRouter, OLLAMA_WINDOW } from '../route.ts';
import type { ModelListing } from './listing.ts';
import { getEffortSupport, getFamilyOutputLimit } from './model-families.ts';
import { getVendorModelName, needsCacheMarkers, parseClaudeGeneration, parseModelGeneration } from './model-names.ts';
import type { LocalServerInfo } from './probe.ts';

export interface ModelInfoOptions {
  env: Env;
  /** Whether the server may be queried about the model. If false, its cached response is used. */
  probe: boolean;
  /** The requested reasoning effort. The nearest level that the model supports is used. */
  effort?: Effort;
}

const MINUTE_MS = 60_000;
/**
 * Creating and storing an explicit cache costs at least a fifth of one uncached request. Below this size, a hit saves
 * almost nothing.
 */
const MIN_EXPLICIT_CACHE_TOKENS = 8192;
const BILLING_PROVIDER_BY_ROUTE: Record<string, string> = {
  anthropic: 'anthropic',
  openai: 'openai',
  gemini: 'google',
  openrouter: 'openrouter',
};
/** The price data does not say which models accept images. These families do not. */
const TEXT_ONLY_MODELS = /(^|\/)(gpt-3\.5|gpt-4(-32k|-0\d+)?$|gpt-oss|o[13]-mini|o1-preview|deepseek-(chat|reasoner))/;

export async function resolveModelInfo(
  endpoint: Endpoint,
  model: string,
  options: ModelInfoOptions,
): Promise<Omit<ModelTarget, 'endpoint' | 'model'>> {
  const { route, loopback } = endpoint;
  const serverInfo = await loadServerInfo(endpoint, model, options);
  // A local model has neither the price nor the window of the hosted model with the same name.
  const listing = serverInfo || route.protocol === 'ollama' ? {} : await loadListing(endpoint, model, options);
  const truncates = serverInfo?.server === 'ollama' && route.protocol !== 'ollama';
  const mayBeSmallModel =
    route.protocol === 'ollama' || (route.protocol === 'openai-chat' && loopback && !isOpenRouter(endpoint));
  const window = serverInfo?.window ?? listing.window ?? (route.protocol === 'ollama' ? OLLAMA_WINDOW : null);
  const pricing = getConfiguredPricing(endpoint, model) ?? listing.pricing;
  const familyEfforts = getEffortSupport(model, route.protocol);
  const effortSupport = familyEfforts.default_effort ? familyEfforts : (listing.effortSupport ?? familyEfforts);
  const isClaude = route.protocol === 'anthropic' && !serverInfo && parseClaudeGeneration(model) >= 4;

  const modelInfo: ModelInfo = {
    window: route.context_tokens ? Math.min(route.context_tokens, serverInfo?.ceiling ?? Infinity) : window,
    images: route.images ?? serverInfo?.images ?? listing.images ?? !TEXT_ONLY_MODELS.test(model),
    updates: route.updates ?? (mayBeSmallModel ? 'whole' : 'auto'),
    cacheLifeMs: serverInfo?.server === 'llama.cpp' ? null : getCacheTtlMs(endpoint, model),
    price: pricing?.base ?? null,
    priceStepTokens: pricing?.step?.tokens ?? null,
    priceAboveStep: pricing?.step?.price ?? null,
    maxOutputTokens: listing.maxOutputTokens ?? getFamilyOutputLimit(model),
    clearsToolResults: isClaude,
    sharesReasoning: isClaude,
    bindsReasoning:
      route.protocol === 'anthropic' ||
      parseClaudeGeneration(model) > 0 ||
      parseModelGeneration(getVendorModelName(model), 'gpt') >= 6.2,
    explicitCacheMinTokens: getExplicitCacheMinTokens(endpoint, model),
    effortSupport,
    effort: resolveEffort(options.effort, effortSupport),
  };
  return { modelInfo, billingProvider: pricing?.billingProvider, truncates };
}

function getConfiguredPricing({ route }: Endpoint, model: string): ModelListing['pricing'] {
  const price = Object.hasOwn(route.prices, model) ? route.prices[model] : undefined;
  if (!price) return undefined;
  const { input, output, cache_read: cacheRead = input, cache_write: cacheWrite = input } = price;
  return { base: { input, output, cacheRead, cacheWrite } };
}

async function loadServerInfo(
  endpoint: Endpoint,
  model: string,
  options: ModelInfoOptions,
): Promise<LocalServerInfo | null> {
  const { route, loopback, baseUrl } = endpoint;
  // A configured window is trusted, except on Ollama's port: its other endpoints truncate regardless of the config.
  const needsProbe = route.context_tokens === undefined || /:11434\b/.test(baseUrl);
  if (route.protocol !== 'ollama' && !(loopback && needsProbe && route.protocol !== 'gemini')) return null;

  const key = ['served', VERSION, route.protocol, baseUrl, model];
  const cache = openJsonCache<LocalServerInfo | null>(getHomePaths(options.env).cache, 'models', key);
  const cached = cache.read() ?? null;
  if (!options.probe) return cached;
  const { probeLocalServer } = await import('./probe.ts');
  const serverInfo = await probeLocalServer(endpoint, model);
  if (serverInfo === undefined) return cached;
  if (JSON.stringify(serverInfo) !== JSON.stringify(cached)) cache.write(serverInfo);
  return serverInfo;
}

/** Returns the listing in the price data, completed by the server's model list where that knows more. */
async function loadListing(endpoint: Endpoint, model: string, options: ModelInfoOptions): Promise<ModelListing> {
  const listed = await loadPriceListing(endpoint, model, options.env);
  const hasWindow = (endpoint.route.context_tokens ?? listed.window) !== undefined;
  // OpenRouter's prices change too often for the price data.
  if (hasWindow && !isOpenRouter(endpoint)) return listed;
  return { ...listed, ...(await loadServedListing(endpoint, model, options)) };
}

/**
 * Loads the model's price listing. Loading the price data takes longer than a preview may, so the result is cached for
 * the day.
 */
async function loadPriceListing(
  { route, baseUrl, loopback }: Endpoint,
  model: string,
  env: Env,
): Promise<ModelListing> {
  const providerId = Object.hasOwn(BILLING_PROVIDER_BY_ROUTE, route.name)
    ? BILLING_PROVIDER_BY_ROUTE[route.name]
    : undefined;
  if (loopback && !providerId) return {};

  const cache = openListingCache(env, ['prices', route.name, baseUrl, model]);
  const cached = cache.read();
  if (cached?.date === getCurrentDate()) return cached.listing;
  const { findPriceListing } = await import('./price-data.ts');
  const listing = findPriceListing(model, baseUrl, providerId);
  cache.write({ date: getCurrentDate(), listing });
  return listing;
}

/** Loads the model's entry in the server's model list. A hosted server is queried once a day. */
async function loadServedListing(endpoint: Endpoint, model: string, options: ModelInfoOptions): Promise<ModelListing> {
  const cache = openListingCache(options.env, ['model-list', endpoint.route.protocol, endpoint.baseUrl, model]);
  const cached = cache.read();
  if (!options.probe || (cached?.date === getCurrentDate() && !endpoint.loopback)) return cached?.listing ?? {};
  const { fetchServedListing } = await import('./served-listing.ts');
  const served = await fetchServedListing(endpoint, model);
  if (!served) return cached?.listing ?? {};
  // Removes the undefined fields, so that they do not replace known values.
  const entry = { date: getCurrentDate(), listing: JSON.parse(JSON.stringify(served)) as ModelListing };
  if (JSON.stringify(entry) !== JSON.stringify(cached)) cache.write(entry);
  return entry.listing;
}

function openListingCache(env: Env, key: string[]): JsonCache<{ date: string; listing: ModelListing }> {
  return openJsonCache(getHomePaths(env).cache, 'models', [VERSION, ...key]);
}

function getCurrentDate(): string {
  return new Date().toISOString().slice(0, 10);
}

function getExplicitCacheMinTokens({ route }: Endpoint, model: string): number | null {
  const generation = parseModelGeneration(model, 'gemini');
  if (route.protocol !== 'gemini' || route.explicit_cache === 'never' || generation < 2.5 || generation >= 4)
    return null;
  return route.explicit_cache === 'always' ? 0 : MIN_EXPLICIT_CACHE_TOKENS;
}

function getCacheTtlMs({ route }: Endpoint, model: string): number | null {
  // Ollama unloads an idle model, and its cache with it.
  if (route.protocol === 'anthropic' || route.protocol === 'ollama' || needsCacheMarkers(model)) return 5 * MINUTE_MS;
  return route.protocol !== 'gemini' && parseModelGeneration(model, 'gpt') >= 5.5 ? 30 * MINUTE_MS : null;
}
