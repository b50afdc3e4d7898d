// Calls one provider directly, against the fake server.
import { onTestFinished } from 'vitest';
import type {
  ExplicitCache,
  Model,
  ModelMessage,
  ModelReply,
  ModelRequest,
  ProviderCallContext,
  Usage,
} from '../../../src/contracts/model.ts';
import type { Env, RouteProtocol } from '../../../src/contracts/settings.ts';
import { openModel, type OpenModelOptions } from '../../../src/providers/open-model.ts';
import type { Route } from '../../../src/providers/route.ts';
import { createTempDirectory } from '../repo.ts';
import { type FakeModel, startFakeModel } from './server.ts';
import type { FakeModelOptions } from './types.ts';

/** A current model of each protocol, so that the fake applies its strictest rules. */
export const MODELS: Record<RouteProtocol, string> = {
  anthropic: 'claude-sonnet-5-5',
  'openai-chat': 'qwen',
  'openai-responses': 'gpt-6.1-sol',
  gemini: 'gemini-3.8-flash',
  ollama: 'qwen',
};

const READ_TOOL = {
  name: 'read',
  description: 'Reads a file.',
  parameters: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
};

export interface ProviderFixture {
  server: FakeModel;
  route: Route;
  env: Env;
  model: Model;
  /** The clock shared by the provider and the server. */
  clock: { now: number };
  call: ProviderCallContext;
  abort: AbortController;
  deltas: { text: string; reasoning: string };
  notices: { code: string; message: string }[];
  usageReports: Usage[];
  send(messages: ModelMessage[], request?: Partial<ModelRequest>): Promise<ModelReply>;
  /** Returns `reply` as a history message, followed by a result for each of its tool calls. */
  toHistoryMessages(reply: ModelReply): ModelMessage[];
}

export async function createProviderFixture(
  protocol: RouteProtocol,
  options: { model?: string; route?: Partial<Route>; server?: FakeModelOptions } & Partial<OpenModelOptions> = {},
): Promise<ProviderFixture> {
  const clock = { now: 1_800_000_000_000 };
  const server = await startFakeModel({ now: () => clock.now, ...options.server });
  onTestFinished(() => server.close());
  const route = createTestRoute(protocol, { base_url: server.baseUrl(protocol), ...options.route });
  const env = { WAYBILL_HOME: createTempDirectory(), ...options.env };
  const model = await openModel(route, options.model ?? MODELS[protocol], { probe: false, ...options, env });

  const abort = new AbortController();
  const recorded: Pick<ProviderFixture, 'deltas' | 'notices' | 'usageReports'> = {
    deltas: { text: '', reasoning: '' },
    notices: [],
    usageReports: [],
  };
  let cache: ExplicitCache | null = null;
  const call: ProviderCallContext = {
    thread: 'thread',
    signal: abort.signal,
    now: () => clock.now,
    cache: { get: () => cache, set: (next) => void (cache = next) },
    onDelta: (kind, text) => void (recorded.deltas[kind] += text),
    onNotice: (code, message) => void recorded.notices.push({ code, message }),
    onExtraUsage: (usage) => void recorded.usageReports.push(usage),
  };

  return {
    ...recorded,
    server,
    route,
    env,
    model,
    clock,
    call,
    abort,
    send: (messages, request) =>
      model.send({ system: 'Be brief.', tools: [READ_TOOL], messages, tokens: 0, context: null, ...request }, call),
    toHistoryMessages({ parts }) {
      const results = parts.flatMap((part) =>
        part.type === 'call'
          ? [{ call: part.id, name: part.name, text: `result of ${part.input}`, failed: false }]
          : [],
      );
      const assistantMessage: ModelMessage = {
        role: 'assistant',
        parts: JSON.parse(JSON.stringify(parts)),
        origin: model.origin,
      };
      return results.length > 0 ? [assistantMessage, { role: 'tool', results }] : [assistantMessage];
    },
  };
}

export function createTestRoute(protocol: RouteProtocol, settings: Partial<Route> = {}): Route {
  return { name: 'test', protocol, explicit_cache: 'auto', prices: {}, enabled: true, pass_env: [], ...settings };
}

export function createUserMessage(...texts: string[]): ModelMessage {
  return { role: 'user', parts: texts.map((text) => ({ type: 'text', text })) };
}

/** Returns text that the fake server counts as `tokenCount` tokens. */
export function generateFiller(tokenCount: number, letter: string = 'a'): string {
  return letter.repeat(tokenCount * 4);
}
