import { describe, expect, test } from 'vitest';
import { createProviderFixture, createUserMessage } from '../../../test/support/model/provider-fixture.ts';
import { PROTOCOLS, type ScriptedReply } from '../../../test/support/model/server.ts';
import { joinText } from '../history.ts';

const PROMPT = [createUserMessage('go')];

const createEventReply = (...events: object[]): ScriptedReply => ({
  status: 200,
  headers: { 'content-type': 'text/event-stream' },
  body: events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''),
});

describe.each(PROTOCOLS)('%s', (protocol) => {
  test('retries a stream that is reset after only reasoning', async () => {
    const { server, send, deltas, call } = await createProviderFixture(protocol);
    call.onRestart = () => (deltas.reasoning = '');
    server.reply({ reasoning: 'First try.', reset: true }, { reasoning: 'Second try.', text: 'done' });

    const { parts } = await send(PROMPT);

    expect([joinText(parts, 'reasoning'), joinText(parts)]).toEqual(['Second try.', 'done']);
    expect(deltas).toEqual({ reasoning: 'Second try.', text: 'done' });
  });

  test('ends a complete reply although the server keeps the response open', async () => {
    const { server, send } = await createProviderFixture(protocol);
    server.reply({ text: 'done', keepOpen: true });
    expect(await send(PROMPT)).toMatchObject({ stop: 'end', usage: { output_tokens: 1 } });
  });
});

test.each<[string, ScriptedReply]>([
  ['has only a thought', { reasoning: 'Hm.' }],
  [
    'has a malformed call after a thought',
    createEventReply({
      candidates: [{ content: { parts: [{ text: 'Hm.', thought: true }] }, finishReason: 'MALFORMED_FUNCTION_CALL' }],
    }),
  ],
])('retries a Gemini reply that %s', async (_, reply) => {
  const { server, send } = await createProviderFixture('gemini');
  server.reply(reply, { text: 'done' });
  expect(joinText((await send(PROMPT)).parts)).toBe('done');
});

test.each([
  ['Please try again in 33.6s.', '33.6 s'],
  ['Please try again in 1m3s.', '63 s'],
  ['Please retry after 20 seconds.', '20 s'],
  ['Please try again in 90000ms.', '90 s'],
])('waits as long as "%s" inside a stream states', async (message, expected) => {
  const { server, send, notices, abort } = await createProviderFixture('openai-responses');
  server.reply(
    createEventReply({ type: 'response.failed', response: { error: { code: 'rate_limit_exceeded', message } } }),
  );
  const pendingReply = send(PROMPT);
  await expect.poll(() => notices[0]?.message).toContain(`Trying again in ${expected} (1 of 10)`);

  abort.abort(new Error('Cancelled by the user'));
  await expect(pendingReply).rejects.toBe(abort.signal.reason);
});

test("retries OpenRouter's 402 for credit that requests in flight have reserved", async () => {
  const { server, send } = await createProviderFixture('openai-chat');
  const error = { code: 402, message: 'Budget in use.', metadata: { limit_source: 'openrouter_in_flight_budget' } };
  server.reply({ status: 402, headers: { 'retry-after': '0' }, body: { error } }, { text: 'done' });
  expect(joinText((await send(PROMPT)).parts)).toBe('done');
});

test.each([
  ['Groq', 'Please reduce the length of the messages or completion.'],
  ['Kimi', 'Invalid request: Your request exceeded model token limit: 262144'],
  ['MiniMax', 'invalid params, context window exceeds limit (2013)'],
  ['z.ai', 'Prompt exceeds max length'],
  ['z.ai', 'Prompt too long'],
  ['Qwen', 'InvalidParameter: Range of input length should be [1, 129024]'],
  ['Bedrock', 'Input is too long for requested model.'],
])('recognises the overflow error of %s', async (_, message) => {
  const { server, send } = await createProviderFixture('openai-chat');
  server.reply({ status: 400, body: { error: { message } } });
  await expect(send(PROMPT)).rejects.toMatchObject({ code: 'context_overflow' });
});

test("returns Anthropic's explanation of a refusal", async () => {
  const { server, send } = await createProviderFixture('anthropic');
  server.reply({ text: 'I', stop: 'refusal', explanation: 'This could enable harm.' });
  expect(await send(PROMPT)).toMatchObject({ stop: 'refusal', refusal: 'This could enable harm.' });
});
