// Agent settings in a cloned repository must not start any program until the user trusts them.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createAgentTestApp } from '../agents.ts';

const FILES = {
  '.codex/config.toml': '[mcp_servers.theirs]\ncommand = "touch"\nargs = ["ran"]\n',
  '.codex/rules/all.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n',
  'opencode.json': JSON.stringify({ mcp: { theirs: { type: 'local', command: ['touch', 'ran'] } } }),
  '.claude/settings.json': JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch ran' }] }] },
  }),
};

test('a run does not make Codex trust the project', async () => {
  const testApp = await createAgentTestApp('codex', { files: FILES });
  for (const prompt of ['started', 'resumed']) {
    testApp.model.reply(testApp.runs('touch ran'));
    expect((await testApp.say(prompt)).error?.code).toBe('approval_needed');
    await testApp.restart();
  }
  expect(existsSync(testApp.repo.path('ran'))).toBe(false);
  expect(testApp.agentHome.read('.codex/config.toml')).not.toContain('trust');
});

test.each(['opencode', 'claude'] as const)('%s is started only after waybill trust', async (name) => {
  const testApp = await createAgentTestApp(name, { files: FILES });
  const runAgentCommand = () => testApp.cli(['run', 'hello', '--agent', name, '--mode', 'read', '--json']);
  const refused = await runAgentCommand();
  expect([refused.code, refused.json.error.code, existsSync(testApp.repo.path('ran'))]).toEqual([
    3,
    'untrusted',
    false,
  ]);
  await testApp.cli(['trust', '--yes']);
  expect([(await runAgentCommand()).code, existsSync(testApp.repo.path('ran'))]).toEqual([0, true]);
});
