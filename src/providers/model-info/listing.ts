import type { EffortSupport } from '../../contracts/effort.ts';
import type { ModelPrice } from '../../contracts/model.ts';

export interface BillingProvider {
  id: string;
  /** The model's name in that provider's price data. */
  model: string;
  /** Up to this many prompt tokens only the base rates apply, so computing a cost does not need the price data. */
  baseRatesUpTo: number;
}

/** What the price data or a provider's model list states about one model. An absent field is unknown. */
export interface ModelListing {
  window?: number;
  maxOutputTokens?: number;
  images?: boolean;
  effortSupport?: EffortSupport;
  pricing?: {
    base: ModelPrice;
    /** The price of a whole request that has more than `tokens` input tokens. */
    step?: { tokens: number; price: ModelPrice };
    /** Set if the price data has the exact rates. */
    billingProvider?: BillingProvider;
  };
}
