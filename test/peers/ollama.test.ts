// Tests against a real Ollama, which by default silently truncates a long request to 4,096 tokens.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { EMPTY_USAGE } from '../../src/contracts/model.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { createTestApp } from '../support/app.ts';
import { createProviderFixture, createUserMessage } from '../support/model/provider-fixture.ts';
import { installCondaPeer } from './install.ts';
import { waitForStderrMatch } from './wait-for-stderr.ts';
import { buildTinyModel } from './tiny-model.ts';

/** Ollama assumes that a model supports tools if its template renders them. */
const TEMPLATE = `{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;
const TEXT = 'A line of the plan, with some words in it.\n'.repeat(150);

let directory: string;
let server: ChildProcess;
let origin: string;

beforeAll(async () => {
  directory = mkdtempSync(join(tmpdir(), 'waybill-ollama-'));
  server = spawn(join(installCondaPeer('ollama', 'ollama=*=cpu*'), 'ollama'), ['serve'], {
    env: { HOME: directory, OLLAMA_HOST: '127.0.0.1:0', OLLAMA_NO_CLOUD: '1' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  origin = `http://${await waitForStderrMatch(server, /Listening on (127\.0\.0\.1:\d+)/)}`;

  const model = buildTinyModel();
  await fetch(`${origin}/api/blobs/${computeDigest(model)}`, { method: 'POST', body: new Uint8Array(model) });
  const createRequest = {
    model: 'tiny',
    files: { 'tiny.gguf': computeDigest(model) },
    template: TEMPLATE,
    stream: false,
  };
  const created = await fetch(`${origin}/api/create`, { method: 'POST', body: JSON.stringify(createRequest) });
  expect(await created.json()).toEqual({ status: 'success' });
});

afterAll(async () => {
  if (server?.kill()) await once(server, 'exit');
  rmSync(directory, { recursive: true, force: true });
});

test('a request larger than the default context window is not truncated, with an automatically selected model', async () => {
  const config = '[routes.ollama]\nmax_output_tokens = 8\n';
  const testApp = await createTestApp({
    files: { 'plan.md': TEXT },
    env: { OLLAMA_HOST: origin, PATH: '/usr/bin:/bin' },
  });
  writeFileSync(join(testApp.home, 'config.toml'), config);

  const run = await testApp.send('First.', { pins: ['plan.md'] });

  expect(run).toMatchObject({ error: null, model: 'ollama/tiny:latest', text: expect.stringMatching(/^[a-z]{8}$/) });
  expect(run.usage.input_tokens).toBeGreaterThan(TEXT.length + 3000);
  expect(run.evidence.notices.map(({ code }) => code)).toEqual(['reply_cut']);
});

test('tool calls and results are rendered, and an overflow and an unknown model are reported', async () => {
  const route = { base_url: origin, max_output_tokens: 8, context_tokens: 4096 };
  const { send, toHistoryMessages } = await createProviderFixture('ollama', { model: 'tiny', probe: true, route });
  const input = JSON.stringify({ path: 'p'.repeat(1000) });
  const step = toHistoryMessages({
    parts: [{ type: 'call', id: 'a', name: 'read', input }],
    stop: 'tool_calls',
    usage: EMPTY_USAGE,
  });

  expect((await send([createUserMessage('Read.'), ...step])).usage.input_tokens).toBeGreaterThan(2000);
  await expect(send([createUserMessage('x'.repeat(5000))])).rejects.toMatchObject({ code: 'context_overflow' });
  const unknownModelFixture = await createProviderFixture('ollama', { model: 'absent', probe: true, route });
  await expect(unknownModelFixture.send([createUserMessage('Go.')])).rejects.toMatchObject({ code: 'unknown_model' });
});

test.each(['openai-chat', 'openai-responses', 'anthropic'] as const)(
  'over %s, a request that Ollama would truncate is not sent',
  async (protocol) => {
    const route = { base_url: protocol === 'anthropic' ? origin : `${origin}/v1`, max_output_tokens: 8 };
    const { send } = await createProviderFixture(protocol, { model: 'tiny', probe: true, route });

    expect((await send([createUserMessage('Go.')])).parts).toMatchObject([
      { type: 'text', text: expect.stringMatching(/^[a-z]{8}$/) },
    ]);
    await expect(send([createUserMessage(TEXT)], { tokens: 40_000 })).rejects.toMatchObject({
      code: 'context_overflow',
    });
  },
);
