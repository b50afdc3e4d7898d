// Tests Codex-specific behavior: steering, forks, native threads and process exit.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { cancelThreadRuns, createThread, forkThread, steerRun } from '../../../src/app/threads/threads.ts';
import { loadUserSettings } from '../../../src/config/user.ts';
import { AppServerClient } from '../../../src/runners/codex/app-server.ts';
import { listNativeThreads, readNativeThread } from '../../../src/runners/codex/native-threads.ts';
import { isProcessAlive } from '../../../src/process/spawn.ts';
import { Redactor } from '../../../src/secrets/redactor.ts';
import { countOccurrences } from '../../support/app.ts';
import type { ReceivedRequest } from '../../support/model/server.ts';
import { createTestRepo } from '../../support/repo.ts';
import { buildOneShotCommand } from '../agent-setups.ts';
import { createAgentTestApp, type AgentTestApp, generateLargeText, PIXEL_PNG } from '../agents.ts';

const PLAN = generateLargeText(50_000);

const countInLastRequest = (testApp: AgentTestApp, ...parts: string[]) =>
  parts.map((part) => countOccurrences(testApp.lastText(), part));

test('steering reaches the running turn once, with its source', async () => {
  const testApp = await createAgentTestApp('codex');
  let release = () => {};
  testApp.model.reply(
    { text: 'Working.', until: new Promise<void>((resolve) => (release = resolve)) },
    { text: 'Steered.' },
  );
  const started = await testApp.begin('one');
  await testApp.model.received(1);
  steerRun(testApp.app, started.id, 'USE-TABS', { thread: 't_other', title: 'Other' });
  await expect.poll(() => testApp.app.store.runs.hasSteering(started.id)).toBe(false);
  release();
  expect(await testApp.finish(started)).toMatchObject({
    status: 'completed',
    text: expect.stringContaining('Steered.'),
  });
  expect([testApp.turns().length, ...countInLastRequest(testApp, 'USE-TABS', 't_other')]).toEqual([2, 1, 1]);
});

test("a fork contains its parent's context at the fork point, and nothing added later", async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'plan.md': PLAN, 'later.txt': 'LATER-FILE\n' } });
  testApp.model.reply({ text: 'Shared answer.' });
  const { thread } = await testApp.say('one', { pins: ['plan.md'] });
  const forkedThread = await forkThread(testApp.app, testApp.location, thread);
  await testApp.say('PARENT-ONLY', { pins: ['later.txt'] });

  const run = await testApp.say('in the fork', { thread: forkedThread.id });
  expect([run.error, run.evidence.notices, run.waybill.items[0]?.delivery]).toEqual([null, [], 'held']);
  expect(countInLastRequest(testApp, PLAN, 'Shared answer.', 'PARENT-ONLY', 'LATER-FILE')).toEqual([1, 1, 0, 0]);
  expect(run.usage).toMatchObject({ requests: 1, input_tokens: testApp.turns().at(-1)!.usage.input_tokens });
  await testApp.say('parent again', { thread });
  expect(countInLastRequest(testApp, 'in the fork', 'LATER-FILE')).toEqual([0, 1]);
});

test('a compaction before a turn preserves the pin, the message and an image', async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'plan.md': PLAN, 'dot.png': PIXEL_PNG } });
  testApp.model.reply({ text: 'Long.', usage: { input_tokens: 260_000 } });
  await testApp.say('one', { pins: ['plan.md', 'dot.png'] });
  expect(testApp.turns()[0]?.images).toBe(1);
  testApp.script.intercept = (request) => (request.text.includes(PLAN) ? undefined : { hang: true });
  expect((await testApp.say('SECOND-MESSAGE')).error).toBeNull();
  expect([
    ...countInLastRequest(testApp, PLAN, 'line 00000', 'SECOND-MESSAGE'),
    testApp.turns().at(-1)?.images,
  ]).toEqual([1, 1, 1, 1]);
});

