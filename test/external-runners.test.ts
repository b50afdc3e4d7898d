// Tests the Codex and ACP runners against a scripted agent process. test/peers/agents/ tests the real agents.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { removeMessages } from '../src/app/threads/history.ts';
import { submitApprovalAnswer, readApprovalPreview } from '../src/app/threads/inbox.ts';
import { cancelThreadRuns } from '../src/app/threads/threads.ts';
import type { PromptDraft } from '../src/contracts/admission.ts';
import { LIMITS } from '../src/contracts/limits.ts';
import { detectProfile } from '../src/runners/acp/profiles.ts';
import { isProcessAlive } from '../src/process/spawn.ts';
import { createTestApp, countOccurrences } from './support/app.ts';
import { createTempDirectory } from './support/repo.ts';

const SCRIPT = fileURLToPath(new URL('support/scripted-agent.js', import.meta.url));
const KEY = 'agent-key-4471';

/**
 * Creates a test app whose runner is the scripted agent. `extraArgs` are appended to its command, so naming a known
 * agent there selects that agent's profile.
 */
async function createScriptedAgentApp(protocol: 'acp' | 'codex', behavior = 'none', ...extraArgs: string[]) {
  const logPath = join(createTempDirectory(), 'log');
  const command = JSON.stringify([process.execPath, SCRIPT, protocol, behavior, ...extraArgs]);
  const testApp = await createTestApp({
    files: { 'a.txt': 'BODY-A, see @b.txt\n', 'api/.env': 'DEMO=canary-7731\n' },
    resident: true,
    env: { AGENT_LOG: logPath, AGENT_KEY: KEY },
    config: `[runners.mine]\nprotocol = "${protocol}"\ncommand = ${command}\npass_env = ["AGENT_KEY"]`,
  });
  let thread: string | undefined;
  const readLog = () =>
    (existsSync(logPath) ? readFileSync(logPath, 'utf8').split('\n').slice(0, -1) : []).map((line) => JSON.parse(line));
  const listLoggedCalls = (method: string) => readLog().filter((entry) => entry.method === method);
  const startRun = async (prompt: string, draft: Partial<PromptDraft> = {}) => {
    const run = await testApp.start(prompt, { thread, ...draft, settings: { agent: 'mine', ...draft.settings } });
    thread = run.thread;
    return run;
  };
  return Object.assign(testApp, {
    asked: listLoggedCalls,
    begin: startRun,
    say: async (prompt: string, draft?: Partial<PromptDraft>) => testApp.finish(await startRun(prompt, draft)),
    alive: () =>
      [
        ...listLoggedCalls('started').map(({ pid }) => pid),
        ...listLoggedCalls('child').map(({ params }) => params.pid),
      ].filter(isProcessAlive),
    /** Returns everything that the latest session received, as JSON. */
    session() {
      const entries = readLog();
      return JSON.stringify(
        entries.slice(entries.findLastIndex(({ method }) => /^(session\/new|thread\/start)$/.test(method))),
      );
    },
  });
}

