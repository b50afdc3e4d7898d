// Configures each real agent to use a loopback model, with a dummy key and with telemetry and updates disabled.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { FakeModel, ReceivedRequest } from '../support/model/server.ts';
import { installNpmPeer } from './install.ts';

export const AGENT_PACKAGES = {
  codex: '@openai/codex@0.182.0',
  gemini: '@google/gemini-cli@0.72.0',
  opencode: 'opencode-ai@1.19.6',
  claude: '@agentclientprotocol/claude-agent-acp@0.119.2',
};

export const ACP_CLIENT_PACKAGE = 'acpx@0.28.0';

export type AgentName = keyof typeof AGENT_PACKAGES;

export interface AgentSetup {
  program: string;
  /** The arguments that start its protocol server. */
  args: string[];
  env: Record<string, string>;
  /** The files of its temporary home directory. */
  home: Record<string, string>;
}

export function createAgentSetup(name: AgentName, model: FakeModel): AgentSetup {
  const resolveBinary = (bin: string) => join(installNpmPeer(AGENT_PACKAGES[name]), '.bin', bin);
  switch (name) {
    case 'codex':
      return {
        program: resolveBinary('codex'),
        args: ['app-server'],
        env: { MOCK_KEY: 'dummy' },
        home: { '.codex/config.toml': buildCodexConfig(model.baseUrl('openai-responses')) },
      };
    case 'gemini':
      return {
        program: resolveBinary('gemini'),
        args: ['--acp', '--model', 'gemini-2.5-pro'],
        env: {
          GEMINI_API_KEY: 'dummy',
          GOOGLE_GEMINI_BASE_URL: model.baseUrl('gemini'),
          GEMINI_CLI_TRUST_WORKSPACE: 'true',
        },
        home: { '.gemini/settings.json': JSON.stringify(GEMINI_SETTINGS) },
      };
    case 'opencode':
      return {
        program: resolveBinary('opencode'),
        args: ['acp', '--pure'],
        env: {
          OPENCODE_DISABLE_AUTOUPDATE: '1',
          OPENCODE_DISABLE_MODELS_FETCH: '1',
          OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
          OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
          npm_config_offline: 'true',
          OPENCODE_CONFIG_CONTENT: JSON.stringify(buildOpencodeConfig(model.baseUrl('openai-chat'))),
        },
        home: {},
      };
    case 'claude':
      return {
        program: resolveBinary('claude-agent-acp'),
        args: [],
        env: {
          ANTHROPIC_BASE_URL: model.baseUrl('anthropic'),
          ANTHROPIC_API_KEY: 'dummy',
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
          DISABLE_TELEMETRY: '1',
          DISABLE_AUTOUPDATER: '1',
          DISABLE_ERROR_REPORTING: '1',
        },
        home: {},
      };
  }
}

/** Returns the command line with which the agent's own CLI answers `prompt` and exits. */
export function buildOneShotCommand(name: AgentName, { program }: AgentSetup, prompt: string): string[] {
  if (name === 'codex') return [program, 'exec', prompt];
  if (name === 'gemini') return [program, '--model', 'gemini-2.5-pro', '-p', prompt];
  if (name === 'opencode') return [program, 'run', '--pure', prompt];
  const scope = join(installNpmPeer(AGENT_PACKAGES.claude), '@anthropic-ai');
  const native = readdirSync(scope).find((directory) => directory.startsWith('claude-agent-sdk-'))!;
  return [join(scope, native, 'claude'), '-p', prompt];
}

/** Returns whether `request` is part of the agent's loop, as opposed to a title or summary request. */
export function isTurnRequest(request: ReceivedRequest): boolean {
  const metadata = request.headers['x-codex-turn-metadata'];
  if (typeof metadata === 'string') return JSON.parse(metadata).request_kind === 'turn';
  // Claude keeps its tools in the request for a summary.
  return request.tools.length > 0 && !request.text.includes('CRITICAL: Respond with TEXT ONLY');
}

export const GEMINI_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

function buildCodexConfig(baseUrl: string): string {
  return `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false, daemon_updates = false }
model_providers.mock = { name = "mock", base_url = "${baseUrl}", wire_api = "responses", env_key = "MOCK_KEY", request_max_retries = 0, stream_max_retries = 0 }
`;
}

function buildOpencodeConfig(baseURL: string): object {
  const models = { m: { limit: { context: 1_000_000, output: 8000 } } };
  return {
    model: 'mock/m',
    share: 'disabled',
    autoupdate: false,
    enabled_providers: ['mock'],
    provider: { mock: { npm: '@ai-sdk/openai-compatible', options: { baseURL, apiKey: 'dummy' }, models } },
  };
}
