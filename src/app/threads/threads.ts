import { loadProjectSettings } from '../../config/project.ts';
import { loadUserSettings } from '../../config/user.ts';
import type { PromptDraft } from '../../contracts/admission.ts';
import { createOperationError, getErrorMessage, createUsageError } from '../../contracts/errors.ts';
import type { Json } from '../../contracts/messages.ts';
import { hasRunEnded, type Run, type Thread, type ThreadSettings } from '../../contracts/records.ts';
import { cancelRun } from '../../runs/finalize.ts';
import { openSnapshotStorage } from '../../runs/changes/record.ts';
import { listRevertedCommandChanges } from '../../runs/changes/revert-files.ts';
import { listPendingSteering } from '../../store/tables/work-state.ts';
import { formatNames } from '../format/changes.ts';
import { eraseUnusedBytes } from '../../store/thread-index/erase.ts';
import { generateId } from '../../store/ids.ts';
import { applyModeChange } from '../../permissions/modes.ts';
import type { App } from '../app.ts';
import { requireThread, type ProjectLocation, assertThreadIdle } from '../project/location.ts';
import { createRunnerSpec } from '../wiring/runners.ts';
import { resolveRunConfig, type RunConfig } from '../admission/run-config.ts';
import { describeDiscardLoss, discardThreadWorktree } from './worktrees.ts';

/**
 * Creates an empty thread, for pins and settings that precede the first message. Submitting a prompt without a thread
 * creates one implicitly.
 */
export function createThread(
  app: App,
  location: ProjectLocation,
  fields: Partial<Pick<Thread, 'title' | 'settings'>> = {},
): Thread {
  return app.store.threads.create({
    ...fields,
    id: generateId('t'),
    project: location.project.id,
    home: location.workspace.root,
  });
}

/**
 * Applies `change` to a thread's settings, after checking that the agent and model exist. Changing the agent resets the
 * model.
 */
export async function configureThread(
  app: App,
  location: ProjectLocation,
  id: string,
  change: ThreadSettings,
): Promise<Thread> {
  const previousSettings = requireThread(app, location, id).settings;
  const { runner, model } = await loadRunConfig(app, location, { thread: id, settings: change });
  if (runner) createRunnerSpec(app.env, await loadUserSettings(app.env), runner, model);
  if (change.mode) applyModeChange(app.store, id, change.mode);
  const resetsModel = change.agent !== undefined && change.agent !== previousSettings.agent;
  return app.store.threads.update(id, {
    settings: { ...previousSettings, ...(resetsModel && { model: undefined }), ...change },
  });
}

/** Returns the run configuration (agent, runner, model, mode) for `draft`, without composing its context. */
export async function loadRunConfig(
  app: App,
  location: ProjectLocation,
  draft: Pick<PromptDraft, 'thread' | 'settings'>,
): Promise<RunConfig> {
  const [user, project] = await Promise.all([loadUserSettings(app.env), loadProjectSettings(location.workspace)]);
  const threadSettings = draft.thread ? requireThread(app, location, draft.thread).settings : {};
  return resolveRunConfig(app, {
    location,
    user,
    project,
    thread: threadSettings,
    draft: draft.settings ?? {},
    limits: {},
    probe: false,
  });
}

/**
 * Cancels `run`, or if it is omitted, the thread's active run and all queued runs. Returns the ids of the affected
 * runs.
 */
export function cancelThreadRuns(app: App, location: ProjectLocation, thread: string, run?: string): string[] {
  requireThread(app, location, thread);
  const ids = app.store.runs.listUnfinished(thread).flatMap(({ id }) => (run === undefined || id === run ? [id] : []));
  // Cancel in reverse order, so that no queued run starts while the earlier ones stop.
  for (const id of ids.toReversed()) cancelRun(app.store, id);
  return ids;
}

/**
 * Adds a user message to `run`, unless it repeats one that the model has not answered yet, as after a double click.
 * Throws unless `run` is the active prompt run.
 */
export function steerRun(app: App, run: string, text: string, source?: { thread: string; title: string }): void {
  app.store.db.transaction(() => {
    const { status, kind, thread } = app.store.runs.require(run);
    if (status !== 'running' || kind !== 'prompt')
      throw createOperationError('not_active', `Run ${run} is not the active run.`);
    const [lastMessage] = app.store.messages.listBefore(thread, Number.MAX_SAFE_INTEGER, 1, 'active');
    const unanswered =
      listPendingSteering(app.store.db, run).at(-1) ?? (lastMessage?.role === 'user' ? lastMessage : null);
    if (unanswered?.text === text) return;
    app.store.runs.steer(run, { role: 'user', text, source });
    app.store.events.publish(thread, null, { type: 'thread', change: 'updated' });
  });
}

/**
 * Creates a thread with the same pins and conversation, up to the end of `lastRun` if it is given. Files are not
 * copied.
 */