describe.each(['codex', 'acp'] as const)('%s', (protocol) => {
  const promptMethod = protocol === 'acp' ? 'session/prompt' : 'turn/start';

  test('an agent that exits or prints invalid output fails the run with a clear error, leaks no process, and the thread remains usable', async () => {
    const testApp = await createScriptedAgentApp(protocol);
    const failures = [
      ['die', 'agent_exited', 'exited with code 7 before it had finished. Output: out of memory with [masked]'],
      ['garbage', 'agent_protocol', 'not a protocol message. Output: Welcome to <agent>!'],
      ...(protocol === 'codex' ? [['flood', 'agent_protocol', 'a line that exceeds the limit of 32 MiB']] : []),
    ];
    for (const [prompt, code, message] of failures) {
      const run = await testApp.say(prompt!, { pins: ['a.txt'] });
      expect([run.status, run.error]).toMatchObject(['failed', { code, message: expect.stringContaining(message!) }]);
      expect(testApp.alive()).toEqual([]);
    }
    expect(await testApp.say('hello')).toMatchObject({ status: 'completed', text: 'Done.' });
    expect(countOccurrences(testApp.session(), 'BODY-A')).toBe(1);
  });

  test('cancelling interrupts a responsive agent and keeps its process, and kills one that hangs', async () => {
    const testApp = await createScriptedAgentApp(protocol);
    // If a cancelled prompt had context, such as a map, an ACP session is in doubt and is replaced.
    testApp.repo.write({ '.waybill/project.toml': '[context]\nmap = false\n' });
    for (const [index, prompt] of ['wait', 'hang'].entries()) {
      const run = await testApp.begin(prompt);
      await expect.poll(() => testApp.asked(prompt === 'hang' ? 'child' : promptMethod)).toHaveLength(1);
      cancelThreadRuns(testApp.app, testApp.location, run.thread);
      expect((await testApp.finish(run)).status).toBe('cancelled');
      expect(testApp.alive()).toHaveLength(1 - index);
    }
    expect(testApp.asked('started')).toHaveLength(1);
    expect((await testApp.say('hello')).text).toBe('Done.');
    await testApp.app.close();
    expect(testApp.alive()).toEqual([]);
    await testApp.restart();
  });

  test('a message undelivered because Waybill was killed is sent once with the next message', async () => {
    const testApp = await createScriptedAgentApp(protocol);
    const { thread } = await testApp.say('hello');
    await testApp.restart();
    const { child, done } = testApp.spawn(['run', 'UNHEARD', '--thread', thread], { env: { AGENT_STALLS: '1' } });
    await expect.poll(() => testApp.app.store.messages.listActive(thread), { timeout: 30_000 }).toHaveLength(3);
    child.kill('SIGKILL');
    await done;
    await testApp.say('go on');
    await testApp.say('again');
    expect(['hello', 'UNHEARD'].map((part) => countOccurrences(testApp.session(), part))).toEqual([1, 1]);
  });

  test('an agent that exits at startup fails the run, with no fallback runner', async () => {
    const testApp = await createScriptedAgentApp(protocol, 'die');
    expect((await testApp.say('hello')).error).toMatchObject({ kind: 'failed', code: 'agent_exited' });
    expect([testApp.alive(), testApp.model.requests]).toEqual([[], []]);
  });
});

test('an agent that never responds is terminated at the timeout', async () => {
  const testApp = await createScriptedAgentApp('codex', 'hang');
  expect((await testApp.say('hello', { limits: { timeout_s: 0.2 } })).error?.code).toBe('timeout');
  expect(testApp.alive()).toEqual([]);
});

test('a preview starts no process, and shows the capabilities that the agent last reported', async () => {
  const testApp = await createScriptedAgentApp('codex');
  const getCapabilities = async () => (await testApp.preview({ settings: { agent: 'mine' } })).support;
  expect(await getCapabilities()).toMatchObject({ level: 'unverified', sign_in: 'unknown', blockers: [] });
  expect(testApp.asked('started')).toEqual([]);
  await testApp.say('hello');
  expect(await getCapabilities()).toMatchObject({
    level: 'unverified',
    sign_in: 'subscription',
    reason: expect.stringContaining('1.2.3'),
  });
  expect(testApp.asked('started')).toHaveLength(1);
});

test.each([
  ['codex', 'old', {}, 'stale_capability'],
  ['codex', 'anonymous', {}, 'unknown_capability'],
  ['codex', 'none', { limits: { cost_usd: 1 } }, 'limit_unsupported'],
  ['acp', 'future', {}, 'unknown_capability'],
  ['acp', 'signed-out', {}, 'signed_out'],
  ['acp', 'bare', { settings: { mode: 'read' } }, 'mode_unsupported'],
  ['acp', 'bare', { settings: { model: 'big' } }, 'unknown_model'],
] as const)(
  '%s with behavior %s refuses %o with %s, and receives no content',
  async (protocol, behavior, draft, code) => {
    const testApp = await createScriptedAgentApp(protocol, behavior);
    const refusal = await testApp.say('hello', { pins: ['a.txt'], ...draft }).then(
      (run) => run.error,
      (error) => error,
    );
    expect(refusal).toMatchObject({ kind: 'refused', code, remedy: expect.any(String) });
    expect(testApp.session()).not.toMatch(/BODY-A|hello/);
  },
);

test('a missing runner executable is a blocker', async () => {
  const testApp = await createTestApp({ config: '[runners.mine]\nprotocol = "acp"\ncommand = ["no-such-agent"]' });
  await expect(testApp.send('hello', { settings: { agent: 'mine' } })).rejects.toMatchObject({
    kind: 'refused',
    code: 'runner_missing',
  });
});

