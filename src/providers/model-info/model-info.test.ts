import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  generateFiller,
  createProviderFixture,
  createTestRoute,
  createUserMessage,
} from '../../../test/support/model/provider-fixture.ts';
import { createTempDirectory } from '../../../test/support/repo.ts';
import { loadUserSettings } from '../../config/user.ts';
import { DEFAULT_MODELS } from '../catalog.ts';
import { openModel } from '../open-model.ts';
import type { Route } from '../route.ts';

/** Loads the model info with `probe: false`, which makes no network request. */
async function loadTestModelInfo(route: Route, model: string, env = { WAYBILL_HOME: createTempDirectory() }) {
  return (await openModel(route, model, { env, probe: false })).facts;
}

describe('prices and windows', () => {
  test.each(Object.entries(DEFAULT_MODELS))('are known for %s/%s', async (name, model) => {
    const { routes } = await loadUserSettings({ WAYBILL_HOME: createTempDirectory() });
    const { window, price } = await loadTestModelInfo({ name, ...routes[name]! }, model);
    expect(window).toBeGreaterThanOrEqual(200_000);
    expect(price!.cacheRead).toBeLessThan(price!.input);
  });

  test.each([
    ['an unlisted model', createTestRoute('anthropic', { name: 'anthropic' }), 'claude-unheard-of'],
    ['a local server', createTestRoute('openai-chat', { base_url: 'http://localhost:1/v1' }), 'gpt-4o'],
    ['an unlisted host', createTestRoute('openai-chat', { base_url: 'https://example.invalid/v1' }), 'gpt-4o'],
    [
      'an Object.prototype property name',
      createTestRoute('openai-chat', { name: 'constructor', base_url: 'http://[::1]:1' }),
      'constructor',
    ],
  ])('are unknown for %s', async (_, route, model) => {
    expect(await loadTestModelInfo(route, model)).toMatchObject({ window: null, price: null });
  });

  test('come from the provider at the base URL, unless the user configures them', async () => {
    const route = createTestRoute('openai-chat', { base_url: 'https://openrouter.ai/api/v1' });
    const configuredRoute = {
      ...route,
      context_tokens: 9000,
      images: false,
      prices: { 'openai/gpt-4o': { input: 1, output: 2 } },
    };

    expect(await loadTestModelInfo(route, 'openai/gpt-4o')).toMatchObject({
      price: { input: 2.5 },
      updates: 'auto',
      images: true,
    });
    expect(await loadTestModelInfo(configuredRoute, 'openai/gpt-4o')).toMatchObject({
      window: 9000,
      images: false,
      price: { input: 1, output: 2, cacheRead: 1, cacheWrite: 1 },
    });
  });

  test('are the same when read from the cache, and after the cache is corrupted', async () => {
    const env = { WAYBILL_HOME: createTempDirectory() };
    const loadInfo = () =>
      loadTestModelInfo(createTestRoute('anthropic', { name: 'anthropic' }), 'claude-haiku-4-5', env);
    const first = await loadInfo();
    expect(await loadInfo()).toEqual(first);

    const directory = join(env.WAYBILL_HOME, 'cache', 'models');
    writeFileSync(join(directory, readdirSync(directory)[0]!), 'null');
    expect(await loadInfo()).toEqual(first);
  });

  test('give a cost per token type, using the long-context rate where it applies', async () => {
    const { server, send } = await createProviderFixture('openai-responses', { route: { name: 'openai' } });
    const createUsage = (input_tokens: number) => ({
      input_tokens,
      cache_read_tokens: 50_000,
      cache_write_tokens: 10_000,
      output_tokens: 1000,
    });
    server.reply({ text: 'ok', usage: createUsage(100_000) }, { text: 'ok', usage: createUsage(300_000) });

    expect((await send([createUserMessage('go')])).usage.cost_usd).toBeCloseTo(
      0.04 * 2 + 0.05 * 0.1 + 0.01 * 2.5 + 0.001 * 10,
      9,
    );
    expect((await send([createUserMessage('go')])).usage.cost_usd).toBeCloseTo(
      0.24 * 4 + 0.05 * 0.2 + 0.01 * 5 + 0.001 * 15,
      9,
    );
  });
});

