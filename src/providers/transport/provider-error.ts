import type { IncomingHttpHeaders } from 'node:http';
import { getErrorMessage, WaybillError } from '../../contracts/errors.ts';

/** A protocol-independent error for one failed attempt. */
export class ProviderError extends Error {
  readonly kind: 'connect' | 'stall' | 'cut' | 'status';
  status = 0;
  /** The provider's full error body, for matching error codes in any field. */
  body = '';
  headers: IncomingHttpHeaders = {};

  constructor(kind: ProviderError['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** An error inside a stream has no HTTP status, so one is derived from its type. */
const STATUS_BY_TYPE: [RegExp, number][] = [
  [/rate.limit|insufficient_quota/i, 429],
  [/overloaded|slow_down/i, 529],
  [/authentication_error/, 401],
  [/invalid_|context_length_exceeded/, 400],
];

export function createHttpError(status: number, body: string, headers: IncomingHttpHeaders = {}): ProviderError {
  return Object.assign(new ProviderError('status', extractErrorMessage(body)), { status, body, headers });
}

/** Creates the error for an error event in a stream that started successfully. */
export function createStreamEventError(error: unknown): ProviderError {
  const body = JSON.stringify(error) ?? '';
  const statusCode = /"code":([45]\d\d)\b/.exec(body)?.[1];
  return createHttpError(
    Number(statusCode ?? STATUS_BY_TYPE.find(([pattern]) => pattern.test(body))?.[1] ?? 500),
    body,
  );
}

/**
 * Converts an error that an SDK threw while reading a stream. A `WaybillError` thrown by a callback is returned
 * unchanged.
 */
export function toProviderError(error: unknown): ProviderError | WaybillError {
  if (error instanceof ProviderError || error instanceof WaybillError) return error;
  if (error instanceof Error && 'error' in error && error.error) return createStreamEventError(error.error);
  const message = getErrorMessage(error);
  // Google's SDK includes the event only at the end of its message.
  if (error instanceof Error && 'status' in error && typeof error.status === 'number') {
    return createHttpError(error.status, message.slice(message.indexOf('{')));
  }
  // The parser's own message would quote the reply.
  return new ProviderError('cut', 'it sent a malformed event');
}

function extractErrorMessage(body: string): string {
  let value: unknown;
  try {
    value = JSON.parse(body);
  } catch {
    return body.trimStart().startsWith('<') ? '' : body;
  }
  while (typeof value === 'object' && value !== null) {
    const { 0: first, message, error, detail, msg, metadata } = value as Record<string, unknown>;
    // OpenRouter's own message says only that the provider returned an error.
    const { raw } = (metadata ?? {}) as { raw?: unknown };
    if (typeof raw === 'string' && raw) return extractErrorMessage(raw);
    value = first ?? message ?? error ?? detail ?? msg;
  }
  return typeof value === 'string' ? value : '';
}
