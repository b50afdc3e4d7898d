import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestApp, countOccurrences } from '../support/app.ts';

const LARGE_TEXT = Array.from({ length: 3000 }, (_, line) => `Line ${line} of the manual.\n`).join('');
const GEMINI = {
  protocol: 'gemini',
  modelName: 'gemini-3.8-flash',
  files: { 'manual.md': LARGE_TEXT, 'small.md': 'SMALL-CANARY\n' },
  route: 'prices = { "gemini-3.8-flash" = { input = 1, output = 0, cache_read = 0.1 } }',
} as const;

test('separate processes share one cache, replace it after a drop, and delete it with the thread', async () => {
  const { model, cli } = await createTestApp(GEMINI);
  const first = (await cli(['run', 'One.', '--pin', 'manual.md', '--pin', 'small.md', '--json'])).json;
  const { thread } = first;
  const second = (await cli(['run', 'Two.', '--thread', thread, '--json'])).json;
  const preview = (await cli(['context', '--thread', thread, '--json'])).json;

  const [name] = model.caches.keys();
  expect(model.requests.map(({ body }) => body.cachedContent)).toEqual([name, name]);
  for (const { raw, text } of model.requests)
    expect([countOccurrences(raw, 'of the manual'), countOccurrences(text, LARGE_TEXT)]).toEqual([0, 1]);
  expect(preview.items.map((item: { cache: string }) => item.cache)).toEqual(['cached', 'cached']);
  expect(first.usage.cache_write_tokens).toBe(second.usage.cache_read_tokens);
  expect(first.usage.cost_usd).toBeGreaterThan(second.usage.cost_usd * 5);

  await cli(['drop', 'small.md', '--thread', thread]);
  await cli(['run', 'Three.', '--thread', thread]);
  expect([...model.caches.keys()]).toEqual([expect.not.stringMatching(name!)]);
  expect(model.requests[2]!.text).not.toContain('SMALL-CANARY');

  expect((await cli(['thread', 'delete', thread])).code).toBe(0);
  expect(model.caches.size).toBe(0);
});

test('a patch follows the cache, and an expired or deleted cache is recreated', async () => {
  let now = 1_800_000_000_000;
  const testApp = await createTestApp({ ...GEMINI, now: () => now });
  const countCacheCreations = () => testApp.model.otherRequests.filter(({ method }) => method === 'POST').length;
  const { thread } = await testApp.send('One.', { pins: ['manual.md'] });

  writeFileSync(join(testApp.repo.root, 'manual.md'), LARGE_TEXT.replace('Line 7 of', 'EDITED line of'));
  const patched = await testApp.send('Two.', { thread });
  expect([patched.waybill.items[0]!.delivery, countCacheCreations()]).toEqual(['patched', 1]);
  expect(testApp.model.requests[1]!.raw).toContain('+EDITED line of');

  now += 6 * 60_000;
  expect((await testApp.preview({ thread })).waybill.items[0]!.cache).not.toBe('cached');
  expect([(await testApp.send('Three.', { thread })).status, countCacheCreations()]).toEqual(['completed', 2]);

  testApp.model.caches.clear();
  expect([(await testApp.send('Four.', { thread })).status, countCacheCreations()]).toEqual(['completed', 3]);
});

test('with explicit_cache = "always", a file that is pinned after a small first run gets a cache', async () => {
  const testApp = await createTestApp({ ...GEMINI, route: 'explicit_cache = "always"' });
  const { thread } = await testApp.send('One.', { pins: ['small.md'] });
  await testApp.send('Two.', { thread, pins: ['manual.md'] });

  const { body, raw, text } = testApp.model.requests[1]!;
  expect(body.cachedContent).toBe([...testApp.model.caches.keys()][0] ?? 'a cache');
  expect([countOccurrences(raw, 'of the manual'), countOccurrences(text, LARGE_TEXT)]).toEqual([0, 1]);
});
