import { expect, test } from 'vitest';
import { compactThread, createToolCall, getLastRequest, runToolCalls } from '../agent/support.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { loadShownWaybill } from './support.ts';

const TEXT_CALL = '<function=write>\n<parameter=path>a.txt</parameter>\n</function>';
const RULE_FILES = {
  'pkg/web/AGENTS.md': 'WEB-RULE\n',
  'pkg/web/a.ts': 'a\n',
  'pkg/web/b.ts': 'b\n',
  'pkg/c.ts': 'c\n',
};

test('coerces unambiguous tool arguments, and rejects the others', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'one\ntwo\nthree\n', 'b.txt': 'first\n' } });
  const { results } = await runToolCalls(testApp, [
    createToolCall('read', { path: 'a.txt', offset: '3' }),
    createToolCall('read', { path: 'b.txt', offset: 0, limit: '' }),
    createToolCall('search', { pattern: 'TWO', ignore_case: 'True' }),
    createToolCall('shell', { command: 'echo ran', timeout_s: '30' }),
    createToolCall('read', { path: 'a.txt', offset: 'end' }),
  ]);
  expect(results).toEqual([
    expect.stringContaining('lines="3-3">\nthree'),
    expect.stringContaining('first'),
    expect.stringContaining('a.txt:2:two'),
    expect.stringContaining('ran'),
    expect.stringContaining('offset must be number'),
  ]);
});

test('a tool call written as text is requested once more as a real call', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ text: TEXT_CALL }, { calls: [createToolCall('write', { path: 'a.txt', content: 'a' })] });
  const run = await testApp.send('Go.', { settings: { mode: 'auto' } });
  expect(testApp.model.requests[1]!.messages.at(-1)!.text).toContain('Make it as a real tool call');
  expect([run.status, testApp.repo.read('a.txt')]).toEqual(['completed', 'a']);
});

test.each([
  TEXT_CALL,
  'I will write it.\n<tool_call>\n{"name": "write", "arguments": {"path": "a.txt"}}\n</tool_call>',
  '```json\n{"name": "write", "arguments": {"path": "a.txt"}}\n```',
  '[TOOL_CALLS]write[ARGS]{"path": "a.txt"}',
])('a second call written as text fails the run: %j', async (text) => {
  const testApp = await createTestApp();
  testApp.model.reply({ text }, { text });
  expect((await testApp.send('Go.')).error?.code).toBe('text_tool_call');
  expect(testApp.model.requests).toHaveLength(2);
});

test('a reply that only explains the call syntax is an answer', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ text: `Qwen writes \`<function=read>\`, as in:\n\n\`\`\`\n${TEXT_CALL}\n\`\`\`\n` });
  expect((await testApp.send('How does it call tools?')).status).toBe('completed');
  expect(testApp.model.requests).toHaveLength(1);
});

test('the same failing call is stopped after a warning, even with reads between the repeats', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'one\n' } });
  const pair = [
    createToolCall('edit', { path: 'a.txt', old: 'x', new: 'y' }),
    createToolCall('read', { path: 'a.txt' }),
  ];
  const run = await runToolCalls(testApp, Array.from({ length: 10 }, () => pair).flat());
  expect(run.error).toMatchObject({
    code: 'repeated_tool_call',
    message: expect.stringContaining('failed 5 times: a.txt'),
  });
  expect(testApp.model.requests).toHaveLength(9);
  expect(countOccurrences(getLastRequest(testApp).text, 'has failed 3 times')).toBe(1);
});

test('a failing command may be repeated after each edit', async () => {
  const testApp = await createTestApp();
  const calls = Array.from({ length: 6 }, (_, index) => [
    createToolCall('write', { path: `${index}.txt`, content: 'x' }),
    createToolCall('shell', { command: 'exit 1' }),
  ]);
  expect((await runToolCalls(testApp, calls.flat())).status).toBe('completed');
});

test('a refused reply is explained, and neither stored nor sent again', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ text: 'PARTIAL-REPLY', stop: 'refusal', explanation: 'It concerns malware.' });
  const run = await testApp.send('Go.');
  expect(run.error).toMatchObject({ code: 'model_refused', message: expect.stringContaining('It concerns malware.') });
  await testApp.send('Something else.', { thread: run.thread });
  expect(getLastRequest(testApp).raw).not.toContain('PARTIAL');
});

test('a nested rule arrives once, with the first call that touches its directory, and then stays', async () => {
  const testApp = await createTestApp({ files: RULE_FILES });
  const run = await runToolCalls(testApp, [
    createToolCall('read', { path: 'pkg/c.ts' }),
    createToolCall('read', { path: 'pkg/web/a.ts' }),
    createToolCall('edit', { path: 'pkg/web/b.ts', old: 'b', new: 'c' }),
  ]);
  const { thread } = run;
  const getCounts = () => testApp.model.requests.map(({ text }) => countOccurrences(text, 'WEB-RULE'));
  const getRules = ({ items }: typeof run.waybill) => items.filter(({ kind }) => kind === 'rule');
  expect(getCounts()).toEqual([0, 0, 1, 1]);
  expect(getRules(await loadShownWaybill(testApp, run))).toMatchObject([{ id: 'pkg/web/AGENTS.md', delivery: 'sent' }]);
  expect(getRules(await loadShownWaybill(testApp, run, 2))).toEqual([]);

  await testApp.restart();
  const next = await testApp.send('Next.', { thread });
  expect([getRules(next.waybill)[0]?.delivery, next.evidence.rebuild]).toEqual(['held', null]);
  await compactThread(testApp, thread, '.');
  await testApp.send('Last.', { thread });
  expect(getCounts().slice(4)).toEqual([1, 1, 1]);
});

test('a nested rule survives a compaction in the run that brought it', async () => {
  const testApp = await createTestApp({ files: RULE_FILES });
  testApp.model.reply(
    { calls: [createToolCall('read', { path: 'pkg/web/a.ts' })] },
    { status: 400, body: { error: { message: 'prompt is too long: 9 tokens > 8 maximum' } } },
    { text: 'Summary.' },
  );
  await testApp.send('Go.');
  expect(getLastRequest(testApp).text).toContain('Summary.');
  expect(countOccurrences(getLastRequest(testApp).text, 'WEB-RULE')).toBe(1);
});

test('a nested rule that exceeds the budget is omitted, and both user and model are told', async () => {
  const testApp = await createTestApp({ files: { ...RULE_FILES, 'pkg/web/AGENTS.md': 'WEB-RULE\n'.repeat(2000) } });
  const run = await runToolCalls(testApp, [createToolCall('read', { path: 'pkg/web/a.ts' })], {
    settings: { budget: 2000 },
  });
  expect(getLastRequest(testApp).text).not.toContain('WEB-RULE');
  expect(getLastRequest(testApp).text).toContain('was left out: over_budget');
  expect(run.evidence.notices.map(({ code }) => code)).toContain('over_budget');
  expect((await testApp.send('Next.', { thread: run.thread, settings: { budget: 2000 } })).status).toBe('completed');
});
