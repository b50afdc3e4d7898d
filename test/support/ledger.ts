import type { DeliveryFacts, DeliveryInput, Ledger } from '../../src/contracts/ledger.ts';
import type { Message, MessageContent } from '../../src/contracts/messages.ts';
import { EMPTY_USAGE } from '../../src/contracts/model.ts';
import { type ContextBlock, getItemKey } from '../../src/contracts/waybill.ts';
import { EMPTY_LEDGER, planDelivery } from '../../src/conversation/ledger/plan.ts';
import { renderConversation } from '../../src/conversation/request/render-conversation.ts';
import { recordRequest } from '../../src/conversation/ledger/cache-state.ts';
import { computeDigest } from '../../src/util/digest.ts';

const ORIGIN = { protocol: 'anthropic', model: 'fake' };

type BlockSpecs = Record<string, string | ({ text: string } & Partial<ContextBlock>)>;
type DeliveryOverrides = Partial<Omit<DeliveryInput, 'facts'>> & { facts?: Partial<DeliveryFacts>; omissions?: string };

/** Creates an in-memory thread for ledger tests. Each run is answered with reasoning and reported as fully cached. */
export function createInMemoryThread(factOverrides: Partial<DeliveryFacts> = {}) {
  const bodies = new Map<string, Uint8Array>();
  const getBody = (digest: string) => bodies.get(digest) as Uint8Array;
  const facts: DeliveryFacts = {
    rebuildable: true,
    updates: 'auto',
    holder: 'route/fake',
    cacheLifeMs: 300_000,
    native: {},
    copies: 'intact',
    ...factOverrides,
  };
  let seq = 0;

  const createBlock = ([id, requested]: [string, BlockSpecs[string]]): ContextBlock => {
    const { text, kind = 'file', ...rest } = typeof requested === 'string' ? { text: requested } : requested;
    const digest = computeDigest(text);
    bodies.set(digest, Buffer.from(text));
    const role = ['rule', 'skill', 'note'].includes(kind) ? 'instructions' : 'data';
    const tokens = Math.ceil(text.length / 4);
    const key = getItemKey({ kind, id });
    return { key, kind, id, role, view: 'full', lines: [], digest, source_digest: digest, tokens, ...rest };
  };

  const thread = {
    ledger: EMPTY_LEDGER as Ledger,
    messages: [] as Message[],
    now: 0,
    body: getBody,
    add(content: MessageContent) {
      thread.messages.push({ ...content, seq: ++seq, run: null, state: 'active', at: thread.now });
      return seq;
    },
    remove(...seqs: number[]) {
      thread.messages = thread.messages.filter((message) => !seqs.includes(message.seq));
      thread.ledger = { ...thread.ledger, stale: 'messages were removed' };
    },
    /** Appends a `read` tool call and its result. */
    read(path: string, text: string, whole = true) {
      const id = `call_${seq}`;
      thread.add({ role: 'assistant', parts: [{ type: 'call', id, name: 'read', input: '{}' }], origin: ORIGIN });
      const read = { path, source_digest: computeDigest(text), lines: [1, 1] as [number, number], whole };
      return thread.add({ role: 'tool', call: id, name: 'read', text, failed: false, read });
    },
    input: (requested: BlockSpecs, { omissions = '', ...overrides }: DeliveryOverrides = {}): DeliveryInput => ({
      ledger: thread.ledger,
      messages: thread.messages,
      payload: { blocks: Object.entries(requested).map(createBlock), omissions, getBody },
      mode: 'ask',
      before: seq + 1,
      changed: [],
      explicitCache: null,
      now: thread.now,
      isWithheld: () => false,
      getBody,
      ...overrides,
      facts: { ...facts, ...overrides.facts },
    }),
    async run(requested: BlockSpecs, overrides: DeliveryOverrides = {}) {
      const before = thread.add({ role: 'user', text: `prompt ${seq + 1}` });
      const plan = await planDelivery(thread.input(requested, { before, ...overrides }));
      for (const [digest, patch] of plan.patches) bodies.set(digest, patch);
      const request = renderConversation(plan.ledger, thread.messages, getBody);
      const usage = { ...EMPTY_USAGE, input_tokens: 100, cache_read_tokens: 0, cache_write_tokens: 100 };
      const updatedLedger = recordRequest(plan.ledger, thread.messages, { at: thread.now, overhead: 0, usage });
      thread.ledger = JSON.parse(JSON.stringify(updatedLedger));
      const parts = [
        { type: 'reasoning' as const, text: `thought ${before}` },
        { type: 'text' as const, text: `reply ${before}` },
      ];
      thread.add({ role: 'assistant', parts, origin: ORIGIN });

      const text = request.messages
        .flatMap((message) => (message.role === 'tool' ? message.results : message.parts))
        .map((part) => ('text' in part ? part.text : ''))
        .join('\n');
      const mapItemField = (field: 'delivery' | 'cache') =>
        Object.fromEntries(Object.entries(plan.items).map(([key, item]) => [key.replace(/^\w+:/, ''), item[field]]));
      return {
        ...plan,
        request,
        text,
        prompt: before,
        deliveries: mapItemField('delivery'),
        caches: mapItemField('cache'),
      };
    },
  };
  return thread;
}
