import { expect, test } from 'vitest';
import { clearThreadHistory, injectFiles, undoThreadRun } from '../../src/app/threads/history.ts';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { forkThread } from '../../src/app/threads/threads.ts';
import type { Waybill } from '../../src/contracts/waybill.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { parseFileBodies, generateLines } from '../support/frames.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { createToolCall, getLastRequest, getCacheBlocks, PRICED_ROUTE_CONFIG, runToolCalls } from './support.ts';

const files = { 'a.ts': generateLines('a', 1000), 'b.ts': generateLines('b', 1000), 'c.ts': generateLines('c', 1000) };
const pins = Object.keys(files);
const editedB = files['b.ts'].replace('compute(500)', 'EDITED');
const getDeliveryStates = ({ items }: Waybill) => items.map((item) => `${item.delivery} ${item.cache}`);

test('requests across a restart differ only in appended blocks and cache markers', async () => {
  const testApp = await createTestApp({ files });
  testApp.model.reply({ reasoning: 'Hm.', text: 'One.' }, { reasoning: 'So.', text: 'Two.' });
  const { thread } = await testApp.send('First.', { pins });
  await testApp.send('Second.', { thread });
  await testApp.restart();
  const third = await testApp.send('Third.', { thread });

  const [, before, after] = testApp.model.requests;
  expect(getCacheBlocks(after!).slice(0, getCacheBlocks(before!).length)).toEqual(getCacheBlocks(before!));
  expect(after?.usage.cache_read_tokens).toBe(before?.usage.input_tokens);
  expect(third.evidence.rebuild).toBeNull();
  expect(getDeliveryStates(third.waybill)).toEqual(Array(3).fill('held likely'));
});

test('sends an edit as a patch, as previewed, and reports and rebuilds an expired cache', async () => {
  let now = 1_800_000_000_000;
  const testApp = await createTestApp({ files, now: () => now, route: PRICED_ROUTE_CONFIG });
  const { thread } = await testApp.send('First.', { pins });
  testApp.repo.write({ 'b.ts': editedB });

  const expected = ['held likely', 'patched cold', 'held likely'];
  expect(getDeliveryStates((await testApp.preview({ thread })).waybill)).toEqual(expected);
  expect(getDeliveryStates((await testApp.send('Second.', { thread })).waybill)).toEqual(expected);
  expect(getLastRequest(testApp).usage.cache_write_tokens).toBeLessThan(150);

  now += 301_000;
  expect((await testApp.preview({ thread })).coldTokens).toBeGreaterThan(20_000);
  const cold = await testApp.send('Third.', { thread });
  expect(cold.evidence.notices).toMatchObject([{ code: 'cache_cold', message: expect.stringContaining('$') }]);
  expect(cold.evidence.rebuild?.item).toBe('b.ts');
  expect(getLastRequest(testApp).text).not.toContain('compute(500);\nexport const b_502');
  expect(Object.keys(parseFileBodies(getLastRequest(testApp).text))).toEqual(['a.ts', 'c.ts', 'b.ts']);
});

test('reports a drop as the rebuild cause and still reads the preceding prefix from the cache', async () => {
  const testApp = await createTestApp({ files });
  const { thread } = await testApp.send('First.', { pins });
  await dropSelected(testApp.app, { location: testApp.location, thread }, ['c.ts']);
  const run = await testApp.send('Second.', { thread });

  expect(run.evidence.rebuild?.item).toBe('c.ts');
  expect(getLastRequest(testApp).text).not.toContain('c_1 ');
  expect(getLastRequest(testApp).usage.cache_write_tokens).toBeLessThan(150);
});

test('undo, fork and forget keep the cached context', async () => {
  const testApp = await createTestApp({ files });
  testApp.model.reply({ reasoning: 'Hm.', text: 'One.' }, { reasoning: 'So.', text: 'Two.' });
  const first = await testApp.send('First.', { pins });
  const { thread } = first;
  await testApp.send('Second.', { thread });
  await testApp.send('In a fork.', { thread: (await forkThread(testApp.app, testApp.location, thread, first)).id });
  undoThreadRun(testApp.app, testApp.location, thread);
  await testApp.send('Instead.', { thread });
  clearThreadHistory(testApp.app, testApp.location, thread);
  await testApp.send('Afresh.', { thread });

  const later = testApp.model.requests.slice(2);
  expect(later.map((request) => request.text.match(/First|Second/g))).toEqual([['First'], ['First'], null]);
  for (const request of later) expect(request.usage.cache_write_tokens).toBeLessThan(100);
});

