import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { renderChangedLines } from '../../src/tools/builtin/changed-lines.ts';
import { splitLines } from '../../src/workspace/text/diff.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { parseFileBodies, parseFrames, generateLines } from '../support/frames.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { createToolCall, getLastRequest, runToolCalls } from './support.ts';

const TEXT = generateLines('a', 1000);
const readCall = createToolCall('read', { path: 'a.ts' });
const createEditCall = (old: string, text: string) => createToolCall('edit', { path: 'a.ts', old, new: text });
const createWriteCall = (path: string, content: string) => createToolCall('write', { path, content });

/** Returns `text` with the changed lines from the tool result `result` applied. */
function applyChangedLines(text: string, result: string): string {
  const lines = splitLines(text);
  for (const { replaces: [from = 0, to = 0] = [], body } of parseFrames(result).toReversed())
    lines.splice(from - 1, to - from + 1, body);
  return lines.join('');
}

test('applying the changed lines to the old text reproduces the new text exactly', async () => {
  const line = fc.constantFrom('a\n', 'a\n', 'a\n', 'a\n', 'b\n', 'a\r\n', '\n', 'c');
  const text = fc.array(line, { maxLength: 60, size: 'max' }).map((lines) => lines.join(''));
  await fc.assert(
    fc.property(text, text.filter(Boolean), async (oldText, newText) => {
      expect(applyChangedLines(oldText, (await renderChangedLines('a', oldText, newText))!)).toBe(newText);
    }),
  );
});

test.each([
  ['pinned', [], ['a.ts']],
  ['read', [readCall], []],
  [
    'read in pages',
    [createToolCall('read', { path: 'a.ts', limit: 600 }), createToolCall('read', { path: 'a.ts', offset: 601 })],
    [],
  ],
])('rereading a file that was %s and then changed returns only the changed lines', async (_, initialCalls, pins) => {
  const testApp = await createTestApp({ files: { 'a.ts': TEXT }, protocol: 'openai-chat' });
  const append = createToolCall('shell', { command: 'echo TAIL>> a.ts' });
  const steps = [
    ...initialCalls,
    createEditCall('compute(9)', 'ONE\nTWO'),
    append,
    readCall,
    createEditCall('compute(700)', 'THREE'),
    readCall,
    readCall,
  ];
  const { results } = await runToolCalls(testApp, steps, { pins });

  expect(applyChangedLines(applyChangedLines(TEXT, results.at(-4)!), results.at(-2)!)).toBe(testApp.repo.read('a.ts'));
  expect(results.at(-1)).toContain('have not changed');
  expect(['a_500 ', 'TAIL\n'].map((marker) => countOccurrences(getLastRequest(testApp).text, marker))).toEqual([1, 1]);
});

test('changed lines keep their base copy in context, and do not count as received without it', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': TEXT } });
  const unpinnedRun = await runToolCalls(testApp, [readCall, createEditCall('compute(9)', 'ONE'), readCall]);
  expect((await runToolCalls(testApp, [readCall], { thread: unpinnedRun.thread })).results[0]).toContain(
    'have not changed',
  );
  expect(countOccurrences(getLastRequest(testApp).text, 'a_500 ')).toBe(1);

  const { thread } = await runToolCalls(testApp, [createEditCall('ONE', 'TWO'), readCall], { pins: ['a.ts'] });
  await dropSelected(testApp.app, { location: testApp.location, thread }, ['a.ts']);
  const { results } = await runToolCalls(testApp, [createWriteCall('a.ts', 'x'), readCall], { thread });
  expect(results[0]).toContain('not received');
  expect(parseFileBodies(results[1]!)).toEqual({ 'a.ts': [testApp.repo.read('a.ts')] });
});

test('a read tells the model that its edit was reverted', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': TEXT } });
  const revert = createToolCall('shell', { command: 'git checkout -q a.ts' });
  const { results } = await runToolCalls(testApp, [createEditCall('compute(9)', 'ONE'), revert, readCall], {
    pins: ['a.ts'],
  });

  expect(results[2]).toContain('without the later changes');
});

test('the next run notifies the model once of a reverted edit, and not of an intact one', async () => {
  const testApp = await createTestApp({ files: { 'a.ts': TEXT, 'b.ts': 'OLD\n' } });
  const edits = [createEditCall('compute(9)', 'ONE'), createWriteCall('b.ts', 'NEW\n')];
  const { thread } = await runToolCalls(testApp, edits, { pins: ['a.ts', 'b.ts'] });
  testApp.repo.git('checkout', '-q', 'a.ts');
  await testApp.send('On.', { thread });
  await testApp.send('On.', { thread });

  expect(getLastRequest(testApp).text.match(/\S+ has changed since your last edit/g)).toEqual([
    expect.stringContaining('a.ts'),
  ]);
});

test.each(['anthropic', 'openai-responses', 'openai-chat', 'gemini', 'ollama'] as const)(
  'on %s, written content is removed from the tool call once the file is in context',
  async (protocol) => {
    const files = { 'src/a.ts': TEXT, 'src/b.ts': 'OLD\n' };
    const testApp = await createTestApp({ files, protocol, modelName: MODELS[protocol] });
    const calls = [
      createWriteCall('src/b.ts', 'REWRITTEN\n'),
      createWriteCall('src/c.ts', 'CREATED\n'),
      createWriteCall('free.ts', 'UNSELECTED\n'),
    ];
    testApp.model.reply({ reasoning: 'Plan.', calls: [...calls, createToolCall('read', { path: 'src/c.ts' })] });
    const { thread } = await testApp.send('Go.', { pins: ['src'], settings: { mode: 'auto' } });
    expect(countOccurrences(getLastRequest(testApp).raw, 'CREATED')).toBe(1);

    await testApp.send('On.', { thread });
    const { text, raw } = getLastRequest(testApp);
    expect(['REWRITTEN', 'CREATED', 'UNSELECTED'].map((marker) => countOccurrences(raw, marker))).toEqual([1, 1, 1]);
    expect(parseFileBodies(text)).toMatchObject({ 'src/b.ts': ['REWRITTEN\n'], 'src/c.ts': ['CREATED\n'] });
    expect(testApp.model.requests.flatMap((request) => request.refused ?? [])).toEqual([]);
  },
);
