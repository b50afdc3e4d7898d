import { describe, expect, test } from 'vitest';
import { generateFiller, createProviderFixture, createUserMessage } from '../../test/support/model/provider-fixture.ts';
import { PROTOCOLS } from '../../test/support/model/server.ts';
import { joinText } from './history.ts';
import { listModels } from './list-models.ts';

const CALLS = [
  { name: 'read', input: { path: 'a.ts' } },
  { name: 'read', input: { path: 'б.ts' } },
];

describe.each(PROTOCOLS)('%s', (protocol) => {
  test('sends the prompt, streams the reply and reports usage', async () => {
    const { server, send, deltas } = await createProviderFixture(protocol);
    server.reply({ reasoning: 'Let me think.', text: 'Grüße 👋' });

    const reply = await send([createUserMessage('one', 'two')]);

    const [request] = server.requests;
    expect(request).toMatchObject({
      system: 'Be brief.',
      tools: ['read'],
      messages: [{ role: 'user', text: 'one\n\ntwo' }],
    });
    expect(deltas).toEqual({ reasoning: 'Let me think.', text: 'Grüße 👋' });
    expect([joinText(reply.parts), joinText(reply.parts, 'reasoning'), reply.stop]).toEqual([
      'Grüße 👋',
      'Let me think.',
      'end',
    ]);
    const { input_tokens, output_tokens } = request!.usage;
    expect(reply.usage).toMatchObject({ input_tokens, output_tokens, cost_usd: null, requests: 1 });
  });

  test('completes a turn of parallel and sequential calls, preserving its reasoning', async () => {
    const { server, send, toHistoryMessages: answered } = await createProviderFixture(protocol);
    server.reply(
      { reasoning: 'Both files.', text: 'Reading.', calls: CALLS },
      { reasoning: 'One more.', calls: [{ name: 'read', input: {} }] },
    );

    const history = [createUserMessage('go')];
    const first = await send(history);
    history.push(...answered(first));
    history.push(...answered(await send(history)));
    await send(history);

    expect(first.stop).toBe('tool_calls');
    expect(server.requests[2]!.messages.filter(({ text }) => text)).toEqual([
      { role: 'user', text: 'go' },
      { role: 'assistant', text: 'Reading.' },
      { role: 'tool', text: 'result of {"path":"a.ts"}' },
      { role: 'tool', text: 'result of {"path":"б.ts"}' },
      { role: 'tool', text: 'result of {}' },
    ]);
    expect(server.requests[2]!.raw).toContain(
      protocol === 'gemini' ? btoa('signed by gemini-3.8-flash') : 'Both files.',
    );
  });

  test('includes cached tokens in input_tokens, and sends equal input as identical bytes', async () => {
    const { server, send } = await createProviderFixture(protocol);
    await send([createUserMessage(generateFiller(5000))]);
    const { usage } = await send([createUserMessage(generateFiller(5000))]);

    expect(server.requests[1]!.raw).toBe(server.requests[0]!.raw);
    expect(usage.input_tokens).toBe(server.requests[1]!.usage.input_tokens);
    expect(usage.cache_read_tokens).toBeGreaterThan(4900);
  });

  test('sends an image, or a placeholder if the model does not accept images', async () => {
    const message = {
      role: 'user' as const,
      parts: [{ type: 'image' as const, mediaType: 'image/png', base64: 'aGVsbG8=' }],
    };
    const withImages = await createProviderFixture(protocol);
    const withoutImages = await createProviderFixture(protocol, { route: { images: false } });
    await withImages.send([message]);
    await withoutImages.send([message]);

    expect(withImages.server.requests[0]).toMatchObject({ images: 1, raw: expect.stringContaining('aGVsbG8=') });
    expect(withoutImages.server.requests[0]).toMatchObject({
      images: 0,
      text: expect.stringContaining('An image stood here'),
    });
  });

  test.each([true, false])('sends the image of a tool result only if images is %s', async (images) => {
    const { server, send, toHistoryMessages } = await createProviderFixture(protocol, { route: { images } });
    server.reply({ calls: CALLS });
    const history = [createUserMessage('go'), ...toHistoryMessages(await send([createUserMessage('go')]))];
    if (history[2]?.role === 'tool') history[2].results[0]!.images = [{ mediaType: 'image/png', base64: 'aGVsbG8=' }];

    await send(history);

    const { images: imageCount, raw, text } = server.requests[1]!;
    expect([imageCount, raw.includes('aGVsbG8='), text.includes('An image stood here')]).toEqual([
      Number(images),
      images,
      !images,
    ]);
  });

  test('distinguishes a truncated reply from a complete one', async () => {
    const { server, send } = await createProviderFixture(protocol, { route: { max_output_tokens: 77 } });
    server.reply({ text: 'Half', stop: 'length' }, { text: 'No.', stop: 'refusal' });

    expect((await send([createUserMessage('go')])).stop).toBe('length');
    expect((await send([createUserMessage('go')])).stop).toBe(protocol === 'ollama' ? 'end' : 'refusal');
    expect(server.requests[0]!.raw).toMatch(/"(max_tokens|max_output_tokens|maxOutputTokens|num_predict)":77/);
  });

  test('keeps the cached prefix for a text-only request, and retries without tools if the model calls one', async () => {
    const { server, send, toHistoryMessages: answered, usageReports: spent } = await createProviderFixture(protocol);
    const history = [createUserMessage(generateFiller(5000))];
    history.push(...answered(await send(history)), createUserMessage('Summarise.'));
    server.reply({ calls: CALLS }, { text: 'Summary.' });

    const reply = await send(history, { textOnly: true });

    expect(server.requests[1]!.usage.cache_read_tokens).toBeGreaterThan(4900);
    if (protocol === 'ollama') expect(server.requests[2]!.tools).toEqual([]);
    else expect(server.requests[2]!.raw).toMatch(/"none"/i);
    expect([joinText(reply.parts), reply.stop, spent.length]).toEqual(['Summary.', 'end', 1]);
  });

  test('flags a reported prompt token count only if it is far below the estimate', async () => {
    const { server, send, notices } = await createProviderFixture(protocol);
    server.reply(
      { text: 'ok' },
      { text: 'ok', usage: { input_tokens: 4096, cache_read_tokens: 0, cache_write_tokens: 0 } },
    );

    await send([createUserMessage(generateFiller(10_000))], { tokens: 12_000 });
    expect(notices).toEqual([]);
    await send([createUserMessage(generateFiller(10_000))], { tokens: 12_000 });
    expect(notices).toEqual([{ code: 'usage_gap', message: expect.stringMatching(/4096.*12000/) }]);
  });

  test('lists its models', async () => {
    const { route, env } = await createProviderFixture(protocol, { server: { models: ['zeta', 'alpha'] } });
    expect(await listModels(route, env)).toEqual(['alpha', 'zeta']);
  });
});
