import { expect, test } from 'vitest';
import { submitApprovalAnswer, readApprovalPreview } from '../../src/app/threads/inbox.ts';
import { readThread } from '../../src/app/relay/read.ts';
import { sendToThread } from '../../src/app/relay/send.ts';
import { cancelThreadRuns } from '../../src/app/threads/threads.ts';
import { getDistPath } from '../../src/util/installation.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { THREAD_TOOLS } from '../../src/relay/tools.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import type { ScriptedReply } from '../support/model/server.ts';
import {
  createToolCallReply,
  answerNextApproval,
  createSendRequest,
  getRevision,
  buildSendArgs,
  getDeliveryState,
  getStoredToolResults,
} from './support.ts';

/** Creates the thread `target`. `propose` starts an agent in mode auto in a second thread. */
async function createRelayFixture() {
  const clock = { ahead: 0 };
  const targetReplies: ScriptedReply[] = [];
  const testApp = await createTestApp({
    files: { 'a.txt': 'one\n' },
    now: () => Date.now() + clock.ahead,
    server: {
      intercept: ({ text }) => (text.includes('TARGET') ? (targetReplies.shift() ?? { text: 'ok' }) : undefined),
    },
  });
  const { thread: target } = await testApp.send('TARGET');
  testApp.app.store.threads.update(target, { title: 'Release' });
  const startSenderRun = (...replies: ScriptedReply[]) => {
    testApp.model.reply(...replies);
    return testApp.start('Planner', { approvals: 'wait', settings: { mode: 'auto' } });
  };
  const createSendReply = (text: string, overrides: object = {}) =>
    createToolCallReply('thread_send', { thread: target, text, ...overrides });
  const listTargetRequests = () => testApp.model.requests.filter(({ text }) => text.includes('TARGET'));
  return {
    testApp,
    clock,
    target,
    targetReplies,
    propose: startSenderRun,
    sends: createSendReply,
    toTarget: listTargetRequests,
  };
}

test('the four tools are in every request, and are small', async () => {
  const { toTarget } = await createRelayFixture();
  const names = ['thread_list', 'thread_read', 'thread_send', 'thread_status'];
  expect(toTarget()[0]!.tools.filter((name) => name.startsWith('thread_'))).toEqual(names);
  expect(JSON.stringify(THREAD_TOOLS).length).toBeLessThan(1600);
});

