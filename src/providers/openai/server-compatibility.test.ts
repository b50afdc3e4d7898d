// Tests the behavior of specific servers beyond the protocol that they implement.
import { expect, test } from 'vitest';
import { createProviderFixture, createUserMessage } from '../../../test/support/model/provider-fixture.ts';
import type { ScriptedReply, WireJson } from '../../../test/support/model/types.ts';
import { joinText } from '../history.ts';

const PROMPT = [createUserMessage('go')];
const DONE = 'data: [DONE]';
const formatChunk = (delta: object, finish_reason: string | null = null) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}`;
const createStreamReply = (...events: string[]): ScriptedReply => ({
  status: 200,
  headers: { 'content-type': 'text/event-stream' },
  body: events.join('\n\n'),
});
const PARTIAL_CHUNK = formatChunk({ content: 'Half' });

test('treats a stream that ends with [DONE] and no finish reason as complete', async () => {
  const { server, send } = await createProviderFixture('openai-chat');
  server.reply(createStreamReply(': OPENROUTER PROCESSING', formatChunk({ content: 'All of it' }), DONE));
  const { parts, stop } = await send(PROMPT);

  expect([joinText(parts), stop, server.requests.length]).toEqual(['All of it', 'end', 1]);
});

test.each([
  [
    'llama.cpp until 2025',
    'error: {"code":400,"message":"the request exceeds the available context size"}',
    'context_overflow',
  ],
  ['older vLLM', 'data: {"object":"error","message":"Engine is dead","code":500}', 'provider_error'],
  ['vLLM, shutting down', formatChunk({}, 'abort'), 'provider_error'],
  ['OpenRouter', 'data: {"error":{"code":502,"message":"Provider disconnected"}}', 'provider_error'],
])('fails on an error before [DONE], as sent by %s', async (_, event, code) => {
  const { server, send } = await createProviderFixture('openai-chat');
  server.reply(createStreamReply(PARTIAL_CHUNK, event, DONE, ''));

  await expect(send(PROMPT)).rejects.toMatchObject({ code });
});

test("sends OpenRouter's reasoning fragments back as the signed blocks", async () => {
  const { server, send, toHistoryMessages: answered } = await createProviderFixture('openai-chat');
  const block = { type: 'reasoning.text', index: 0 };
  const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'x' };
  const fragments = [
    { ...block, text: 'Let' },
    { ...block, text: ' me.' },
    { ...block, signature: 'sig' },
    encrypted,
    encrypted,
  ];
  server.reply(
    createStreamReply(
      ...fragments.map((fragment) => formatChunk({ reasoning_details: [fragment] })),
      PARTIAL_CHUNK,
      DONE,
    ),
  );
  await send([...PROMPT, ...answered(await send(PROMPT)), ...PROMPT]);

  expect(server.requests[1]!.body.messages[2].reasoning_details).toEqual([
    { ...block, text: 'Let me.', signature: 'sig' },
    encrypted,
    encrypted,
  ]);
});

test("reports the upstream provider's message for an OpenRouter error", async () => {
  const { server, send } = await createProviderFixture('openai-chat');
  const raw = JSON.stringify({ error: { message: 'Tool names must be unique.' } });
  server.reply({ status: 400, body: { error: { message: 'Provider returned error', metadata: { raw } } } });

  await expect(send(PROMPT)).rejects.toThrow('Tool names must be unique.');
});

test.each([
  [
    'DeepSeek',
    400,
    'The `reasoning_content` in the thinking mode must be passed back to the API.',
    /"reasoning_content":" "/,
  ],
  [
    'Kimi',
    400,
    'thinking is enabled but reasoning_content is missing in assistant tool call message',
    /"reasoning_content":" "/,
  ],
  ['Mistral', 422, '{"type":"extra_forbidden","loc":["body","stream_options"]}', /^(?!.*stream_options)/],
])('detects the quirk of %s from one rejection', async (_, status, message, expected) => {
  const { server, send, toHistoryMessages: answered } = await createProviderFixture('openai-chat');
  const history = [...PROMPT, ...answered(await send(PROMPT)), ...PROMPT];
  server.reply({ status, body: { error: { message } } });
  await send(history);
  await send(history);

  expect(server.requests.slice(1).map(({ raw }) => expected.test(raw))).toEqual([false, true, true]);
});

test.each([
  ['anthropic/claude-sonnet-5.5', ['c', 'd', 'e', 'result of {}']],
  ['~anthropic/claude-sonnet-latest', ['c', 'd', 'e', 'result of {}']],
  ['qwen/qwen3-coder-plus', ['c', 'd', 'e', 'result of {}']],
  ['qwen/qwen3', []],
])('sends %s the cache markers that it needs through a gateway', async (model, expectedMarked) => {
  const { server, send, toHistoryMessages: answered } = await createProviderFixture('openai-chat', { model });
  const parts = [...'abcde'].map((text) => ({ type: 'text' as const, text, boundary: true as const }));
  server.reply({ calls: [{ name: 'read', input: {} }] });
  await send([{ role: 'user', parts }, ...PROMPT, ...answered(await send(PROMPT))]);

  const sent = server.requests[1]!.body.messages.flatMap((message: WireJson) => message.content ?? []);
  expect(sent.filter((part: WireJson) => part.cache_control).map((part: WireJson) => part.text)).toEqual(
    expectedMarked,
  );
});

test("keeps Mistral's thinking parts, and sends them back in the same form", async () => {
  const { server, send, toHistoryMessages, deltas } = await createProviderFixture('openai-chat');
  const createThinking = (text: string) => ({ type: 'thinking', thinking: [{ type: 'text', text }] });
  const thinkingChunks = ['Let', ' me.'].map((text) => formatChunk({ content: [createThinking(text)] }));
  server.reply(createStreamReply(...thinkingChunks, PARTIAL_CHUNK, DONE));
  await send([...PROMPT, ...toHistoryMessages(await send(PROMPT)), ...PROMPT]);

  expect(deltas.reasoning).toBe('Let me.');
  expect(server.requests[1]!.body.messages[2].content).toEqual([
    createThinking('Let me.'),
    { type: 'text', text: 'Half' },
  ]);
});

test('accepts tool arguments that are streamed as a JSON object', async () => {
  const { server, send } = await createProviderFixture('openai-chat');
  const call = { index: 0, id: 'a', function: { name: 'read', arguments: { path: 'a.ts' } } };
  server.reply(createStreamReply(formatChunk({ tool_calls: [call] }, 'tool_calls'), DONE));
  expect((await send(PROMPT)).parts).toMatchObject([{ name: 'read', input: '{"path":"a.ts"}' }]);
});
