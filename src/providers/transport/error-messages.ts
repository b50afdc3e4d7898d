// Converts a failed attempt to the error that the user sees.
import { createOperationError, type WaybillError } from '../../contracts/errors.ts';
import { formatRoute, type Endpoint } from '../route.ts';
import type { ProviderError } from './provider-error.ts';

type FailureCause =
  | 'context_overflow'
  | 'stale_thinking'
  | 'auth'
  | 'quota'
  | 'rate_limited'
  | 'unknown_model'
  | 'address'
  | 'provider_error'
  | 'rejected';

const OVERFLOW = new RegExp(
  [
    'prompt (is )?too long|prompt exceeds max length|request_too_large|exceed context limit', // Anthropic, z.ai
    'context_length_exceeded|exceeds the context window', // OpenAI
    'input token count.{0,30}exceeds the maximum', // Gemini
    'exceed_context_size_error', // llama.cpp
    'maximum (context|prompt|allowed input) length', // vLLM, OpenRouter, xAI
    'reduce the length of the messages', // Groq
    'exceeded model token limit', // Kimi
    'context.window.exceed', // MiniMax, LiteLLM, z.ai
    'range of input length should be', // Qwen
    'input is too long', // Bedrock
    '(exceed|longer than|greater than).{0,60}context (length|size)', // Ollama, LM Studio
  ].join('|'),
  'i',
);
const STALE_THINKING =
  /bound to a different conversation|invalid .?signature|(corrupted|invalid) thought signature|encrypted.content.{0,80}verified|invalid_encrypted_content|without its required (following|.reasoning.) item/i;
const QUOTA = /insufficient_quota|PerDay|spend(ing)?[ _](limit|cap)|credit balance|usage limits?/i;
const UNKNOWN_MODEL = /model_not_found|model.{0,120}(not found|does not exist)|(invalid|unknown|not a valid) model/i;
const MAX_DETAIL_CHARS = 400;

const CONNECTION_CAUSES: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ETIMEDOUT: 'the connection timed out',
  ENOTFOUND: 'the host name is unknown',
  EAI_AGAIN: 'the host name could not be looked up',
  EPROTO: 'the server does not support https',
};

export function toWaybillError(providerError: ProviderError, endpoint: Endpoint, model?: string): WaybillError {
  const { name, api_key_env: variable, command } = endpoint.route;
  const route = formatRoute(endpoint);
  const configSection = `[routes.${name}] in config.toml`;

  if (providerError.kind === 'connect' && /CERT|UNABLE_TO_VERIFY/.test(providerError.message)) {
    return createOperationError(
      'unreachable',
      `The certificate of the ${route} is not trusted (${providerError.message}).`,
      'If a private CA issued it, set NODE_EXTRA_CA_CERTS to the CA certificate file.',
    );
  }
  if (providerError.kind === 'connect') {
    const start = command ? `Start it with "waybill route start ${name}"` : 'Start the server';
    return createOperationError(
      'unreachable',
      `Waybill could not reach the ${route}: ${CONNECTION_CAUSES[providerError.message] ?? providerError.message}.`,
      `${endpoint.loopback ? start : 'Check the network'}, or correct base_url under ${configSection}.`,
    );
  }
  if (providerError.kind !== 'status')
    return createOperationError(
      'stream_cut',
      `The reply from the ${route} was interrupted: ${providerError.message}.`,
      'Retry the run.',
    );

  const detail = `(HTTP ${providerError.status})${formatServerMessage(providerError.message, endpoint.secrets)}`;
  if (providerError.status === 407)
    return createOperationError(
      'unreachable',
      `The proxy refused the ${route} ${detail}`,
      'Check the user and password in HTTPS_PROXY.',
    );
  switch (classifyFailure(providerError, endpoint)) {
    case 'context_overflow':
      return createOperationError(
        'context_overflow',
        `The request does not fit the context window of ${model} ${detail}`,
        'Use /compact or /drop, or lower the budget.',
      );
    case 'stale_thinking':
      return createOperationError(
        'stale_thinking',
        `The ${route} no longer accepts this thread's earlier reasoning ${detail}`,
        'Use /compact.',
      );
    case 'auth':
      return createOperationError(
        'auth',
        `The ${route} refused access ${detail}`,
        variable
          ? `Check the key in ${variable}.`
          : `Name the variable that holds its key as api_key_env under ${configSection}.`,
      );
    case 'quota':
      return createOperationError(
        'rate_limited',
        `The ${route} is out of quota or credit ${detail}`,
        "Check the account's limits and billing, or choose another model.",
      );
    case 'rate_limited':
      return createOperationError(
        'rate_limited',
        `The ${route} is rate limited ${detail}`,
        'Retry later, or choose another model.',
      );
    case 'unknown_model':
      return createOperationError(
        'unknown_model',
        `The ${route} has no model "${model}" ${detail}`,
        'See its models with "waybill model list".',
      );
    case 'address':
      return createOperationError(
        'rejected',
        `The ${route} does not serve the ${endpoint.route.protocol} protocol at its address ${detail}`,
        `Check base_url under ${configSection}. For the OpenAI protocols it usually ends in /v1.`,
      );
    case 'provider_error':
      return createOperationError('provider_error', `The ${route} failed ${detail}`, 'Retry the run.');
    case 'rejected':
      return createOperationError(
        'rejected',
        `The ${route} rejected the request ${detail}`,
        getRejectionRemedy(providerError.message, configSection),
      );
  }
}

