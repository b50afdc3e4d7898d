import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { findProxyUrl } from '../../src/providers/proxy.ts';
import { createTestApp } from '../support/app.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { PROTOCOLS, type ScriptedReply } from '../support/model/server.ts';
import { findFreePort } from '../support/ports.ts';

const KEY = 'dummy-key-0001';

/** Asserts that exactly one line of `stderr` matches `message`, and that it has no stack trace or API key. */
function expectOneMessage(stderr: string, message: RegExp): void {
  expect(stderr.split('\n').filter((line) => message.test(line))).toHaveLength(1);
  expect(stderr).not.toMatch(new RegExp(`^\\s+at |${KEY}`, 'm'));
}

test.each<[string, Parameters<typeof createTestApp>[0], ScriptedReply, RegExp]>([
  [
    'a refused key',
    { protocol: 'anthropic' },
    { status: 401, body: { error: { message: `Bad key ${KEY}` } } },
    /refused access \(HTTP 401\)/,
  ],
  ['a rejected request', { protocol: 'gemini' }, { status: 400 }, /rejected the request \(HTTP 400\)/],
  ['a truncated stream', { protocol: 'openai-chat' }, { text: 'Half a rep', cut: true }, /was interrupted/],
  ['a reset stream', { protocol: 'openai-responses' }, { text: 'Half a rep', reset: true }, /was interrupted/],
  ['a malformed stream', { protocol: 'ollama' }, { text: 'Half a rep', malformed: true }, /was interrupted/],
])('%s fails with one message, and the thread remains usable', async (_, options, reply, message) => {
  const testApp = await createTestApp(options);
  const { thread } = await testApp.send('First.');
  testApp.model.reply(reply);

  const failed = await testApp.cli(['run', 'Second.', '--thread', thread]);

  expect([failed.code, failed.stdout.trim()]).toEqual([1, reply.text ?? '']);
  expectOneMessage(failed.stderr, message);
  expect((await testApp.send('Third.', { thread })).status).toBe('completed');
  expect(testApp.model.requests.at(-1)!.text).toMatch(
    new RegExp(`First\\..*Second\\..*${reply.text ?? ''}.*Third\\.`, 's'),
  );
});

test('an unknown model is reported, and the thread continues with another model', async () => {
  const testApp = await createTestApp({ protocol: 'openai-chat', server: { models: ['test-model'] } });

  const { code, json } = await testApp.cli(['run', 'First.', '--model', 'fake/typo', '--json']);

  expect(code).toBe(1);
  expect(json).toMatchObject({
    status: 'failed',
    error: { code: 'unknown_model', message: expect.stringContaining('"typo"') },
  });
  expect((await testApp.send('Second.', { thread: json.thread, settings: { model: 'fake/test-model' } })).status).toBe(
    'completed',
  );
  expect(testApp.model.requests.at(-1)!.text).toContain('First.');
});

test('an unreachable server is reported, and the prompt is kept', async () => {
  const { model, cli, send } = await createTestApp({ protocol: 'openai-chat' });
  const { thread } = await send('First.');
  await model.close();

  const { code, stderr } = await cli(['run', 'Keep this prompt.', '--thread', thread]);

  expect(code).toBe(1);
  expectOneMessage(stderr, /could not reach the route "fake" \(http:\/\/127\.0\.0\.1:\d+\)/);
  expect((await cli(['thread', 'export', thread])).stdout).toContain('Keep this prompt.');
});

test('an unknown route is a usage error and a missing key is a refusal, with nothing sent', async () => {
  const { model, cli } = await createTestApp();

  const unknown = await cli(['run', 'Go.', '--model', 'fakr/test-model']);
  const keyless = await cli(['run', 'Go.'], { env: { FAKE_KEY: '' } });

  expect([unknown.code, keyless.code, model.requests, model.otherRequests]).toEqual([2, 3, [], []]);
  expectOneMessage(unknown.stderr, /fakr/);
  expectOneMessage(keyless.stderr, /FAKE_KEY is not set/);
});

test.each(PROTOCOLS.filter((protocol) => protocol !== 'ollama'))(
  'on %s, a server that ignores the stream option is billed once per step',
  async (protocol) => {
    const testApp = await createTestApp({ protocol, modelName: MODELS[protocol], files: { 'a.txt': 'BODY' } });
    testApp.model.reply(
      { whole: true, reasoning: 'Look first.', calls: [{ name: 'read', input: { path: 'a.txt' } }] },
      { whole: true, text: 'Done.' },
    );

    const run = await testApp.send('Go.');

    expect([run.status, run.text, run.usage.requests]).toEqual(['completed', 'Done.', 2]);
    expect(testApp.model.requests.map(({ text }) => text.includes('BODY'))).toEqual([false, true]);
    expect(run.usage.input_tokens).toBe(testApp.model.requests.reduce((sum, { usage }) => sum + usage.input_tokens, 0));
  },
);

test('an https route uses HTTPS_PROXY unless NO_PROXY matches it, and the proxy receives no API key', async () => {
  const connectRequests: IncomingMessage[] = [];
  const proxy = createServer().on('connect', (request, socket) => {
    connectRequests.push(request);
    socket.end('HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const https_proxy = `http://me:hunter22@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  // This IPv4-mapped loopback address is classified as remote, but its traffic cannot leave the machine.
  const host = `[::ffff:7f00:1]:${await findFreePort()}`;
  const testApp = await createTestApp({
    config: `[routes.far]\nprotocol = "anthropic"\nbase_url = "https://${host}"\napi_key_env = "FAKE_KEY"`,
    env: { https_proxy, no_proxy: 'example.com' },
  });

  const { stderr } = await testApp.cli(['run', 'Go.', '--model', 'far/m']);

  expectOneMessage(stderr, /The proxy refused/);
  expect(stderr).not.toContain('hunter22');
  // One request asks for the model list, and the other for the reply.
  expect(
    connectRequests.map(({ url, headers }) => [url, headers['proxy-authorization'], headers['x-api-key']]),
  ).toEqual(Array(2).fill([host, `Basic ${btoa('me:hunter22')}`, undefined]));
  const resolveProxy = (no_proxy: string) =>
    findProxyUrl(new URL('https://api.example.com'), { https_proxy, no_proxy });
  expect(['*', 'a, .example.com', 'example.com:443', 'ample.com'].map(resolveProxy)).toEqual([
    undefined,
    undefined,
    undefined,
    https_proxy,
  ]);
});
