import { expect, test } from 'vitest';
import {
  generateFiller,
  createProviderFixture,
  createUserMessage,
} from '../../../test/support/model/provider-fixture.ts';
import type { ModelRequest } from '../../contracts/model.ts';
import { deleteExplicitCache } from '../open-model.ts';

const MINUTE_MS = 60_000;

async function createGeminiFixture(options?: Parameters<typeof createProviderFixture>[1]) {
  const fixture = await createProviderFixture('gemini', options);
  return {
    ...fixture,
    sendWithContext: (letter: string, tokens = 10_000, extra: Partial<ModelRequest> = {}) =>
      fixture.send([createUserMessage(generateFiller(tokens, letter)), createUserMessage('go')], {
        tokens,
        context: { items: { 'file:a': `sha256:${letter}` }, tokens },
        ...extra,
      }),
    getCacheMethods: () => fixture.server.otherRequests.map(({ method }) => method),
  };
}

test('creates a cache once, does not resend its content, and records its cost', async () => {
  const prices = { 'gemini-3.8-flash': { input: 1, output: 0, cache_read: 0.1 } };
  const {
    server,
    sendWithContext,
    call,
    usageReports: spent,
    getCacheMethods,
    clock,
  } = await createGeminiFixture({ route: { prices } });

  await sendWithContext('a');
  const { usage } = await sendWithContext('a');

  const { tokens } = call.cache.get()!;
  expect(getCacheMethods()).toEqual(['POST']);
  expect(call.cache.get()).toMatchObject({
    route: 'test',
    items: { 'file:a': 'sha256:a' },
    expires_at: clock.now + 5 * MINUTE_MS,
  });
  for (const request of server.requests) {
    expect(request).toMatchObject({ system: 'Be brief.', tools: ['read'], text: `${generateFiller(10_000)}\n\ngo` });
    expect(request.raw).not.toMatch(/aaaa|Be brief/);
  }
  expect(usage.cache_read_tokens).toBe(tokens);
  expect(spent).toMatchObject([
    { input_tokens: tokens, cache_write_tokens: tokens, cost_usd: expect.closeTo((tokens / 1e6) * (1 + 5 / 60), 9) },
  ]);
});

test('extends the TTL on use, and recreates the cache after it expires', async () => {
  const { sendWithContext, clock, getCacheMethods } = await createGeminiFixture();
  for (const idleMinutes of [0, 4, 4, 6]) {
    clock.now += idleMinutes * MINUTE_MS;
    await sendWithContext('a');
  }
  expect(getCacheMethods()).toEqual(['POST', 'PATCH', 'PATCH', 'POST']);
});

test('replaces the cache when the context or system prompt changes, and deletes it when there is no context', async () => {
  const { server, sendWithContext, send, call, getCacheMethods } = await createGeminiFixture();
  await sendWithContext('a');
  await sendWithContext('b');
  await sendWithContext('b', 10_000, { system: 'Be kind.' });
  expect([...server.caches.keys()]).toEqual([call.cache.get()!.name]);
  expect(server.requests[2]).toMatchObject({ system: 'Be kind.', text: expect.stringMatching(/^b+\n/) });

  await send([createUserMessage('go')]);

  expect([server.caches.size, call.cache.get()]).toEqual([0, null]);
  expect(getCacheMethods()).toEqual(['POST', 'DELETE', 'POST', 'DELETE', 'POST', 'DELETE']);
});

test('recreates a missing cache, and does not treat its 403 as an auth error', async () => {
  const { server, sendWithContext, getCacheMethods } = await createGeminiFixture();
  await sendWithContext('a');
  server.caches.clear();

  await sendWithContext('a');

  expect(server.requests.map(({ refused }) => refused)).toEqual([
    undefined,
    expect.stringContaining('not found'),
    undefined,
  ]);
  expect(getCacheMethods()).toEqual(['POST', 'POST']);
});

