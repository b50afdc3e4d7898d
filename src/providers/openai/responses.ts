import type { Response, ResponseOutputItem } from 'openai/resources/responses/responses';
import type { ModelReply } from '../../contracts/model.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { ProviderRequest } from '../adapter.ts';
import type { ReplyBuilder } from '../reply-builder.ts';
import { createStreamEventError } from '../transport/provider-error.ts';
import type { HttpTransport } from '../transport/http-transport.ts';
import { withNonStreamingFallback } from '../transport/non-streaming-fallback.ts';
import { createOpenAiClient, getBilledCost } from './client.ts';
import { addOutputItem } from './responses-items.ts';
import { buildResponsesRequest } from './responses-request.ts';

export { listModels } from './client.ts';

/** The provider lists a withheld item in every later response, and the user is told once. */
const reportedItemKeys = new Set<string>();

export async function streamReply(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<ModelReply['stop'] | undefined> {
  const items: ResponseOutputItem[] = [];
  let response: Response | undefined;

  const client = createOpenAiClient(withNonStreamingFallback(transport, toStreamEvents));
  // Deltas are only displayed. The completed item is authoritative, and only it has the full encrypted reasoning.
  for await (const event of await client.responses.create(buildResponsesRequest(providerRequest))) {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        builder.emitDelta('text', event.delta);
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        builder.emitDelta('reasoning', event.delta);
        break;
      case 'response.reasoning_summary_part.added':
        if (event.summary_index > 0) builder.emitDelta('reasoning', '\n\n');
        break;
      case 'response.output_item.done':
        items.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
        response = event.response;
        transport.markComplete();
        break;
      case 'response.failed':
        throw createStreamEventError(event.response.error);
      case 'error':
        throw createStreamEventError(event);
    }
  }
  if (!response) return undefined;

  const output = items.length > 0 ? items : (response.output ?? []);
  for (const item of output) addOutputItem(item, builder);
  if (builder.emittedCharCount === 0)
    for (const part of builder.parts) if (part.type !== 'call') builder.emitDelta(part.type, part.text);
  recordUsage(response, builder);
  reportDroppedReasoning(response, providerRequest);

  const refused = output.some(
    (item) => item.type === 'message' && item.content.some((part) => part.type === 'refusal'),
  );
  if (refused || response.incomplete_details?.reason === 'content_filter') return 'refusal';
  return response.status === 'incomplete' ? 'length' : 'end';
}

export async function refreshCache(
  providerRequest: ProviderRequest,
  transport: HttpTransport,
  builder: ReplyBuilder,
): Promise<void> {
  const body = { ...buildResponsesRequest(providerRequest), stream: false, prompt_cache_options: { prewarm: true } };
  recordUsage(await createOpenAiClient(transport).post<Response>('/responses', { body }), builder);
}

function toStreamEvents(response: Response): object[] {
  return response.output ? [{ type: 'response.completed', response }] : [];
}

function recordUsage({ usage }: Response, builder: ReplyBuilder): void {
  builder.recordUsage({
    input_tokens: usage?.input_tokens,
    cache_read_tokens: usage?.input_tokens_details?.cached_tokens,
    cache_write_tokens: usage?.input_tokens_details?.cache_write_tokens,
    output_tokens: usage?.output_tokens,
    cost_usd: getBilledCost(usage),
  });
}

function reportDroppedReasoning({ input_transformations }: Response, { call }: ProviderRequest): void {
  // Reasoning of earlier turns is withheld by design on some models.
  const dropped = (input_transformations ?? []).filter(({ reason }) => reason !== 'turn_boundary');
  const newlyDropped = dropped.filter(({ id }) => !reportedItemKeys.has(`${call.thread} ${id}`));
  if (newlyDropped.length === 0) return;
  for (const { id } of newlyDropped) reportedItemKeys.add(`${call.thread} ${id}`);
  const reasons = [...new Set(newlyDropped.map(({ reason }) => reason))].join(', ');
  call.onNotice(
    'reasoning_dropped',
    `The provider withheld ${formatPlural(newlyDropped.length, 'earlier reasoning item')} from the model (${reasons}).`,
  );
}
