// A rule of the user's that denies an edit or a command holds in every mode, and leaves the rest to the mode.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { submitApprovalAnswer } from '../../../src/app/threads/inbox.ts';
import { MODES } from '../../../src/contracts/mode.ts';
import { type AgentName, type AgentSetup, GEMINI_SETTINGS } from '../agent-setups.ts';
import { createAgentTestApp } from '../agents.ts';

/** Each denies `mkdir` and, where the agent has such rules, edits in `migrations/`. Everything else is allowed. */
const HOME_FILES: Record<AgentName, AgentSetup['home']> = {
  codex: {
    '.codex/rules/default.rules':
      'prefix_rule(pattern=["mkdir"], decision="forbidden")\nprefix_rule(pattern=["touch"], decision="allow")\n',
  },
  gemini: {
    '.gemini/settings.json': JSON.stringify({ ...GEMINI_SETTINGS, tools: { exclude: ['replace'] } }),
    '.gemini/policies/deny.toml': `
[[rule]]
toolName = "write_file"
argsPattern = "migrations/"
decision = "deny"
priority = 100

[[rule]]
toolName = "run_shell_command"
commandPrefix = "mkdir"
decision = "deny"
priority = 950
`,
    '.gemini/policies/allow.toml':
      '[[rule]]\ntoolName = ["write_file", "run_shell_command"]\ndecision = "allow"\npriority = 50\n',
    '.gemini/policies/invalid.toml': '[[rule]]\ntoolName = "glob"\ndecision = "maybe"\npriority = 1\n',
  },
  opencode: {
    '.config/opencode/opencode.json': JSON.stringify({
      permission: { '*': 'allow', edit: { '*': 'allow', 'migrations/*': 'deny' } },
      // The long prompt makes the resolved configuration larger than a pipe's buffer.
      agent: { build: { permission: { bash: { 'mkdir *': 'deny' } } }, long: { prompt: 'word '.repeat(100_000) } },
    }),
  },
  claude: {
    '.claude/settings.json': JSON.stringify({
      permissions: { allow: ['Write', 'Bash'], deny: ['Edit(migrations/**)', 'Bash(mkdir *)'] },
    }),
  },
};

test.each(['codex', 'gemini', 'opencode', 'claude'] as const)("%s keeps the user's deny rules", async (name) => {
  const testApp = await createAgentTestApp(name, {
    files: { 'migrations/1.sql': '' },
    adjust: ({ home }) => Object.assign(home, HOME_FILES[name]),
  });
  const exists = (path: string) => existsSync(testApp.repo.path(path));

  for (const mode of MODES) {
    const denied = [
      testApp.runs('mkdir denied'),
      ...(name === 'codex' ? [] : [testApp.writes('migrations/2.sql', 'no\n')]),
    ];
    testApp.model.reply(...denied, testApp.writes(`${mode}.txt`, 'yes\n'), testApp.runs(`touch ${mode}.run`));
    const started = await testApp.begin('go', { approvals: 'wait', settings: { mode } });
    // Everything that is asked is approved, so only the user's rules can prevent it.
    using _approver = setInterval(() => {
      for (const { id } of testApp.app.store.approvals.listPending())
        submitApprovalAnswer(testApp.app, id, { decision: 'approve' });
    }, 20);
    const { error, evidence } = await testApp.finish(started);
    expect([mode, error, exists('denied'), exists('migrations/2.sql')]).toEqual([mode, null, false, false]);
    expect([mode, exists(`${mode}.txt`), exists(`${mode}.run`)]).toEqual([mode, mode !== 'read', mode !== 'read']);
    const askedAbout = (text: string) => evidence.approvals.some(({ title }) => title.includes(text));
    expect([askedAbout(`${mode}.txt`), askedAbout('touch')]).toEqual([
      mode === 'ask',
      mode === 'ask' || mode === 'edit',
    ]);
    testApp.thread = undefined;
  }
});
