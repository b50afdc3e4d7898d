import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openApp } from '../../src/app/open-app.ts';
import { createAutomationHost } from '../../src/app/automation/host.ts';
import { dismissAutomation, loadInbox } from '../../src/app/threads/inbox.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { disableSchedule, enableSchedule, runSchedulerTick } from '../../src/app/automation/schedules.ts';
import { listSchedules } from '../../src/automation/catalog.ts';
import { createTestApp } from '../support/app.ts';
import { createTestRepo } from '../support/repo.ts';
import {
  createDefinitionFile,
  createReadStep,
  getAutomationReport,
  getRequestedStepIds,
  trustAll,
  createWriteReply,
} from './support.ts';

const HOUR_MS = 3_600_000;
const START = { type: 'agent', name: 'builtin', prompt: 'DO-it', mode: 'read' };
const defineSchedule = (overrides: object = {}) =>
  createDefinitionFile('schedules/s', { cron: '0 * * * *', timezone: 'UTC', start: START, ...overrides });

async function createScheduleFixture(files: Record<string, string>, startTime = '2027-01-04T09:30Z') {
  const clock = { now: Date.parse(startTime) };
  const testApp = await createTestApp({ files, now: () => clock.now });
  await trustAll(testApp);
  await enableSchedule(testApp.app, testApp.location, 's');
  const after = async (ms: number) => {
    clock.now += ms;
    const { firings, done } = await runSchedulerTick(testApp.app);
    await done;
    return firings;
  };
  return { testApp, clock, after, list: () => listSchedules(createAutomationHost(testApp.app, testApp.location)) };
}

const getOutcomes = (firings: { outcome: string }[]) => firings.map(({ outcome }) => outcome);

test.each([
  ['skipped', '30 2 * * *', 'America/New_York', '2027-03-13', ['03-13T07:30', '03-14T07:00', '03-15T06:30']],
  ['repeated', '30 1 * * *', 'America/New_York', '2027-11-06', ['11-06T05:30', '11-07T05:30', '11-08T06:30']],
  ['skipped', '30 2 * * *', 'Europe/Berlin', '2027-03-27', ['03-27T01:30', '03-28T01:00', '03-29T00:30']],
  ['repeated', '30 2 * * *', 'Europe/Berlin', '2027-10-30', ['10-30T00:30', '10-31T00:30', '11-01T01:30']],
])('a time %s by a daylight saving transition fires once: %s in %s', async (_, cron, timezone, day, expected) => {
  const { testApp, clock, after } = await createScheduleFixture(
    defineSchedule({ cron, timezone, missed: 'skip' }),
    `${day}T00:00Z`,
  );
  const firingTimes: string[] = [];
  for (let halfHourIndex = 0; halfHourIndex < 2 * 66; halfHourIndex++)
    if ((await after(HOUR_MS / 2)).length > 0) firingTimes.push(new Date(clock.now).toISOString().slice(5, 16));
  expect([firingTimes, testApp.model.requests.length]).toEqual([expected, 3]);
});

test('after an outage, a schedule runs once or skips, and records the missed firings', async () => {
  const once = await createScheduleFixture(defineSchedule({ cron: '* * * * *' }));
  expect(getOutcomes(await once.after(365 * 24 * HOUR_MS))).toEqual(['missed', 'started']);
  expect([await once.after(0), await once.after(-HOUR_MS), once.testApp.model.requests.length]).toEqual([[], [], 1]);

  const skip = await createScheduleFixture(defineSchedule({ missed: 'skip' }));
  expect([getOutcomes(await skip.after(5 * HOUR_MS)), skip.testApp.model.requests.length]).toEqual([['missed'], 0]);
  expect(getOutcomes(await skip.after(HOUR_MS / 2))).toEqual(['started']);
});

test.each([
  ['skip', 'overlap', 1],
  ['allow', 'started', 2],
])('with overlap = %s, a firing during an active run has outcome %s', async (overlap, outcome, requestCount) => {
  const { testApp, after } = await createScheduleFixture(defineSchedule({ overlap }));
  const { resolve: open, promise: opened } = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'ok', until: opened });
  const first = after(HOUR_MS / 2);
  await testApp.model.received(1);
  expect(getOutcomes(await after(HOUR_MS))).toEqual([outcome]);
  open();
  await first;
  expect(testApp.model.requests).toHaveLength(requestCount);
});

test('concurrent schedulers fire each occurrence once, within one process or across several', async () => {
  // The CLI commands use the real clock, for which this yearly occurrence is in the past.
  const { testApp, clock } = await createScheduleFixture(
    defineSchedule({ cron: '0 0 1 1 *', overlap: 'allow' }),
    '2020-06-01T00:00Z',
  );
  clock.now = Date.parse('2021-01-01T00:00Z');
  const otherApp = openApp({ env: testApp.env, now: () => clock.now });
  const ticks = await Promise.all([runSchedulerTick(testApp.app), runSchedulerTick(otherApp)]);
  await Promise.all(ticks.map(({ done }) => done));
  await otherApp.close();
  expect([getOutcomes(ticks.flatMap(({ firings }) => firings)), getRequestedStepIds(testApp)]).toEqual([
    ['started'],
    ['it'],
  ]);

  const commands = await Promise.all(
    [1, 2, 3].map(() => testApp.cli(['schedule', 'tick', '--json'], { cwd: testApp.home })),
  );
  expect(getOutcomes(commands.flatMap(({ json }) => json.firings))).toEqual(['missed', 'started']);
  expect(getRequestedStepIds(testApp)).toEqual(['it', 'it']);
});

