import { expect, test } from 'vitest';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { getPayloadContent } from '../../src/app/context/preview.ts';
import { listThreadRequests } from '../../src/app/context/request-view.ts';
import { formatRuns } from '../../src/app/format/run.ts';
import { formatPreview, formatWaybillSummary } from '../../src/app/format/waybill.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { decodeUtf8 } from '../../src/util/utf8.ts';
import { compactThread, createToolCall, getLastRequest, PRICED_ROUTE_CONFIG, runToolCalls } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { generateLines, parseFrames } from '../support/frames.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { createFiles, loadShownWaybill } from './support.ts';

test('context shows what tools read, for any request of a run, after the thread has moved on', async () => {
  const files = createFiles(2);
  const testApp = await createTestApp({ files, route: 'context_tokens = 100000' });
  const { thread } = await runToolCalls(testApp, [
    createToolCall('read', { path: 'f0.ts' }),
    createToolCall('read', { path: 'f1.ts', offset: 5, limit: 3 }),
    createToolCall('search', { pattern: 'f1_50 ' }),
  ]);
  const reported = getLastRequest(testApp).usage.input_tokens;
  await compactThread(testApp, thread, 'Summary.');
  testApp.repo.write({ 'f0.ts': 'changed\n' });

  const runContext = (...args: string[]) => testApp.cli(['context', '--run', '1', ...args]);
  const [last, second, shown, absent, unknown, text] = await Promise.all([
    runContext('--json'),
    runContext('--request', '2', '--json'),
    runContext('--show', 'f0.ts'),
    runContext('--request', '2', '--show', 'f1.ts'),
    runContext('--request', '9'),
    runContext(),
  ]);
  expect(last.json.reads).toMatchObject([
    { path: 'f0.ts', lines: [[1, 100]], source_digest: computeDigest(files['f0.ts']!), tool: 'read', pruned: false },
    { path: 'f1.ts', lines: [[5, 7]], tool: 'read' },
    { path: 'f1.ts', lines: [[50, 50]], tool: 'search' },
  ]);
  expect(last.json.request).toMatchObject({ number: 4, count: 4, window_tokens: 100_000, reported_tokens: reported });
  expect(second.json.reads).toHaveLength(1);
  expect(shown.stdout).toBe(files['f0.ts']);
  expect(absent.stderr).toContain('f1.ts is not in this context');
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining('no request 9: it recorded 4 requests')]);
  expect(text.stdout).toMatch(/read .* f1\.ts:5-7\n[^]*Request 4 of 4: about .* of the 100k window/);

  await testApp.send('Next.', { thread });
  expect(listThreadRequests(testApp.app, thread).map(({ kind }) => kind)).toEqual([
    ...Array(4).fill('step'),
    'summary',
    'step',
  ]);
  expect(listThreadRequests(testApp.app, thread).flatMap(({ changes }) => changes)).toEqual([
    { type: 'compacted', count: 8 },
  ]);
});

test('a failed edit lists the line that its error quotes', async () => {
  const testApp = await createTestApp({ files: createFiles(1) });
  const edit = { path: 'f0.ts', old: 'export const f0_7 =  compute(6);', new: '' };
  const run = await runToolCalls(testApp, [createToolCall('edit', edit)]);
  expect(run.results[0]).toContain('the file has "export const f0_7 = compute(6);"');
  expect((await loadShownWaybill(testApp, run)).reads).toMatchObject([
    { path: 'f0.ts', lines: [[7, 7]], tool: 'edit' },
  ]);
});

test("a new thread's preview gives the size of its first request", async () => {
  const testApp = await createTestApp({ files: createFiles(1) });
  const draft = { prompt: 'Explain it.', pins: ['f0.ts'] };
  const { waybill } = await testApp.preview(draft);
  const run = await testApp.send(draft.prompt, draft);
  expect(waybill.request!.context_tokens).toBeGreaterThanOrEqual(waybill.budget.used_tokens);
  expect((await loadShownWaybill(testApp, run)).request).toMatchObject(waybill.request!);
});

