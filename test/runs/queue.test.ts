import { expect, test } from 'vitest';
import { readmitRun, retryRun } from '../../src/app/admission/submit.ts';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { loadAdmittedContext } from '../../src/app/context/preview.ts';
import { cancelThreadRuns, steerRun } from '../../src/app/threads/threads.ts';
import { followRun } from '../../src/runs/follow.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';

/** Creates a thread whose first run is blocked at the model, with a second run queued behind it. */
async function createBusyThread(options = {}) {
  const testApp = await createTestApp({ files: { 'a.txt': 'ADMITTED\n' }, route: 'updates = "whole"', ...options });
  await addPins(testApp.app, { location: testApp.location }, ['a.txt']);
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'first', until: deferred.promise });
  const first = await testApp.start('one');
  await testApp.model.received(1);
  const second = await testApp.start('two', { thread: first.thread });
  return { testApp, held: deferred, first, second };
}

test('a queued run sends the admitted content, and reports what has changed since', async () => {
  const { testApp, held: deferred, second } = await createBusyThread();
  expect((await loadAdmittedContext(testApp.app, second)).waybill.items).toMatchObject([
    { id: 'a.txt', delivery: null },
  ]);
  testApp.repo.write({ 'a.txt': 'LATER\n' });
  deferred.resolve();
  const run = await testApp.finish(second);

  const { text } = testApp.model.requests[1];
  expect([countOccurrences(text, 'ADMITTED'), countOccurrences(text, 'LATER')]).toEqual([1, 0]);
  expect(text).toMatch(/changed[^]*a\.txt|a\.txt[^]*changed/i);
  expect(run.evidence.notices).toMatchObject([{ code: 'changed_since_admission' }]);
  expect((await loadAdmittedContext(testApp.app, run)).waybill.items).toMatchObject([
    { delivery: 'held', drift: 'changed' },
  ]);
});

test('a queued run can be admitted again', async () => {
  const { testApp, held: deferred, second } = await createBusyThread();
  testApp.repo.write({ 'a.txt': 'LATER\n' });
  await readmitRun(testApp.app, testApp.location, second);
  deferred.resolve();
  await testApp.finish(second);
  const { text } = testApp.model.requests[1];
  expect([countOccurrences(text, 'ADMITTED'), countOccurrences(text, 'LATER')]).toEqual([0, 1]);
  await expect(readmitRun(testApp.app, testApp.location, second)).rejects.toMatchObject({ code: 'not_queued' });
});

test('secret rules are checked again when a queued run starts', async () => {
  const { testApp, held: deferred, second } = await createBusyThread();
  testApp.repo.write({ '.waybill/project.toml': '[context]\nnever_send = ["a.txt"]\n' });
  deferred.resolve();
  const run = await testApp.finish(second);
  expect(run).toMatchObject({ status: 'failed', error: { kind: 'refused', code: 'never_send' } });
  expect(testApp.model.requests).toHaveLength(1);

  await testApp.finish(await retryRun(testApp.app, testApp.location, run));
  expect(testApp.model.requests[1].text).not.toContain('ADMITTED');
});

test('cancelling stops the active run, keeps its output, and cancels queued runs without sending them', async () => {
  const { testApp, first, second } = await createBusyThread();
  for await (const update of followRun(testApp.app, first.id)) if (update.type === 'text') break;
  cancelThreadRuns(testApp.app, testApp.location, first.thread);
  expect(await testApp.finish(first)).toMatchObject({ status: 'cancelled', text: 'first' });
  expect(await testApp.finish(second)).toMatchObject({ status: 'cancelled', started_at: null });

  await testApp.send('three', { thread: first.thread });
  expect(testApp.model.requests).toHaveLength(2);
  expect(testApp.model.requests[1].text).not.toMatch(/\btwo\b/);
});

test('a steering message that arrives too late for its run is not lost', async () => {
  const { testApp, held: deferred, first, second } = await createBusyThread();
  cancelThreadRuns(testApp.app, testApp.location, first.thread, second.id);
  steerRun(testApp.app, first.id, 'STEERED');
  deferred.resolve();
  await testApp.finish(first);
  await testApp.app.queue.waitUntilDrained();
  expect(countOccurrences(testApp.model.requests.at(-1).text, 'STEERED')).toBe(1);
  expect(() => steerRun(testApp.app, first.id, 'late')).toThrow(/not the active run/);
});

