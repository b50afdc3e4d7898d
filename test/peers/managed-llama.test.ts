import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { stopManagedServer } from '../../src/app/project/managed-routes.ts';
import { isProcessAlive } from '../../src/process/spawn.ts';
import { createTestApp } from '../support/app.ts';
import { findFreePort } from '../support/ports.ts';
import { createTempDirectory } from '../support/repo.ts';
import { installCondaPeer } from './install.ts';
import { buildTinyModel } from './tiny-model.ts';

let program: string;
beforeAll(() => void (program = join(installCondaPeer('llama', 'llama.cpp=*=cpu*'), 'llama-server')));

test('a run starts a real llama-server, the next run hits its cache, and route stop terminates it', async () => {
  const [port, weights] = [await findFreePort(), join(createTempDirectory(), 'tiny.gguf')];
  writeFileSync(weights, buildTinyModel());
  const options = `--host 127.0.0.1 --port ${port} -c 32768 -np 1 -t 1 --offline --no-ui`;
  const origin = `http://127.0.0.1:${port}`;
  const config = `[routes.llama]
    protocol = "openai-chat"
    base_url = "${origin}/v1"
    health_url = "${origin}/health"
    command = ${JSON.stringify([program, '-m', weights, ...options.split(' ')])}
    max_output_tokens = 8`;
  const testApp = await createTestApp({ config });
  onTestFinished(async () => void (await stopManagedServer(testApp.app, 'llama')));
  const runWaybill = async (...args: string[]) => (await testApp.cli([...args, '--json'])).json;

  const first = await runWaybill('run', 'First.', '--model', 'llama/tiny');
  const { state, pid } = await runWaybill('route', 'start', 'llama');
  const second = await runWaybill('run', 'Second.', '--thread', first.thread);
  expect([first, second]).toMatchObject(
    Array(2).fill({ status: 'completed', text: expect.stringMatching(/^[a-z]{8}$/) }),
  );
  expect([state, first.waybill.budget.limit_tokens]).toEqual(['reused', Math.floor(32_768 * 0.6)]);
  expect(second.usage.cache_read_tokens).toBeGreaterThanOrEqual(first.usage.input_tokens * 0.95);

  expect(await runWaybill('route', 'stop', 'llama')).toMatchObject({ stopped: true, pid });
  expect(isProcessAlive(pid)).toBe(false);
  await expect(fetch(`${origin}/health`)).rejects.toThrow('fetch failed');
  expect(testApp.model.requests).toEqual([]);
});
