// The vendors' list prices of models that @pydantic/genai-prices lacks. Delete a row once that package has the model.
import type { ModelPrice } from '../../contracts/model.ts';
import type { ModelListing } from './listing.ts';

const OPENAI_PRICE_STEP_TOKENS = 272_000;

/** The listings by billing provider and model. Prices are in US dollars per million tokens. */
export const RECENT_MODELS: Record<string, Record<string, ModelListing>> = {
  anthropic: {
    'claude-sonnet-5-6': createClaudeListing({ input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5 }),
    'claude-opus-5-6': createClaudeListing({ input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 }),
    'claude-fable-5-2': createClaudeListing({ input: 8, output: 40, cacheRead: 0.2, cacheWrite: 10 }),
    'claude-mythos-5-2': createClaudeListing({ input: 8, output: 40, cacheRead: 0.2, cacheWrite: 10 }),
    'claude-mythos-5-1': createClaudeListing({ input: 10, output: 50, cacheRead: 0.25, cacheWrite: 12.5 }),
  },
  openai: {
    'gpt-6.1-terra': createGptListing({ input: 1, output: 5, cacheRead: 0.05, cacheWrite: 1.25 }),
    'gpt-6.2-sol': createGptListing({ input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5 }),
    'gpt-6.2-astra': createGptListing({ input: 8, output: 40, cacheRead: 0.4, cacheWrite: 10 }),
    'gpt-6.3-astra': createGptListing({ input: 8, output: 40, cacheRead: 0.4, cacheWrite: 10 }),
  },
  google: {
    'gemini-4-carbon': createGeminiListing({ input: 4, output: 20, cacheRead: 0.2, cacheWrite: 4 }),
    'gemini-4-neon': createGeminiListing({ input: 3, output: 15, cacheRead: 0.15, cacheWrite: 3 }),
    'gemini-4-hydrogen': createGeminiListing({ input: 1.5, output: 7.5, cacheRead: 0.075, cacheWrite: 1.5 }),
    'gemini-helium': createGeminiListing({ input: 1.5, output: 7.5, cacheRead: 0.075, cacheWrite: 1.5 }),
  },
};

function createClaudeListing(base: ModelPrice): ModelListing {
  return { window: 1_000_000, pricing: { base } };
}

function createGptListing(base: ModelPrice): ModelListing {
  const { input, output, cacheRead, cacheWrite } = base;
  const price = { input: input * 2, output: output * 1.5, cacheRead: cacheRead * 2, cacheWrite: cacheWrite * 2 };
  return { window: 1_050_000, pricing: { base, step: { tokens: OPENAI_PRICE_STEP_TOKENS, price } } };
}

function createGeminiListing(base: ModelPrice): ModelListing {
  return { window: 1_048_576, pricing: { base } };
}
