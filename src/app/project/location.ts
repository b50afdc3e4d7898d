import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { loadProjectSettings } from '../../config/project.ts';
import { createOperationError, createUsageError } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Page, Project, Thread } from '../../contracts/records.ts';
import type { WorkspaceContext } from '../../contracts/runner.ts';
import type { Workspace } from '../../contracts/waybill.ts';
import { interruptOrphanedRuns } from '../../runs/finalize.ts';
import { getInheritedSecrets } from '../../secrets/secret-variables.ts';
import { readApiKeyVariables } from '../../secrets/variable-names.ts';
import { isOwnerAlive } from '../../store/tables/leases.ts';
import { locateWorkspace } from '../../workspace/locate.ts';
import type { App } from '../app.ts';

/** The location where a command was invoked. User-supplied paths are relative to `directory`. */
export interface ProjectLocation {
  project: Project;
  workspace: Workspace;
  directory: string;
}

export function resolveProjectLocation(app: App, rawPath: string): ProjectLocation {
  if (!statSync(rawPath, { throwIfNoEntry: false })?.isDirectory())
    throw createUsageError('no_folder', `${rawPath} is not a directory.`);
  const directory = realpathSync.native(rawPath);
  const workspace = locateWorkspace(directory);
  return { project: app.store.projects.ensure(workspace.origin), workspace, directory };
}

/** Returns the location of the root of project `id`. */
export function getProjectLocation(app: App, id: string): ProjectLocation {
  const project = app.store.projects.get(id);
  if (!project)
    throw createUsageError('unknown_project', `There is no project ${id}.`, 'List them with: waybill project list');
  return { project, workspace: createWorkspace(project, project.root), directory: project.root };
}

/** Returns thread `id` after marking its orphaned run as interrupted. Throws if it is not in this project. */
export function requireThread(app: App, location: ProjectLocation, id: string): Thread {
  interruptOrphanedRuns(app.store, id);
  const thread = app.store.threads.require(id);
  if (thread.project === location.project.id) return thread;
  const { root } = getProjectLocation(app, thread.project).project;
  throw createUsageError(
    'other_project',
    `Thread ${id} belongs to another project.`,
    `Run the command in ${root}, or pass it with -C.`,
  );
}

/**
 * Returns the latest thread that the user started in this workspace. Automation threads are skipped, and so are threads
 * of other checkouts, because continuing one would edit that checkout.
 */
export function requireLatestThread(app: App, location: ProjectLocation): Thread {
  const { root } = location.workspace;
  const isInWorkspace = (thread: Thread): boolean => {
    if (thread.home === root || thread.worktree?.root === root) return true;
    // A fork works in its parent's worktree.
    const parent = thread.forked_from === null ? undefined : app.store.threads.get(thread.forked_from);
    return parent ? isInWorkspace(parent) : false;
  };
  let cursor: string | null = null;
  do {
    const page: Page<Thread> = app.store.threads.list(location.project.id, {
      limit: LIMITS.relayDefaultPageSize,
      cursor,
      own: true,
    });
    const thread = page.items.find((candidate) => !candidate.automation && isInWorkspace(candidate));
    if (thread) return requireThread(app, location, thread.id);
    cursor = page.cursor;
  } while (cursor);
  throw createUsageError('no_thread', 'No thread has been started here yet.', 'Start one with: waybill run PROMPT');
}

/** Maps `location` to the same directory in the workspace of `thread`. Never falls back to another checkout. */
export function getThreadLocation(
  location: ProjectLocation,
  thread: Pick<Thread, 'id' | 'home' | 'worktree'>,
): ProjectLocation {
  const root = thread.worktree?.root ?? thread.home;
  assertProjectRootExists(location.project);
  if (!existsSync(root)) {
    throw createOperationError(
      'workspace_missing',
      `The working directory of this thread does not exist: ${root}`,
      thread.worktree
        ? `Continue in the checkout with: waybill thread discard ${thread.id} --yes`
        : 'Restore the directory, or start a new thread.',
    );
  }
  const directory = join(root, relative(location.workspace.root, location.directory));
  return { project: location.project, workspace: createWorkspace(location.project, root), directory };
}

export async function loadWorkspaceContext(app: App, location: ProjectLocation): Promise<WorkspaceContext> {
  assertProjectRootExists(location.project);
  return {
    workspace: location.workspace,
    settings: await loadProjectSettings(location.workspace, app.home.cache),
    allowed: app.store.projects.state.get(location.project.id, 'allowed') ?? {},
    inheritedSecrets: getInheritedSecrets(app.env, readApiKeyVariables(app.env)),
    trusted: app.store.projects.state.get(location.project.id, 'trusted') ?? [],
    personalDirectory: app.home.root,
    cacheDir: app.home.cache,
  };
}

export function assertThreadIdle(app: App, thread: string): void {
  interruptOrphanedRuns(app.store, thread);
  const automation = app.store.automations.findRunningByThread(thread);
  if (automation) {
    const command = automation.kind === 'evaluation' ? 'eval' : 'workflow';
    throw createOperationError(
      'thread_busy',
      `The ${automation.kind} ${automation.name} is still running in this thread.`,
      `Wait for it, or stop it: waybill ${command} cancel ${automation.id}`,
    );
  }
  const [firstRun] = app.store.runs.listUnfinished(thread);
  if (!firstRun) return;
  if (firstRun.status === 'queued' && !isOwnerAlive(firstRun.sender) && !app.store.leases.isHeld(thread)) {
    throw createOperationError(
      'thread_busy',
      'A run is queued in this thread, and the process that submitted it has exited.',
      `It runs before your next message. To drop it: waybill thread cancel ${thread}`,
    );
  }
  throw createOperationError(
    'thread_busy',
    'A run is active in this thread.',
    `Wait for it, or stop it: waybill thread cancel ${thread}`,
  );
}

function assertProjectRootExists({ root }: Project): void {
  if (!existsSync(root))
    throw createOperationError(
      'workspace_missing',
      `The project directory does not exist: ${root}`,
      'Restore the directory, or choose another project.',
    );
}

function createWorkspace(project: Project, root: string): Workspace {
  return { origin: project.root, root, kind: root === project.root ? 'checkout' : 'worktree' };
}

export function listProjects(app: App): Project[] {
  return app.store.projects.list();
}
