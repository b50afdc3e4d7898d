// Adds the whole request of the builtin runner to a waybill: its size, and the tool results that it holds.
import type { PromptDraft } from '../../contracts/admission.ts';
import { createUsageError } from '../../contracts/errors.ts';
import type { DeliveryPlan, Ledger, PreambleSize } from '../../contracts/ledger.ts';
import type { Message } from '../../contracts/messages.ts';
import type { Run } from '../../contracts/records.ts';
import type { RequestSummary } from '../../contracts/request.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { Digest, Waybill } from '../../contracts/waybill.ts';
import { describeToolResults, listToolExchanges, measureRequest } from '../../conversation/request/describe.ts';
import { VERSION } from '../../util/installation.ts';
import { openJsonCache } from '../../util/json-cache.ts';
import type { App } from '../app.ts';

const MAX_LISTED_REQUESTS = 2000;

/** The conversation that a shown request is built from. */
export interface ShownConversation {
  ledger: Ledger;
  messages: Message[];
  getBody(digest: Digest): Uint8Array;
}

export interface RequestView {
  fields: Pick<Waybill, 'reads' | 'results' | 'request'>;
  conversation: ShownConversation;
}

/** Returns request `requestNumber` of `run`, or else its last step. Returns undefined if the run recorded none. */
export function loadRequestView({ store }: App, run: Run, requestNumber?: string): RequestView | undefined {
  const requests = store.requests.listByRun(run.id);
  const request =
    requestNumber === undefined
      ? (requests.findLast(({ kind }) => kind === 'step') ?? requests.at(-1))
      : requests.find(({ number }) => String(number) === requestNumber);
  if (!request) {
    if (requestNumber === undefined) return undefined;
    const message = `Run ${run.number} has no request ${requestNumber}: it recorded ${formatPlural(requests.length, 'request')}.`;
    throw createUsageError('unknown_request', message);
  }
  const { ledger, messages: ranges } = store.requests.getSource(run, request.number);
  const messages = ranges.flatMap(([first, last]) => store.messages.listAfter(run.thread, first - 1, last - first + 1));
  const { size, number, usage } = request;
  return {
    fields: {
      ...describeToolResults(listToolExchanges(ledger, messages)),
      request: { ...size, number, count: requests.length, reported_tokens: usage?.input_tokens ?? null },
    },
    conversation: { ledger, messages, getBody: (digest) => store.bodies.get(run.thread, digest) },
  };
}

/** Returns the first request that `plan` would lead to, with the prompt of `draft`. */
export async function previewRequestView(
  app: App,
  { prompt }: PromptDraft,
  plan: DeliveryPlan,
  source: Omit<ShownConversation, 'ledger'> & { window: number | null },
): Promise<RequestView> {
  const ledger = { ...plan.ledger, preambleSize: plan.ledger.preambleSize ?? (await loadDefaultPreambleSize(app)) };
  const promptMessage: Message = { role: 'user', text: prompt, seq: Infinity, run: null, state: 'active', at: 0 };
  const messages = prompt ? [...source.messages, promptMessage] : source.messages;
  return {
    fields: {
      ...describeToolResults(listToolExchanges(ledger, messages)),
      request: measureRequest(ledger, messages, source.window),
    },
    conversation: { ledger, messages, getBody: (digest) => plan.patches.get(digest) ?? source.getBody(digest) },
  };
}

export function listRunRequests(app: App, run: Run): RequestSummary[] {
  return app.store.requests.listByRun(run.id);
}

/** Lists the latest requests of a thread, oldest first. */
export function listThreadRequests(app: App, threadId: string): RequestSummary[] {
  return app.store.requests.listByThread(threadId, MAX_LISTED_REQUESTS);
}

/**
 * Returns the size of the system prompt and of Waybill's own tools, for a thread that has had no request. A preview
 * starts no MCP server. The result is cached, because loading the tools would slow every preview.
 */
async function loadDefaultPreambleSize(app: App): Promise<PreambleSize> {
  const cache = openJsonCache<PreambleSize>(app.home.cache, 'preamble', [VERSION]);
  const cached = cache.read();
  if (cached) return cached;
  const [{ measurePreamble }, { BUILTIN_TOOLS }, { THREAD_TOOLS }] = await Promise.all([
    import('../../runners/builtin/preamble.ts'),
    import('../../tools/tool-calls.ts'),
    import('../../relay/tools.ts'),
  ]);
  const size = measurePreamble([...BUILTIN_TOOLS, ...THREAD_TOOLS]);
  cache.write(size);
  return size;
}
