// Tests lease ownership when the owning process is stopped, suspended or dead.
import { expect, test } from 'vitest';
import { submitPrompt } from '../../src/app/admission/submit.ts';
import { requireThread } from '../../src/app/project/location.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { createToolCall } from '../agent/support.ts';
import { createTestApp, countOccurrences, type TestApp } from '../support/app.ts';
import { expectFailure } from './support.ts';

/** Backdates every lease, as if the machine had been suspended. */
const backdateLeases = ({ app }: TestApp) =>
  app.store.db.run('UPDATE leases SET renewed_at = ?', Date.now() - 10 * LIMITS.leaseOwnerIdleTimeoutMs);

/** Starts a run in a separate process and sends it SIGSTOP while it waits for a reply that requests an edit. */
async function createStoppedRun() {
  const testApp = await createTestApp();
  const reply = Promise.withResolvers<void>();
  testApp.model.reply({
    text: 'Writing.',
    calls: [createToolCall('write', { path: 'new.txt', content: 'new' })],
    until: reply.promise,
  });
  const owner = testApp.spawn(['run', 'First.', '--mode', 'edit']);
  await expect.poll(() => owner.output.stdout).toContain('Writing.');
  // Stop the child while this process holds the write lock, so that the child cannot be holding it.
  testApp.app.store.db.transaction(() => {
    owner.child.kill('SIGSTOP');
    backdateLeases(testApp);
  });
  reply.resolve();
  const resume = () => (owner.child.kill('SIGCONT'), owner.done);
  return { testApp, resume, thread: testApp.app.store.runs.listUnfinished()[0]!.thread };
}

test('a stopped or suspended run continues if no other process needed its thread', async () => {
  const { testApp, thread, resume } = await createStoppedRun();
  expect((await testApp.cli(['thread', 'status', thread, '--json'])).json.status).toBe('running');
  expect([(await resume()).code, testApp.repo.read('new.txt')]).toEqual([0, 'new']);
});

test('a message or a cancel takes over the lease of a stopped process, which changes nothing when it resumes', async () => {
  const [sent, cancelled] = await Promise.all([createStoppedRun(), createStoppedRun()]);
  const results = await Promise.all([
    sent.testApp.cli(['run', 'Second.', '--thread', sent.thread]),
    cancelled.testApp.cli(['thread', 'cancel', cancelled.thread]),
  ]);
  expect(results.map(({ code }) => code)).toEqual([0, 0]);
  for (const { testApp, resume } of [sent, cancelled]) {
    expectFailure(await resume(), 1, /process that owned this run stopped/);
    expect(testApp.repo.git('status', '--short')).toBe('');
  }
  expect(sent.testApp.model.requests.map(({ messages }) => messages.length)).toEqual([1, 3]);
});

test('a resumed lease owner keeps its run while a message is queued', async () => {
  const testApp = await createTestApp();
  const reply = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'ok', until: reply.promise });
  const first = await testApp.start('First.');
  await testApp.model.received(1);
  await submitPrompt(testApp.app, testApp.location, { thread: first.thread, prompt: 'Second.' }, { detached: true });
  backdateLeases(testApp);
  expect(requireThread(testApp.app, testApp.location, first.thread).status).toBe('running');
  reply.resolve();
  expect((await testApp.finish(first)).status).toBe('completed');
});

/** Creates a running run and a queued run, each from a process that is then killed. */
async function createOrphanedRuns() {
  const testApp = await createTestApp();
  const { store } = testApp.app;
  testApp.model.reply({ hang: true });
  const owner = testApp.spawn(['run', 'First.']);
  await testApp.model.received(1);
  const { thread } = store.runs.listUnfinished()[0]!;
  const sender = testApp.spawn(['run', 'Second.', '--thread', thread]);
  await expect.poll(() => store.runs.listUnfinished()).toHaveLength(2);
  for (const { child, done } of [sender, owner]) await (child.kill('SIGKILL'), done);
  return { testApp, thread, statuses: () => store.runs.list(thread).map(({ status }) => status) };
}

test('a queued run whose sender died is reported as orphaned, and runs once before the next message', async () => {
  const { testApp, thread, statuses } = await createOrphanedRuns();
  expectFailure(await testApp.cli(['thread', 'forget', thread]), 1, /the process that submitted it has exited/);
  await testApp.send('Third.', { thread });
  expect(statuses()).toEqual(['interrupted', 'completed', 'completed']);
  expect(testApp.model.requests.map(({ text }) => countOccurrences(text, 'Second.'))).toEqual([0, 1, 1]);
});

test("a process that reuses a dead process's PID does not own its lease", async () => {
  const { testApp, thread, statuses } = await createOrphanedRuns();
  const buildPidReplacement = (column: string) =>
    `${column} = '${process.pid}' || substr(${column}, instr(${column}, '.'))`;
  testApp.app.store.db.exec(`UPDATE leases SET ${buildPidReplacement('holder')}`);
  // Only Linux provides a process's start time cheaply. Elsewhere a dead lease owner is detected by lease expiry, and a
  // dead sender is not detected.
  if (process.platform === 'linux') testApp.app.store.db.exec(`UPDATE runs SET ${buildPidReplacement('sender')}`);
  else backdateLeases(testApp);
  await testApp.send('Third.', { thread });
  expect(statuses()).toEqual(['interrupted', 'completed', 'completed']);
});
