// The provider tests are only meaningful if the fake server rejects the requests that a real provider would.
import { expect, onTestFinished, test } from 'vitest';
import { generateFiller } from './provider-fixture.ts';
import { startFakeModel } from './server.ts';

const CACHE_MARKER = { cache_control: { type: 'ephemeral' } };
const HELLO = { role: 'user', content: 'hello' };
const GEMINI_PATH = '/v1beta/models/gemini-3.8-flash:generateContent';
const GEMINI_HELLO = { role: 'user', parts: [{ text: 'hello' }] };

async function startServer() {
  const clock = { now: 0 };
  const server = await startFakeModel({ now: () => clock.now });
  onTestFinished(() => server.close());
  async function post(path: string, body: object): Promise<any> {
    const init = {
      method: 'POST',
      headers: { 'anthropic-version': '2023-06-01' },
      body: JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 1, stream: false, ...body }),
    };
    return (await fetch(server.baseUrl('anthropic') + path, init)).json();
  }
  return { clock, post };
}

function buildMarkedRequest(...texts: string[]) {
  const content = texts.map((text, index) => ({ type: 'text', text, ...(index === texts.length - 1 && CACHE_MARKER) }));
  return { messages: [{ role: 'user', content }] };
}

test.each([
  [
    'maximum of 4',
    '/v1/messages',
    { messages: [{ role: 'user', content: Array(5).fill({ type: 'text', text: 'a', ...CACHE_MARKER }) }] },
  ],
  [
    'has no result',
    '/v1/messages',
    {
      messages: [
        HELLO,
        { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'read', input: {} }] },
        HELLO,
      ],
    },
  ],
  [
    'different conversation',
    '/v1/messages',
    { messages: [HELLO, { role: 'assistant', content: [{ type: 'thinking', thinking: '', signature: 'x' }] }, HELLO] },
  ],
  ['matches no call', '/v1/chat/completions', { messages: [HELLO, { role: 'tool', tool_call_id: 'a', content: 'x' }] }],
  [
    'not supported',
    '/v1/responses',
    { model: 'gpt-5.5', input: [{ role: 'user', content: [{ text: 'a', prompt_cache_breakpoint: {} }] }] },
  ],
  [
    'missing a thought_signature',
    GEMINI_PATH,
    {
      contents: [
        GEMINI_HELLO,
        { role: 'model', parts: [{ functionCall: { name: 'read' } }] },
        { role: 'user', parts: [{ functionResponse: { name: 'read', response: {} } }] },
      ],
    },
  ],
])('rejects an invalid request with "%s"', async (message, path, body) => {
  const { post } = await startServer();
  expect((await post(path, body)).error.message).toContain(message);
});

test('finds an Anthropic entry up to 19 blocks back, and writes none under the minimum', async () => {
  const { post } = await startServer();
  const postAndGetUsage = async (...texts: string[]) =>
    (await post('/v1/messages', buildMarkedRequest(...texts))).usage;

  expect((await postAndGetUsage(generateFiller(1023))).cache_creation_input_tokens).toBe(0);
  expect((await postAndGetUsage(generateFiller(1024))).cache_creation_input_tokens).toBe(1024);
  expect((await postAndGetUsage(generateFiller(1024), ...Array(19).fill('b'))).cache_read_input_tokens).toBe(1024);
  expect((await postAndGetUsage(generateFiller(1024), ...Array(20).fill('c'))).cache_read_input_tokens).toBe(0);
});

test('rejects a system prompt combined with a Gemini cache, and an expired cache', async () => {
  const { post, clock } = await startServer();
  const contents = [{ role: 'user', parts: [{ text: generateFiller(5000) }] }];
  const { name } = await post('/v1beta/cachedContents', { model: 'models/gemini-3.8-flash', contents, ttl: '60s' });
  const request = { cachedContent: name, contents: [GEMINI_HELLO] };

  expect((await post(GEMINI_PATH, request)).usageMetadata.cachedContentTokenCount).toBe(5000);
  expect((await post(GEMINI_PATH, { ...request, systemInstruction: GEMINI_HELLO })).error.code).toBe(400);
  clock.now = 60_000;
  expect((await post(GEMINI_PATH, request)).error.code).toBe(403);
});

test('truncates silently on the Ollama protocol, unless truncate is false', async () => {
  const { post } = await startServer();
  const messages = [{ role: 'user', content: generateFiller(5000) }, HELLO];

  expect(await post('/api/chat', { messages })).toMatchObject({ done: true, prompt_eval_count: 2 });
  expect((await post('/api/chat', { messages, truncate: false })).error).toContain('context length');
});
