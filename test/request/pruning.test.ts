import { expect, test } from 'vitest';
import { formatEvidence } from '../../src/app/format/run.ts';
import { createToolCall, getCacheBlocks, getLastRequest, getToolResults } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { generateLines } from '../support/frames.ts';
import { CLAUDE, countThinkingBlocks, createFiles, createReadReplies, getEffectiveResults } from './support.ts';

const HOUR_MS = 60 * 60_000;
const isFileText = (text: string): boolean => text.startsWith('<file-');

/** Six large files and then small ones, so that pruning the large results soon pays. */
const UNEVEN_FILES = { ...createFiles(34, 15), ...createFiles(6, 400) };

test('prunes in batches, keeps the newest ten results and reads the cache up to each batch', async () => {
  const testApp = await createTestApp({ files: UNEVEN_FILES });
  testApp.model.reply(...createReadReplies(0, 34));
  const run = await testApp.send('Go.');
  const { requests } = testApp.model;

  const prunings = run.evidence.prunings!;
  expect(prunings.length).toBeGreaterThan(1);
  expect(prunings.length).toBeLessThan(6);
  for (const [index, request] of requests.entries()) {
    expect(getToolResults(request).slice(-10).every(isFileText)).toBe(true);
    const previous = requests[index - 1];
    if (!previous) continue;
    const pruning = prunings.find(({ request: number }) => number === index + 1);
    if (!pruning) expect(request.usage.cache_read_tokens).toBe(previous.usage.input_tokens);
    else expect(previous.usage.input_tokens - request.usage.input_tokens).toBeGreaterThan(pruning.tokens - 400);
  }
  // A later batch still reads the placeholders of the earlier ones from the cache.
  expect(requests[prunings[1]!.request - 1]!.usage.cache_read_tokens).toBeGreaterThan(requests[0]!.usage.input_tokens);
  expect(formatEvidence(run).join('\n')).toMatch(/Pruned \d+ old tool results? before request \d+, which freed about/);
});

test('sends every result of a step with more than ten calls', async () => {
  const testApp = await createTestApp({ files: createFiles(14, 400) });
  testApp.model.reply({ calls: createReadReplies(0, 14).flatMap(({ calls }) => calls!) });
  await testApp.send('Go.');
  expect(getToolResults(getLastRequest(testApp)).filter(isFileText)).toHaveLength(14);
});

test('context.prune = false keeps every result', async () => {
  const files = { ...UNEVEN_FILES, '.waybill/project.toml': '[context]\nprune = false\n' };
  const testApp = await createTestApp({ files });
  testApp.model.reply(...createReadReplies(0, 20));
  await testApp.send('Go.');
  expect(getToolResults(getLastRequest(testApp)).filter(isFileText)).toHaveLength(20);
});

test('a cold cache prunes at once, the preview agrees, and recall returns the same bytes', async () => {
  let now = 1_800_000_000_000;
  const testApp = await createTestApp({ files: createFiles(12), now: () => now });
  testApp.model.reply(...createReadReplies(0, 12));
  const { thread } = await testApp.send('Go.');
  const [original] = getToolResults(getLastRequest(testApp));
  expect(isFileText(original!)).toBe(true);

  now += 2 * HOUR_MS;
  testApp.repo.write({ 'f0.ts': 'changed\n' });
  const { waybill } = await testApp.preview({ thread });
  expect(waybill.reads!.filter(({ pruned }) => pruned).map(({ path }) => path)).toEqual(['f0.ts', 'f1.ts']);
  await testApp.restart();
  testApp.model.reply(
    (request) => ({
      calls: [createToolCall('recall', { id: Number(/id (\d+)/.exec(getToolResults(request)[0]!)![1]) })],
    }),
    { calls: [createToolCall('read', { path: 'f1.ts' }), createToolCall('recall', {})] },
  );
  await testApp.send('Again.', { thread });
  const [recalled, reread, list] = getToolResults(getLastRequest(testApp)).slice(-3);
  expect(recalled).toBe(original);
  expect(reread).toContain(generateLines('f1', 100));
  expect(list).toMatch(/^id \d+: read f0.ts\nid \d+: read f1.ts/);
});

