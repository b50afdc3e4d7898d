import { loadUserSettings } from '../../config/user.ts';
import { WaybillError } from '../../contracts/errors.ts';
import type { Run } from '../../contracts/records.ts';
import type { CommandContext, RunContext } from '../../runs/services.ts';
import { getApiKeyVariables } from '../../secrets/variable-names.ts';
import { createCommandExecutor } from '../../tools/command-executor.ts';
import type { App } from '../app.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';
import {
  type ProjectLocation,
  getThreadLocation,
  getProjectLocation,
  loadWorkspaceContext,
} from '../project/location.ts';
import { prepareManagedServer, createRunnerSpec } from './runners.ts';
import { createRunShell } from './run-shell.ts';
import { createRunTools } from './run-tools.ts';
import { trustRequests, isTrusted } from '../project/trust.ts';

/** Reads the settings that a run starts under. */
export async function loadRunContext(app: App, run: Run): Promise<RunContext> {
  const thread = app.store.threads.require(run.thread);
  const location = getThreadLocation(getProjectLocation(app, thread.project), thread);
  const context = await loadCommandContext(app, location, thread.id);
  // A managed server may have been stopped while the run was queued.
  const [blocker] = await prepareManagedServer(app, context.user, run, true);
  if (blocker) throw new WaybillError('refused', blocker);
  return {
    ...context,
    runner: createRunnerSpec(app.env, context.user, run.runner, run.model),
    tools: async (host) => ({
      ...createRunTools(app, location, context, host),
      shell: createRunShell(app, context, host),
    }),
  };
}

/** Loads the context for project commands. `location` must be in the workspace of `thread`. */
export async function loadCommandContext(app: App, location: ProjectLocation, thread: string): Promise<CommandContext> {
  const [user, scope] = await Promise.all([loadUserSettings(app.env), loadWorkspaceContext(app, location)]);
  return {
    scope,
    user,
    executeCommand: createCommandExecutor({
      scope,
      env: app.env,
      secretNames: getApiKeyVariables(user),
      additionalEnv: { [THREAD_ENV_VAR]: thread },
    }),
    isTrusted: (name) =>
      isTrusted(app, location.project.id, trustRequests.forCommand(name, scope.settings[name] ?? '')),
  };
}
