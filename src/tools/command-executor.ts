import { LIMITS } from '../contracts/limits.ts';
import type { CommandExecutor, WorkspaceContext } from '../contracts/runner.ts';
import type { Env } from '../contracts/settings.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { buildChildEnv } from '../process/spawn.ts';
import { runShellCommand } from '../process/shell.ts';

interface CommandExecutorOptions {
  scope: WorkspaceContext;
  env: Env;
  /** Variables that are removed from `env` and masked in the output, in addition to the known credential variables. */
  secretNames: string[];
  /** Variables that every command receives. */
  additionalEnv: Record<string, string>;
}

/** Creates the executor for the shell tool and for the verify, setup and automation commands of one workspace. */
export function createCommandExecutor(options: CommandExecutorOptions): CommandExecutor {
  const { scope, env, secretNames, additionalEnv } = options;
  return async (command, { signal, timeoutMs = LIMITS.commandTimeoutMs }) => {
    const result = await runShellCommand(command, {
      cwd: scope.workspace.root,
      env: { ...buildChildEnv(env, { secretNames }), ...additionalEnv },
      signal,
      timeoutMs,
    });
    // The command has no key in its environment, but may print one from a file.
    const output = await createRedactor(env, secretNames).redactCommandOutput(scope, command, result.output);
    return { ...result, output };
  };
}
