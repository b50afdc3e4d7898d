import { includesAccess, type RunShell } from '../../contracts/commands.ts';
import { isCommandGranted } from '../../permissions/grants.ts';
import { MODE_ACCESS } from '../../permissions/modes.ts';
import type { SandboxStatus } from '../../process/sandbox/probe.ts';
import { buildChildEnv } from '../../process/spawn.ts';
import type { CommandContext, ToolHost } from '../../runs/services.ts';
import { createRedactor } from '../../secrets/redactor.ts';
import { getApiKeyVariables } from '../../secrets/variable-names.ts';
import { type CommandCaller, ThreadShell } from '../../tools/commands/thread-shell.ts';
import { createWithheldRules } from '../../tools/commands/withheld-rules.ts';
import type { App } from '../app.ts';
import { getSandboxStatus, resolveAllowLists } from '../project/sandbox.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';

/** How many threads without a running command keep their temporary directory and scan results. */
const MAX_IDLE_SHELLS = 4;

/** Each app's shells by thread, least recently used first. */
const shellsByApp = new WeakMap<App, Map<string, ThreadShell>>();

/** Connects a run to its thread's shell. The sandbox is probed at the first command. */
export function createRunShell(
  app: App,
  { user, scope }: CommandContext,
  { run, signal }: Pick<ToolHost, 'run' | 'signal'>,
): RunShell {
  const { store } = app;
  const secretNames = getApiKeyVariables(user);
  const redactor = createRedactor(app.env, secretNames);
  let status: Promise<SandboxStatus> | undefined;
  const findProgram = async () => (await (status ??= getSandboxStatus(app, user, scope))).program;
  const createCaller = async (): Promise<CommandCaller> => {
    const { root, origin } = scope.workspace;
    const program = await findProgram();
    const policy = { root, origin, rules: createWithheldRules(scope.settings), ...resolveAllowLists(app, user, scope) };
    return {
      run: run.id,
      signal,
      cwd: root,
      env: { ...buildChildEnv(app.env, { secretNames }), [THREAD_ENV_VAR]: run.thread },
      sandbox: program ? { program, policy } : undefined,
      // With read or write access a command cannot have read a withheld file, so its output is not searched for one.
      redact: (output, { command, access }) =>
        includesAccess('write', access)
          ? redactor.withEnvFileSecrets(scope).redactText(output)
          : redactor.redactCommandOutput(scope, command, output),
    };
  };
  return {
    async resolveAccess(command, requested) {
      if (!(await findProgram())) return undefined;
      if (requested) return requested;
      const { mode } = store.runs.require(run.id);
      for (const access of mode === 'read' ? [] : (['host', 'write'] as const))
        if (
          includesAccess(MODE_ACCESS[mode], access) ||
          (await isCommandGranted(store, user, run.thread, { command, access }))
        )
          return access;
      return 'read';
    },
    runCommand: async (request) => getThreadShell(app, run.thread).runCommand(request, await createCaller()),
    readCommand: async (id, options) => getThreadShell(app, run.thread).readCommand(id, options, await createCaller()),
  };
}

function getThreadShell(app: App, thread: string): ThreadShell {
  const shells = shellsByApp.getOrInsertComputed(app, () => {
    app.onClose(async () => void (await Promise.all(shells.values().map((shell) => shell.close()))));
    return new Map();
  });
  const shell = shells.get(thread) ?? new ThreadShell(app.store, app.home, thread);
  shells.delete(thread);
  const idleShells = [...shells].filter(([id, { isIdle }]) => isIdle && app.store.runs.listUnfinished(id).length === 0);
  for (const [id, idleShell] of idleShells.slice(0, -MAX_IDLE_SHELLS)) {
    shells.delete(id);
    void idleShell.close();
  }
  shells.set(thread, shell);
  return shell;
}
