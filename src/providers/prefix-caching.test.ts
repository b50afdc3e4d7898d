import { describe, expect, test } from 'vitest';
import { generateFiller, createProviderFixture, createUserMessage } from '../../test/support/model/provider-fixture.ts';
import type { ModelMessage } from '../contracts/model.ts';

/** Creates a message with one 2,000-token part per letter. An uppercase letter ends at a cache boundary. */
function createContextMessage(letters: string): ModelMessage {
  const parts = [...letters].map((letter) => ({
    type: 'text' as const,
    text: generateFiller(2000, letter),
    ...(/[A-Z]/.test(letter) && { boundary: true as const }),
  }));
  return { role: 'user', parts };
}

describe.each([
  ['anthropic', 'claude-sonnet-5-5', 5],
  ['openai-responses', 'gpt-6.1-sol', 30],
  ['openai-chat', 'gpt-5.6', 30],
] as const)('%s with %s', (protocol, model, minutes) => {
  test('an edit invalidates only the cache after the preceding boundary', async () => {
    const { send } = await createProviderFixture(protocol, { model });
    await send([createContextMessage('aBcDeF'), createUserMessage('go')]);

    const late = await send([createContextMessage('aBcDxF'), createUserMessage('go')]);
    const early = await send([createContextMessage('aBcYxF'), createUserMessage('go')]);

    expect(Math.floor(late.usage.cache_read_tokens! / 2000)).toBe(4);
    expect(Math.floor(early.usage.cache_read_tokens! / 2000)).toBe(2);
  });

  test('a follow-up reads the whole previous request from the cache, for any number of boundaries and new blocks', async () => {
    const { server, send, toHistoryMessages: answered } = await createProviderFixture(protocol, { model });
    server.reply({ calls: Array.from({ length: 30 }, (_, path) => ({ name: 'read', input: { path } })) });
    const history = [createContextMessage('ABCDEF'), createUserMessage('go')];
    const first = await send(history);

    const { usage } = await send([...history, ...answered(first)]);

    expect(first.usage).toMatchObject({ cache_read_tokens: 0, cache_write_tokens: first.usage.input_tokens });
    expect(usage.cache_read_tokens).toBe(first.usage.input_tokens);
    expect(usage.cache_write_tokens).toBe(usage.input_tokens! - first.usage.input_tokens!);
  });

  test('the cache lasts for the TTL in the model info, and use renews it', async () => {
    const { send, clock, model: opened } = await createProviderFixture(protocol, { model });
    const cacheHits = [];
    for (const idleMinutes of [0, minutes - 1, minutes - 1, minutes]) {
      clock.now += idleMinutes * 60_000;
      cacheHits.push((await send([createContextMessage('a')])).usage.cache_read_tokens! > 0);
    }
    expect([opened.facts.cacheLifeMs, cacheHits]).toEqual([minutes * 60_000, [false, true, true, false]]);
  });
});

describe('anthropic', () => {
  test("sets no marker on a prefix below the model's minimum", async () => {
    const isSystemPromptMarked = async (model: string) => {
      const { server, send } = await createProviderFixture('anthropic', { model });
      await send([createUserMessage('go')], { system: generateFiller(1000) });
      return 'cache_control' in server.requests[0]!.body.system[0];
    };
    expect([await isSystemPromptMarked('claude-sonnet-5-5'), await isSystemPromptMarked('claude-haiku-4-5')]).toEqual([
      true,
      false,
    ]);
  });

  test('thinking stays valid when markers move, is stale after an edit, and the edit succeeds once it is stripped', async () => {
    const { server, send, toHistoryMessages: answered } = await createProviderFixture('anthropic');
    server.reply({ reasoning: '', text: 'Seen.' });
    const reply = await send([createContextMessage('aB')]);
    const stripped = { ...reply, parts: reply.parts.filter((part) => part.type !== 'reasoning') };

    await send([createContextMessage('aB'), ...answered(reply), createUserMessage('more')]);
    expect(server.requests[1]!.body.messages[1].content[0]).toMatchObject({ type: 'thinking', thinking: '' });
    await expect(
      send([createContextMessage('xB'), ...answered(reply), createUserMessage('more')]),
    ).rejects.toMatchObject({
      code: 'stale_thinking',
    });
    await expect(
      send([createContextMessage('xB'), ...answered(stripped), createUserMessage('more')]),
    ).resolves.toMatchObject({ stop: 'end' });
  });

  test.each([
    ['claude-opus-5-5', undefined, 128_000],
    ['anthropic/claude-sonnet-5.6', undefined, 128_000],
    ['us.anthropic.claude-haiku-4-5-20251001-v1:0', undefined, 64_000],
    ['claude-haiku-4-5', 3000, 64_000],
    ['claude-opus-4-1-20250805', undefined, 32_000],
    ['claude-sonnet-4-20250514', undefined, 64_000],
    ['claude-3-5-haiku-latest', undefined, 8192],
    ['qwen', 8000, 5000],
  ])('limits %s, with a window of %s, to %i output tokens', async (model, context_tokens, limit) => {
    const { server, send } = await createProviderFixture('anthropic', { model, route: { context_tokens } });
    await send([createUserMessage('go')], { tokens: 2000 });
    expect(server.requests[0]!.body.max_tokens).toBe(limit);
  });
});

describe.each(['openai-chat', 'openai-responses'] as const)('%s', (protocol) => {
  test('sends an older model a per-thread cache key and no breakpoint, and other models neither', async () => {
    const [older, local] = [
      await createProviderFixture(protocol, { model: 'gpt-5.5' }),
      await createProviderFixture(protocol, { model: 'qwen' }),
    ];
    await older.send([createContextMessage('A')]);
    older.call.thread = 'another';
    await older.send([createContextMessage('A')]);
    await local.send([createContextMessage('A')]);

    expect(new Set(older.server.requests.map(({ body }) => body.prompt_cache_key)).size).toBe(2);
    expect(older.server.requests[0]!.raw).not.toContain('breakpoint');
    expect(local.server.requests[0]!.raw).not.toContain('prompt_cache');
  });

  test('a forked thread starts with a warm cache on a newer model', async () => {
    const { send, call } = await createProviderFixture(protocol, { model: 'gpt-5.6' });
    const first = await send([createContextMessage('A')]);
    call.thread = 'fork';
    expect((await send([createContextMessage('A')])).usage.cache_read_tokens).toBe(first.usage.input_tokens);
  });
});

test('asks OpenAI not to store the request', async () => {
  const { server, send } = await createProviderFixture('openai-responses');
  await send([createUserMessage('go')]);
  expect(server.requests[0]!.body.store).toBe(false);
});
