import { createAutomationHost } from '../../../app/automation/host.ts';
import { getAutomationSummary, reloadAutomationRun } from '../../../app/automation/reports.ts';
import { formatFiring, formatSchedules, formatAutomationStatus } from '../../../app/format/automation.ts';
import { getProjectLocation } from '../../../app/project/location.ts';
import * as schedules from '../../../app/automation/schedules.ts';
import { listSchedules } from '../../../automation/catalog.ts';
import type { ScheduleEntry } from '../../../contracts/automation.ts';
import { EXIT_CODES } from '../../../contracts/errors.ts';
import type { Cli } from '../../cli.ts';

export async function handleScheduleList(cli: Cli): Promise<void> {
  const entries = await listScheduleEntries(cli);
  cli.printResult({ schedules: entries }, formatSchedules(entries));
}

export async function handleScheduleEnable(cli: Cli, id: string): Promise<void> {
  await schedules.enableSchedule(cli.app, cli.location, id);
  const entries = (await listScheduleEntries(cli)).filter((entry) => entry.id === id);
  const hint = "It fires while `waybill ui` runs, or when the system's cron runs: waybill schedule tick";
  cli.printResult(entries[0], [...formatSchedules(entries), hint]);
}

export async function handleScheduleDisable(cli: Cli, id: string, { project }: { project?: string }): Promise<void> {
  await schedules.disableSchedule(cli.app, project ? getProjectLocation(cli.app, project) : cli.location, id);
  cli.printResult({ id, state: 'disabled' }, [`${id}: disabled`]);
}

/**
 * Fires due schedules and resumes interrupted runs. Prints nothing if there is no work, because cron mails any output.
 */
export async function handleScheduleTick(cli: Cli): Promise<void> {
  const { app } = cli;
  const { firings, runs: acquiredRuns, done } = await schedules.runSchedulerTick(app, { park: true });
  await done;
  await app.queue.waitUntilDrained();
  const runs = acquiredRuns.map((run) => getAutomationSummary(app, reloadAutomationRun(app, run)));
  if (runs.some(({ status }) => status === 'failed') || firings.some(({ problem }) => problem))
    cli.exitCode = EXIT_CODES.failed;
  const endedRuns = runs.filter(({ ended_at }) => ended_at !== null);
  cli.printResult({ firings, runs }, [
    ...firings.map((firing) => `${firing.schedule}: ${formatFiring(firing)}`),
    ...endedRuns.map(formatAutomationStatus),
  ]);
}

function listScheduleEntries(cli: Cli): Promise<ScheduleEntry[]> {
  return listSchedules(createAutomationHost(cli.app, cli.location));
}
