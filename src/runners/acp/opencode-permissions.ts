// opencode applies the last matching rule, and an agent's rules come after all others. The agent that Waybill adds must
// therefore repeat the user's rules, or its `ask` would override their `deny`.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createRefusalError, createUsageError, getErrorMessage } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { isRecord } from '../../process/json-lines.ts';
import { spawnProcessGroup } from '../../process/spawn.ts';
import { createTempDirectory } from '../../util/temp-files.ts';
import type { Launch } from '../external/agent-process.ts';
import { type AcpProfile, TOOL_SERVER_NAME } from './profiles.ts';

type Action = 'allow' | 'ask' | 'deny';
type Permissions = Record<string, Action | Record<string, Action>>;

/** The part of the output of `opencode debug config` that Waybill reads. */
interface ResolvedConfig {
  permission?: Permissions;
  default_agent?: string;
  agent?: Record<string, { permission?: Permissions }>;
}

interface PermissionRule {
  permission: string;
  pattern: string;
  action: Action;
}

/** MCP tools are named `server_tool`. */
const MCP_TOOLS = '*_*';
const GUARDED_PERMISSIONS = ['edit', 'bash', 'webfetch'];

export async function applyOpencodePermissions(launch: Launch, { remote }: AcpProfile): Promise<Launch> {
  const config = parseInlineConfig(launch.env.OPENCODE_CONFIG_CONTENT);
  const permission = buildPermissions(remote ? [] : listUserRules(await loadResolvedConfig(launch)));
  const agent = {
    ...(isRecord(config.agent) && config.agent),
    waybill: { mode: 'primary', description: 'Asks Waybill before it edits or runs anything.', permission },
    // The title request would send every file a second time.
    title: { disable: true },
  };
  const env = {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, agent }),
    // opencode reports a compaction only in its log.
    OPENCODE_PRINT_LOGS: '1',
    OPENCODE_LOG_LEVEL: 'INFO',
  };
  return { ...launch, env: { ...launch.env, ...env } };
}

/** Returns the user's rules in their order, with `ask` in place of `allow` for edits, commands, fetches and MCP tools. */
function buildPermissions(userRules: PermissionRule[]): Permissions {
  const patternsByPermission = new Map<string, Map<string, Action>>();
  const appendRule = (permission: string, pattern: string, action: Action): void => {
    const patterns = patternsByPermission.get(permission) ?? new Map<string, Action>();
    // The order of the keys is the order of the rules.
    patternsByPermission.delete(permission);
    patterns.delete(pattern);
    patternsByPermission.set(permission, patterns.set(pattern, action));
  };
  const restrictAction = (action: Action): Action => (action === 'deny' ? 'deny' : 'ask');

  appendRule(MCP_TOOLS, '*', 'ask');
  // `thread_send` requests its own approval.
  appendRule(`${TOOL_SERVER_NAME}_thread_*`, '*', 'allow');
  for (const { permission, pattern, action } of userRules) {
    if (permission === '*') appendRule(MCP_TOOLS, pattern, restrictAction(action));
    else if (/[_*?]/.test(permission)) appendRule(permission, pattern, restrictAction(action));
    else if (!GUARDED_PERMISSIONS.includes(permission)) appendRule(permission, pattern, action);
  }
  for (const guarded of GUARDED_PERMISSIONS) {
    appendRule(guarded, '*', 'ask');
    for (const { permission, pattern, action } of userRules)
      if (matchesWildcard(guarded, permission)) appendRule(guarded, pattern, restrictAction(action));
  }
  // The plan tools would switch to another agent. A sub-agent's permission requests never reach an ACP client.
  for (const permission of ['plan_*', 'task']) appendRule(permission, '*', 'deny');
  return Object.fromEntries(
    [...patternsByPermission].map(([name, patterns]) => {
      // Some permissions, such as `webfetch`, accept only an action.
      const isActionOnly = name === 'webfetch' || (patterns.size === 1 && patterns.has('*'));
      return [name, isActionOnly ? patterns.get('*')! : Object.fromEntries(patterns)];
    }),
  );
}

/** Lists the rules that apply when the user runs opencode directly: the global ones, then those of the default agent. */
function listUserRules({ permission, agent, default_agent = 'build' }: ResolvedConfig): PermissionRule[] {
  return [permission, agent?.[default_agent]?.permission]
    .flatMap((permissions) => Object.entries(permissions ?? {}))
    .flatMap(([name, rules]) =>
      Object.entries(typeof rules === 'string' ? { '*': rules } : rules).map(([pattern, action]) => ({
        permission: name,
        pattern,
        action,
      })),
    );
}

function matchesWildcard(name: string, pattern: string): boolean {
  return new RegExp(`^${RegExp.escape(pattern).replaceAll('\\*', '.*').replaceAll('\\?', '.')}$`).test(name);
}

/** Asks opencode for its configuration, which it merges from many files and variables. The output may contain keys. */
async function loadResolvedConfig({ command, cwd, env, redactor }: Launch): Promise<ResolvedConfig> {
  const subcommandIndex = command.includes('acp') ? command.lastIndexOf('acp') : command.length;
  const pureFlag = command.slice(subcommandIndex).filter((word) => word === '--pure');
  const debugCommand = [...command.slice(0, subcommandIndex), 'debug', 'config', ...pureFlag];
  // opencode exits before it has flushed a pipe, which truncates long output. A file receives all of it.
  using directory = createTempDirectory(tmpdir());
  const outputPath = join(directory.path, 'config.json');
  await using output = await open(outputPath, 'w', 0o600);
  const { child, stop } = spawnProcessGroup(debugCommand, { cwd, env, stdio: ['ignore', output.fd, 'pipe'] });
  using _timeout = setTimeout(stop, LIMITS.agentStartTimeoutMs);
  const [stderr] = await Promise.all([text(child.stderr!), once(child, 'close')]);
  const stdout = readFileSync(outputPath, 'utf8');
  try {
    return JSON.parse(stdout.slice(stdout.search(/^\{/m))) as ResolvedConfig;
  } catch {
    const detail = (await redactor.redactText(stderr)).trim().slice(-500);
    throw createRefusalError(
      'mode_unsupported',
      `Waybill cannot read your opencode permission rules, because "opencode debug config" printed no JSON. ${detail}`.trim(),
      'Run that command in the project, and correct the error that it reports.',
    );
  }
}

function parseInlineConfig(text: string | undefined): Record<string, unknown> {
  try {
    const config: unknown = JSON.parse(text?.trim() || '{}');
    if (isRecord(config)) return config;
    throw new Error('it is not an object');
  } catch (error) {
    const cause = getErrorMessage(error).replace(/, .*is not valid JSON$/s, '');
    const remedy = 'Write it as plain JSON, or move it to a file named by OPENCODE_CONFIG.';
    throw createUsageError(
      'bad_config',
      `Waybill cannot add its settings to OPENCODE_CONFIG_CONTENT: ${cause}.`,
      remedy,
    );
  }
}
