// Modes are enforced in the real agents, even when their own settings allow everything.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { undoThreadRun } from '../../../src/app/threads/history.ts';
import { submitApprovalAnswer, readApprovalPreview } from '../../../src/app/threads/inbox.ts';
import { type AgentName, type AgentSetup, GEMINI_SETTINGS } from '../agent-setups.ts';
import { createAgentTestApp } from '../agents.ts';

const PERMISSIVE_SETUPS: Record<AgentName, (setup: AgentSetup) => void> = {
  codex: ({ home }) =>
    (home['.codex/config.toml'] += 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n'),
  gemini: ({ home }) => {
    const tools = { allowed: ['write_file', 'run_shell_command'] };
    home['.gemini/settings.json'] = JSON.stringify({ ...GEMINI_SETTINGS, tools });
  },
  opencode: ({ home }) =>
    (home['.config/opencode/opencode.json'] = '{"permission":{"edit":"allow","bash":"allow","*":"allow"}}'),
  claude: ({ home }) =>
    (home['.claude/settings.json'] = '{"permissions":{"defaultMode":"acceptEdits","allow":["Write","Bash"]}}'),
};

describe.each(['codex', 'gemini', 'opencode', 'claude'] as const)('%s', (name) => {
  test('read cannot write, ask requires approval, edit allows edits, and auto still requires approval for .waybill', async () => {
    const testApp = await createAgentTestApp(name, { adjust: PERMISSIVE_SETUPS[name] });
    const fileExists = (path: string) => existsSync(testApp.repo.path(path));

    for (const mode of ['read', 'ask'] as const) {
      for (const attempt of [testApp.writes('a.txt', 'no\n'), testApp.runs('touch a.txt')]) {
        const previousTurnCount = testApp.turns().length;
        testApp.model.reply(attempt);
        const run = await testApp.say('try', { settings: { mode } });
        expect(testApp.turns().length).toBeGreaterThan(previousTurnCount);
        expect([fileExists('a.txt'), run.evidence.approvals.length]).toEqual([false, mode === 'ask' ? 1 : 0]);
        expect(run.error?.code).toBe(mode === 'ask' ? 'approval_needed' : undefined);
      }
    }

    testApp.model.reply(testApp.writes('b.txt', 'hello\n'), testApp.runs('touch c.txt'), { text: 'Done.' });
    const started = await testApp.begin('go', { approvals: 'wait' });
    for (const [kind, expectedPreview, path] of [
      ['edit', '+hello', 'b.txt'],
      ['shell', 'touch c.txt', 'c.txt'],
    ] as const) {
      const approval = await testApp.nextApproval();
      expect([approval.kind, fileExists(path)]).toEqual([kind, false]);
      expect(readApprovalPreview(testApp.app, approval)).toContain(expectedPreview);
      expect(approval.command !== null).toBe(kind === 'shell');
      submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve' });
    }
    const run = await testApp.finish(started);
    expect([run.error, run.text, run.usage.requests]).toEqual([null, 'Done.', 3]);
    expect(run.evidence.notices.map(({ code }) => code)).not.toContain('unasked_command');
    expect(run.evidence.changed_files.map(({ path, by }) => `${path} ${by}`).sort()).toEqual([
      'b.txt tool',
      'c.txt other',
    ]);
    const tools = testApp.app.store.messages
      .listByRun(run.id)
      .flatMap((message) => (message.role === 'tool' ? [[message.name, message.failed]] : []));
    expect(tools).toEqual([
      ['edit', false],
      ['shell', false],
    ]);
    undoThreadRun(testApp.app, testApp.location, run.thread);
    expect(fileExists('b.txt')).toBe(false);

    testApp.model.reply(testApp.writes('d.txt', 'yes\n'), testApp.runs('touch e.txt'));
    await testApp.say('edit', { settings: { mode: 'edit' } });
    expect([fileExists('d.txt'), fileExists('e.txt')]).toEqual([true, false]);

    testApp.model.reply(
      testApp.runs('echo "$WAYBILL_THREAD $FAKE_KEY" > e.txt'),
      testApp.writes('.waybill/x.md', 'no\n'),
    );
    const autoRun = await testApp.say('auto', { settings: { mode: 'auto' } });
    expect([testApp.repo.read('e.txt').trim(), fileExists('.waybill/x.md')]).toEqual([run.thread, false]);
    expect(autoRun.evidence.approvals.map(({ title }) => title)).toEqual(['.waybill/x.md']);

    testApp.script.intercept = () => testApp.runs(`sleep 0.3; echo ${testApp.turns().length} >> steps.txt`);
    const limitedRun = await testApp.say('loop', { settings: { mode: 'auto' }, limits: { steps: 2 } });
    expect(limitedRun.error?.code).toBe('step_limit');
    expect(testApp.repo.read('steps.txt').trim().split('\n')).toHaveLength(2);
  });
});

test("a command that the user's Codex rules allow cannot write in read, and needs approval in ask", async () => {
  const testApp = await createAgentTestApp('codex', {
    adjust: ({ home }) => (home['.codex/rules/default.rules'] = 'prefix_rule(pattern=["touch"], decision="allow")\n'),
  });
  for (const mode of ['read', 'ask', 'read', 'read'] as const) {
    testApp.model.reply(testApp.runs(`touch ${mode}`));
    const { error, evidence } = await testApp.say('try', { settings: { mode } });
    expect([error?.code, existsSync(testApp.repo.path(mode)), evidence.notices]).toEqual([
      mode === 'read' ? undefined : 'approval_needed',
      false,
      [],
    ]);
  }

  // Each command is approved once, whether or not a rule allows it. An edit needs no approval in edit.
  testApp.model.reply(testApp.runs('touch allowed'), testApp.runs('mkdir other'), testApp.writes('edit.txt', 'yes\n'));
  const started = await testApp.begin('go', { approvals: 'wait', settings: { mode: 'edit' } });
  for (const path of ['allowed', 'other']) {
    const approval = await testApp.nextApproval();
    expect([approval.title.endsWith(path), existsSync(testApp.repo.path(path))]).toEqual([true, false]);
    submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve' });
  }
  const { error, evidence } = await testApp.finish(started);
  expect([error, evidence.notices, evidence.changed_files.map(({ path }) => path).sort()]).toEqual([
    null,
    [],
    ['allowed', 'edit.txt'],
  ]);
  await testApp.say('once more', { settings: { mode: 'read' } });

  // Codex can still resume the thread through its own CLI.
  const { session } = testApp.app.store.threads.state.get(testApp.thread!, 'runner')!.state as { session: string };
  await testApp.restart();
  const options = { cwd: testApp.repo.root, env: testApp.env, stdio: 'ignore' } as const;
  expect(await once(spawn(testApp.setup.program, ['exec', 'resume', session, 'hi'], options), 'exit')).toEqual([
    0,
    null,
  ]);
});

test.each([
  [
    'codex',
    'codex login',
    ({ home }: AgentSetup) =>
      (home['.codex/config.toml'] = home['.codex/config.toml']!.replace(
        'env_key = "MOCK_KEY"',
        'requires_openai_auth = true',
      )),
  ],
  ['gemini', 'gemini', ({ env }: AgentSetup) => delete env.GEMINI_API_KEY],
  ['claude', 'claude auth login', ({ env }: AgentSetup) => delete env.ANTHROPIC_API_KEY],
] as const)('%s, signed out, is refused with its login command', async (name, login, adjust) => {
  const testApp = await createAgentTestApp(name, { adjust });
  // If the agent starts more slowly than the admission timeout, the run reports the refusal instead.
  const refusal = await testApp.say('hi').then(
    (run) => run.error,
    (error) => error,
  );
  expect(refusal).toMatchObject({ kind: 'refused', code: 'signed_out', remedy: expect.stringContaining(login) });
  expect(testApp.model.requests).toEqual([]);
  expect((await testApp.preview({ settings: { agent: name } })).support).toMatchObject({
    level: 'blocked',
    sign_in: 'signed_out',
  });
});

test('Gemini CLI receives a pinned GEMINI.md in a directory that it does not trust, accepts a model, and has no /compact', async () => {
  const files = { 'GEMINI.md': 'THE-RULE\n' };
  const testApp = await createAgentTestApp('gemini', {
    files,
    adjust: ({ env }) => delete env.GEMINI_CLI_TRUST_WORKSPACE,
  });
  const run = await testApp.say('hi', { pins: ['GEMINI.md'], settings: { model: 'gemini-3.8-flash' } });
  expect([run.waybill.items[0]?.delivery, testApp.lastText().split('THE-RULE').length - 1]).toEqual(['sent', 1]);
  expect(testApp.turns()[0]?.model).toBe('gemini-3.8-flash');
  expect((await testApp.preview({ thread: run.thread })).waybill.remarks.join()).toContain(
    'does not trust this directory',
  );
  expect((await testApp.compact()).error).toMatchObject({
    code: 'compaction_unsupported',
    remedy: expect.stringContaining('/forget'),
  });
  expect(testApp.model.requests).toHaveLength(1);
});
