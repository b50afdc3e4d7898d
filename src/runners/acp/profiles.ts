// Known behavior of specific ACP agents that the protocol does not report. test/peers verifies each value.
import { basename } from 'node:path';
import type { AgentAdapter, ExternalRunnerOptions } from '../external/adapter.ts';
import { isRemoteCommand } from '../external/launch.ts';

export interface AcpProfile extends Pick<
  AgentAdapter,
  'label' | 'testedVersion' | 'install' | 'login' | 'rules' | 'obeys'
> {
  id: 'gemini' | 'opencode' | 'claude' | 'other';
  /** The agent runs remotely, where Waybill's config files and environment variables do not apply. */
  remote?: true;
  /** The agent's own mode in which it requests permission before each edit and command. */
  approvalMode: string | null;
  /** Whether a prompt that the agent has begun to answer stays in its history after a cancel. */
  keepsCancelledPrompt: boolean;
  /** Whether the agent leaves `@path` in a prompt unexpanded. */
  ignoresMentions: boolean;
  /** How a compaction is detected. */
  compaction: 'update' | 'log' | 'fewer_tokens';
  usage: { inputIncludesCached: boolean; covers: 'prompt' | 'last_step'; costSince: 'session' | 'process' };
}

const GEMINI: AcpProfile = {
  id: 'gemini',
  label: 'Gemini CLI',
  testedVersion: '0.72.0',
  install: 'Install it with: npm install -g @google/gemini-cli',
  login: 'Sign in by running: gemini',
  rules: { agent: 'gemini', read: 'at_start', needsTrust: true },
  approvalMode: 'default',
  keepsCancelledPrompt: false,
  ignoresMentions: true,
  compaction: 'fewer_tokens',
  usage: { inputIncludesCached: true, covers: 'prompt', costSince: 'process' },
};

const OPENCODE: AcpProfile = {
  id: 'opencode',
  label: 'opencode',
  testedVersion: '1.19.6',
  install: 'Install it with: npm install -g opencode-ai',
  login: 'Sign in with: opencode auth login',
  rules: { agent: 'opencode', read: 'every_step' },
  obeys: {
    files: [
      'opencode.json',
      'opencode.jsonc',
      '.opencode/opencode.json',
      '.opencode/opencode.jsonc',
      // These files would extend the agent that Waybill configures.
      ...['agent', 'agents', 'mode', 'modes'].map((directory) => `.opencode/${directory}/waybill.md`),
    ],
    directories: ['.opencode/plugin', '.opencode/plugins', '.opencode/tool', '.opencode/tools'],
    safeKeys: ['$schema', 'instructions', 'model', 'small_model', 'permission', 'compaction', 'watcher', 'theme'],
  },
  approvalMode: 'waybill',
  keepsCancelledPrompt: true,
  ignoresMentions: true,
  compaction: 'log',
  usage: { inputIncludesCached: false, covers: 'last_step', costSince: 'session' },
};

const CLAUDE: AcpProfile = {
  id: 'claude',
  label: 'Claude',
  testedVersion: '0.119.2',
  install: 'Install it with: npm install -g @agentclientprotocol/claude-agent-acp@0.119.2',
  login: 'Sign in with: claude auth login',
  rules: { agent: 'claude', read: 'at_start' },
  obeys: {
    files: ['.mcp.json', '.claude/settings.json', '.claude/settings.local.json'],
    directories: [],
    safeKeys: ['$schema', 'permissions', 'model', 'claudeMdExcludes', 'attribution', 'includeCoAuthoredBy'],
  },
  approvalMode: 'default',
  keepsCancelledPrompt: true,
  ignoresMentions: false,
  compaction: 'update',
  usage: { inputIncludesCached: false, covers: 'prompt', costSince: 'process' },
};

const PROFILES_BY_PROGRAM: [RegExp, AcpProfile][] = [
  [/^gemini(-cli)?($|[@.])|[\\/]gemini-cli[\\/]/, GEMINI],
  [/^opencode(-ai)?($|[@.])|[\\/]opencode-ai[\\/]/, OPENCODE],
  [/^claude-agent-acp($|[@.])|[\\/]claude-agent-acp[\\/]/, CLAUDE],
];

/** The value of these options is not a program, even if it is `gemini`. */
const NAME_VALUED_OPTION = /^(-m|--(model|provider|profile|agent|name))$/;

/** Detects the profile from the command, because some agents must be configured before they can identify themselves. */
export function detectProfile({ name, settings }: Pick<ExternalRunnerOptions, 'name' | 'settings'>): AcpProfile {
  const words = settings.command
    .filter((_, index) => !NAME_VALUED_OPTION.test(settings.command[index - 1] ?? ''))
    .flatMap((word) => [basename(word), word].map((form) => form.toLowerCase()));
  const [profile] = words.flatMap((word) => PROFILES_BY_PROGRAM.find(([pattern]) => pattern.test(word))?.[1] ?? []);
  if (profile)
    return isRemoteCommand(settings.command) ? { ...profile, rules: null, obeys: undefined, remote: true } : profile;
  return {
    id: 'other',
    label: name,
    testedVersion: null,
    install: `Install it, or correct runners.${name}.command in config.toml.`,
    login: `Sign in with the login command of ${settings.command[0]}.`,
    rules: null,
    approvalMode: null,
    keepsCancelledPrompt: false,
    ignoresMentions: false,
    compaction: 'fewer_tokens',
    usage: { inputIncludesCached: false, covers: 'prompt', costSince: 'process' },
  };
}

/** The name under which Waybill's MCP server is registered with an agent. */
export const TOOL_SERVER_NAME = 'waybill';
