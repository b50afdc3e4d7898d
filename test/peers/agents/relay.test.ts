// Real agents use the thread tools: Codex as dynamic tools, and ACP agents through Waybill's MCP server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { readApprovalPreview } from '../../../src/app/threads/inbox.ts';
import { listThreads, readThread, getThreadStatus } from '../../../src/app/relay/read.ts';
import { sendToThread } from '../../../src/app/relay/send.ts';
import { LIMITS } from '../../../src/contracts/limits.ts';
import { answerNextApproval, createSendRequest, getRevision, getDeliveryState } from '../../relay/support.ts';
import { countOccurrences } from '../../support/app.ts';
import type { ReceivedRequest, ScriptedReply } from '../../support/model/server.ts';
import { type AgentName, buildOneShotCommand } from '../agent-setups.ts';
import { createAgentTestApp } from '../agents.ts';

const createCodexCallReply = (name: string, input: object = {}): ScriptedReply => ({
  calls: [{ namespace: 'thread', name, input }],
});
const getLastToolResult = ({ messages }: ReceivedRequest) => messages.findLast(({ role }) => role === 'tool')!.text;

/**
 * Creates an agent test app with one target thread on the builtin runner, whose requests consume no scripted replies.
 */
async function createRelayFixture(name: AgentName) {
  const clock = { ahead: 0 };
  const testApp = await createAgentTestApp(name, { now: () => Date.now() + clock.ahead });
  const isTargetRequest = ({ model }: ReceivedRequest) => model === 'test-model';
  testApp.script.intercept = (request) => (isTargetRequest(request) ? { text: 'The tests pass.' } : undefined);
  const { thread: target } = await testApp.send('Release checklist');
  return { testApp, clock, target, toTarget: () => testApp.model.requests.filter(isTargetRequest) };
}

test('Codex finds a thread and sends to it after approval, and rejected or replayed sends change nothing', async () => {
  const { testApp, clock, target, toTarget } = await createRelayFixture('codex');
  const results: string[] = [];
  const getTargetThread = () => JSON.parse(results[0]!).threads.find(({ title }: any) => title === 'Release checklist');
  const recordResultAndReply = (createReply: () => ScriptedReply) => (request: ReceivedRequest) => (
    results.push(getLastToolResult(request)),
    createReply()
  );
  const createSendReply = (text: string, getOverrides = () => ({})) =>
    recordResultAndReply(() => createCodexCallReply('send', { thread: getTargetThread().id, text, ...getOverrides() }));
  testApp.model.reply(
    createCodexCallReply('list'),
    recordResultAndReply(() => createCodexCallReply('read', { thread: getTargetThread().id })),
    createSendReply('DENIED'),
    createSendReply('STALE', () => ({ expected_revision: getTargetThread().revision - 1 })),
    createSendReply('EXPIRED'),
    createSendReply('ship it'),
    createSendReply('ship it'),
    recordResultAndReply(() => ({ text: 'Sent.' })),
  );
  const before = getDeliveryState(testApp, target);
  const run = await testApp.begin('Tell the release thread', { approvals: 'wait' });
  await answerNextApproval(testApp, 'deny');
  await testApp.nextApproval();
  clock.ahead = LIMITS.relayDefaultExpiryMs;
  expect(readApprovalPreview(testApp.app, await testApp.nextApproval())).toContain('> ship it');
  expect(getDeliveryState(testApp, target)).toEqual(before);
  await answerNextApproval(testApp, 'approve');
  expect(await testApp.finish(run)).toMatchObject({ status: 'completed', text: 'Sent.' });

  const [, page, denied, stale, expired, sent, replay] = results.map((text) => JSON.parse(text));
  await testApp.finish({ id: sent.run });
  expect(page.messages.at(-1).text).toBe('The tests pass.');
  expect([denied, stale, expired].map(({ error }) => error.code)).toEqual(['denied', 'stale_revision', 'expired']);
  expect(replay).toMatchObject({ id: sent.id, replayed: true });
  expect(toTarget()).toHaveLength(2);
  expect(toTarget()[1]!.messages.at(-1)!.text).toMatch(new RegExp(`relayed from thread ${run.thread}.*\nship it$`));
  expect(toTarget()[1]!.text).not.toMatch(/DENIED|STALE|EXPIRED/);
});