test('with signed reasoning the provider clears the results, and the history is sent unchanged', async () => {
  const testApp = await createTestApp({ files: UNEVEN_FILES, modelName: CLAUDE });
  testApp.model.reply(...createReadReplies(0, 30, { reasoning: 'Next.' }));
  const run = await testApp.send('Go.');
  const { requests } = testApp.model;
  const last = getLastRequest(testApp);

  expect(requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
  expect(countThinkingBlocks(last)).toBe(30);
  expect(getCacheBlocks(last).slice(0, getCacheBlocks(requests[11]!).length)).toEqual(getCacheBlocks(requests[11]!));
  const prunings = run.evidence.prunings!;
  expect(new Set(prunings.map(({ by }) => by))).toEqual(new Set(['provider']));
  const clearedCount = getEffectiveResults(last).filter((text) => !isFileText(text)).length;
  expect(clearedCount).toBeGreaterThanOrEqual(6);
  expect(prunings.reduce((sum, { results }) => sum + results, 0)).toBe(clearedCount);
  for (const [index, { usage }] of requests.entries()) {
    if (index > 0 && !prunings.some(({ request }) => request === index + 1))
      expect(usage.cache_read_tokens).toBe(requests[index - 1]!.usage.input_tokens);
  }
});

test('a provider that rejects clearing is not reported as having cleared anything', async () => {
  const rejection = { type: 'error', error: { message: 'context_management: Extra inputs are not permitted' } };
  const testApp = await createTestApp({
    files: UNEVEN_FILES,
    modelName: CLAUDE,
    server: { intercept: ({ body }) => (body.context_management ? { status: 400, body: rejection } : undefined) },
  });
  testApp.model.reply(...createReadReplies(0, 17, { reasoning: 'Next.' }));
  const run = await testApp.send('Go.');
  expect(run.error).toBeNull();
  expect(testApp.model.requests.filter(({ body }) => body.context_management)).toHaveLength(1);
  expect(run.evidence.prunings!.filter(({ by }) => by === 'provider')).toEqual([]);
});

test.each([{}, { reasoning: 'Next.' }])('keeps a loaded skill and the target of a reference (%o)', async (extra) => {
  let now = 1_800_000_000_000;
  const skill = `---\nname: deploy\ndescription: Deploys.\n---\n${generateLines('skill', 50)}`;
  const files = { ...createFiles(14), '.waybill/skills/deploy/SKILL.md': skill };
  const testApp = await createTestApp({ files, modelName: CLAUDE, now: () => now });
  testApp.model.reply(
    { ...extra, calls: [createToolCall('skill', { name: 'deploy' })] },
    ...createReadReplies(0, 14, extra),
    ...createReadReplies(2, 3, extra),
  );
  const { thread } = await testApp.send('Go.');
  now += 2 * HOUR_MS;
  await testApp.send('Again.', { thread });

  const results = getEffectiveResults(getLastRequest(testApp));
  expect(results.at(-1)).toContain('holds lines 1-100 of "f2.ts"');
  expect(results[0]).toContain(generateLines('skill', 50));
  expect(results.slice(1, 4).map(isFileText)).toEqual([false, false, true]);
});

test('a small window is kept by pruning before any compaction', async () => {
  const testApp = await createTestApp({
    files: createFiles(24, 100),
    protocol: 'ollama',
    route: 'context_tokens = 19000',
  });
  testApp.model.reply(...createReadReplies(0, 24));
  const run = await testApp.send('Go.');
  expect(run.error).toBeNull();
  expect(testApp.model.requests).toHaveLength(25);
  expect(run.evidence.notices.map(({ code }) => code)).not.toContain('compacted');
  expect(Math.max(...testApp.model.requests.map(({ usage }) => usage.input_tokens))).toBeLessThan(19_000 * 0.8);
});

test('a cleared read of a file that becomes withheld is no longer sent, and cannot be recalled', async () => {
  const testApp = await createTestApp({ files: UNEVEN_FILES, modelName: CLAUDE });
  testApp.model.reply(...createReadReplies(0, 18, { reasoning: 'Next.' }));
  const { thread } = await testApp.send('Go.');
  expect(isFileText(getEffectiveResults(getLastRequest(testApp))[0]!)).toBe(false);

  testApp.repo.write({ '.waybill/project.toml': '[context]\nnever_send = ["f0.ts"]\n' });
  testApp.model.reply({ calls: [createToolCall('recall', { id: 3 })] });
  await testApp.send('Again.', { thread });
  expect(getLastRequest(testApp).raw).not.toContain('f0_1 ');
  expect(getToolResults(getLastRequest(testApp)).at(-1)).toContain('No tool result has the id 3');
});