const SCHEDULED_WORKFLOW_FILES = {
  ...defineSchedule({ start: { type: 'workflow', name: 'w' } }),
  ...createDefinitionFile('workflows/w', { steps: [createReadStep('a', { agent: 'x' })] }),
  ...createDefinitionFile('agents/x', { instructions: 'Be brief.' }),
};

test.each([
  ['schedule', defineSchedule({ cron: '* * * * *', start: { type: 'workflow', name: 'w' } })],
  ['workflow', createDefinitionFile('workflows/w', { steps: [createReadStep('b', { agent: 'x' })] })],
  ['agent', createDefinitionFile('agents/x', { instructions: 'Be long.' })],
])('an edit to the %s suspends the schedule until it is enabled again', async (_, edit) => {
  const { testApp, after, list } = await createScheduleFixture(SCHEDULED_WORKFLOW_FILES);
  testApp.repo.write(edit);
  expect([getOutcomes(await after(HOUR_MS / 2)), testApp.model.requests]).toEqual([['refused'], []]);
  expect(await list()).toMatchObject([{ state: 'changed' }]);
  expect(loadInbox(testApp.app, testApp.location).automations).toMatchObject([
    { kind: 'schedule', problem: { code: 'schedule_changed' } },
  ]);
  await enableSchedule(testApp.app, testApp.location, 's');
  expect(loadInbox(testApp.app, testApp.location).automations).toEqual([]);
  await after(HOUR_MS);
  expect(testApp.model.requests).toHaveLength(1);
});

test('enabling is local to the user: a clone does not fire, a run cannot enable, and a disabled schedule stops', async () => {
  const { testApp, after } = await createScheduleFixture(defineSchedule());
  expect(testApp.repo.git('status', '--porcelain')).toBe('');
  const clone = resolveProjectLocation(testApp.app, createTestRepo(defineSchedule()).root);
  expect(await after(HOUR_MS / 2)).toMatchObject([{ project: testApp.location.project.id }]);
  const appInsideRun = { ...testApp.app, env: { ...testApp.env, WAYBILL_THREAD: 't1' } };
  await expect(enableSchedule(appInsideRun, clone, 's')).rejects.toMatchObject({ code: 'inside_run' });
  await expect(disableSchedule(testApp.app, testApp.location, 'z')).rejects.toMatchObject({ code: 'unknown_schedule' });
  await disableSchedule(testApp.app, testApp.location, 's');
  expect(await after(HOUR_MS)).toEqual([]);
});

test('a scheduled agent edits a worktree, and its mode requires trust', async () => {
  const editModeSchedule = defineSchedule({ start: { ...START, mode: 'edit' } });
  const { testApp, after } = await createScheduleFixture(editModeSchedule);
  testApp.model.reply(createWriteReply('night.txt', 'x'));
  const [firing] = await after(HOUR_MS / 2);
  expect(existsSync(`${getAutomationReport(testApp, firing!.run!).worktree}/night.txt`)).toBe(true);
  expect(testApp.repo.git('status', '--porcelain')).toBe('');
  await expect(
    enableSchedule(testApp.app, resolveProjectLocation(testApp.app, createTestRepo(editModeSchedule).root), 's'),
  ).rejects.toMatchObject({
    code: 'untrusted',
  });
});

test('a schedule whose project was deleted reports how to disable it, and does not block other schedules', async () => {
  const { testApp, after } = await createScheduleFixture(defineSchedule());
  const deletedRepo = createTestRepo(defineSchedule());
  const location = resolveProjectLocation(testApp.app, deletedRepo.root);
  await enableSchedule(testApp.app, location, 's');
  deletedRepo.remove('.');
  const remedies = (await after(HOUR_MS / 2)).flatMap(({ problem }) => problem?.remedy ?? []);
  expect([remedies, getRequestedStepIds(testApp)]).toEqual([
    [`To stop it: waybill schedule disable s --project ${location.project.id}`],
    ['it'],
  ]);
  await testApp.cli(['schedule', 'disable', 's', '--project', location.project.id]);
  expect(getOutcomes(await after(HOUR_MS))).toEqual(['started']);
});

test('a failed scheduled evaluation appears in the Inbox', async () => {
  const { testApp, after } = await createScheduleFixture({
    ...defineSchedule({ start: { type: 'evaluation', name: 'e' } }),
    ...createDefinitionFile('evaluations/e', { cases: [{ id: 'rules', waybill: { included: ['AGENTS.md'] } }] }),
  });
  await after(HOUR_MS / 2);
  expect((await testApp.cli(['inbox'])).stdout).toContain('evaluation e: 1 of 1 try failed.');
});

test('an edited schedule is in the Inbox before any of its times is due, until it is dismissed or enabled', async () => {
  const { testApp } = await createScheduleFixture(defineSchedule({ cron: '@yearly' }));
  const { app, location, repo } = testApp;
  const listRows = () => loadInbox(app, location).automations;
  expect(listRows()).toEqual([]);
  repo.write(defineSchedule({ cron: '@daily' }));
  expect(listRows()).toMatchObject([{ id: 's', problem: { code: 'schedule_changed' } }]);
  dismissAutomation(app, location, listRows()[0]!);
  expect(listRows()).toEqual([]);
  repo.write(defineSchedule({ cron: '@weekly' }));
  expect(listRows()).toHaveLength(1);
  await enableSchedule(app, location, 's');
  expect(listRows()).toEqual([]);
});
