import { describe, expect, test } from 'vitest';
import {
  generateFiller,
  createProviderFixture,
  createUserMessage,
} from '../../../test/support/model/provider-fixture.ts';
import { PROTOCOLS, type ScriptedReply } from '../../../test/support/model/server.ts';
import { joinText } from '../history.ts';

const PROMPT = [createUserMessage('go')];
const RETRY_IMMEDIATELY = { 'retry-after': '0' };

describe.each(PROTOCOLS)('%s', (protocol) => {
  test('retries a busy provider with identical bytes, and emits a notice', async () => {
    const { server, send, notices } = await createProviderFixture(protocol);
    server.reply(
      { status: 429, headers: RETRY_IMMEDIATELY },
      { status: 503, headers: { 'retry-after-ms': '1' } },
      { text: 'done' },
    );

    expect(joinText((await send(PROMPT)).parts)).toBe('done');
    expect(server.requests.map(({ raw }) => raw)).toEqual(Array(3).fill(server.requests[0]!.raw));
    expect(notices).toEqual([
      { code: 'retry', message: expect.stringMatching(/rate limited.*Trying again in 0 s \(1 of 10\)/) },
      { code: 'retry', message: expect.stringMatching(/HTTP 503.*\(2 of 10\)/) },
    ]);
  });

  test.each<[string, ScriptedReply, string]>([
    ['ends early', { text: 'Half', cut: true }, 'stream_cut'],
    ['is reset', { text: 'Half', reset: true }, 'stream_cut'],
    ['contains a malformed event', { text: 'Half', malformed: true }, 'stream_cut'],
    ['ends in an error', { text: 'Half', streamError: 500 }, 'provider_error'],
  ])('fails without retrying when a stream %s', async (_, reply, code) => {
    const { server, send, deltas } = await createProviderFixture(protocol);
    server.reply(reply);

    await expect(send(PROMPT)).rejects.toMatchObject({ code, kind: 'failed' });
    expect([server.requests.length, deltas.text]).toEqual([1, 'Half']);
  });

  test.each<[string, ScriptedReply]>([
    ['before it answers', { hang: true }],
    ['in the middle of a reply', { text: 'Half', hang: true }],
  ])('times out when the server stalls %s', async (_, reply) => {
    const { server, send } = await createProviderFixture(protocol, { idleTimeoutMs: 100 });
    server.reply(reply);
    await expect(send(PROMPT)).rejects.toMatchObject({
      code: 'stream_cut',
      message: expect.stringContaining('sent no data within the idle timeout of 0.1 s'),
    });
  });

  test('rejects with the abort reason when cancelled during a reply', async () => {
    const { server, send, abort, deltas } = await createProviderFixture(protocol);
    server.reply({ text: 'Half', hang: true });
    const pendingReply = send(PROMPT);
    await expect.poll(() => deltas.text).toBe('Half');

    abort.abort(new Error('Cancelled by the user'));

    await expect(pendingReply).rejects.toBe(abort.signal.reason);
  });

  test('fails immediately if a local server is not running', async () => {
    const { server, send, notices } = await createProviderFixture(protocol);
    await server.close();

    await expect(send(PROMPT)).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringMatching(/route "test" \(http:\/\/127\.0\.0\.1:\d+\): the connection was refused/),
      remedy: expect.stringContaining('Start the server'),
    });
    expect(notices).toEqual([]);
  });

  test('reports a context overflow and an unknown model', async () => {
    const small = await createProviderFixture(protocol, { server: { window: 1000 } });
    const other = await createProviderFixture(protocol, { server: { models: ['other'] } });

    await expect(small.send([createUserMessage(generateFiller(2000))])).rejects.toMatchObject({
      code: 'context_overflow',
    });
    await expect(other.send(PROMPT)).rejects.toMatchObject({
      code: 'unknown_model',
      message: expect.stringContaining(other.model.origin.model),
    });
  });

  test('retries a reply that was interrupted before any delta was emitted', async () => {
    const { server, send } = await createProviderFixture(protocol);
    server.reply({ calls: [{ name: 'read', input: { path: 'a' } }], cut: true }, { text: 'done' });
    expect((await send(PROMPT)).parts).toMatchObject([{ type: 'text', text: 'done' }]);
  });
});

