import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { submitApprovalAnswer } from '../../src/app/threads/inbox.ts';
import { cancelOpenRuns } from '../../src/app/threads/run-records.ts';
import type { PromptDraft } from '../../src/contracts/admission.ts';
import { waitUntil } from '../../src/util/wait.ts';
import { createToolCall, getCacheBlocks } from '../agent/support.ts';
import { createTestApp, type TestAppOptions } from '../support/app.ts';
import { CLAUDE, createFiles } from './support.ts';

const PRICES = `[routes.fake.prices."${CLAUDE}"]\ninput = 10\noutput = 10\ncache_read = 1\ncache_write = 12.5\n`;

/** Starts a run that waits for the approval of an edit, on a clock that `advance` moves in steps of ten seconds. */
async function startWaitingRun(draft: Partial<PromptDraft> = {}, server: TestAppOptions['server'] = {}) {
  let now = 1_800_000_000_000;
  const testApp = await createTestApp({
    files: createFiles(1, 1000),
    modelName: CLAUDE,
    route: PRICES,
    server,
    now: () => now,
  });
  const { app, model } = testApp;
  model.reply({ reasoning: 'Write it.', calls: [createToolCall('write', { path: 'new.txt', content: 'new\n' })] });
  const run = await testApp.start('Go.', { pins: ['f0.ts'], approvals: 'wait', ...draft });
  const approval = await testApp.nextApproval();
  return {
    testApp,
    run,
    getRefreshes: () => model.requests.filter(({ refresh }) => refresh),
    jump: (seconds: number) => (now += seconds * 1000),
    async advance(seconds: number) {
      for (const end = now + seconds * 1000; now < end;) {
        now += 10_000;
        app.events.notifyWaiters();
        await nextTurn();
        await waitUntil(() => app.store.requests.listByRun(run.id).every(({ usage }) => usage), { source: app.events });
      }
    },
    approve() {
      submitApprovalAnswer(app, approval.id, { decision: 'approve', preview: approval.preview });
      return testApp.finish(run);
    },
  };
}

test('keeps the cache through a long approval, records each refresh, and sends none between runs', async () => {
  const { testApp, advance, approve, getRefreshes } = await startWaitingRun();
  await advance(270);
  expect(getRefreshes()).toHaveLength(0);
  await advance(630);
  const run = await approve();

  const [first, ...later] = testApp.model.requests;
  expect(later.map(({ refresh }) => refresh)).toEqual([true, true, true, false]);
  for (const refresh of getRefreshes()) expect(getCacheBlocks(refresh)).toEqual(getCacheBlocks(first!));
  for (const { usage } of later) expect(usage.cache_read_tokens).toBe(first!.usage.input_tokens);
  expect(run.usage.requests).toBe(5);
  expect(run.evidence.refreshes).toEqual({
    count: 3,
    tokens: first!.usage.input_tokens,
    cost_usd: expect.closeTo((3 * first!.usage.input_tokens) / 1e6, 6),
  });

  await advance(900);
  expect(getRefreshes()).toHaveLength(3);
});

test('stops once the refreshes would cost more than one cache miss', async () => {
  const { advance, getRefreshes } = await startWaitingRun();
  await advance(3500);
  expect(getRefreshes()).toHaveLength(11);
});

test('sends no refresh after a cancel', async () => {
  const { testApp, run, advance, getRefreshes } = await startWaitingRun();
  await advance(300);
  cancelOpenRuns(testApp.app, [run.id]);
  await advance(900);
  expect((await testApp.finish(run)).status).toBe('cancelled');
  expect(getRefreshes()).toHaveLength(1);
});

test('sends no refresh that the cost limit does not cover', async () => {
  const { testApp, run, advance, getRefreshes } = await startWaitingRun({ limits: { cost_usd: 0.2 } });
  await advance(3000);
  expect(getRefreshes().length).toBeGreaterThan(0);
  expect(getRefreshes().length).toBeLessThan(11);
  expect(testApp.app.store.runs.require(run.id).usage.cost_usd).toBeLessThan(0.2);
});

test('sends no refresh for a cache that expired while the machine was suspended', async () => {
  const { jump, advance, getRefreshes } = await startWaitingRun();
  jump(600);
  await advance(600);
  expect(getRefreshes()).toHaveLength(0);
});

test('a failed refresh does not fail the run', async () => {
  const { testApp, jump, approve, getRefreshes } = await startWaitingRun(
    {},
    { intercept: ({ refresh }) => (refresh ? { status: 529 } : undefined) },
  );
  jump(285);
  await testApp.model.received(2);
  expect((await approve()).status).toBe('completed');
  expect(getRefreshes()).toHaveLength(1);
});
