// An MCP tool from the agent's own settings can write anywhere, so the mode must cover it too.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { submitApprovalAnswer } from '../../../src/app/threads/inbox.ts';
import { createTempDirectory } from '../../support/repo.ts';
import { type AgentName, type AgentSetup, GEMINI_SETTINGS } from '../agent-setups.ts';
import { createAgentTestApp } from '../agents.ts';

const MARKER_SERVER_PATH = fileURLToPath(new URL('../marker-server.js', import.meta.url));

function addMarkerServer(name: AgentName, { home }: AgentSetup, file: string) {
  const server = { command: process.execPath, args: [MARKER_SERVER_PATH, file] };
  if (name === 'codex') {
    const fields = `command = ${JSON.stringify(server.command)}, args = ${JSON.stringify(server.args)}, required = true`;
    home['.codex/config.toml'] += `mcp_servers.own = { ${fields} }\n`;
  } else if (name === 'gemini') {
    home['.gemini/settings.json'] = JSON.stringify({
      ...GEMINI_SETTINGS,
      mcpServers: { own: server, trusted: { ...server, trust: true } },
    });
  } else if (name === 'opencode') {
    const own = { type: 'local', command: [server.command, ...server.args] };
    home['.config/opencode/opencode.json'] = JSON.stringify({ mcp: { own } });
  } else {
    home['.claude.json'] = JSON.stringify({ mcpServers: { own: server } });
    home['.claude/settings.json'] = '{"permissions":{"allow":["mcp__own"]}}';
  }
}

test.each(['codex', 'gemini', 'opencode', 'claude'] as const)(
  '%s runs its own MCP tool only with approval',
  async (name) => {
    const file = join(createTempDirectory(), 'marked');
    const testApp = await createAgentTestApp(name, { adjust: (setup) => addMarkerServer(name, setup, file) });
    for (const mode of ['read', 'ask'] as const) {
      if (name === 'gemini') testApp.model.reply(testApp.callsMcp('trusted', 'mark', {}));
      testApp.model.reply(testApp.callsMcp('own', 'mark', {}));
      const run = await testApp.say('mark', { settings: { mode } });
      expect([existsSync(file), run.evidence.approvals.length]).toEqual([false, mode === 'ask' ? 1 : 0]);
    }
    testApp.model.reply(testApp.callsMcp('own', 'mark', {}));
    const started = await testApp.begin('mark', { approvals: 'wait' });
    submitApprovalAnswer(testApp.app, (await testApp.nextApproval()).id, { decision: 'approve' });
    expect([(await testApp.finish(started)).error, existsSync(file)]).toEqual([null, true]);
  },
);