describe('the retry policy', () => {
  test.each([
    [429, 11, 'rate_limited'],
    [529, 11, 'provider_error'],
    [500, 3, 'provider_error'],
    [400, 1, 'rejected'],
    [401, 1, 'auth'],
    [413, 1, 'context_overflow'],
  ])('on HTTP %i, sends the request %i times', async (status, attemptCount, code) => {
    const { server, send } = await createProviderFixture('anthropic', {
      server: { intercept: () => ({ status, headers: RETRY_IMMEDIATELY }) },
    });
    await expect(send(PROMPT)).rejects.toMatchObject({ code });
    expect(server.requests).toHaveLength(attemptCount);
  });

  test.each<ScriptedReply>([
    { status: 429, body: { error: { code: 'insufficient_quota', message: 'You exceeded your current quota.' } } },
    {
      status: 429,
      body: {
        error: { details: [{ violations: [{ quotaId: 'GenerateRequestsPerDayPerProject' }] }, { retryDelay: '1s' }] },
      },
    },
    { status: 429, body: { error: { message: 'You have reached your specified API usage limits.' } } },
    { status: 402 },
  ])('does not retry when quota or credit is exhausted: %j', async (reply) => {
    const { server, send } = await createProviderFixture('openai-chat');
    server.reply(reply);
    await expect(send(PROMPT)).rejects.toMatchObject({
      code: 'rate_limited',
      message: expect.stringContaining('quota or credit'),
    });
  });

  test("honors the retryDelay in Gemini's error body, and stops waiting when cancelled", async () => {
    const { server, send, notices, abort } = await createProviderFixture('gemini');
    const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '90s' }];
    server.reply({ status: 429, body: { error: { code: 429, message: 'Slow down.', details } } });
    const pendingReply = send(PROMPT);
    await expect.poll(() => notices[0]?.message).toContain('Trying again in 90 s');

    abort.abort(new Error('Cancelled by the user'));

    await expect(pendingReply).rejects.toBe(abort.signal.reason);
    expect(server.requests).toHaveLength(1);
  });

  test('fails instead of waiting when the retry delay exceeds the limit', async () => {
    const { server, send } = await createProviderFixture('anthropic');
    server.reply({ status: 429, headers: { 'retry-after': '3600' } });
    await expect(send(PROMPT)).rejects.toMatchObject({
      code: 'rate_limited',
      message: expect.stringContaining('a retry delay of 3600 s'),
    });
  });

  test('honors x-should-retry: false', async () => {
    const { server, send } = await createProviderFixture('openai-responses');
    server.reply({ status: 500, headers: { 'x-should-retry': 'false' } });
    await expect(send(PROMPT)).rejects.toMatchObject({ code: 'provider_error' });
  });

  test('retries a connection reset and an in-stream overload error, and records their usage', async () => {
    const { server, send, usageReports: spent } = await createProviderFixture('anthropic');
    server.reply({ reset: true }, { streamError: 529 }, { text: 'done' });

    expect(joinText((await send(PROMPT)).parts)).toBe('done');
    expect(spent).toMatchObject([
      { input_tokens: null, incomplete: true },
      { input_tokens: server.requests[1]!.usage.input_tokens, incomplete: true },
    ]);
  });
});

test.each<[ScriptedReply, string, string]>([
  [{ status: 400, body: { error: 'gemma:2b does not support tools' } }, 'rejected', 'can call tools'],
  [{ status: 404, body: '404 page not found' }, 'rejected', 'base_url'],
  [{ status: 200, body: '<html>Sign in</html>', headers: { 'content-type': 'text/html' } }, 'rejected', 'base_url'],
  [
    { status: 400, body: { error: { message: 'To use function tools, use /v1/responses.' } } },
    'rejected',
    'openai-responses',
  ],
  [
    { status: 400, body: { error: { type: 'exceed_context_size_error', message: 'Too big.' } } },
    'context_overflow',
    '/compact',
  ],
  [
    { status: 400, body: { message: "This model's maximum context length is 8192 tokens." } },
    'context_overflow',
    '/compact',
  ],
  [
    { status: 400, body: [{ error: { message: 'API key not valid. Please pass a valid API key.' } }] },
    'auth',
    'api_key_env',
  ],
  [
    { status: 404, body: { error: { type: 'not_found_error', message: 'model: claude-9' } } },
    'unknown_model',
    'model list',
  ],
])('maps %j to an error code and a remedy', async (reply, code, remedy) => {
  const { server, send } = await createProviderFixture('openai-chat');
  server.reply(reply);
  await expect(send(PROMPT)).rejects.toMatchObject({ code, remedy: expect.stringContaining(remedy) });
});