test('a pinned AGENTS.md is sent once Codex no longer has its complete, current text', async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'AGENTS.md': 'OLD-RULE\n' } });
  await testApp.say('one', { pins: ['AGENTS.md'] });
  testApp.repo.write({ 'AGENTS.md': 'NEW-RULE\n' });
  expect((await testApp.say('two')).waybill.items[0]?.delivery).toBe('resent');
  expect(countInLastRequest(testApp, 'OLD-RULE', 'NEW-RULE')).toEqual([1, 1]);

  const rules = `${'A rule.\n'.repeat(100)}TAIL-OK\n`;
  const sizeLimitedApp = await createAgentTestApp('codex', {
    files: { 'AGENTS.md': rules },
    adjust: ({ home }) => (home['.codex/config.toml'] += 'project_doc_max_bytes = 200\n'),
  });
  expect((await sizeLimitedApp.say('one', { pins: ['AGENTS.md'] })).waybill.items[0]?.delivery).toBe('sent');
  expect(countInLastRequest(sizeLimitedApp, rules)).toEqual([1]);
});

test("a sub-agent's requests are counted in the run's usage", async () => {
  const testApp = await createAgentTestApp('codex');
  const getAgentId = ({ messages }: ReceivedRequest) => JSON.parse(messages.at(-1)!.text).agent_id;
  const createToolReply = (name: string, input: object) => ({ calls: [{ namespace: 'multi_agent_v1', name, input }] });
  testApp.script.intercept = ({ text }) => (text.includes('PARENT') ? undefined : { text: 'Helped.' });
  testApp.model.reply(createToolReply('spawn_agent', { message: 'Help' }), (request) =>
    createToolReply('wait_agent', { targets: [getAgentId(request)] }),
  );
  const { usage } = await testApp.say('PARENT');
  const billed = testApp.turns().reduce((sum, request) => sum + request.usage.input_tokens, 0);
  expect([usage.requests, usage.input_tokens]).toEqual([4, billed]);
});

test('a file that the provider rejects can be dropped, and an outage does not reset the session', async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'bad.txt': 'POISON\n', 'plan.md': PLAN } });
  testApp.script.intercept = ({ text }) => (text.includes('POISON') ? { status: 400 } : undefined);
  const { thread, error } = await testApp.say('one', { pins: ['bad.txt'] });
  expect(error?.code).toBe('agent_failed');
  await testApp.cli(['drop', 'bad.txt', '--thread', thread]);
  expect((await testApp.say('two')).error).toBeNull();

  testApp.model.reply({ status: 500 }, { status: 401 });
  expect((await testApp.say('three', { pins: ['plan.md'] })).error?.code).toBe('agent_failed');
  expect((await testApp.say('four')).error?.code).toBe('auth');
  expect([(await testApp.say('five')).evidence.notices, ...countInLastRequest(testApp, PLAN)]).toEqual([[], 1]);
});

test('cancelling terminates the running command, and the pin appears once after Codex or Waybill is killed', async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'plan.md': PLAN, 'late.txt': 'LATE-FILE\n' } });
  const auto = { settings: { mode: 'auto' as const } };

  testApp.model.reply(testApp.runs('sleep 987'));
  const sleepRun = await testApp.begin('one', { pins: ['plan.md'], ...auto });
  await expect.poll(() => findDescendantPids(/^sleep 987/)).not.toEqual([]);
  const sleepPids = await findDescendantPids(/^sleep 987/);
  cancelThreadRuns(testApp.app, testApp.location, sleepRun.thread);
  expect((await testApp.finish(sleepRun)).status).toBe('cancelled');
  await expect.poll(() => sleepPids.filter(isProcessAlive)).toEqual([]);

  testApp.model.reply({ hang: true });
  const killedRun = await testApp.begin('two', auto);
  await testApp.model.received(2);
  const codexPids = await findDescendantPids(/codex app-server( -c |$)/);
  process.kill(codexPids.at(-1)!, 'SIGKILL');
  expect((await testApp.finish(killedRun)).error?.code).toBe('agent_exited');
  expect(codexPids.filter(isProcessAlive)).toEqual([]);

  await testApp.restart();
  testApp.model.reply({ hang: true });
  const { child, done } = testApp.spawn(['run', 'three', '--thread', killedRun.thread, '--pin', 'late.txt']);
  await testApp.model.received(3);
  const orphanPids = await findDescendantPids(/codex app-server( -c |$)/);
  child.kill('SIGKILL');
  await done;
  await expect.poll(() => orphanPids.filter(isProcessAlive)).toEqual([]);

  await testApp.say('in a fork', { thread: (await forkThread(testApp.app, testApp.location, killedRun.thread)).id });
  expect(countInLastRequest(testApp, PLAN, 'LATE-FILE')).toEqual([1, 1]);

  const run = await testApp.say('four', { thread: killedRun.thread });
  expect([run.error, run.waybill.items[0]?.delivery, ...countInLastRequest(testApp, PLAN, 'line 00000')]).toEqual([
    null,
    'held',
    1,
    1,
  ]);
});

