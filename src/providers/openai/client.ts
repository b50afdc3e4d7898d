import OpenAI from 'openai';
import { type HttpTransport, SDK_TIMEOUT_MS, PLACEHOLDER_API_KEY } from '../transport/http-transport.ts';

export function createOpenAiClient(transport: HttpTransport): OpenAI {
  return new OpenAI({
    baseURL: transport.baseUrl,
    fetch: transport.fetch,
    apiKey: PLACEHOLDER_API_KEY,
    maxRetries: 0,
    timeout: SDK_TIMEOUT_MS,
    logLevel: 'off',
  });
}

export async function listModels(transport: HttpTransport): Promise<string[]> {
  return (await createOpenAiClient(transport).models.list()).data.map((model) => model.id);
}

export function toDataUrl(image: { mediaType: string; base64: string }): string {
  return `data:${image.mediaType};base64,${image.base64}`;
}

/** Returns the US dollars that OpenRouter reports as billed. With the user's own vendor key, the vendor bills the rest. */
export function getBilledCost(usage: object | null | undefined): number | undefined {
  const { cost, is_byok, cost_details } = (usage ?? {}) as {
    cost?: unknown;
    is_byok?: boolean;
    cost_details?: { upstream_inference_cost?: number | null };
  };
  if (typeof cost !== 'number' || cost < 0) return undefined;
  return cost + ((is_byok && cost_details?.upstream_inference_cost) || 0);
}
