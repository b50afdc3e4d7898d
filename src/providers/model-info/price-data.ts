// The prices that ship with Waybill. They are never updated over the network.
import { calcPrice, findProvider, type ModelPrice as ListedRates, type PriceCalculation } from '@pydantic/genai-prices';
import type { ModelPrice, Usage } from '../../contracts/model.ts';
import type { ModelListing } from './listing.ts';
import { getVendorModelName } from './model-names.ts';
import { RECENT_MODELS } from './recent-models.ts';

/**
 * Finds the listing of `model` at the provider that `baseUrl` identifies. A built-in route that points at a proxy falls
 * back to `defaultProviderId`.
 */
export function findPriceListing(model: string, baseUrl: string, defaultProviderId: string | undefined): ModelListing {
  const providerId = findProvider({ providerApiUrl: baseUrl })?.id ?? defaultProviderId;
  if (!providerId) return {};
  const listing = findProviderListing(providerId, model);
  // OpenRouter charges the vendors' own prices.
  const vendorId = providerId === 'openrouter' && /^(anthropic|openai|google)\//.exec(model)?.[1];
  return listing ?? ((vendorId && findProviderListing(vendorId, getVendorModelName(model))) || {});
}

function findProviderListing(providerId: string, model: string): ModelListing | undefined {
  const recentModels = RECENT_MODELS[providerId] ?? {};
  if (Object.hasOwn(recentModels, model)) return recentModels[model];
  const calculation = calcPrice({ input_tokens: 0 }, model, { providerId });
  if (!calculation) return undefined;

  const rates = calculation.model_price;
  const stepTokens = Math.min(
    ...Object.values(rates).flatMap((rate) => (typeof rate === 'object' ? rate.tiers.map(({ start }) => start) : [])),
  );
  const [base, stepPrice] = [getPriceAt(rates, 0), getPriceAt(rates, stepTokens)];
  return {
    window: calculation.model.context_window,
    pricing: base && {
      base,
      step: stepPrice && stepTokens < Infinity ? { tokens: stepTokens, price: stepPrice } : undefined,
      billingProvider: {
        id: providerId,
        model,
        baseRatesUpTo: hasFixedRates(calculation) ? Math.min(Number.MAX_SAFE_INTEGER, stepTokens - 1) : 0,
      },
    },
  };
}

/**
 * Calculates the cost from the price data. Unlike a listing's base rates, this applies long-context tiers and
 * time-of-day prices.
 */
export function calculateListedCost(providerId: string, model: string, usage: Usage): number | null {
  const tokens = {
    input_tokens: usage.input_tokens ?? 0,
    cache_read_tokens: usage.cache_read_tokens ?? 0,
    cache_write_tokens: usage.cache_write_tokens ?? 0,
    output_tokens: usage.output_tokens ?? 0,
  };
  return calcPrice(tokens, model, { providerId: providerId })?.total_price ?? null;
}

function hasFixedRates({ model, model_price: rates }: PriceCalculation): boolean {
  const variesByHour =
    Array.isArray(model.prices) && model.prices.some(({ constraint }) => constraint?.type === 'time_of_date');
  return !variesByHour && !rates.requests_kcount;
}

/** Returns the price in the tier that starts at `inputTokens`, or undefined if a rate is missing. */
function getPriceAt(rates: ListedRates, inputTokens: number): ModelPrice | undefined {
  const getRate = (rate: ListedRates[string]): number | undefined =>
    typeof rate === 'object' ? (rate.tiers.findLast(({ start }) => start <= inputTokens)?.price ?? rate.base) : rate;
  const [input, output] = [getRate(rates.input_mtok), getRate(rates.output_mtok)];
  if (input === undefined || output === undefined) return undefined;
  return {
    input,
    output,
    cacheRead: getRate(rates.cache_read_mtok) ?? input,
    cacheWrite: getRate(rates.cache_write_mtok) ?? input,
  };
}
