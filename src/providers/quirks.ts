// Servers disagree on some optional fields, and a gateway hides which server it uses. So a quirk is detected from the
// error when a server rejects a request. A rejected request is not billed.
import type { ModelTarget, ProviderRequest, Quirks } from './adapter.ts';
import { getOutputTokenLimit, SAFE_OUTPUT_LIMIT } from './output-limit.ts';
import { isOverflowMessage } from './transport/error-messages.ts';
import { ProviderError } from './transport/provider-error.ts';

type QuirkFlag = Exclude<keyof Quirks, 'outputLimit'>;

/** The first pattern that matches a rejection applies. */
const QUIRK_PATTERNS: [QuirkFlag, RegExp][] = [
  ['needsReasoning', /reasoning.content.{0,60}(passed back|is missing)|(missing|must include).{1,3}reasoning_content/i],
  ['noStreamOptions', /stream_options/],
  ['noReasoningSummary', /reasoning[. ]summar/i],
  ['noClearing', /context.management/],
  ['noEffort', /reasoning[._ ]effort|output_config|thinking[._ ]?level|not support think|think value/i],
];
const OUTPUT_LIMIT_FIELD = /max_(completion_|output_|new_)?tokens|max.?output.?tokens/i;

const knownQuirks = new Map<string, Quirks>();

export function getKnownQuirks(target: ModelTarget): Quirks {
  return knownQuirks.get(getQuirkKey(target)) ?? {};
}

/** Repeats `attempt` with each quirk that a rejection indicates, and caches the quirks once it succeeds. */
export async function withQuirks<T>(
  providerRequest: ProviderRequest,
  attempt: (providerRequest: ProviderRequest) => Promise<T>,
): Promise<T> {
  let { quirks } = providerRequest;
  for (;;) {
    try {
      const result = await attempt({ ...providerRequest, quirks });
      if (quirks.noEffort && !providerRequest.quirks.noEffort) reportIgnoredEffort(providerRequest);
      knownQuirks.set(getQuirkKey(providerRequest), quirks);
      return result;
    } catch (error) {
      const isRejection = error instanceof ProviderError && [400, 422].includes(error.status);
      const detected = isRejection && detectQuirk(error, { ...providerRequest, quirks });
      if (!detected) throw error;
      quirks = { ...quirks, ...detected };
    }
  }
}

function detectQuirk(error: ProviderError, providerRequest: ProviderRequest): Quirks | undefined {
  const { endpoint, modelInfo, quirks } = providerRequest;
  // Without an effort, OpenAI would accept this request with reasoning off. The remedy is the other protocol.
  if (error.body.includes('/v1/responses')) return undefined;
  const [flag] = QUIRK_PATTERNS.find(([name, pattern]) => !quirks[name] && pattern.test(error.body)) ?? [];
  if (flag && (flag !== 'noEffort' || modelInfo.effort !== null)) return { [flag]: true };

  const sentLimit = getOutputTokenLimit(providerRequest) ?? 0;
  if (endpoint.route.max_output_tokens !== undefined || sentLimit <= SAFE_OUTPUT_LIMIT) return undefined;
  const numbers = (error.message.match(/\d+/g) ?? []).map(Number);
  const isOverflow = isOverflowMessage(error.body);
  // An overflow is caused by the limit only if the server counted it, in which case the message quotes it.
  if (isOverflow ? !numbers.includes(sentLimit) : !OUTPUT_LIMIT_FIELD.test(error.body)) return undefined;
  const statedLimit = isOverflow ? undefined : numbers.find((value) => value >= SAFE_OUTPUT_LIMIT && value < sentLimit);
  return { outputLimit: statedLimit ?? Math.max(SAFE_OUTPUT_LIMIT, Math.floor(sentLimit / 2)) };
}

function reportIgnoredEffort({ model, modelInfo, call }: ProviderRequest): void {
  call.onNotice(
    'effort_ignored',
    `The server rejected the effort "${modelInfo.effort}" for ${model}, so the request was sent without one.`,
  );
}

function getQuirkKey({ endpoint, model, modelInfo }: ModelTarget): string {
  return `${endpoint.baseUrl} ${model} ${modelInfo.effort}`;
}
