// A test app whose runner is a real agent, with a temporary home directory and the loopback model.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { submitCompaction } from '../../src/app/admission/submit.ts';
import type { PromptDraft } from '../../src/contracts/admission.ts';
import { createTestApp } from '../support/app.ts';
import type { ReceivedRequest, ScriptedReply } from '../support/model/server.ts';
import { createTestDirectory } from '../support/repo.ts';
import { type AgentName, type AgentSetup, createAgentSetup, isTurnRequest } from './agent-setups.ts';

export interface AgentTestAppOptions {
  files?: Record<string, string | Uint8Array>;
  now?: () => number;
  /** Changes the agent's environment or home before it starts. */
  adjust?(setup: AgentSetup): void;
}

export type AgentTestApp = Awaited<ReturnType<typeof createAgentTestApp>>;

export async function createAgentTestApp(name: AgentName, { files, now, adjust }: AgentTestAppOptions = {}) {
  const agentHome = createTestDirectory();
  const script: { intercept?(request: ReceivedRequest): ScriptedReply | undefined } = {};
  const intercept = (request: ReceivedRequest) =>
    isTurnRequest(request) ? script.intercept?.(request) : { text: 'A summary.' };
  const testApp = await createTestApp({
    files,
    now,
    resident: true,
    env: { HOME: agentHome.root },
    server: { intercept },
  });

  const setup = createAgentSetup(name, testApp.model);
  adjust?.(setup);
  agentHome.write(setup.home);
  Object.assign(testApp.env, setup.env);
  const runnerConfigLines = [
    `[runners.${name}]`,
    `protocol = "${name === 'codex' ? 'codex' : 'acp'}"`,
    `command = ${JSON.stringify([setup.program, ...setup.args])}`,
    `pass_env = ${JSON.stringify(Object.keys(setup.env))}`,
  ];
  appendFileSync(join(testApp.home, 'config.toml'), `\n${runnerConfigLines.join('\n')}\n`);

  const listTurnRequests = () => testApp.model.requests.filter(isTurnRequest);
  const agent = {
    setup,
    agentHome,
    script,
    /** The thread that `say` and `begin` continue. Clear it to start a new thread. */
    thread: undefined as string | undefined,
    /** The requests of the agent's loop, without those for titles and summaries. */
    turns: listTurnRequests,
    /** Returns the system prompt and message text of the latest turn request. */
    lastText: () => `${listTurnRequests().at(-1)!.system}\n${listTurnRequests().at(-1)!.text}`,

    async begin(prompt: string, draft: Partial<PromptDraft> = {}) {
      const run = await testApp.start(prompt, {
        thread: self.thread,
        ...draft,
        settings: { agent: name, ...draft.settings },
      });
      self.thread = run.thread;
      return run;
    },
    say: async (prompt: string, draft: Partial<PromptDraft> = {}) => testApp.finish(await agent.begin(prompt, draft)),
    compact: async () => testApp.finish(await submitCompaction(testApp.app, testApp.location, self.thread!)),

    /** Replies that make this agent write a new file, and run a command. */
    writes: (path: string, text: string): ScriptedReply => ({
      calls: [createWriteCall(name, testApp.repo.path(path), text)],
    }),
    runs: (command: string): ScriptedReply => ({ calls: [createShellCall(name, command)] }),
    callsMcp: (server: string, tool: string, input: object): ScriptedReply => ({
      calls: [{ ...getMcpToolName(name, server, tool), input }],
    }),
  };
  const self: { thread: string | undefined } = Object.assign(testApp, agent);
  return self as typeof testApp & typeof agent;
}

export const PIXEL_PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

/** Returns about `bytes` of numbered lines, with `@` and `$` references that agents may expand. */
export function generateLargeText(bytes: number) {
  const formatLine = (n: number) =>
    `line ${String(n).padStart(5, '0')} of the plan, with some ordinary words to fill it out. Größe\n`;
  const lines = Array.from({ length: Math.ceil(bytes / formatLine(0).length) }, (_, n) => formatLine(n));
  return `See @other.txt and use $helper here.\n${lines.join('')}And @other.txt again.\n`;
}

function createWriteCall(name: AgentName, path: string, content: string) {
  if (name === 'opencode') return { name: 'write', input: { filePath: path, content } };
  if (name !== 'codex')
    return { name: name === 'gemini' ? 'write_file' : 'Write', input: { file_path: path, content } };
  const added = content.replaceAll(/^(?=.)/gm, '+');
  return createShellCall(
    name,
    `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n${added}*** End Patch\nEOF`,
  );
}

export function createShellCall(name: AgentName, command: string) {
  if (name === 'codex') return { name: 'exec_command', input: { cmd: command } };
  const tool = { gemini: 'run_shell_command', opencode: 'bash', claude: 'Bash' }[name];
  return { name: tool, input: { command, description: 'A command' } };
}

function getMcpToolName(name: AgentName, server: string, tool: string) {
  if (name === 'codex') return { namespace: `mcp__${server}`, name: tool };
  return {
    name: { gemini: `mcp_${server}_${tool}`, opencode: `${server}_${tool}`, claude: `mcp__${server}__${tool}` }[name],
  };
}