test('sends without a cache after a second miss, and treats any other 403 as an auth error', async () => {
  const { server, sendWithContext, call } = await createGeminiFixture();
  const cacheNotFound = {
    status: 403,
    body: { error: { code: 403, message: 'CachedContent not found (or permission denied)' } },
  };
  server.reply(cacheNotFound, cacheNotFound, { text: 'ok' }, { status: 403 });

  await sendWithContext('a');
  expect([server.requests[2]!.body.cachedContent, call.cache.get()]).toEqual([undefined, null]);
  await expect(sendWithContext('a')).rejects.toMatchObject({ code: 'auth' });
});

test('a retry reuses the cache', async () => {
  const { server, sendWithContext, getCacheMethods } = await createGeminiFixture();
  server.reply({ status: 503, headers: { 'retry-after': '0' } });
  await sendWithContext('a');
  expect([server.requests.length, getCacheMethods()]).toEqual([2, ['POST']]);
});

test.each([
  ['auto', 'gemini-3.8-flash', 5000, 5000, 0],
  ['auto', 'gemini-3.8-flash', 10_000, 50_000, 0],
  ['auto', 'gemini-2.5-pro', 10_000, 12_000, 1],
  ['always', 'gemini-3.8-flash', 5000, 50_000, 1],
  ['always', 'gemini-4-argon', 10_000, 10_000, 0],
  ['never', 'gemini-3.8-flash', 10_000, 10_000, 0],
] as const)(
  'with %s, %s and a context of %i in %i tokens, it creates %i',
  async (explicit_cache, model, context, tokens, created) => {
    const { sendWithContext, getCacheMethods } = await createGeminiFixture({ model, route: { explicit_cache } });
    await sendWithContext('a', context, { tokens });
    expect(getCacheMethods()).toHaveLength(created);
  },
);

test('does not retry a cache that the provider rejected, and continues the run', async () => {
  const { server, sendWithContext, getCacheMethods, notices } = await createGeminiFixture({
    route: { explicit_cache: 'always' },
  });
  await sendWithContext('a', 100);
  await sendWithContext('a', 100);

  expect(getCacheMethods()).toEqual(['POST']);
  expect(notices).toEqual([{ code: 'cache_not_created', message: expect.stringContaining('too small') }]);
  expect(server.requests[1]!.raw).toContain(generateFiller(100));
});

test('a text-only request uses the cache, and omits it only to disable tools', async () => {
  const { server, sendWithContext, getCacheMethods } = await createGeminiFixture();
  await sendWithContext('a');
  server.reply({ calls: [{ name: 'read', input: {} }] });

  await sendWithContext('a', 10_000, { textOnly: true });

  expect(server.requests.map(({ body }) => ['cachedContent' in body, 'toolConfig' in body])).toEqual([
    [true, false],
    [true, false],
    [false, true],
  ]);
  expect(getCacheMethods()).toEqual(['POST']);
});

test('deletion is idempotent, and fails if the provider is unreachable', async () => {
  const { server, sendWithContext, call, route, env } = await createGeminiFixture();
  await sendWithContext('a');
  await deleteExplicitCache(route, call.cache.get()!, env);
  await deleteExplicitCache(route, call.cache.get()!, env);
  expect(server.caches.size).toBe(0);

  await server.close();
  await expect(deleteExplicitCache(route, call.cache.get()!, env)).rejects.toMatchObject({ name: 'WaybillError' });
});

test('deletes the cache once the history is the larger part, so that the history gets implicit hits', async () => {
  const { server, sendWithContext, getCacheMethods } = await createGeminiFixture();
  for (const tokens of [12_000, 20_000, 150_000, 151_000]) await sendWithContext('a', 12_000, { tokens });

  expect(server.requests.map(({ body }) => 'cachedContent' in body)).toEqual([true, true, false, false]);
  expect(getCacheMethods()).toEqual(['POST', 'DELETE']);
});
