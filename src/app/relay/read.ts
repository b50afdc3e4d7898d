import { loadUserSettings } from '../../config/user.ts';
import { createRefusalError } from '../../contracts/errors.ts';
import type { Thread } from '../../contracts/records.ts';
import type { ThreadList, ThreadPage, ThreadSummary } from '../../contracts/relay.ts';
import type { RelayReadContext } from '../../relay/context.ts';
import * as reads from '../../relay/read.ts';
import { createRedactor } from '../../secrets/redactor.ts';
import { getApiKeyVariables, getSecretVariables } from '../../secrets/variable-names.ts';
import { findExecutable } from '../../process/spawn.ts';
import type { App } from '../app.ts';
import { THREAD_ENV_VAR } from '../run-guard.ts';
import { type ProjectLocation, loadWorkspaceContext } from '../project/location.ts';

export async function listThreads(
  app: App,
  location: ProjectLocation,
  query: reads.RelayListQuery = {},
): Promise<ThreadList> {
  return reads.listThreads(await loadRelayReadContext(app, location), query);
}

export async function readThread(
  app: App,
  location: ProjectLocation,
  id: string,
  query: reads.RelayQuery = {},
): Promise<ThreadPage> {
  return reads.readThread(await loadRelayReadContext(app, location), id, query);
}

export async function getThreadStatus(
  app: App,
  location: ProjectLocation,
  id: string,
  source?: Thread['source'],
): Promise<ThreadSummary> {
  return reads.getThreadStatus(await loadRelayReadContext(app, location), id, source);
}

/**
 * Creates the relay's read context. Inside a run, only that run's project is accessible, regardless of the current
 * directory.
 */
export async function loadRelayReadContext(app: App, location: ProjectLocation): Promise<RelayReadContext> {
  const { env, store } = app;
  const { project, workspace } = location;
  const callingThread = store.threads.get(env[THREAD_ENV_VAR] ?? '');
  if (callingThread && callingThread.project !== project.id)
    throw createRefusalError(
      'other_project',
      'From inside a run, the relay reaches only the threads of its own project.',
    );
  const user = await loadUserSettings(env);
  return {
    store,
    project,
    workspace,
    redactor: createRedactor(env, getSecretVariables(user)).withEnvFileValues(
      await loadWorkspaceContext(app, location),
    ),
    findRunner(protocol) {
      const [name, settings] =
        Object.entries(user.runners).find(
          ([, runner]) => runner.protocol === protocol && findExecutable(runner.command[0] ?? '', env) !== null,
        ) ?? [];
      return name && settings ? { name, settings, model: null, env, secretNames: getApiKeyVariables(user) } : null;
    },
  };
}