test('an injection is sent at its message, is superseded by a pin, and is restored when the pin is dropped', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'AS IT WAS' } });
  const { thread } = await testApp.send('First.');
  await injectFiles(testApp.app, testApp.location, thread, ['a.txt']);
  testApp.repo.write({ 'a.txt': 'AS IT IS' });
  await testApp.send('Second.', { thread });
  expect(getLastRequest(testApp).text).toMatch(/First\.[^]*AS IT WAS[^]*injected[^]*Second\./);

  await addPins(testApp.app, { location: testApp.location }, ['a.txt']);
  await testApp.send('Third.', { thread });
  expect(parseFileBodies(getLastRequest(testApp).text)).toEqual({ 'a.txt': ['AS IT IS'] });

  await dropSelected(testApp.app, { location: testApp.location }, ['a.txt']);
  await testApp.send('Fourth.', { thread });
  expect(parseFileBodies(getLastRequest(testApp).text)).toEqual({ 'a.txt': ['AS IT WAS'] });
  expect(getLastRequest(testApp).text).toMatch(/First\.[^]*AS IT WAS[^]*Second\./);
});

test('a file newly matched by never_send is removed from the next request, whether pinned, attached or read', async () => {
  const testApp = await createTestApp({
    files: { 'x/pin': 'SECRET 1', 'x/attached': 'SECRET 2', 'x/read': 'SECRET 3' },
  });
  const draft = { pins: ['x/pin'], attachments: [{ path: 'x/attached' }] };
  const { thread } = await runToolCalls(
    testApp,
    [
      createToolCall('read', { path: 'x/read' }),
      createToolCall('search', { pattern: '3$' }),
      createToolCall('edit', { path: './x/read', old: 'SECRET 3', new: '4' }),
    ],
    draft,
  );
  expect(countOccurrences(getLastRequest(testApp).raw, 'SECRET')).toBe(5);

  testApp.repo.write({ '.waybill/project.toml': '[context]\nnever_send = ["x/**"]\n' });
  await testApp.send('On.', { thread });
  const later = await testApp.send('And on.', { thread });
  const exported = await testApp.cli(['thread', 'export', thread, '--json']);
  for (const text of [...testApp.model.requests.slice(-2).map(({ raw }) => raw), exported.stdout])
    expect(text).not.toContain('SECRET');
  expect([later.status, later.evidence.rebuild, exported.code]).toEqual(['completed', null, 0]);
});

test('notifies the model when a file attached to an earlier message has changed', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'OLD', 'b.txt': 'SAME' } });
  const { thread } = await testApp.send('Check @a.txt and @b.txt');
  testApp.repo.write({ 'a.txt': 'NEW' });
  await testApp.send('Check again.', { thread });
  await testApp.send('And again.', { thread });

  expect(getLastRequest(testApp).text.match(/Changed on disk.*"\./g)).toEqual([
    'Changed on disk since the copy in context was taken: "a.txt".',
  ]);
});

test('a pinned file that is also a requested skill is sent once, in that run and the next', async () => {
  const path = '.agents/skills/tidy/SKILL.md';
  const testApp = await createTestApp({
    files: { ...files, [path]: '---\nname: tidy\ndescription: Tidies.\n---\nTIDY STEPS\n' },
  });
  const { thread } = await testApp.send('First.', { pins: [...pins, path], skills: ['tidy'] });
  await testApp.send('Second.', { thread });

  expect(testApp.model.requests.map(({ text }) => countOccurrences(text, 'TIDY STEPS'))).toEqual([1, 1]);
});

test('on Gemini, patches follow the explicit cache, and a rebuild replaces it', async () => {
  const testApp = await createTestApp({
    files,
    protocol: 'gemini',
    modelName: MODELS.gemini,
    route: 'explicit_cache = "always"',
  });
  const { thread } = await testApp.send('First.', { pins });
  const created = [...testApp.model.caches.keys()];
  testApp.repo.write({ 'b.ts': editedB });

  expect(getDeliveryStates((await testApp.send('Second.', { thread })).waybill)).toEqual([
    'held cached',
    'patched cold',
    'held cached',
  ]);
  expect([getLastRequest(testApp).body.cachedContent]).toEqual(created);
  expect(getLastRequest(testApp).raw).not.toContain('a_1 ');

  await dropSelected(testApp.app, { location: testApp.location, thread }, ['c.ts']);
  await testApp.send('Third.', { thread });
  expect([...testApp.model.caches.keys()]).toEqual([getLastRequest(testApp).body.cachedContent]);
  expect(parseFileBodies(getLastRequest(testApp).text)).toEqual({ 'a.ts': [files['a.ts']], 'b.ts': [editedB] });
});