test('a run stops at its timeout', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ hang: true });
  expect(await testApp.send('hi', { limits: { timeout_s: 0.2 } })).toMatchObject({
    status: 'failed',
    error: { code: 'timeout' },
  });
});

test('a retried prompt that received no reply appears in the request once', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ status: 400 });
  const failed = await testApp.send('PLEASE');
  expect(await testApp.finish(await retryRun(testApp.app, testApp.location, failed))).toMatchObject({
    status: 'completed',
  });
  expect(countOccurrences(testApp.model.requests[1].text, 'PLEASE')).toBe(1);
});

test('history is byte-identical after a restart', async () => {
  const testApp = await createTestApp({ protocol: 'openai-chat', files: { 'a.txt': 'A\n' } });
  const { thread } = await testApp.send('one', { pins: ['a.txt'] });
  await testApp.send('two', { thread });
  expect((await testApp.cli(['run', '--thread', thread, 'three'])).code).toBe(0);
  const [, before, after] = testApp.model.requests.map(({ body }) => JSON.stringify([body.tools, ...body.messages]));
  expect(after.startsWith(before.slice(0, -1))).toBe(true);
});

test("a killed process's run is interrupted with its output kept, and is never replayed", async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ text: 'half a reply', hang: true });
  const killedProcess = testApp.spawn(['run', 'work']);
  await expect.poll(() => killedProcess.output.stdout).toContain('half a reply');
  killedProcess.child.kill('SIGKILL');
  await killedProcess.done;

  const [{ id }] = testApp.app.store.threads.list(testApp.location.project.id, { limit: 1 }).items;
  expect((await testApp.cli(['inbox', '--json'])).json.runs).toMatchObject([{ thread: id, status: 'interrupted' }]);
  await testApp.send('go on', { thread: id });
  expect(testApp.model.requests).toHaveLength(2);
  expect(testApp.model.requests[1].messages.at(-2)).toEqual({ role: 'assistant', text: 'half a reply' });
});

test('eight processes on one thread each run once, sequentially', async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('start');
  const prompts = Array.from({ length: 8 }, (_, index) => `PROMPT-${index}`);
  const results = await Promise.all(
    prompts.map((prompt) => testApp.cli(['run', '--json', '--thread', thread, prompt])),
  );
  expect(results.map(({ json }) => json.status)).toEqual(prompts.map(() => 'completed'));
  expect(
    testApp.model.requests.map(({ messages }) => messages.filter(({ role }) => role === 'assistant').length),
  ).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
  expect(prompts.map((prompt) => countOccurrences(testApp.model.requests[8].text, prompt))).toEqual(
    prompts.map(() => 1),
  );
});

test('another process can cancel a run', async () => {
  const { testApp, first } = await createBusyThread();
  expect((await testApp.cli(['thread', 'cancel', first.thread, '--json'])).json.cancelled).toHaveLength(2);
  expect((await testApp.finish(first)).status).toBe('cancelled');
});

test('no body is in events, selections, run records, approvals or waybills, and an unchanged pin is stored once', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'BODY-CANARY\nold\n' } });
  testApp.model.reply({ calls: [{ name: 'edit', input: { path: 'a.txt', old: 'old', new: 'new' } }] });
  const { thread, waybill } = await testApp.send('one', { pins: ['a.txt'] });
  for (const prompt of ['two', 'three']) await testApp.send(prompt, { thread });

  const { db } = testApp.app.store;
  const tables = db.all(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('bodies', 'messages')`);
  expect(db.all('SELECT 1 FROM approvals')).toHaveLength(1);
  expect(JSON.stringify([waybill, tables.map(({ name }) => db.all(`SELECT * FROM ${name}`))])).not.toContain(
    'BODY-CANARY',
  );
  expect(db.all(`SELECT 1 FROM bodies WHERE CAST(data AS TEXT) LIKE 'BODY-CANARY%'`)).toHaveLength(1);
});