test.each([
  ['anthropic', 'claude-opus-5-6', 4, 1_000_000, null],
  ['anthropic', 'claude-haiku-5-5', 0.1, 1_000_000, 100_000],
  ['openai', 'gpt-6.1-sol', 2, 1_050_000, 272_000],
  ['openai', 'gpt-6.3-astra', 8, 1_050_000, 272_000],
  ['gemini', 'gemini-4-neon', 3, 1_048_576, null],
  ['openrouter', 'openai/gpt-6.2-sol', 2, 1_050_000, 272_000],
])('%s/%s has its price, window and price step', async (name, model, input, window, priceStepTokens) => {
  const { routes } = await loadUserSettings({ WAYBILL_HOME: createTempDirectory() });
  const modelInfo = await loadTestModelInfo({ name, ...routes[name]! }, model);
  expect(modelInfo).toMatchObject({ price: { input }, window, priceStepTokens });
  expect(modelInfo.priceAboveStep !== null && modelInfo.priceAboveStep.input > input).toBe(priceStepTokens !== null);
});

test.each([
  ['anthropic', { max_input_tokens: 500_000, max_tokens: 99_000 }],
  ['gemini', { inputTokenLimit: 500_000, outputTokenLimit: 99_000 }],
  ['openai-chat', { context_window: 500_000, max_completion_tokens: 99_000 }],
] as const)("on %s, an unlisted model's limits come from the server's model list", async (protocol, modelFields) => {
  const { model, route, env } = await createProviderFixture(protocol, {
    model: 'next',
    probe: true,
    server: { models: ['next'], modelFields },
  });
  expect(model.facts).toMatchObject({ window: 500_000, maxOutputTokens: 99_000, price: null });
  expect((await openModel(route, 'next', { env, probe: false })).facts).toEqual(model.facts);
});

describe('a local server', () => {
  test('is queried only by a probe, after which previews match the run, even while it is down', async () => {
    const { server, route, env, model } = await createProviderFixture('openai-chat', {
      server: { emulate: 'llama.cpp', window: 8192 },
    });
    expect([model.facts.window, server.otherRequests]).toEqual([null, []]);

    const { facts: modelInfo } = await openModel(route, 'qwen', { env, probe: true });
    await server.close();

    expect(modelInfo).toMatchObject({ window: 8192, images: false, updates: 'whole', price: null });
    expect((await openModel(route, 'qwen', { env, probe: false })).facts).toEqual(modelInfo);
    expect((await openModel(route, 'qwen', { env, probe: true })).facts).toEqual(modelInfo);
  });

  test('of an unknown kind has an unknown window', async () => {
    const { model } = await createProviderFixture('openai-chat', { probe: true });
    expect(model.facts.window).toBeNull();
  });

  test('behind a built-in route is not billed as the hosted model', async () => {
    const { model } = await createProviderFixture('anthropic', {
      probe: true,
      route: { name: 'anthropic' },
      server: { emulate: 'llama.cpp', window: 8192 },
    });
    expect(model.facts).toMatchObject({ window: 8192, price: null });
  });
});

describe('Ollama', () => {
  test.each([
    [undefined, undefined, 32_768],
    [8192, undefined, 8192],
    [undefined, 65_536, 65_536],
    [8192, 65_536, 8192],
  ])(
    'with a model limit of %s tokens and a setting of %s gets a window of %i, with truncation disabled',
    async (window, context_tokens, num_ctx) => {
      const { server, send, model } = await createProviderFixture('ollama', {
        probe: true,
        server: { window },
        route: { context_tokens },
      });
      const { usage } = await send([createUserMessage(generateFiller(6000))]);

      expect(server.requests[0]!.body).toMatchObject({ options: { num_ctx }, truncate: false, shift: false });
      expect(model.facts.window).toBe(num_ctx);
      expect(usage.input_tokens).toBeGreaterThan(6000);
    },
  );

  test('behind its OpenAI endpoint is never sent a request larger than its window', async () => {
    const { server, send, model } = await createProviderFixture('openai-chat', {
      probe: true,
      server: { emulate: 'ollama' },
    });

    await expect(send([createUserMessage(generateFiller(12_000))], { tokens: 12_000 })).rejects.toMatchObject({
      code: 'context_overflow',
      remedy: expect.stringContaining('protocol = "ollama"'),
    });
    expect([model.facts.window, server.requests]).toEqual([4096, []]);
  });

  test('is flagged if it truncates despite a configured window', async () => {
    const { send, notices } = await createProviderFixture('openai-chat', {
      probe: true,
      server: { emulate: 'ollama' },
      route: { context_tokens: 32_768 },
    });
    await send([createUserMessage(generateFiller(12_000))], { tokens: 12_000 });
    expect(notices).toMatchObject([{ code: 'usage_gap' }]);
  });
});