test('a session is resumed without its replay, and edited history starts a fresh one from a transcript', async () => {
  const testApp = await createScriptedAgentApp('acp');
  const first = await testApp.say('keep this', { pins: ['a.txt'] });
  await testApp.restart();
  const second = await testApp.say('remove this');
  expect([second.text, second.waybill.items[0]?.delivery, second.usage.input_tokens]).toEqual(['Done.', 'held', null]);

  const seqs = testApp.app.store.messages.listByRun(second.id).map(({ seq }) => String(seq));
  removeMessages(testApp.app, testApp.location, first.thread, seqs);
  expect((await testApp.preview({ thread: first.thread })).waybill.items[0]?.delivery).toBe('sent');
  const third = await testApp.say('/again from the top');
  expect(third.evidence.notices).toMatchObject([
    { code: 'fresh_session', message: expect.stringContaining('2 messages') },
  ]);
  expect(
    ['BODY-A', 'keep this', 'remove this', '/again'].map((part) => countOccurrences(testApp.session(), part)),
  ).toEqual([1, 1, 0, 1]);
  expect(testApp.asked('session/prompt').at(-1).params.prompt.slice(-2)).toMatchObject([
    { text: 'Message:\n/again from the top' },
    { resource: { text: 'End of message.' } },
  ]);
  expect(testApp.alive()).toHaveLength(1);
});

test.each(['bare', 'forgetful'])(
  'a %s agent, which cannot resume, receives the files and the history again',
  async (behavior) => {
    const testApp = await createScriptedAgentApp('acp', behavior);
    await testApp.say('first words', { pins: ['a.txt'] });
    await testApp.restart();
    const run = await testApp.say('hello');
    expect([run.waybill.items[0]?.delivery, run.evidence.notices[0]?.code]).toEqual(['sent', 'fresh_session']);
    expect(['BODY-A', 'first words'].map((part) => countOccurrences(testApp.session(), part))).toEqual([1, 1]);
    expect(testApp.session().includes('"resource"')).toBe(behavior !== 'bare');
    expect(testApp.asked('session/load')).toHaveLength(behavior === 'bare' ? 0 : 1);
  },
);

test('a thread moves between the builtin runner and an agent, and stays valid for the provider', async () => {
  const testApp = await createScriptedAgentApp('acp');
  testApp.model.reply({ text: 'Builtin answer.' });
  const { thread } = await testApp.send('hello', { pins: ['a.txt'] });
  const run = await testApp.say('overlap', { thread });
  expect(['BODY-A', 'Builtin answer.'].map((part) => countOccurrences(testApp.session(), part))).toEqual([1, 1]);

  const results = testApp.app.store.messages.listByRun(run.id).filter((message) => message.role === 'tool');
  expect(results).toMatchObject([
    { failed: false, text: expect.stringContaining('key [masked], not undefined') },
    { failed: true, text: 'It had not finished.' },
  ]);
  expect(results[0]!.text.split('\n').length).toBeLessThan(2010);

  const builtinRun = await testApp.send('and back', {
    thread,
    settings: { agent: 'builtin', model: 'fake/test-model' },
  });
  expect(builtinRun.error).toBeNull();
  const { text } = testApp.model.requests.at(-1)!;
  expect(['BODY-A', 'Looking.', KEY, 'canary'].map((part) => countOccurrences(text, part))).toEqual([1, 1, 0, 0]);
});

test('edits are approved once with their diff, and an edit made without requesting approval stops the run', async () => {
  const testApp = await createScriptedAgentApp('acp');
  const started = await testApp.begin('edit b.txt', { approvals: 'wait' });
  const approval = await testApp.nextApproval();
  expect([approval.kind, approval.title, readApprovalPreview(testApp.app, approval)]).toEqual([
    'edit',
    'b.txt',
    expect.stringContaining('+new text'),
  ]);
  submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve' });
  expect((await testApp.finish(started)).evidence.changed_files).toMatchObject([
    { path: 'b.txt', before: null, by: 'tool' },
  ]);

  const outside = join(createTempDirectory(), 'outside.txt');
  for (const path of ['.git/config.new', '.env', outside]) {
    const run = await testApp.say(`edit ${path}`, { settings: { mode: 'auto' } });
    expect(run.evidence.approvals).toMatchObject([{ title: path, status: 'unanswered' }]);
    expect(run.error?.code).toBe('approval_needed');
  }
  expect([existsSync(outside), existsSync(testApp.repo.path('.env'))]).toEqual([false, false]);
  expect((await testApp.say('sneak c.txt')).error).toMatchObject({
    code: 'mode_not_kept',
    message: expect.stringContaining('c.txt'),
  });
});

