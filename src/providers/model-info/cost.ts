import type { Usage } from '../../contracts/model.ts';
import type { ModelTarget } from '../adapter.ts';

/**
 * Returns `usage` with `cost_usd` set, unless the provider reported what it billed. The cost stays null if the price or
 * the provider's token counts are missing.
 */
export async function addUsageCost({ modelInfo, billingProvider }: ModelTarget, usage: Usage): Promise<Usage> {
  const [read, written] = [usage.cache_read_tokens ?? 0, usage.cache_write_tokens ?? 0];
  const inputTokens = usage.input_tokens ?? 0;
  const uncached = inputTokens - read - written;
  const price = inputTokens > (modelInfo.priceStepTokens ?? Infinity) ? modelInfo.priceAboveStep : modelInfo.price;
  if (usage.cost_usd !== null || !price || usage.input_tokens === null || uncached < 0) return usage;

  if (billingProvider && inputTokens > billingProvider.baseRatesUpTo) {
    const { calculateListedCost } = await import('./price-data.ts');
    return { ...usage, cost_usd: calculateListedCost(billingProvider.id, billingProvider.model, usage) };
  }
  const inputCost = uncached * price.input + read * price.cacheRead + written * price.cacheWrite;
  return { ...usage, cost_usd: (inputCost + (usage.output_tokens ?? 0) * price.output) / 1e6 };
}
