import { expect, test } from 'vitest';
import { removeMessages } from '../../src/app/threads/history.ts';
import { cancelThreadRuns, steerRun } from '../../src/app/threads/threads.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { parseFileBodies } from '../support/frames.ts';
import { PROTOCOLS } from '../support/model/server.ts';
import { createToolCall, getLastRequest, getCacheBlocks, PRICED_ROUTE_CONFIG, runToolCalls } from './support.ts';

const LIST_REPLY = { calls: [createToolCall('list', {})] };

test('every step of a run keeps the admitted content and only appends to the request', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'ADMITTED\n' } });
  await runToolCalls(testApp, [createToolCall('shell', { command: 'echo LATER> a.txt' }), createToolCall('list', {})], {
    pins: ['a.txt'],
  });

  const requests = testApp.model.requests;
  expect(requests.map((request) => parseFileBodies(request.text))).toEqual(Array(3).fill({ 'a.txt': ['ADMITTED\n'] }));
  const [second, third] = requests.slice(1).map(getCacheBlocks);
  expect(third?.slice(0, second?.length)).toEqual(second);
});

test('a steering message is sent in the next step, even if it arrives during the final step', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(() => {
    steerRun(testApp.app, started.id, 'Use tabs.', { thread: 't_other', title: 'Style' });
    return { text: 'Done.' };
  });
  const started = await testApp.start('Go.');

  expect((await testApp.finish(started)).usage.requests).toBe(2);
  expect(getLastRequest(testApp).messages.at(-1)?.text).toMatch(/t_other.*Style.*\nUse tabs\.$/);
});

test('a run stops at its step limit, and the thread accepts further runs', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(LIST_REPLY, LIST_REPLY);
  const run = await testApp.send('Go.', { limits: { steps: 2 } });

  expect(run.error).toMatchObject({ code: 'step_limit', remedy: expect.stringContaining('--max-steps') });
  expect(testApp.model.requests).toHaveLength(2);
  expect((await testApp.send('On.', { thread: run.thread, limits: { steps: 1 } })).status).toBe('completed');
});

test.each([
  [0.5, 0],
  [2, 1],
])(
  'with a cost limit of $%s, a run sends only the requests whose input cost fits the limit',
  async (limit, requestCount) => {
    const testApp = await createTestApp({ route: PRICED_ROUTE_CONFIG });
    testApp.model.reply(LIST_REPLY);
    const run = await testApp.send('Go.', { limits: { cost_usd: limit } });

    expect(run.error?.code).toBe('cost_limit');
    expect(testApp.model.requests).toHaveLength(requestCount);
    expect(run.usage.cost_usd ?? 0).toBeLessThan(limit);
  },
);

test('a cost limit counts the cached prefix at the cache read price', async () => {
  const testApp = await createTestApp({ route: `${PRICED_ROUTE_CONFIG}cache_read = 1` });
  testApp.model.reply(LIST_REPLY, LIST_REPLY, LIST_REPLY);

  expect(await testApp.send('Go.', { limits: { cost_usd: 2 } })).toMatchObject({ error: null, usage: { requests: 4 } });
});

test.each(PROTOCOLS)('on %s, output tokens are limited to the remaining cost budget', async (protocol) => {
  const testApp = await createTestApp({ protocol, route: PRICED_ROUTE_CONFIG });
  testApp.model.reply(({ raw }) => {
    const limit = Number(/"(?:max_tokens|max_output_tokens|maxOutputTokens|num_predict)":(\d+)/.exec(raw)?.[1]);
    return { text: 'word'.repeat(limit), stop: 'length' };
  });
  const run = await testApp.send('Go.', { limits: { cost_usd: 4 } });

  expect(run.error?.code).toBe('cost_limit');
  expect(run.usage.cost_usd).toBeCloseTo(4, 0);
});

test('a request that disconnects before reporting usage makes the cost a lower bound, and is retried within a cost limit', async () => {
  const testApp = await createTestApp({ protocol: 'openai-chat', route: PRICED_ROUTE_CONFIG });
  testApp.model.reply({ reset: true }, { text: '' });
  const run = await testApp.send('Go.', { limits: { cost_usd: 100 } });

  expect(testApp.model.requests).toHaveLength(2);
  expect(run.usage).toMatchObject({ requests: 2, incomplete: true });
  expect(run.evidence.notices.map(({ code }) => code)).toEqual(['retry', 'empty_reply']);
  expect((await testApp.send('On.', { thread: run.thread })).usage.incomplete).toBeUndefined();
  expect((await testApp.cli(['thread', 'runs', run.thread])).stdout).toMatch(/3 requests · cost at least \$\d/);
});

