import type { Env, RouteSettings, RunnerSettings } from '../contracts/settings.ts';

/** Returns the default routes, configured from the environment variables that each vendor's own tools read. */
export function getBuiltinRoutes(env: Env): Record<string, RouteSettings> {
  // With both set, Google's SDK takes GOOGLE_API_KEY.
  const geminiKeyEnv = env.GOOGLE_API_KEY?.trim() ? 'GOOGLE_API_KEY' : 'GEMINI_API_KEY';
  return {
    anthropic: createRouteSettings('anthropic', env.ANTHROPIC_BASE_URL, 'ANTHROPIC_API_KEY'),
    openai: createRouteSettings('openai-responses', env.OPENAI_BASE_URL, 'OPENAI_API_KEY'),
    gemini: createRouteSettings('gemini', env.GOOGLE_GEMINI_BASE_URL, geminiKeyEnv),
    openrouter: createRouteSettings(
      'openai-chat',
      env.OPENROUTER_BASE_URL?.trim() || 'https://openrouter.ai/api/v1',
      'OPENROUTER_API_KEY',
    ),
    ollama: createRouteSettings('ollama', parseOllamaHost(env.OLLAMA_HOST)),
  };
}

/** Returns the default runners. Each is listed whether or not its program is installed. */
export function getBuiltinRunners(): Record<string, RunnerSettings> {
  const anthropicEnvNames = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_BASE_URL'];
  const openaiEnvNames = ['OPENAI_API_KEY', 'OPENAI_BASE_URL'];
  const googleEnvNames = [
    'GEMINI_API_KEY',
    'GOOGLE_API_KEY',
    'GOOGLE_GEMINI_BASE_URL',
    'GOOGLE_APPLICATION_CREDENTIALS',
  ];
  const claude: RunnerSettings = {
    protocol: 'acp',
    command: ['claude-agent-acp'],
    pass_env: [...anthropicEnvNames, 'CLAUDE_CODE_OAUTH_TOKEN', 'CLAUDE_CONFIG_DIR'],
  };
  return {
    codex: {
      protocol: 'codex',
      command: ['codex', 'app-server'],
      pass_env: [...openaiEnvNames, 'CODEX_API_KEY', 'CODEX_HOME'],
    },
    gemini: {
      protocol: 'acp',
      command: ['gemini', '--acp'],
      pass_env: [...googleEnvNames, 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION', 'GEMINI_CLI_HOME'],
    },
    // opencode has no model of its own. Keys for providers come from its own login, or from the user's `pass_env`.
    opencode: {
      protocol: 'acp',
      command: ['opencode', 'acp'],
      pass_env: ['OPENCODE_API_KEY', 'OPENCODE_CONFIG', 'OPENCODE_CONFIG_CONTENT', 'OPENCODE_CONFIG_DIR'],
    },
    claude,
    'claude-agent-acp': claude,
  };
}

function createRouteSettings(
  protocol: RouteSettings['protocol'],
  baseUrl: string | undefined,
  apiKeyEnv?: string,
): RouteSettings {
  return {
    protocol,
    ...(baseUrl?.trim() && { base_url: baseUrl.trim() }),
    ...(apiKeyEnv && { api_key_env: apiKeyEnv }),
    explicit_cache: 'auto',
    prices: {},
    enabled: true,
    pass_env: [],
  };
}

/**
 * Converts OLLAMA_HOST to a base URL. It is also the server's listen address, so it may be `0.0.0.0`, `:8080` or a bare
 * host.
 */
function parseOllamaHost(rawValue: string | undefined): string | undefined {
  const unquoted = rawValue?.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (!unquoted) return undefined;
  const [, scheme, host, port, path] = /^(\w+:\/\/)?(\[[^\]]*\]|[^:/]*)(:\d+)?(.*)$/s.exec(unquoted)!;
  const connectHost = { '': '127.0.0.1', '0.0.0.0': '127.0.0.1', '[::]': '[::1]' }[host!] ?? host;
  return `${scheme ?? 'http://'}${connectHost}${port ?? (scheme ? '' : ':11434')}${path}`;
}
