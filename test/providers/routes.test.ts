// Tests the OpenRouter route, route headers and the cost limit through the built program.
import { expect, onTestFinished, test } from 'vitest';
import { createTestApp } from '../support/app.ts';
import { startFakeModel } from '../support/model/server.ts';
import { createTempDirectory } from '../support/repo.ts';

const HEADER_CONFIG = 'headers = { anthropic-workspace-id = "wrkspc_1", X-Gateway-Token = "Bearer ${GATEWAY_PASS}" }';

test('OpenRouter works from its key alone, with prices from its model list and the cost that it billed', async () => {
  const pricing = { prompt: '0.000001', completion: '0.00001' };
  const server = await startFakeModel({
    models: ['anthropic/claude-sonnet-5.6', 'maker/new'],
    modelFields: { context_length: 300_000, pricing },
  });
  onTestFinished(() => server.close());
  const testApp = await createTestApp();
  const env = {
    WAYBILL_HOME: createTempDirectory(),
    OPENROUTER_API_KEY: 'dummy-router-key',
    OPENROUTER_BASE_URL: server.baseUrl('openai-chat'),
  };
  server.reply({ text: 'ok', cost: 0.0123 });

  const { json } = await testApp.cli(['run', 'go', '--json'], { env });
  const limitedArguments = ['run', 'go', '--model', 'openrouter/maker/new', '--max-cost', '0.1'];
  const { code } = await testApp.cli(limitedArguments, { env });

  const [first, second] = server.requests;
  expect([json.usage.cost_usd, code]).toEqual([0.0123, 0]);
  expect(first).toMatchObject({
    model: 'anthropic/claude-sonnet-5.6',
    headers: { authorization: 'Bearer dummy-router-key' },
    body: { session_id: expect.any(String) },
    raw: expect.stringContaining('cache_control'),
  });
  expect(second!.body.max_tokens).toBeCloseTo(9750, -3);
});

test("a route's headers are sent, and a variable in them is a secret", async () => {
  const testApp = await createTestApp({
    protocol: 'anthropic',
    route: HEADER_CONFIG,
    env: { GATEWAY_PASS: 'canary-5521-gate' },
  });
  testApp.model.reply(
    { calls: [{ name: 'shell', input: { command: 'echo "[$GATEWAY_PASS]"' } }] },
    { status: 400, body: { error: { message: 'Unknown token canary-5521-gate.' } } },
  );
  const run = await testApp.send('go', { settings: { mode: 'auto' } });

  expect(testApp.model.requests[0]!.headers).toMatchObject({
    'anthropic-workspace-id': 'wrkspc_1',
    'x-gateway-token': 'Bearer canary-5521-gate',
  });
  expect(testApp.model.requests[1]!.messages.at(-1)!.text).toContain('[]');
  expect(run.error?.message).toContain('Unknown token [key].');
});

test.each([
  [HEADER_CONFIG, 'no_key', 'needs GATEWAY_PASS'],
  ['headers = { Authorization = "Bearer abc" }', 'bad_key', 'does not store credentials'],
])('a route with %s is refused with %s', async (route, code, message) => {
  const testApp = await createTestApp({ route });
  const { json } = await testApp.cli(['run', 'go', '--json']);
  expect([json.error, testApp.model.requests]).toMatchObject([{ code, message: expect.stringContaining(message) }, []]);
});

test('--max-cost limits a long reply from a model whose maximum is unknown', async () => {
  const testApp = await createTestApp({
    protocol: 'openai-chat',
    modelName: 'long',
    route: 'prices = { long = { input = 3, output = 15 } }',
  });
  testApp.model.reply({ text: 'Long.', usage: { output_tokens: 32_000 } });

  const { json } = await testApp.cli(['run', 'go', '--max-cost', '0.07', '--json']);

  expect(json.error.code).toBe('cost_limit');
  expect(json.usage.cost_usd).toBeCloseTo(0.07, 2);
});