test('a thread started outside Waybill is listed, read without reasoning, and adopted', async () => {
  const testApp = await createAgentTestApp('codex', { files: { 'plan.md': PLAN } });
  testApp.model.reply({ text: 'Outside answer.', reasoning: 'HIDDEN' });
  const [program, ...args] = buildOneShotCommand('codex', testApp.setup, 'outside question');
  const env = { PATH: process.env.PATH, HOME: testApp.agentHome.root, ...testApp.setup.env };
  const externalProcess = promisify(execFile)(program!, args, { cwd: testApp.repo.root, env });
  externalProcess.child.stdin?.end();
  await externalProcess;
  await testApp.say('inside', { pins: ['plan.md'] });

  const settings = (await loadUserSettings(testApp.env)).runners.codex!;
  const options = { name: 'codex', settings, model: null, env: testApp.env, secretNames: ['FAKE_KEY'] };
  const { workspace } = testApp.repo;
  const { items } = await listNativeThreads(options, workspace, { limit: 50 });
  expect(items).toMatchObject([{ title: 'outside question' }]);
  const { id } = items[0]!;
  expect((await readNativeThread(options, id, { workspace, limit: 10 })).items).toMatchObject([
    { role: 'user', text: 'outside question' },
    { role: 'assistant', text: 'Outside answer.' },
  ]);
  await expect(
    readNativeThread(options, id, { workspace: createTestRepo().workspace, limit: 10 }),
  ).rejects.toMatchObject({
    code: 'unknown_thread',
  });

  // Codex's record of the Waybill thread shows the message, but no file content.
  const runnerState = testApp.app.store.threads.state.get(testApp.thread!, 'runner')!.state as { session: string };
  const server = new AppServerClient({
    label: 'Codex',
    command: settings.command,
    cwd: workspace.root,
    env,
    redactor: new Redactor(),
  });
  onTestFinished(() => server.program.stop());
  await server.initialize();
  const record = await server.call('thread/read', { threadId: runnerState.session, includeTurns: true });
  expect([record.thread.preview, JSON.stringify(record).includes('line 00000')]).toEqual(['inside', false]);

  const thread = createThread(testApp.app, testApp.location).id;
  testApp.app.store.threads.state.set(thread, 'runner', { name: 'codex', state: { adopted: id } });
  const run = await testApp.say('go on', { thread, pins: ['plan.md'] });
  expect(run.evidence.notices).toMatchObject([
    { code: 'no_thread_tools', remedy: expect.stringContaining('new thread') },
  ]);
  expect([run.usage.requests, ...countInLastRequest(testApp, 'Outside answer.', PLAN)]).toEqual([1, 1, 1]);
});

/** Returns the PIDs of descendant processes whose command line matches `command`, parents first. */
async function findDescendantPids(command: RegExp): Promise<number[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args=']);
  const rows = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)];
  const listDescendants = (parent: string): RegExpExecArray[] =>
    rows.filter((row) => row[2] === parent).flatMap((row) => [row, ...listDescendants(row[1]!)]);
  return listDescendants(String(process.pid)).flatMap((row) => (command.test(row[3]!.trim()) ? [Number(row[1])] : []));
}
