import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../contracts/limits.ts';
import type { ProviderRequest } from '../adapter.ts';
import type { Endpoint } from '../route.ts';
import { classifyFailure, toWaybillError } from './error-messages.ts';
import { ProviderError } from './provider-error.ts';

const INITIAL_RETRY_DELAY_MS = 500;
const MAX_BACKOFF_MS = 32_000;
/** A provider that reports being busy gets more retries than one that fails otherwise. */
const BUSY_RETRIES = 10;
const FAILURE_RETRIES = 2;
const TRANSIENT_NETWORK_ERRORS = ['ECONNREFUSED', 'ETIMEDOUT', 'EAI_AGAIN', 'ENETUNREACH', 'EHOSTUNREACH'];

/**
 * Runs `attempt` with the retry policy shared by all routes. `canRetry` returns whether the failed attempt may be
 * repeated at all.
 */
export async function withRetries<T>(
  providerRequest: ProviderRequest,
  canRetry: () => boolean,
  attempt: () => Promise<T>,
): Promise<T> {
  const { endpoint, model, call } = providerRequest;
  for (let retry = 1; ; retry++) {
    try {
      return await attempt();
    } catch (providerError) {
      if (!(providerError instanceof ProviderError)) throw providerError;
      const error = toWaybillError(providerError, endpoint, model);
      const maxRetries = getMaxRetries(providerError, endpoint);
      if (retry > maxRetries || !canRetry()) throw error;

      const backoffMs = Math.min(MAX_BACKOFF_MS, INITIAL_RETRY_DELAY_MS * 2 ** (retry - 1));
      const delayMs = parseRetryDelayMs(providerError) ?? backoffMs;
      const seconds = Math.ceil(delayMs / 100) / 10;
      const sentence = error.message.replace(/\.?$/, '.');
      if (delayMs > LIMITS.retryDelayMs)
        throw Object.assign(error, {
          message: `${sentence} It requests a retry delay of ${seconds} s, above the limit of ${LIMITS.retryDelayMs / 1000} s.`,
        });
      call.onNotice('retry', `${sentence} Trying again in ${seconds} s (${retry} of ${maxRetries}).`);
      await sleep(delayMs, undefined, { signal: call.signal }).catch(() => call.signal.throwIfAborted());
    }
  }
}

function getMaxRetries(providerError: ProviderError, endpoint: Endpoint): number {
  if (providerError.kind === 'stall') return 0;
  if (providerError.kind === 'cut') return FAILURE_RETRIES;
  if (providerError.kind === 'connect')
    return !endpoint.loopback && TRANSIENT_NETWORK_ERRORS.includes(providerError.message) ? FAILURE_RETRIES : 0;

  const cause = classifyFailure(providerError, endpoint);
  const shouldRetryHeader = providerError.headers['x-should-retry'];
  if (shouldRetryHeader === 'false' || cause === 'quota') return 0;
  if (cause === 'rate_limited' || providerError.status === 503 || providerError.status === 529) return BUSY_RETRIES;
  return cause === 'provider_error' || shouldRetryHeader === 'true' ? FAILURE_RETRIES : 0;
}

function parseRetryDelayMs({ headers, body }: ProviderError): number | undefined {
  const retryAfter = headers['retry-after'] ?? '';
  const delayMs = [
    Number.parseFloat(String(headers['retry-after-ms'])),
    /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now(),
    // Gemini puts it in the body, as google.rpc.RetryInfo.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
    parseStatedDelayMs(body),
  ].find(Number.isFinite);
  return delayMs === undefined ? undefined : Math.max(0, delayMs);
}

/** Parses a delay in an error message, such as "try again in 1m3.6s". An error inside a stream has no headers. */
function parseStatedDelayMs(body: string): number {
  const [, minutes, amount, unit] =
    /(?:try again|retry) (?:in|after) (?:(\d+)m(?=\d))?([\d.]+) ?(ms|millisecond|s|m)/i.exec(body) ?? [];
  const unitMs = unit === 's' ? 1000 : unit === 'm' ? 60_000 : 1;
  return Number(minutes ?? 0) * 60_000 + Number(amount) * unitMs;
}