test('an agent that may have discarded a cancelled message receives it once with the next message', async () => {
  const testApp = await createScriptedAgentApp('acp');
  await testApp.say('hello', { pins: ['a.txt'] });
  const run = await testApp.begin('wait CANCELLED-WORDS');
  await expect.poll(() => testApp.asked('session/prompt')).toHaveLength(2);
  cancelThreadRuns(testApp.app, testApp.location, run.thread);
  await testApp.finish(run);
  await testApp.say('go on');
  await testApp.say('again');
  const prompts = testApp.asked('session/prompt').map(({ params }) => JSON.stringify(params.prompt));
  expect(prompts.map((prompt) => countOccurrences(prompt, 'CANCELLED-WORDS'))).toEqual([0, 1, 1, 0]);
  expect(countOccurrences(prompts.join(), 'BODY-A')).toBe(1);
});

test('an agent that returns an empty reply may have discarded the prompt, so its files are not treated as held', async () => {
  const testApp = await createScriptedAgentApp('acp');
  await testApp.say('silent', { pins: ['a.txt'] });
  expect((await testApp.say('hello')).waybill.items[0]?.delivery).toBe('sent');
  expect(['BODY-A', 'silent'].map((part) => countOccurrences(testApp.session(), part))).toEqual([1, 1]);
});

test('resending files to an agent that compacts after every delivery is bounded', async () => {
  const testApp = await createScriptedAgentApp('acp');
  const run = await testApp.say('compacts', { pins: ['a.txt'] });
  expect(run.error?.code).toBe('context_overflow');
  expect(run.evidence.notices.at(-1)?.message).toContain('may have lacked the files');
  const prompts = testApp.asked('session/prompt').map(({ params }) => JSON.stringify(params.prompt));
  expect(prompts.map((prompt) => countOccurrences(prompt, 'It is not a new one'))).toEqual([0, 1, 1]);
});

test('an agent that applies project settings requires trust for all but the safe ones, and again when they change', async () => {
  const testApp = await createScriptedAgentApp('acp', 'none', 'claude-agent-acp');
  const writeSettings = (value: object) => testApp.repo.write({ '.claude/settings.json': JSON.stringify(value) });
  const getBlockers = async () => (await testApp.preview({ settings: { agent: 'mine' } })).waybill.blockers;
  writeSettings({ permissions: { allow: ['Bash'] } });
  expect(await getBlockers()).toEqual([]);

  writeSettings({ hooks: 'one' });
  await expect(testApp.say('hello')).rejects.toMatchObject({ kind: 'refused', code: 'untrusted' });
  expect(testApp.asked('started')).toEqual([]);
  expect((await testApp.cli(['trust', '--yes'])).stdout).toContain('{"hooks":"one"}');
  writeSettings({ hooks: 'one', model: 'other' });
  const first = await testApp.begin('wait');
  await expect.poll(() => testApp.asked('session/prompt')).toHaveLength(1);

  const queued = await testApp.begin('hello');
  writeSettings({ hooks: 'two' });
  cancelThreadRuns(testApp.app, testApp.location, first.thread, first.id);
  expect((await testApp.finish(queued)).error?.code).toBe('untrusted');
});

test.each([
  ['npx -y @google/gemini-cli@0.72.0 --acp', 'gemini'],
  ['C:/npm/OpenCode.CMD acp', 'opencode'],
  ['opencode acp --model google/gemini', 'opencode'],
  ['my-agent --provider gemini', 'other'],
])('the command %s resolves to the profile %s', (line, id) => {
  expect(
    detectProfile({ name: 'mine', settings: { protocol: 'acp', command: line.split(' '), pass_env: [] } }).id,
  ).toBe(id);
});

test('when the data on native rule loading is stale, a pinned rule file is sent and the possible duplicate is reported', async () => {
  vi.setSystemTime(Date.now() + 2 * LIMITS.agentRulesMaxAgeMs);
  onTestFinished(() => void vi.useRealTimers());
  const [claude, codex] = [
    await createScriptedAgentApp('acp', 'none', 'claude-agent-acp'),
    await createScriptedAgentApp('codex'),
  ];
  claude.repo.write({ 'CLAUDE.md': 'THE-RULE\n' });
  const { error, waybill } = await claude.say('hello', { pins: ['CLAUDE.md'] });
  expect([error, waybill.items[0]?.delivery, countOccurrences(claude.session(), 'THE-RULE')]).toEqual([
    null,
    'sent',
    1,
  ]);
  expect(waybill.remarks.join()).toMatch(/last checked on .* may have it twice/);

  // Codex reports which files it loaded, so the stale data is not used.
  codex.repo.write({ 'AGENTS.md': 'THE-RULE\n' });
  expect((await codex.say('hello', { pins: ['AGENTS.md'] })).waybill.items[0]?.delivery).toBe('native');
  expect(codex.session()).not.toContain('THE-RULE');
});
