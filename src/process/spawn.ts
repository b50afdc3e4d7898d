import type { ChildProcess, StdioOptions } from 'node:child_process';
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join, resolve, sep } from 'node:path';
import { spawn } from 'cross-spawn';
import { createUsageError } from '../contracts/errors.ts';
import type { Env } from '../contracts/settings.ts';
import { ignoreErrors } from '../util/ignore-errors.ts';
import { omitInheritedGitEnv } from './git-env.ts';
import { killProcessTree, startGroupWatchdog, readLinuxProcessInfo, sendSignal } from './process-tree.ts';

const IS_WINDOWS = process.platform === 'win32';

/** Matches the common credential variables of model providers, agents and Waybill. */
const SECRET_NAME_PATTERN =
  /^((ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|OLLAMA|OPENROUTER|OPENCODE|WAYBILL)_(\w+_)?(KEY|TOKEN|SECRET|PASSWORD|CUSTOM_HEADERS)|(GOOGLE|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS|LLAMA|VLLM)_API_KEY|AWS_BEARER_TOKEN_BEDROCK)$/;

export interface ProcessGroupOptions {
  cwd: string;
  env: Env;
  /**
   * Lets the process outlive Waybill, as a managed server does. Its standard streams are then ignored, unless `stdio`
   * is set.
   */
  detached?: boolean;
  /** Defaults to three pipes. The user's terminal is never inherited. */
  stdio?: StdioOptions;
  /** Also terminates the descendants that detach from the tree, which are recognized by a unique inherited variable. */
  tracksDaemons?: boolean;
}

export interface ProcessGroup {
  child: ChildProcess;
  /** Terminates the whole process tree, and resolves when it has exited. It is idempotent. */
  stop(): Promise<void>;
}

/** Returns `env` without provider keys, `secretNames` and Waybill's own secrets. Names in `pass` are preserved. */
export function buildChildEnv(env: Env, options: { secretNames: string[]; pass?: string[] }): Record<string, string> {
  const passedNames = new Set(options.pass?.map(normalizeVariableName));
  const shouldKeep = (name: string) =>
    passedNames.has(normalizeVariableName(name)) || !isSecretVariable(name, options.secretNames);
  return Object.fromEntries(
    Object.entries(omitInheritedGitEnv(env)).flatMap(([name, value]) =>
      value !== undefined && shouldKeep(name) ? [[name, value]] : [],
    ),
  );
}

/** Whether `name` is in `secretNames`, or is a known credential variable of a provider, an agent or Waybill. */
export function isSecretVariable(name: string, secretNames: string[]): boolean {
  const normalized = normalizeVariableName(name);
  return (
    SECRET_NAME_PATTERN.test(normalized) || secretNames.some((secret) => normalizeVariableName(secret) === normalized)
  );
}

/** Environment variable names are case-insensitive on Windows. */
function normalizeVariableName(name: string): string {
  return IS_WINDOWS ? name.toUpperCase() : name;
}

/**
 * Spawns `command` as the leader of a new process group. Its remaining descendants are terminated when it or Waybill
 * exits. If the program cannot start, `child` emits `error`.
 */
export function spawnProcessGroup(command: string[], options: ProcessGroupOptions): ProcessGroup {
  const [program, ...args] = command;
  if (!program)
    throw createUsageError('empty_command', 'The command is empty.', 'Specify a program and its arguments.');
  const marker = options.tracksDaemons ? `WAYBILL_COMMAND_${crypto.randomUUID().replaceAll('-', '')}` : undefined;
  const child = spawn(program, args, {
    cwd: options.cwd,
    env: marker ? { ...options.env, [marker]: '1' } : options.env,
    stdio: options.stdio ?? (options.detached ? 'ignore' : 'pipe'),
    detached: options.detached || !IS_WINDOWS,
    windowsHide: true,
    // cmd.exe parses its own command line, and does not undo the quoting that other programs expect.
    windowsVerbatimArguments: IS_WINDOWS && basename(program).toLowerCase() === 'cmd.exe',
  });
  // Ignores errors from writing to an exited process, since its exit is reported separately.
  child.stdin?.on('error', () => {});
  const { pid } = child;
  if (pid === undefined) return { child, stop: async () => {} };

  const cancelWatchdog = options.detached ? undefined : startGroupWatchdog(pid, marker);
  let stopPromise: Promise<void> | undefined;
  const stop = () => {
    // Windows has no process groups, and may already have reused the PID of an exited process.
    const hasExited = IS_WINDOWS && child.exitCode !== null;
    return (stopPromise ??= hasExited ? Promise.resolve() : killProcessTree(pid, marker).finally(cancelWatchdog));
  };
  if (options.detached) child.unref();
  else child.once('exit', stop);
  return { child, stop };
}

export function isProcessAlive(pid: number): boolean {
  return Number.isInteger(pid) && pid > 0 && sendSignal(pid, 0) && !readLinuxProcessInfo(pid)?.zombie;
}

/**
 * Returns the path of the executable `name`, or null. Relative PATH entries are skipped, so a cloned repository cannot
 * supply a program.
 */
export function findExecutable(name: string, env: Env): string | null {
  const directories = (env.PATH ?? env.Path ?? '').split(delimiter).filter((directory) => isAbsolute(directory));
  const basePaths = basename(name) === name ? directories.map((directory) => join(directory, name)) : [resolve(name)];
  const extensions = IS_WINDOWS ? [...(env.PATHEXT ?? '.COM;.EXE;.BAT;.CMD').split(';'), ''] : [''];
  return (
    basePaths.flatMap((basePath) => extensions.map((extension) => basePath + extension)).find(isExecutableFile) ?? null
  );
}

/**
 * Like `findExecutable`, for a program that runs outside the sandbox. Skips the PATH entries inside `workspace`, such
 * as an activated `.venv/bin`, where a sandboxed command could have put a program of that name.
 */
export function findTrustedExecutable(name: string, env: Env, workspace: string): string | null {
  const directories = (env.PATH ?? env.Path ?? '').split(delimiter).filter((directory) => {
    const realPath = ignoreErrors(() => realpathSync.native(directory)) ?? directory;
    return ![directory, realPath].some((path) => `${path}${sep}`.startsWith(`${workspace}${sep}`));
  });
  return findExecutable(name, { PATH: directories.join(delimiter), PATHEXT: env.PATHEXT });
}

function isExecutableFile(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
