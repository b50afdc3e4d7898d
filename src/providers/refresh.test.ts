import { expect, test } from 'vitest';
import { createProviderFixture, createUserMessage, generateFiller } from '../../test/support/model/provider-fixture.ts';

const REQUEST = {
  system: 'Be brief.',
  tools: [],
  messages: [createUserMessage(generateFiller(5000))],
  tokens: 5000,
  context: null,
};

test.each([
  ['anthropic', 'anthropic'],
  ['openai-responses', 'openai'],
] as const)('a refresh on %s renews the cache, generates nothing and is priced', async (protocol, name) => {
  const { server, model, call, clock } = await createProviderFixture(protocol, { route: { name } });
  await model.send(REQUEST, call);
  server.reply({ text: 'queued' });

  clock.now += model.facts.cacheLifeMs! - 1000;
  const usage = await model.refresh!(REQUEST, call);
  clock.now += model.facts.cacheLifeMs! - 1000;
  const reply = await model.send(REQUEST, call);

  expect(server.requests.map(({ refresh }) => refresh)).toEqual([false, true, false]);
  expect(usage).toMatchObject({ output_tokens: 0, requests: 1, cost_usd: expect.closeTo(0.0005, 5) });
  expect(reply).toMatchObject({ parts: [{ text: 'queued' }], usage: { cache_read_tokens: usage.input_tokens } });
});

test('a refresh makes one attempt', async () => {
  const { server, model, call } = await createProviderFixture('anthropic', {
    server: { intercept: () => ({ status: 429 }) },
  });
  await expect(model.refresh!(REQUEST, call)).rejects.toMatchObject({ code: 'rate_limited' });
  expect(server.requests).toHaveLength(1);
});

test.each([
  ['anthropic', 'claude-haiku-4-5'],
  ['anthropic', 'kimi-k3'],
  ['openai-responses', 'gpt-5.5'],
  ['openai-chat', 'gpt-6.2-sol'],
  ['gemini', 'gemini-3.8-flash'],
] as const)('%s has no refresh for %s', async (protocol, model) => {
  expect((await createProviderFixture(protocol, { model })).model.refresh).toBeUndefined();
});