export function classifyFailure({ status, body, message, headers }: ProviderError, { route }: Endpoint): FailureCause {
  // Anthropic's rate limit responses always have a `retry-after` header. Its spend cap responses do not.
  const isSpendCap =
    route.base_url === undefined &&
    route.protocol === 'anthropic' &&
    headers['content-type'] === 'application/json' &&
    !headers['retry-after'];
  // OpenRouter reserves credit for requests in flight, and releases it as they settle.
  if (status === 402 && body.includes('openrouter_in_flight_budget')) return 'rate_limited';
  if (status === 402 || (status < 500 && QUOTA.test(body)) || (status === 429 && isSpendCap)) return 'quota';
  if (status === 429) return 'rate_limited';
  if (status === 413 || isOverflowMessage(body)) return 'context_overflow';
  if (status >= 500 || status === 408 || status === 409) return 'provider_error';
  if (STALE_THINKING.test(body)) return 'stale_thinking';
  if (status === 401 || /API_KEY_INVALID|API key not valid/.test(body)) return 'auth';
  if (UNKNOWN_MODEL.test(body) || (status === 404 && message.startsWith('model'))) return 'unknown_model';
  if (status === 403) return 'auth';
  return status < 400 || status === 404 || status === 405 ? 'address' : 'rejected';
}

export function isOverflowMessage(body: string): boolean {
  return OVERFLOW.test(body);
}

function getRejectionRemedy(message: string, configSection: string): string {
  if (message.includes('anthropic-workspace-id'))
    return `Set headers = { anthropic-workspace-id = "ID" } under ${configSection}.`;
  // From GPT-5.6, OpenAI accepts tools over Chat Completions only with reasoning disabled.
  if (message.includes('use /v1/responses')) return `Set protocol = "openai-responses" under ${configSection}.`;
  if (/not support tools|enable-auto-tool-choice/.test(message))
    return 'Choose a model and server that can call tools.';
  return 'If a message or file is the cause, remove it with /remove or /drop.';
}

/**
 * Formats a server's error message with secrets redacted. Servers echo keys, in full or partly starred, and validation
 * errors echo the request after `input`.
 */
function formatServerMessage(message: string, secrets: string[]): string {
  const redacted = secrets.reduce(
    (text, secret) => (secret.length > 3 ? text.replaceAll(secret, '[key]') : text),
    message,
  );
  const line = redacted
    .slice(0, MAX_DETAIL_CHARS)
    .replace(/['"]?input(_value=|['"]:).*/s, '…')
    .replaceAll(/[\w-]+\*{4,}[\w-]*/g, '[key]')
    .replaceAll(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return line ? `: ${line}` : '.';
}
