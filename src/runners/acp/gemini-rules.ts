// Reads the policy rules that Gemini CLI would apply below its admin tier. It has no command that prints them.
import { globSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parseJsonc } from '../../context/instructions/effective/agent-settings.ts';
import { createUsageError, getErrorMessage } from '../../contracts/errors.ts';
import { ignoreErrors } from '../../util/ignore-errors.ts';
import type { Launch } from '../external/agent-process.ts';

/** A `[[rule]]` table. Its other keys are conditions, which are copied unchanged. */
export interface PolicyRule extends Record<string, unknown> {
  toolName?: string | string[];
  mcpName?: string;
  decision: string;
  /** The tier times 1000, plus the priority within the tier. */
  priority: number;
}

interface GeminiRules {
  rules: PolicyRule[];
  /** The user's `[[safety_checker]]` tables. */
  checkers: object[];
  /** The MCP servers that have `trust` set. */
  trustedServers: string[];
}

interface PolicyFile {
  rule?: PolicyRule[];
  safety_checker?: object[];
}

interface GeminiSettings {
  policyPaths?: string[];
  tools?: { allowed?: string[]; core?: string[] };
  mcpServers?: Record<string, { trust?: boolean }>;
}

const TIER = { extension: 2000, workspace: 3000, user: 4000 };
const SYSTEM_DIRECTORY =
  { darwin: '/Library/Application Support/GeminiCli', win32: 'C:\\ProgramData\\gemini-cli' }[
    process.platform as string
  ] ?? '/etc/gemini-cli';

/** `policyPaths` are the values of `--policy` in the runner's command. */
export function loadGeminiRules({ env, cwd }: Launch, policyPaths: string[]): GeminiRules {
  const home = env.GEMINI_CLI_HOME ?? env.HOME ?? homedir();
  const own = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH ?? join(SYSTEM_DIRECTORY, 'system-defaults.json'),
    join(home, '.gemini/settings.json'),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? join(SYSTEM_DIRECTORY, 'settings.json'),
  ].map(readSettings);
  // A repository's settings get a lower tier, so that they cannot override a rule of the user's.
  const workspace = readSettings(join(cwd, '.gemini/settings.json'));
  const readPolicies = (paths: string[]): PolicyFile[] =>
    paths.flatMap((path) => readPolicyFiles(resolve(cwd, path.replace(/^~(?=[/\\])/, home))));
  const userPaths = policyPaths.length > 0 ? policyPaths : own.flatMap((settings) => settings.policyPaths ?? []);
  const userPolicies = readPolicies(userPaths.length > 0 ? userPaths : ['~/.gemini/policies']);
  const extensionPaths = globSync('.gemini/extensions/*/policies', { cwd: home }).map((path) => join(home, path));
  return {
    rules: [
      ...listRules(userPolicies, TIER.user),
      ...own.flatMap((settings) => convertToolSettings(settings, TIER.user)),
      ...listRules(readPolicies(workspace.policyPaths ?? []), TIER.workspace),
      ...convertToolSettings(workspace, TIER.workspace),
      ...listRules(readPolicies(extensionPaths), TIER.extension),
    ],
    checkers: userPolicies.flatMap((policy) => policy.safety_checker ?? []),
    trustedServers: [...own, workspace]
      .flatMap(({ mcpServers = {} }) => Object.entries(mcpServers))
      .flatMap(([name, server]) => (server?.trust ? [name] : [])),
  };
}

function listRules(policies: PolicyFile[], tier: number): PolicyRule[] {
  return policies.flatMap(({ rule = [] }) => rule).map((rule) => ({ ...rule, priority: tier + (rule.priority || 0) }));
}

function readSettings(path: string): GeminiSettings {
  return (parseJsonc(ignoreErrors(() => readFileSync(path, 'utf8')) ?? '{}') ?? {}) as GeminiSettings;
}

/** `path` is a policy file or a directory of them. */
function readPolicyFiles(path: string): PolicyFile[] {
  const files = path.endsWith('.toml') ? [path] : globSync('*.toml', { cwd: path }).map((name) => join(path, name));
  return files.map((file) => {
    try {
      return parseToml(ignoreErrors(() => readFileSync(file, 'utf8')) ?? '') as PolicyFile;
    } catch (error) {
      const [cause] = getErrorMessage(error).split('\n', 1);
      throw createUsageError('bad_config', `The Gemini CLI policy ${file} is invalid: ${cause}`, 'Correct that file.');
    }
  });
}

/** `tools.core` denies every tool that it omits, and `tools.allowed` every command that its prefixes omit. */
function convertToolSettings({ tools: { allowed = [], core } = {} }: GeminiSettings, tier: number): PolicyRule[] {
  const convertEntry = (entry: string, priority: number): PolicyRule => {
    const [, name = entry, prefix] = /^([\w-]+)\((.*)\)$/.exec(entry) ?? [];
    const toolName = name === 'ShellTool' ? 'run_shell_command' : name;
    const condition = prefix && toolName === 'run_shell_command' ? { commandPrefix: prefix } : {};
    return { toolName, ...condition, decision: 'allow', priority: tier + priority };
  };
  const rules = [
    ...allowed.map((entry) => convertEntry(entry, 300)),
    ...(core ?? []).map((entry) => convertEntry(entry, 250)),
  ];
  if (allowed.some((entry) => 'commandPrefix' in convertEntry(entry, 0)))
    rules.push({ toolName: 'run_shell_command', decision: 'deny', priority: tier + 290 });
  if (core) rules.push({ toolName: '*', decision: 'deny', priority: tier + 240 });
  return rules;
}
