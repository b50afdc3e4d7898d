import { assertValidRequest } from './blocks.ts';
import type { ModelExchange } from './types.ts';

/** Returns the request's output token limit, on any protocol. */
export function getOutputLimit({ body }: Pick<ModelExchange, 'body'>): number | undefined {
  return (
    body.max_tokens ??
    body.max_completion_tokens ??
    body.max_output_tokens ??
    body.generationConfig?.maxOutputTokens ??
    body.options?.num_predict
  );
}

export function validateOutputLimit(exchange: ModelExchange): void {
  const [limit = 0, maximum = Infinity] = [getOutputLimit(exchange), exchange.maxOutputTokens];
  assertValidRequest(
    limit <= maximum,
    `max_tokens is too large: ${limit}. This model supports at most ${maximum} completion tokens.`,
  );
}
