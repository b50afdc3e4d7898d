import { existsSync } from 'node:fs';
import type { EnabledSchedule, ScheduleFiring, AutomationPlan } from '../../contracts/automation.ts';
import {
  createOperationError,
  type Problem,
  convertErrorToProblem,
  createRefusalError,
} from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Digest } from '../../contracts/waybill.ts';
import { requireDefinition, SCHEDULES } from '../definitions.ts';
import type { AutomationHost } from '../host.ts';
import { createAutomationRun, assertCanEnable, assertStartable } from '../lifecycle.ts';
import { planSchedule } from './plan.ts';
import { createScheduleChangedProblem, readScheduleDigest } from './source.ts';
import { findDueTimes } from './times.ts';

/**
 * Enables the current definition of the schedule, starting now. `expectedDigest` is the digest that the user was shown.
 */
export async function activateSchedule(host: AutomationHost, id: string, expectedDigest?: Digest): Promise<void> {
  const { store, project } = host;
  const definition = await requireDefinition(project.root, SCHEDULES, id);
  const { digest, ...planned } = await planSchedule(host, definition);
  if (expectedDigest !== undefined && expectedDigest !== digest)
    throw createOperationError(
      'schedule_changed',
      `The schedule ${id} has changed since it was shown.`,
      'Review it, then enable it again.',
    );
  assertCanEnable(host, planned);
  const { cron, timezone, overlap, missed } = definition.value;
  const source_digest = readScheduleDigest(project.root, id);
  store.db.transaction(() => {
    const existing = store.schedules.get({ project: project.id, id });
    const now = store.now();
    // Enabling an already enabled schedule must not skip a due time.
    const through = existing?.digest === digest ? existing.through : now;
    store.schedules.set({
      project: project.id,
      id,
      digest,
      cron,
      timezone,
      overlap,
      missed,
      through,
      dismissed: now,
      source_digest,
    });
  });
}

/**
 * Processes the schedule's due times and returns their firings. If several processes race, only one advances `through`,
 * in the transaction that also records the run.
 */
export async function fireSchedule(host: AutomationHost, schedule: EnabledSchedule): Promise<ScheduleFiring[]> {
  const { store } = host;
  const now = store.now();
  const due = findDueTimes(schedule, schedule.through, now);
  if (!due) return [];
  const shouldSkip = schedule.missed === 'skip' && now - due.last > LIMITS.scheduleGraceMs;
  const planned = shouldSkip ? null : await tryPlanSchedule(host, schedule);
  if (host.queue.isClosing) return [];

  return store.db.transaction(() => {
    const current = store.schedules.get(schedule);
    if (current?.through !== schedule.through || current.digest !== schedule.digest) return [];
    store.schedules.set({ ...current, through: due.last });
    const base = { schedule: schedule.id, run: null, problem: null };
    const firings: ScheduleFiring[] =
      shouldSkip || due.first < due.last ? [{ ...base, due: due.first, outcome: 'missed' }] : [];
    if (planned) firings.push({ ...base, due: due.last, ...startScheduledRun(host, schedule, planned) });
    for (const firing of firings) store.schedules.recordFiring(schedule, firing);
    return firings;
  });
}

function startScheduledRun(
  host: AutomationHost,
  { project, id, overlap }: EnabledSchedule,
  planned: AutomationPlan | Problem,
): Pick<ScheduleFiring, 'outcome'> & Partial<ScheduleFiring> {
  if ('code' in planned) return { outcome: 'refused', problem: planned };
  const overlaps = host.store.automations.listRunning().some((run) => run.project === project && run.schedule === id);
  if (overlaps && overlap === 'skip') return { outcome: 'overlap' };
  return { outcome: 'started', run: createAutomationRun(host, planned, { schedule: id, approvals: 'wait' }).id };
}

async function tryPlanSchedule(
  host: AutomationHost,
  { id, digest }: EnabledSchedule,
): Promise<AutomationPlan | Problem> {
  try {
    if (!existsSync(host.project.root)) {
      const remedy = `To stop it: waybill schedule disable ${id} --project ${host.project.id}`;
      throw createRefusalError(
        'workspace_missing',
        `The project directory does not exist: ${host.project.root}`,
        remedy,
      );
    }
    const planned = await planSchedule(host, await requireDefinition(host.project.root, SCHEDULES, id));
    if (planned.digest === digest) return assertStartable(host, planned);
    return createScheduleChangedProblem(id);
  } catch (error) {
    return convertErrorToProblem(error);
  }
}
