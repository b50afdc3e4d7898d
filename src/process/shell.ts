import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { createOperationError, getErrorMessage } from '../contracts/errors.ts';
import type { ShellResult } from '../contracts/runner.ts';
import type { Env } from '../contracts/settings.ts';
import { settlesWithin } from '../util/promises.ts';
import { buildCommandEnv } from './command-env.ts';
import { GRACE_PERIOD_SECONDS, terminateDescendants } from './process-tree.ts';
import type { CommandWrapper } from './sandbox/policy.ts';
import { findTrustedExecutable, spawnProcessGroup } from './spawn.ts';
import { TerminalText } from './terminal-text.ts';
import { createOutputCollector } from './truncate-output.ts';

const IS_WINDOWS = process.platform === 'win32';

/**
 * How long to continue reading after the process tree has exited. Only a detached daemon keeps the pipe open that long.
 */
const DRAIN_TIMEOUT_MS = 250;

/**
 * Node connects child processes with sockets, on which `> /dev/stderr` fails, so both streams go through one real pipe,
 * in order. `cat`, which is `$0`, ignores SIGTERM, so that it forwards all output written before the tree is terminated.
 */
const PIPE_OUTPUT_SCRIPT = `trap '' TERM; exec > >(exec "$0") 2>&1; trap - TERM; exec "$@"`;

/**
 * Delays the command until a line of input arrives, which is sent once the group's watchdog is running. If Waybill is
 * killed before that, the command never starts.
 */
const WAIT_FOR_WATCHDOG_SCRIPT = 'read -r _ || exit; exec </dev/null';

interface ShellOptions {
  cwd: string;
  env: Env;
  signal?: AbortSignal;
  /** Without it, the command runs until it exits or is aborted. */
  timeoutMs?: number;
  /** Confines the command. */
  wrapper?: CommandWrapper;
}

/**
 * Runs `command` with no standard input, and terminates its background processes when it exits. An abort produces a
 * result, not an error. The output is plain text within the tool output limits.
 */
export async function runShellCommand(command: string, options: ShellOptions): Promise<ShellResult> {
  const output = createOutputCollector();
  const terminal = new TerminalText((text) => output.add(Buffer.from(text)));
  const result = await streamShellCommand(command, options, (chunk) => terminal.write(chunk));
  terminal.end();
  return { ...result, output: output.text() };
}

/** Like `runShellCommand`, but passes the raw output to `onOutput` as it arrives. */
export async function streamShellCommand(
  command: string,
  options: ShellOptions,
  onOutput: (chunk: Buffer) => void,
): Promise<Omit<ShellResult, 'output'>> {
  const { cwd, env, signal, timeoutMs, wrapper } = options;
  if (signal?.aborted) return { exit_code: null, timed_out: false };
  if (!existsSync(cwd))
    throw createOperationError('no_folder', `The command cannot run: the directory ${cwd} does not exist.`);

  let timedOut = false;
  let timer: NodeJS.Timeout | undefined;
  let stop = async () => {};
  const descriptors = (wrapper?.inputFiles ?? []).map((path) => openSync(path, 'r'));
  try {
    const group = spawnProcessGroup(buildShellArgv(command, options), {
      cwd,
      env: buildCommandEnv(env),
      stdio: [IS_WINDOWS ? 'ignore' : 'pipe', 'pipe', 'pipe', ...descriptors],
      tracksDaemons: !wrapper?.ownsProcesses,
    });
    const { child } = group;
    child.stdin?.end('\n');
    const streams = [child.stdout, child.stderr];
    for (const stream of streams) stream?.on('data', onOutput);
    const closed = new Promise((resolve) => child.once('close', resolve));
    stop = async () => {
      // The wrapper's own exit would kill the command without a grace period.
      if (wrapper?.ownsProcesses && child.pid) {
        await terminateDescendants(child.pid);
        await settlesWithin(closed, GRACE_PERIOD_SECONDS * 1000);
      }
      await group.stop();
    };
    signal?.addEventListener('abort', stop);
    const stopOnTimeout = () => {
      timedOut = true;
      void stop();
    };
    if (timeoutMs !== undefined) timer = setTimeout(stopOnTimeout, Math.min(timeoutMs, 2 ** 31 - 1));

    await once(child, 'exit');
    const interrupted = timedOut || signal?.aborted;
    clearTimeout(timer);
    if (!wrapper?.ownsProcesses) {
      await group.stop();
      timer = setTimeout(() => setImmediate(() => streams.forEach((stream) => stream?.destroy())), DRAIN_TIMEOUT_MS);
    }
    await closed;
    return { exit_code: interrupted ? null : child.exitCode, timed_out: timedOut };
  } catch (error) {
    throw createOperationError('shell_failed', `The command could not be started: ${getErrorMessage(error)}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
    descriptors.forEach((descriptor) => closeSync(descriptor));
  }
}

/** Builds the argument vector for `command`. Uses Bash instead of the login shell, because models write Bash syntax. */
function buildShellArgv(command: string, { cwd, env, wrapper }: ShellOptions): string[] {
  if (IS_WINDOWS) return [process.env.ComSpec ?? 'cmd.exe', '/d', '/s', '/c', `"${command}"`];
  const cat = findTrustedExecutable('cat', env, cwd);
  const bash = cat && findTrustedExecutable('bash', env, cwd);
  // Bash reads ~/.bashrc even for -c when its standard input is a socket.
  const shell = bash ? [bash, '--norc', '-c'] : ['/bin/sh', '-c'];
  const launcher = `${WAIT_FOR_WATCHDOG_SCRIPT}; ${bash ? PIPE_OUTPUT_SCRIPT : 'exec "$@"'}`;
  return [...shell, launcher, cat ?? 'sh', ...(wrapper?.argv ?? []), ...shell, '--', command];
}
