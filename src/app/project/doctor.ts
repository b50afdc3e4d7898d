import { listEvaluations, listWorkflows } from '../../automation/catalog.ts';
import { SCHEDULES } from '../../automation/definitions.ts';
import { listAgents } from '../../config/agents.ts';
import { listDefinitions } from '../../config/definitions.ts';
import { loadUserSettings } from '../../config/user.ts';
import { createOperationError, convertErrorToProblem, WaybillError } from '../../contracts/errors.ts';
import { formatPlural } from '../../contracts/text/format.ts';
import type { Env, UserSettings } from '../../contracts/settings.ts';
import { listModels } from '../../providers/list-models.ts';
import { getSchemaVersion } from '../../store/sqlite.ts';
import { translateStoreError } from '../../store/store.ts';
import { readGitLine } from '../../workspace/git/exec.ts';
import { findExecutable } from '../../process/spawn.ts';
import type { App } from '../app.ts';
import { formatRunnerSupport } from '../format/waybill.ts';
import { type ProjectLocation, loadWorkspaceContext } from './location.ts';
import { listRoutes, type RouteStatus } from './routes.ts';
import { checkSandbox } from './sandbox.ts';
import { listDistinctRunners, listInstalledRunners, requireRoute, createRunnerSpec } from '../wiring/runners.ts';
import { resolveRunConfig, NO_MODEL_BLOCKER } from '../admission/run-config.ts';

export interface DiagnosticResult {
  name: string;
  /** `warning` means that Waybill works without the checked component. */
  status: 'ok' | 'warning' | 'failed';
  message: string;
  remedy?: string;
}

/** Runs all diagnostics. `open` may throw, because a store that cannot be opened is one of the problems to detect. */
export async function runDiagnostics(
  env: Env,
  open: () => { app: App; place: ProjectLocation },
): Promise<DiagnosticResult[]> {
  const basicResults = [
    await runCheck('node', 'failed', checkNode),
    await runCheck('git', 'warning', () => checkGit(env)),
    await runCheck('store', 'failed', () => checkStore(open().app)),
    await runCheck(
      'config',
      'failed',
      async () => `${Object.keys((await loadUserSettings(env)).routes).length} routes`,
    ),
  ];
  if (basicResults.some(({ status }) => status === 'failed')) return basicResults;

  const { app, place: location } = open();
  const user = await loadUserSettings(env);
  const remainingChecks = [
    runCheck('project', 'failed', () => checkProject(app, location)),
    runCheck('sandbox', 'warning', async () => checkSandbox(app, user, await loadWorkspaceContext(app, location))),
    ...(await listRoutes(app)).map((route) =>
      runCheck(`route ${route.name}`, 'warning', () => checkRoute(env, user, route)),
    ),
    ...listInstalledRunners(env, user).map((name) =>
      runCheck(`runner ${name}`, 'warning', () => checkRunner(app, location, user, name)),
    ),
    ...checkMissingRunners(env, user),
    runCheck('default', 'warning', () => checkDefaultModel(app, location, user)),
  ];
  return [...basicResults, ...(await Promise.all(remainingChecks))];
}

async function runCheck(
  name: string,
  severity: DiagnosticResult['status'],
  inspect: () => Promise<string> | string,
): Promise<DiagnosticResult> {
  try {
    return { name, status: 'ok', message: await inspect() };
  } catch (error) {
    const { message, remedy } = convertErrorToProblem(error);
    return { name, status: severity, message, remedy };
  }
}

const MIN_NODE_MAJOR = 26;

function checkNode(): string {
  if (Number.parseInt(process.versions.node) >= MIN_NODE_MAJOR) return process.version;
  throw createOperationError(
    'old_node',
    `Node ${process.version} is not supported.`,
    `Install Node ${MIN_NODE_MAJOR} or later.`,
  );
}

function checkGit(env: Env): Promise<string> {
  if (findExecutable('git', env)) return readGitLine(process.cwd(), ['--version']);
  throw createOperationError('no_git', 'git is not on PATH.', 'Install git: repositories and worktrees need it.');
}

function checkStore({ store, home }: App): string {
  try {
    const integrityResult = store.db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (integrityResult === 'ok') return `${home.store}, format ${getSchemaVersion(store.db)}`;
    throw createOperationError(
      'store_damaged',
      `${home.store} is damaged: ${integrityResult}`,
      'Restore a backup: waybill state restore FILE --replace',
    );
  } catch (error) {
    throw translateStoreError(error, home.store) ?? error;
  }
}

async function checkProject(app: App, location: ProjectLocation): Promise<string> {
  await loadWorkspaceContext(app, location);
  for (const list of [
    listAgents,
    listWorkflows,
    listEvaluations,
    () => listDefinitions(location.project.root, SCHEDULES),
  ]) {
    for (const definition of await list(location.project.root))
      if ('problem' in definition && definition.problem) throw new WaybillError('usage', definition.problem);
  }
  return location.project.root;
}

/** Lists the route's models, which verifies its URL and key at no cost. Does not start a managed server. */
async function checkRoute(env: Env, user: UserSettings, { name, managed, pid, problem }: RouteStatus): Promise<string> {
  if (problem) throw new WaybillError('refused', problem);
  if (managed && pid === null) return 'managed; it starts when a run needs it';
  return `answers, with ${formatPlural((await listModels(requireRoute(user, name), env)).length, 'model')}`;
}

async function checkRunner(app: App, location: ProjectLocation, user: UserSettings, name: string): Promise<string> {
  const runner = await createRunnerSpec(app.env, user, name, null).open();
  try {
    const capabilities = await runner.getCapabilities({
      scope: await loadWorkspaceContext(app, location),
      mode: 'ask',
      state: null,
      probe: true,
    });
    if (capabilities.blockers[0]) throw new WaybillError('refused', capabilities.blockers[0]);
    return formatRunnerSupport(capabilities).join(', ');
  } finally {
    await runner.close();
  }
}

function checkMissingRunners(env: Env, user: UserSettings): DiagnosticResult[] {
  const installed = listInstalledRunners(env, user);
  return listDistinctRunners(user)
    .filter(([name]) => !installed.includes(name))
    .map(([name, { command }]) => ({
      name: `runner ${name}`,
      status: 'warning',
      message: `${command[0]} is not on PATH.`,
      remedy: 'Install it, if you want to use it.',
    }));
}

async function checkDefaultModel(app: App, location: ProjectLocation, user: UserSettings): Promise<string> {
  const { settings: project } = await loadWorkspaceContext(app, location);
  const { runner, model } = await resolveRunConfig(app, {
    location,
    user,
    project,
    thread: {},
    draft: {},
    limits: {},
    probe: true,
  });
  if (!runner) throw new WaybillError('refused', NO_MODEL_BLOCKER);
  createRunnerSpec(app.env, user, runner, model);
  return `New threads use ${model ?? runner}.`;
}
