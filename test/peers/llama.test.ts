// Tests against a real llama-server, whose prompt cache is exact: it reports how much of each request matched the
// previous one.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { ModelMessage } from '../../src/contracts/model.ts';
import { createTestApp } from '../support/app.ts';
import { createProviderFixture, createUserMessage } from '../support/model/provider-fixture.ts';
import { installCondaPeer } from './install.ts';
import { waitForStderrMatch } from './wait-for-stderr.ts';
import { buildTinyModel } from './tiny-model.ts';

const CONTEXT_WINDOW_TOKENS = 32_768;
const FILES = Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.txt`, `${name.repeat(39)}\n`.repeat(40)]));

let directory: string;
let server: ChildProcess;
let origin: string;

beforeAll(async () => {
  const program = join(installCondaPeer('llama', 'llama.cpp=*=cpu*'), 'llama-server');
  directory = mkdtempSync(join(tmpdir(), 'waybill-llama-'));
  writeFileSync(join(directory, 'tiny.gguf'), buildTinyModel());
  // With one slot and no cache in host memory, a hit depends on the previous request alone.
  const options = `-m tiny.gguf --host 127.0.0.1 --port 0 -c ${CONTEXT_WINDOW_TOKENS} -np 1 -t 1 --cache-ram 0 --offline --no-ui`;
  server = spawn(program, options.split(' '), {
    cwd: directory,
    env: { HOME: directory },
    stdio: ['ignore', 'ignore', 'pipe'],
  });

  origin = await waitForStderrMatch(server, /listening on (http:\/\/127\.0\.0\.1:\d+)\s/);
});

afterAll(async () => {
  if (server?.kill()) await once(server, 'exit');
  rmSync(directory, { recursive: true, force: true });
});

describe.each(['openai-chat', 'anthropic', 'openai-responses'] as const)('%s', (protocol) => {
  const getBaseUrl = () => (protocol === 'anthropic' ? origin : `${origin}/v1`);

  test('an unchanged follow-up reads the previous prompt from the cache, also in a new process', async () => {
    const config = `[routes.llama]\nprotocol = "${protocol}"\nbase_url = "${getBaseUrl()}"\nmax_output_tokens = 8\n`;
    const testApp = await createTestApp({ files: FILES, config });

    const first = await testApp.send('First.', { pins: Object.keys(FILES), settings: { model: 'llama/tiny' } });
    const second = await testApp.send('Second.', { thread: first.thread });
    const third = (await testApp.cli(['run', 'Third.', '--thread', first.thread, '--json'])).json;
    const preview = (await testApp.cli(['context', '--thread', first.thread, '--json'])).json;

    expect([first, second, third]).toMatchObject(
      Array(3).fill({ status: 'completed', text: expect.stringMatching(/^[a-z]{8}$/) }),
    );
    expect(first.usage.input_tokens).toBeGreaterThan(Object.values(FILES).join('').length);
    expect(second.usage.cache_read_tokens).toBeGreaterThanOrEqual(first.usage.input_tokens! * 0.95);
    expect(third.usage.cache_read_tokens).toBeGreaterThanOrEqual(second.usage.input_tokens! * 0.95);
    expect(third.usage.cost_usd).toBeNull();
    expect([first.waybill.budget.limit_tokens, preview.budget.limit_tokens]).toEqual(
      Array(2).fill(Math.floor(CONTEXT_WINDOW_TOKENS * 0.6)),
    );
  });

  test("accepts another model's tool calls and results, and reports an overflow", async () => {
    const { send } = await createProviderFixture(protocol, {
      probe: true,
      route: { base_url: getBaseUrl(), max_output_tokens: 8 },
    });
    const calls = ['{"path":"a"}', '{"path":'].map((input, id) => ({
      type: 'call' as const,
      id: `x:${id}`,
      name: 'read',
      input,
    }));
    const history: ModelMessage[] = [
      createUserMessage('Read.'),
      {
        role: 'assistant',
        origin: { protocol: 'gemini', model: 'other' },
        parts: [{ type: 'text', text: 'Reading.' }, ...calls],
      },
      {
        role: 'tool',
        results: calls.map(({ id }) => ({ call: id, name: 'read', text: 'r'.repeat(1000), failed: false })),
      },
      createUserMessage('Go on.'),
    ];

    expect((await send(history)).usage.input_tokens).toBeGreaterThan(2000);
    await expect(send([createUserMessage('x'.repeat(CONTEXT_WINDOW_TOKENS + 1))])).rejects.toMatchObject({
      code: 'context_overflow',
    });
  });
});
