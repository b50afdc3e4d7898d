// Reads a model's limits and prices from the model list of the server that serves it.
import { EFFORTS } from '../../contracts/effort.ts';
import type { ModelPrice } from '../../contracts/model.ts';
import type { Endpoint } from '../route.ts';
import type { ModelListing } from './listing.ts';
import { createJsonFetcher, toPositiveInteger } from './probe.ts';

/** OpenRouter's prices, in US dollars per token. A router model has negative prices, which mean "variable". */
type TokenPrices = Partial<Record<'prompt' | 'completion' | 'input_cache_read' | 'input_cache_write', string>>;

/** The fields in use by Anthropic, Gemini, OpenRouter, vLLM, Groq and Mistral. */
interface ModelEntry {
  id?: string;
  name?: string;
  max_input_tokens?: unknown;
  inputTokenLimit?: unknown;
  context_length?: unknown;
  max_model_len?: unknown;
  context_window?: unknown;
  max_context_length?: unknown;
  max_tokens?: unknown;
  outputTokenLimit?: unknown;
  max_completion_tokens?: unknown;
  top_provider?: { max_completion_tokens?: unknown };
  architecture?: { input_modalities?: string[] };
  reasoning?: { supported_efforts?: string[] | null; default_effort?: string };
  pricing?: TokenPrices & { overrides?: (TokenPrices & { min_prompt_tokens?: number })[] };
}

const LIST_PATHS: Record<string, string> = {
  anthropic: '/v1/models?limit=1000',
  gemini: '/v1beta/models?pageSize=1000',
};
const LIST_TIMEOUT_MS = 3000;

/** Returns an empty listing if the list does not describe `model`, and undefined if the server did not respond. */
export async function fetchServedListing(endpoint: Endpoint, model: string): Promise<ModelListing | undefined> {
  const fetchJson = createJsonFetcher(endpoint, endpoint.baseUrl, LIST_TIMEOUT_MS);
  try {
    const list = await fetchJson<{ data?: ModelEntry[]; models?: ModelEntry[] }>(
      LIST_PATHS[endpoint.route.protocol] ?? '/models',
    );
    const entry = (list?.data ?? list?.models)?.find(({ id, name }) => id === model || name === `models/${model}`);
    return entry ? parseModelEntry(entry) : {};
  } catch {
    return undefined;
  }
}

function parseModelEntry(entry: ModelEntry): ModelListing {
  const efforts = EFFORTS.filter((effort) => entry.reasoning?.supported_efforts?.includes(effort));
  const defaultEffort = efforts.find((effort) => effort === entry.reasoning?.default_effort);
  return {
    window: toPositiveInteger(
      entry.max_input_tokens ??
        entry.inputTokenLimit ??
        entry.context_length ??
        entry.max_model_len ??
        entry.context_window ??
        entry.max_context_length,
    ),
    maxOutputTokens: toPositiveInteger(
      entry.top_provider?.max_completion_tokens ??
        entry.max_completion_tokens ??
        entry.outputTokenLimit ??
        entry.max_tokens,
    ),
    images: entry.architecture?.input_modalities?.includes('image'),
    // A default of `none` would leave reasoning off.
    effortSupport:
      efforts.length > 0 ? { efforts, default_effort: defaultEffort === 'none' ? 'medium' : defaultEffort } : undefined,
    pricing: entry.pricing && parsePricing(entry.pricing),
  };
}

function parsePricing(prices: NonNullable<ModelEntry['pricing']>): ModelListing['pricing'] {
  const base = parsePrice(prices);
  const override = prices.overrides?.find(({ min_prompt_tokens }) => min_prompt_tokens);
  const stepPrice = override && parsePrice({ ...prices, ...override });
  return base && { base, step: stepPrice && { tokens: override.min_prompt_tokens!, price: stepPrice } };
}

function parsePrice({ prompt, completion, input_cache_read, input_cache_write }: TokenPrices): ModelPrice | undefined {
  const parseRate = (perToken: string | undefined): number => Number((Number(perToken) * 1e6).toPrecision(12));
  const price = {
    input: parseRate(prompt),
    output: parseRate(completion),
    cacheRead: parseRate(input_cache_read ?? prompt),
    cacheWrite: parseRate(input_cache_write ?? prompt),
  };
  return Object.values(price).every((rate) => rate >= 0) ? price : undefined;
}
