import { setTimeout } from 'node:timers/promises';
import type { EngineOptions } from '../../automation/engine.ts';
import { executeAutomationRun } from '../../automation/lifecycle.ts';
import { requireDefinition, SCHEDULES } from '../../automation/definitions.ts';
import { activateSchedule, fireSchedule } from '../../automation/schedule/fire.ts';
import type { AutomationRun, ScheduleFiring } from '../../contracts/automation.ts';
import type { Digest } from '../../contracts/waybill.ts';
import type { App } from '../app.ts';
import { createAutomationHost } from './host.ts';
import { assertNotInsideRun } from '../run-guard.ts';
import { type ProjectLocation, getProjectLocation } from '../project/location.ts';

const TICK_INTERVAL_MS = 5000;

export interface SchedulerTickResult {
  firings: (ScheduleFiring & { project: string })[];
  /** The runs that this process took ownership of: newly started runs, and runs whose owner process died. */
  runs: AutomationRun[];
  /** Settles when all `runs` have ended or are parked. */
  done: Promise<unknown>;
}

export async function enableSchedule(
  app: App,
  location: ProjectLocation,
  id: string,
  expectedDigest?: Digest,
): Promise<void> {
  assertNotInsideRun(app.env, 'Enabling a schedule');
  await activateSchedule(createAutomationHost(app, location), id, expectedDigest);
}

export async function disableSchedule(app: App, { project }: ProjectLocation, id: string): Promise<void> {
  const schedule = { project: project.id, id };
  if (app.store.schedules.get(schedule)) app.store.schedules.disable(schedule);
  // Throws for an unknown `id`, so that a typo is not reported as a disabled schedule.
  else await requireDefinition(project.root, SCHEDULES, id);
}

/** Fires the due schedules and resumes the automation runs that have no owner, in every project. */
export async function runSchedulerTick(app: App, options: EngineOptions = {}): Promise<SchedulerTickResult> {
  assertNotInsideRun(app.env, 'Firing schedules');
  const { schedules, automations, leases } = app.store;
  const firings: SchedulerTickResult['firings'] = [];
  for (const schedule of schedules.listEnabled()) {
    const fired = await fireSchedule(createAutomationHost(app, getProjectLocation(app, schedule.project)), schedule);
    if (app.queue.isClosing) return { firings, runs: [], done: Promise.resolve() };
    firings.push(...fired.map((firing) => ({ ...firing, project: schedule.project })));
  }
  const runs = automations.listRunning().filter((run) => !leases.isHeld(run.thread));
  const executions = runs.map((run) =>
    executeAutomationRun(createAutomationHost(app, getProjectLocation(app, run.project)), run.id, options),
  );
  return { firings, runs, done: Promise.all(executions) };
}

/** Runs scheduler ticks until `signal` aborts. An error is passed to `onError`, and the next tick retries. */
export async function runSchedulerLoop(
  app: App,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted && !app.queue.isClosing) {
    await runSchedulerTick(app).then(({ done }) => void done.catch(onError), onError);
    await setTimeout(TICK_INTERVAL_MS, undefined, { signal }).catch(() => undefined);
  }
}