export async function forkThread(app: App, location: ProjectLocation, id: string, lastRun?: Run): Promise<Thread> {
  const { db, threads, messages, bodies, runs } = app.store;
  const parent = requireThread(app, location, id);
  if (!lastRun) assertThreadIdle(app, id);
  else if (!hasRunEnded(lastRun)) throw createOperationError('thread_busy', `Run ${lastRun.number} has not ended.`);
  const lastSeq = messages.getNextSeq(id) - 1;
  const throughSeq = lastRun
    ? messages.listByRun(lastRun.id).findLast(({ state }) => state === 'active' || state === 'compacted')?.seq
    : lastSeq;
  if (throughSeq === undefined)
    throw createUsageError(
      'empty_run',
      `Run ${lastRun?.number} has no active or compacted messages, so the thread cannot be forked at it.`,
    );
  const runner = throughSeq === lastSeq ? await forkRunnerState(app, id, runs.list(id, 1)[0]) : undefined;

  return db.transaction(() => {
    const { project, source, settings } = parent;
    const home = parent.worktree?.root ?? parent.home;
    const thread = threads.create({
      id: generateId('t'),
      project,
      source,
      settings,
      home,
      title: parent.title,
      forked_from: id,
    });
    messages.copy(id, thread.id, messages.listSeqsThrough(id, throughSeq));
    bodies.share(id, thread.id);
    const pins = threads.state.get(id, 'pins');
    const ledger = threads.state.get(id, 'ledger');
    if (pins) threads.state.set(thread.id, 'pins', pins);
    threads.state.set(thread.id, 'map', threads.state.get(id, 'map') ?? null);
    if (ledger)
      threads.state.set(
        thread.id,
        'ledger',
        throughSeq === lastSeq ? ledger : { ...ledger, stale: 'the thread was forked' },
      );
    if (runner) threads.state.set(thread.id, 'runner', runner);
    return thread;
  });
}

/**
 * Deletes a thread with its bodies, its worktree and its provider-side cache. For an automation run's thread, also
 * deletes the threads of its steps. Returns a warning for each resource that could not be deleted.
 */
export async function deleteThread(
  app: App,
  location: ProjectLocation,
  id: string,
  confirmed: boolean,
): Promise<string[]> {
  const warnings = await deleteThreadResources(app, location, id, confirmed);
  eraseUnusedBytes(app.store.db);
  return warnings;
}

/** Like `deleteThread`, for a caller that deletes several threads and then calls `eraseUnusedBytes` once. */
export async function deleteThreadResources(
  app: App,
  location: ProjectLocation,
  id: string,
  confirmed: boolean,
): Promise<string[]> {
  const { automation, worktree } = requireThread(app, location, id);
  assertThreadIdle(app, id);
  const undoneContent = confirmed ? undefined : describeUndoneContent(app, id);
  if (undoneContent) {
    // One confirmation covers the worktree too, so the message names both.
    const worktreeLoss = await describeDiscardLoss(app, app.store.threads.require(id));
    const message = [undoneContent, worktreeLoss].filter(Boolean).join('\n');
    throw createOperationError(
      'unapplied_work',
      message,
      `Bring it back with: waybill thread redo ${id}, or confirm with --yes.`,
    );
  }
  if (worktree) await discardThreadWorktree(app, location, id, confirmed);
  const run = app.store.automations.get(automation ?? '');
  const stepThreads =
    run?.thread === id ? app.store.threads.listIdsByAutomation(run).filter((other) => other !== id) : [];
  const warnings: string[] = [];
  for (const stepThread of stepThreads)
    warnings.push(
      ...(await deleteThreadResources(
        app,
        location,
        stepThread,
        confirmed && !app.store.threads.require(stepThread).worktree,
      )),
    );
  return [...warnings, ...(await deleteThreadRecords(app, id))];
}

/** What an undo took from a command's changes may be the user's own text, and the thread then has its only copy. */
export function describeUndoneContent({ store }: App, id: string): string | undefined {
  const undoneRuns = store.runs.list(id).filter(({ evidence }) => evidence.undone && evidence.worktree !== 'discarded');
  const paths = undoneRuns.flatMap((run) => listRevertedCommandChanges(store.runs.getWaybill(run).workspace, run));
  if (paths.length === 0) return undefined;
  return `Thread ${id} has the only copy of what an undo took from: ${formatNames([...new Set(paths)])}`;
}

async function deleteThreadRecords(app: App, id: string): Promise<string[]> {
  const interruptedRuns = app.store.runs.list(id).filter(({ status }) => status === 'interrupted');
  const cache = app.store.threads.state.get(id, 'cache');
  app.store.threads.delete(id, () => assertThreadIdle(app, id));
  for (const run of interruptedRuns) openSnapshotStorage(app.store, run.id).remove();
  const route = cache && (await loadUserSettings(app.env)).routes[cache.route];
  if (!cache || !route || cache.expires_at <= app.store.now()) return [];
  try {
    await (
      await import('../../providers/open-model.ts')
    ).deleteExplicitCache({ name: cache.route, ...route }, cache, app.env);
    return [];
  } catch (error) {
    return [
      `The provider's cache ${cache.name} stays until ${new Date(cache.expires_at).toISOString()}: ${getErrorMessage(error)}`,
    ];
  }
}

async function forkRunnerState(
  app: App,
  id: string,
  lastRun: Run | undefined,
): Promise<{ name: string; state: Json } | undefined> {
  const stored = app.store.threads.state.get(id, 'runner');
  if (!stored?.state || !lastRun) return undefined;
  const runner = await createRunnerSpec(app.env, await loadUserSettings(app.env), stored.name, lastRun.model).open();
  return runner.forkState && { name: stored.name, state: runner.forkState(stored.state) };
}