test('a message steers a Codex run, with its source', async () => {
  const testApp = await createAgentTestApp('codex');
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'Busy.', until: deferred.promise });
  const run = await testApp.begin('Work');
  await expect.poll(() => testApp.turns().length, { timeout: 120_000 }).toBe(1);
  const sendSteering = () =>
    sendToThread(testApp.app, testApp.location, createSendRequest(testApp, run.thread, 'use tabs', { steer: run.id }));
  // Codex may still be storing the start of its reply, which increments the revision.
  await expect.poll(sendSteering).toMatchObject({ receipt: { intent: 'steer' } });
  deferred.resolve();
  await testApp.finish(run);
  await expect.poll(() => testApp.lastText()).toMatch(/relayed from "the user.*\nuse tabs/);
  expect(countOccurrences(testApp.lastText(), 'use tabs')).toBe(1);
});

test('a Codex thread that was started elsewhere is listed, read, and adopted by a send', async () => {
  const testApp = await createAgentTestApp('codex');
  const { app, location } = testApp;
  testApp.model.reply({ text: 'Noted: sk-abcdefghijklmnop1234', reasoning: 'HIDDEN-THOUGHT' });
  const [program, ...args] = buildOneShotCommand('codex', testApp.setup, 'Started in the terminal');
  await once(spawn(program!, args, { cwd: testApp.repo.root, env: testApp.env, stdio: 'ignore' }), 'exit');

  const { threads } = await listThreads(app, location, { source: 'codex' });
  expect(threads).toMatchObject([{ title: 'Started in the terminal', status: 'external' }]);
  const { id } = threads[0]!;
  const lastPage = await readThread(app, location, id, { limit: 1 });
  const previousPage = await readThread(app, location, id, { cursor: lastPage.cursor });
  expect([...previousPage.messages, ...lastPage.messages].map(({ text }) => text)).toEqual([
    'Started in the terminal',
    'Noted: [masked]',
  ]);

  const revision = (await getThreadStatus(app, location, id, 'codex')).revision!;
  const request = { thread: id, text: 'go on', revision, key: 'k', expires_at: Date.now() + 600_000 };
  await expect(sendToThread(app, location, { ...request, revision: 1 })).rejects.toMatchObject({
    code: 'stale_revision',
  });
  const { receipt } = await sendToThread(app, location, request);
  expect(receipt.notice).toMatchObject({ code: 'no_thread_tools', remedy: expect.stringContaining('new thread') });
  expect(await testApp.finish({ id: receipt.run })).toMatchObject({ status: 'completed', runner: 'codex' });
  expect(testApp.lastText()).toMatch(/Started in the terminal.*relayed from .*go on/s);

  expect(await sendToThread(app, location, request)).toMatchObject({ replayed: true, receipt: { id: receipt.id } });
  expect((await listThreads(app, location, { source: 'codex' })).threads).toMatchObject([
    { id: receipt.thread, title: 'Started in the terminal', revision: getRevision(testApp, receipt.thread) },
  ]);
});

test.each([
  ['gemini', 'mcp_waybill_thread_send'],
  ['opencode', 'waybill_thread_send'],
] as const)('%s sends through the MCP server, with one approval', async (name, tool) => {
  const { testApp, target, toTarget } = await createRelayFixture(name);
  testApp.model.reply({ calls: [{ name: tool, input: { thread: target, text: 'ship it' } }] }, { text: 'Sent.' });
  const started = await testApp.begin('Tell the release thread', { approvals: 'wait' });
  await answerNextApproval(testApp, 'approve');
  const run = await testApp.finish(started);
  expect(run).toMatchObject({ status: 'completed', evidence: { approvals: [{ kind: 'relay', status: 'approved' }] } });
  await testApp.finish(testApp.app.store.runs.list(target).at(-1)!);
  expect(toTarget().at(-1)!.messages.at(-1)!.text).toMatch(new RegExp(`relayed from thread ${run.thread}.*\nship it$`));
});
