import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createHomeEnv } from '../fixtures.ts';
import { type WebBenchmarkContext, ensureLargeRepository, startServer } from './harness.ts';

const WORD_INTERVAL_MS = 20;

/** Measures the longest gap in a streamed reply while the same server composes 50,000 files with a cold cache. */
export async function benchmarkStreaming({ printRow }: WebBenchmarkContext): Promise<void> {
  const model = createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const word = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'word ' } }] })}\n\n`;
    const timer = setInterval(() => response.write(word), WORD_INTERVAL_MS);
    response.on('close', () => clearInterval(timer));
  }).listen(0, '127.0.0.1');
  await once(model, 'listening');
  const baseUrl = `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`;
  const server = await startServer(ensureLargeRepository(), createHomeEnv('web-streaming', baseUrl));

  const events = (await fetch(`${server.origin}/api/events`, { headers: { cookie: server.cookie } }))
    .body!.pipeThrough(new TextDecoderStream())
    .getReader();
  const waitForNextWord = async (): Promise<void> => {
    while (!(await events.read()).value!.includes('"delta"'));
  };
  await server.request('/runs', { prompt: 'Talk.' });
  await waitForNextWord();
  await server.request('/context/pin', { selectors: ['.'] });

  const workloads = {
    'a preview of 50,000 pinned files': () => server.request('/context', {}),
    'token counts of 10,000 files': () =>
      server.request('/files/weights', { paths: Array.from({ length: 100 }, (_, index) => `part-${index}/`) }),
  };
  for (const [name, startWorkload] of Object.entries(workloads)) {
    const startTime = performance.now();
    const state = { isDone: false };
    const done = startWorkload().finally(() => (state.isDone = true));
    let longestGapMs = 0;
    for (let last = startTime; !state.isDone; last = performance.now()) {
      await waitForNextWord();
      longestGapMs = Math.max(longestGapMs, performance.now() - last);
    }
    await done;
    printRow(
      `Longest gap between words, during ${name}`,
      `${longestGapMs.toFixed(0)} ms in ${((performance.now() - startTime) / 1000).toFixed(1)} s`,
      'no stall',
    );
  }
  await events.cancel();
  await server.stop();
  model.close();
}
