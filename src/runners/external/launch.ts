import { basename } from 'node:path';
import type { Blocker } from '../../contracts/waybill.ts';
import { createRedactor } from '../../secrets/redactor.ts';
import { buildChildEnv, findExecutable } from '../../process/spawn.ts';
import type { ExternalRunnerOptions } from './adapter.ts';
import type { Launch } from './agent-process.ts';

/** Returns the configuration that starts the runner's program in `cwd`, or null if it is not installed. */
export function resolveLaunchConfig(
  options: ExternalRunnerOptions,
  label: string,
  cwd: string,
  extraEnv: Record<string, string> = {},
): Launch | null {
  const { env, secretNames, settings } = options;
  const [name = '', ...args] = settings.command;
  const program = findExecutable(name, env);
  if (!program) return null;
  return {
    label,
    command: [program, ...args],
    cwd,
    env: { ...buildChildEnv(env, { secretNames, pass: settings.pass_env }), ...extraEnv },
    redactor: createRedactor(env, secretNames),
  };
}

export function createNotInstalledBlocker({ name, settings }: ExternalRunnerOptions, install: string): Blocker {
  return {
    code: 'runner_missing',
    message: `The program ${settings.command[0]}, which the runner ${name} starts, was not found.`,
    remedy: install,
  };
}

/** Returns whether `command` runs the agent remotely, with different files and a different environment. */
export function isRemoteCommand([program = '']: string[]): boolean {
  return /^(ssh|docker|podman|kubectl|wsl)(\.exe)?$/i.test(basename(program));
}