test.each([
  ['unknown_price', '', 'Go.', { cost_usd: 1 }],
  ['prompt_too_large', 'context_tokens = 8000', 'word '.repeat(9000), {}],
])('a run is refused with %s before anything is sent', async (code, route, prompt, limits) => {
  const testApp = await createTestApp({ route });
  const error = await testApp.send(prompt, { limits }).then(
    (run) => run.error,
    (thrown) => thrown,
  );

  expect(error).toMatchObject({ kind: 'refused', code });
  expect(testApp.model.requests).toEqual([]);
});

test('a long prompt that fits the context window is not truncated', async () => {
  const testApp = await createTestApp({ route: 'context_tokens = 64000' });
  const prompt = `${'alpha,beta,12\n'.repeat(5000)}Reply in Dutch.`;
  await testApp.send(prompt);

  expect(getLastRequest(testApp).text.endsWith(prompt)).toBe(true);
});

test('a provider rejection includes a remedy, and removing the rejected message recovers the thread', async () => {
  const intercept = ({ text }: { text: string }) => (text.includes('POISON') ? { status: 400 } : undefined);
  const testApp = await createTestApp({ files: { bad: 'POISON' }, server: { intercept } });
  const { thread, error } = await runToolCalls(testApp, [createToolCall('read', { path: 'bad' })]);
  expect(error?.remedy).toMatch(/\/remove.*\/drop.*\/compact/);

  const result = testApp.app.store.messages.listActive(thread).find((message) => message.role === 'tool');
  removeMessages(testApp.app, testApp.location, thread, [String(result?.seq)]);
  expect((await testApp.send('On.', { thread })).status).toBe('completed');
});

test('reasoning that the provider rejects is stripped from all later requests', async () => {
  const testApp = await createTestApp();
  const error = { type: 'invalid_request_error', message: 'The block is bound to a different conversation.' };
  testApp.model.reply({ reasoning: 'THOUGHT', text: 'One.' }, { status: 400, body: { type: 'error', error } });
  const { thread } = await testApp.send('Go.');
  expect((await testApp.send('On.', { thread })).status).toBe('completed');
  await testApp.send('More.', { thread });

  expect(testApp.model.requests.map(({ raw }) => countOccurrences(raw, 'THOUGHT'))).toEqual([0, 1, 0, 0]);
});

test('cancelling terminates a running command and skips the remaining tool calls', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({
    calls: [
      createToolCall('shell', { command: 'echo up> started; sleep 60' }),
      createToolCall('write', { path: 'late', content: 'x' }),
    ],
  });
  const started = await testApp.start('Go.', { settings: { mode: 'auto' } });
  await expect.poll(() => testApp.repo.read('started')).toContain('up');
  cancelThreadRuns(testApp.app, testApp.location, started.thread);

  const run = await testApp.finish(started);
  expect(run.status).toBe('cancelled');
  expect(run.evidence.changed_files.map((file) => file.path)).toEqual(['started']);
  expect((await testApp.send('On.', { thread: run.thread })).status).toBe('completed');
});

test('the built CLI runs tools, and exits 1 naming the --mode flag when no approver is available', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'one\n' } });
  const steps = [
    { calls: [createToolCall('search', { pattern: 'one' })] },
    { calls: [createToolCall('edit', { path: 'a.txt', old: 'one', new: 'two' })] },
  ];
  testApp.model.reply(...steps, ...steps);

  const askModeResult = await testApp.cli(['run', 'Go.']);
  expect(askModeResult).toMatchObject({ code: 1, stderr: expect.stringContaining('--mode edit') });
  expect((await testApp.cli(['run', 'Go.', '--mode', 'edit'])).code).toBe(0);
  expect(getLastRequest(testApp).text).toContain('a.txt:1:one');
  expect(testApp.repo.read('a.txt')).toBe('two\n');
});