test('a carried attachment is in the total and the payload view, and can be dropped', async () => {
  const testApp = await createTestApp({ files: { 'README.md': 'CARRIED-TEXT\n' } });
  const { thread } = await testApp.send('Explain @README.md');
  const preview = await testApp.preview({ thread });
  expect(formatWaybillSummary(preview.waybill)).toMatch(/1 carried \(\d+ more tokens\)/);
  expect(parseFrames(decodeUtf8(await getPayloadContent(preview, testApp.location)))).toMatchObject([
    { path: 'README.md' },
  ]);
  expect(decodeUtf8(await getPayloadContent(preview, testApp.location, 'README.md'))).toBe('CARRIED-TEXT\n');

  await dropSelected(testApp.app, { location: testApp.location, thread }, ['README.md']);
  expect((await testApp.preview({ thread })).waybill.carried).toEqual([]);
  await testApp.send('Next.', { thread });
  expect(getLastRequest(testApp).text).not.toContain('CARRIED-TEXT');
});

test('the preview of a patched file gives the patch, and only files in the explicit cache are cached', async () => {
  const files = createFiles(2, 900);
  const route = 'context_tokens = 1000000\nexplicit_cache = "always"';
  const testApp = await createTestApp({ files, protocol: 'gemini', modelName: MODELS.gemini, route });
  const { thread } = await testApp.send('One.', { pins: Object.keys(files) });
  const getStates = async () => (await testApp.preview({ thread })).waybill.items.map(({ cache }) => cache);
  testApp.repo.write({ 'f1.ts': `${files['f1.ts']}added\n` });

  const patch = await getPayloadContent(await testApp.preview({ thread }), testApp.location, 'f1.ts', { patch: true });
  expect(await getStates()).toEqual(['cached', 'cold']);
  await testApp.send('Two.', { thread });
  expect(parseFrames(getLastRequest(testApp).text).at(-1)).toMatchObject({ isPatch: true, body: decodeUtf8(patch) });
  expect(await getStates()).toEqual(['cached', 'cold']);

  testApp.repo.write({ 'f1.ts': generateLines('other', 900) });
  expect(await getStates()).toEqual(['cached', 'cold']);
});

test('a large selection is summarized unless all items are requested', async () => {
  const files = { ...createFiles(300, 3), 'pinned.md': 'x\n', '.waybill/project.toml': 'tracked_files = ["*.ts"]\n' };
  const testApp = await createTestApp({ files });
  const preview = await testApp.preview({ pins: ['pinned.md'], settings: { budget: 4000 } });
  const lines = formatPreview(preview);
  expect(lines.length).toBeLessThan(60);
  expect(lines.join('\n')).toMatch(/pinned\.md[^]*more omitted \(over_budget\)[^]*--all/);
  expect(formatPreview(preview, { all: true }).filter((line) => /^ +file /.test(line))).toHaveLength(301);
});

test('a thread with an unpriced run costs at least the known sum', async () => {
  const testApp = await createTestApp({ route: PRICED_ROUTE_CONFIG });
  const priced = await testApp.send('One.');
  const unpriced = await testApp.send('Two.', { thread: priced.thread, settings: { model: 'fake/other' } });
  expect(formatRuns([priced, unpriced]).at(-1)).toContain(`cost at least $${priced.usage.cost_usd!.toFixed(2)}`);
});

test('an unchanged item is not called cold when the provider reports no cache writes', async () => {
  const testApp = await createTestApp({ protocol: 'openai-chat', files: createFiles(1, 400) });
  const { thread } = await testApp.send('Go.', { pins: ['f0.ts'] });
  const getCacheState = async () => (await testApp.preview({ thread })).waybill.items[0]!.cache;
  expect(await getCacheState()).toBe('unknown');
  await testApp.send('Again.', { thread });
  expect(await getCacheState()).toBe('likely');
});
