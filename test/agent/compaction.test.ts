import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { configureThread } from '../../src/app/threads/threads.ts';
import { injectFiles } from '../../src/app/threads/history.ts';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { addNote } from '../../src/app/context/pins/pins.ts';
import { forkThread } from '../../src/app/threads/threads.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { generateLines } from '../support/frames.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { PROTOCOLS, type ReceivedRequest } from '../support/model/server.ts';
import { createToolCall, compactThread, getLastRequest, runToolCalls } from './support.ts';

const isSummaryRequest = (request: ReceivedRequest) => request.text.includes('Write a summary');
const interceptSummaryRequest = (request: ReceivedRequest) =>
  isSummaryRequest(request) ? { text: 'THE SUMMARY' } : undefined;

test.each(PROTOCOLS)(
  'on %s, pins, rules, notes and injections each appear once after two compactions',
  async (protocol) => {
    const files = {
      'pin.ts': 'THE PIN',
      'AGENTS.md': 'THE RULE',
      'shot.txt': 'THE INJECTION',
      'log.txt': 'THE ATTACHMENT',
    };
    const testApp = await createTestApp({
      files,
      protocol,
      modelName: MODELS[protocol],
      route: 'context_tokens = 100000',
    });
    addNote(testApp.app, { location: testApp.location }, 'THE NOTE');
    const { thread } = await testApp.send('FIRST PROMPT', { pins: ['pin.ts'], attachments: [{ path: 'log.txt' }] });
    await injectFiles(testApp.app, testApp.location, thread, ['shot.txt']);
    expect((await compactThread(testApp, thread, '.')).status).toBe('completed');
    await testApp.send('SECOND PROMPT', { thread });
    await compactThread(testApp, thread, '.');
    const run = await testApp.send('Third.', { thread });

    const { text } = getLastRequest(testApp);
    expect(
      ['THE PIN', 'THE RULE', 'THE NOTE', 'THE INJECTION'].map((marker) => countOccurrences(text, marker)),
    ).toEqual([1, 1, 1, 1]);
    expect(text).not.toMatch(/PROMPT|THE ATTACHMENT/);
    expect(run.waybill.carried).toEqual([]);
    expect(testApp.model.requests.filter((request) => request.refused || request.raw.includes('/compact'))).toEqual([]);
  },
);

test('the summary request and the request after it both read the context from the cache', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': generateLines('a', 1000) } });
  const { thread } = await testApp.send('Go.', { pins: ['a.ts'] });
  await compactThread(testApp, thread, 'THE SUMMARY');
  await testApp.send('On.', { thread });

  const [first, summary, next] = testApp.model.requests.map((request) => request.usage);
  expect(summary?.cache_read_tokens).toBe(first?.input_tokens);
  expect(next?.cache_read_tokens).toBeGreaterThan(first!.input_tokens * 0.98);
});

test('the request after a compaction is the same after a restart', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': 'A' } });
  const { thread } = await testApp.send('Go.', { pins: ['a.ts'] });
  await compactThread(testApp, thread, 'THE SUMMARY');
  const forkedThread = await forkThread(testApp.app, testApp.location, thread);
  await testApp.send('On.', { thread: forkedThread.id });
  await testApp.restart();
  await testApp.send('On.', { thread });

  expect(getLastRequest(testApp).text).toContain('THE SUMMARY');
  expect(getLastRequest(testApp).raw).toBe(testApp.model.requests.at(-2)?.raw);
});

test('a file that was read before a compaction is returned when it is read again', async () => {
  const testApp = await createTestApp({ files: { 'tax.ts': 'TAX RATES' } });
  const { thread } = await runToolCalls(testApp, [createToolCall('read', { path: 'tax.ts' })]);
  await compactThread(testApp, thread, '.');

  expect((await runToolCalls(testApp, [createToolCall('read', { path: 'tax.ts' })], { thread })).results[0]).toContain(
    'TAX RATES',
  );
});

test('a dropped file is not in the summary request', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': 'DROPPED' } });
  const { thread } = await testApp.send('Go.', { pins: ['a.ts'] });
  await dropSelected(testApp.app, { location: testApp.location, thread }, ['a.ts']);
  await compactThread(testApp, thread, '.');

  expect(getLastRequest(testApp).text).not.toContain('DROPPED');
});

test.each([
  ['known', 'context_tokens = 16000', 0],
  ['unknown', '', 1],
])(
  'a long run is compacted between steps when the context window is %s, and keeps its prompt and admitted content',
  async (_, route, overflowCount) => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const files = {
      'pin.ts': 'ADMITTED\n',
      ...Object.fromEntries(names.map((name) => [name, generateLines(name, 300)])),
    };
    const testApp = await createTestApp({
      files,
      route,
      server: { window: 16_000, intercept: interceptSummaryRequest },
    });
    testApp.model.reply(
      { calls: [createToolCall('shell', { command: 'echo LATER> pin.ts' })] },
      ...names.map((path) => ({ reasoning: 'Hm.', calls: [createToolCall('read', { path })] })),
    );
    const run = await testApp.send('THE PROMPT', { pins: ['pin.ts'], settings: { mode: 'auto' } });

    expect(run).toMatchObject({ status: 'completed', text: 'ok' });
    expect(run.evidence.notices.map((notice) => notice.code)).toContain('compacted');
    expect(testApp.model.requests.filter((request) => request.refused && !isSummaryRequest(request))).toHaveLength(
      overflowCount,
    );
    const { text } = getLastRequest(testApp);
    expect(text).toMatch(/ADMITTED[^]*THE SUMMARY[^]*Changed on disk[^\n]*pin\.ts[^]*THE PROMPT/);
    expect([countOccurrences(text, 'ADMITTED'), countOccurrences(text, 'THE PROMPT')]).toEqual([1, 1]);
  },
);

test('a history several times the context window is summarized in chunks, with nothing omitted', async () => {
  const testApp = await createTestApp({ server: { intercept: interceptSummaryRequest } });
  const { thread } = await testApp.send(`START ${'filler '.repeat(8000)} MIDDLE ${'filler '.repeat(8000)} END`);
  const smallRouteConfig = `[routes.small]\nprotocol = "anthropic"\nbase_url = "${testApp.model.baseUrl('anthropic')}"\ncontext_tokens = 8000\n`;
  appendFileSync(`${testApp.home}/config.toml`, smallRouteConfig);
  await configureThread(testApp.app, testApp.location, thread, { model: 'small/test-model' });
  await compactThread(testApp, thread);
  const run = await testApp.send('On.', { thread });

  const later = testApp.model.requests.slice(1);
  expect(run.status).toBe('completed');
  expect(Math.max(...later.map((request) => request.usage.input_tokens))).toBeLessThan(8000);
  expect(later.map((request) => request.text).join()).toMatch(/START[^]*MIDDLE[^]*END/);
  expect(getLastRequest(testApp).text).toMatch(/THE SUMMARY[^]*On\.$/);
});

test('a failed compaction preserves the history', async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('KEEP ME');
  testApp.model.reply({ text: ' ' }, { text: ' ' });
  expect((await compactThread(testApp, thread)).error?.code).toBe('empty_summary');
  await testApp.send('On.', { thread });

  expect(getLastRequest(testApp).text).toContain('KEEP ME');
});

test('an overflow that compaction cannot resolve fails the run with a remedy', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': generateLines('a', 2000) }, server: { window: 8000 } });
  const run = await testApp.send('Go.', { pins: ['a.ts'] });

  expect(run.error).toMatchObject({ code: 'context_overflow', remedy: expect.stringContaining('/drop') });
  expect(testApp.model.requests).toHaveLength(1);
});