test('an approved send shows its source to the user and the model, and the approval is single-use', async () => {
  const { testApp, target, propose, sends, toTarget } = await createRelayFixture();
  const [before, revision] = [getDeliveryState(testApp, target), getRevision(testApp, target)];
  const run = await propose(sends('ship it'), sends('ship it'), sends('ship it', { idempotency_key: 'again' }));

  const approval = await testApp.nextApproval();
  expect(approval).toMatchObject({ kind: 'relay', thread: run.thread, run: run.id, command: null });
  for (const expectedText of [
    run.thread,
    target,
    `revision ${revision}`,
    testApp.location.project.id,
    'mode ask',
    '> ship it',
  ])
    expect(readApprovalPreview(testApp.app, approval)).toContain(expectedText);
  expect(getDeliveryState(testApp, target)).toEqual(before);
  await answerNextApproval(testApp, 'approve');
  expect(() => submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve' })).toThrow('already approved');
  await answerNextApproval(testApp, 'deny');
  await testApp.app.queue.waitUntilDrained();

  const [first, replay, third] = getStoredToolResults(testApp, run).map((text) => JSON.parse(text));
  expect(first).toMatchObject({ approval: approval.id, preview_digest: approval.preview, replayed: false });
  expect([replay, third]).toMatchObject([{ id: first.id, replayed: true }, { error: { code: 'denied' } }]);
  expect(toTarget()).toHaveLength(2);
  expect((await testApp.finish(run)).evidence.notices).toMatchObject([{ code: 'relayed' }]);
  expect(toTarget()[1]!.text).toContain(`relayed from thread ${run.thread} ("Planner")`);
  expect(countOccurrences(toTarget()[1]!.text, 'ship it')).toBe(1);
  expect((await readThread(testApp.app, testApp.location, target)).messages[2]).toMatchObject({
    text: 'ship it',
    source: { thread: run.thread, title: 'Planner' },
  });
  expect((await testApp.cli(['thread', 'read', target])).stdout).toContain(
    `relayed from thread ${run.thread} (Planner)`,
  );
  for (const table of ['receipts', 'approvals', 'events'])
    expect(JSON.stringify(testApp.app.store.db.all(`SELECT * FROM ${table}`))).not.toContain('ship it');
});

test('a change while approval is pending stops the send', async () => {
  const { testApp, clock, target, propose, sends } = await createRelayFixture();
  const run = await propose(sends('stale'), sends('see @a.txt'), sends('late'), sends('cancelled'));

  await testApp.nextApproval();
  await testApp.send('meanwhile', { thread: target });
  const before = getDeliveryState(testApp, target);
  await answerNextApproval(testApp, 'approve');

  expect(readApprovalPreview(testApp.app, await testApp.nextApproval())).toContain('Attached: "a.txt"');
  testApp.repo.write({ 'a.txt': 'two\n' });
  await answerNextApproval(testApp, 'approve');

  await testApp.nextApproval();
  clock.ahead = LIMITS.relayDefaultExpiryMs;
  await testApp.nextApproval();
  cancelThreadRuns(testApp.app, testApp.location, run.thread);

  expect((await testApp.finish(run)).evidence.approvals.map(({ status }) => status)).toEqual([
    'stale',
    'stale',
    'expired',
    'cancelled',
  ]);
  const codes = getStoredToolResults(testApp, run).map((text) => JSON.parse(text).error.code);
  expect(codes).toEqual(['stale_revision', 'attachment_changed', 'expired', 'cancelled']);
  expect(getDeliveryState(testApp, target)).toEqual(before);
});

test('with no approver, the send is denied and the run fails', async () => {
  const { testApp, target, sends } = await createRelayFixture();
  const before = getDeliveryState(testApp, target);
  testApp.model.reply(sends('ship it'));
  const { code, json } = await testApp.cli(['run', 'go', '--mode', 'auto', '--json']);
  expect([code, json.error.code, getDeliveryState(testApp, target)]).toEqual([1, 'approval_needed', before]);
});

test('relay loops are rejected: a send to the same thread, from a relayed run, or from a steered run', async () => {
  const { testApp, target, targetReplies, propose, sends } = await createRelayFixture();
  const { thread: other } = await testApp.send('other');
  const forwardReply = createToolCallReply('thread_send', { thread: other, text: 'onward' });
  const getErrorCodes = async (run: { id: string }) =>
    getStoredToolResults(testApp, await testApp.finish(run)).map((text) => JSON.parse(text).error?.code);

  targetReplies.push(sends('myself'));
  expect(await getErrorCodes(await testApp.start('go', { thread: target }))).toEqual(['relay_loop']);

  targetReplies.push(forwardReply);
  await propose(sends('pass it on'));
  await answerNextApproval(testApp, 'approve');
  await testApp.app.queue.waitUntilDrained();
  expect(await getErrorCodes(testApp.app.store.runs.list(target).at(-1)!)).toEqual(['relay_depth']);

  const deferred = Promise.withResolvers<void>();
  const previousRequestCount = testApp.model.requests.length;
  targetReplies.push({ text: 'Busy.', until: deferred.promise }, forwardReply);
  const steered = await testApp.start('go', { thread: target, approvals: 'wait' });
  await testApp.model.received(previousRequestCount + 1);
  await sendToThread(
    testApp.app,
    testApp.location,
    createSendRequest(testApp, target, 'pass it on', { steer: steered.id }),
  );
  deferred.resolve();
  expect(await getErrorCodes(steered)).toEqual(['relay_depth']);
  expect(testApp.app.store.runs.list(other)).toHaveLength(1);
});

test("a send from a run's shell requires approval, and runs with the owner's keys", async () => {
  const { testApp, target, propose, toTarget } = await createRelayFixture();
  const args = [
    process.execPath,
    getDistPath('waybill.js'),
    ...buildSendArgs(createSendRequest(testApp, target, 'ship it')),
    '--json',
  ];
  const shell = createToolCallReply('shell', { command: args.map((arg) => JSON.stringify(arg)).join(' ') });
  const run = await propose(shell, shell);
  expect(await answerNextApproval(testApp, 'deny')).toMatchObject({ kind: 'relay', run: run.id });
  await answerNextApproval(testApp, 'approve');

  const [denied, sent] = getStoredToolResults(testApp, await testApp.finish(run));
  expect(denied).toMatch(/"code":"denied".*exit code 3/s);
  expect(sent).toMatch(/"status":"completed".*exit code 0/s);
  expect(toTarget().map(({ text }) => text.includes(`relayed from thread ${run.thread}`))).toEqual([false, true]);
  expect(testApp.app.store.db.all('SELECT * FROM errands')).toEqual([]);

  const late = await testApp.cli([...buildSendArgs(createSendRequest(testApp, target, 'late')), '--json'], {
    env: { WAYBILL_THREAD: run.thread },
  });
  expect([late.code, late.json.error.code]).toEqual([3, 'no_active_run']);
});

test('the approval is cancelled when the requesting command is killed', async () => {
  const { testApp, target, propose } = await createRelayFixture();
  const before = getDeliveryState(testApp, target);
  const run = await propose({ text: 'Busy.', hang: true });
  await testApp.model.received(2);
  const { child } = testApp.spawn(buildSendArgs(createSendRequest(testApp, target, 'ship it')), {
    env: { WAYBILL_THREAD: run.thread },
  });
  const { id } = await testApp.nextApproval();
  child.kill('SIGKILL');
  await expect.poll(() => testApp.app.store.approvals.get(id)?.status).toBe('cancelled');
  expect(getDeliveryState(testApp, target)).toEqual(before);
});
