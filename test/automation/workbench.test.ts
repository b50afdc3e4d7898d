import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { openApp } from '../../src/app/open-app.ts';
import { enableSchedule } from '../../src/app/automation/schedules.ts';
import { createTestApp } from '../support/app.ts';
import { getButton, navigateToScreen, findAccessibilityViolations, setUpWorkbench } from '../web/workbench.ts';
import { createDefinitionFile, createReadStep, getRequestedStepIds, trustAll, createWriteReply } from './support.ts';

const openWorkbench = setUpWorkbench();

async function expectAccessible(page: Page, name: string) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await findAccessibilityViolations(page), `${name}, ${colorScheme}`).toEqual([]);
  }
}

test('a workflow can be started, monitored in its graph, approved and applied', async () => {
  const testApp = await createTestApp({
    files: createDefinitionFile('workflows/broken', { steps: [createReadStep('a', { needs: ['<b>x</b>'] })] }),
  });
  cpSync(fileURLToPath(new URL('../../examples/.waybill', import.meta.url)), testApp.repo.path('.waybill'), {
    recursive: true,
  });
  testApp.repo.commit();
  const { resolve: finishPlan, promise: opened } = Promise.withResolvers<void>();
  testApp.model.reply({ text: '1. Add <b>quiet.txt</b>', until: opened }, createWriteReply('quiet.txt', 'shh\n'));
  const { page, errors } = await openWorkbench(testApp);
  await navigateToScreen(page, 'Automations');
  await page
    .getByRole('region', { name: 'broken' })
    .getByText(/broken\.toml:\d+: steps\[0\]\.needs\[0\] must be/)
    .waitFor();
  await expectAccessible(page, 'workflows');

  await getButton(page, 'Run').click();
  await page.getByRole('textbox', { name: /task/ }).fill('Add a --quiet flag');
  await getButton(page, 'Start').click();
  await page.getByRole('dialog').getByText('not trusted').waitFor();
  await expectAccessible(page, 'dialog');
  expect(errors.splice(0)).toEqual([expect.stringContaining('422')]);
  await trustAll(testApp);
  await getButton(page, 'Start').click();

  const getGraphNodeLabels = () =>
    page
      .getByRole('group', { name: /^Graph/ })
      .getByRole('listitem')
      .allTextContents();
  await expect
    .poll(getGraphNodeLabels)
    .toEqual(['plan running', 'approve pending', 'implement pending', 'review pending', 'fix pending']);
  finishPlan();
  await page.getByText('1. Add <b>quiet.txt</b>').waitFor();
  await expectAccessible(page, 'waiting');
  await getButton(page, 'Approve').click();
  await expect
    .poll(getGraphNodeLabels)
    .toEqual(['plan completed', 'approve completed', 'implement completed', 'review completed', 'fix skipped']);
  expect(testApp.model.requests[0]?.text).toContain('Add a --quiet flag');
  await getButton(page, 'Review changes').waitFor();
  await expectAccessible(page, 'completed');
  await getButton(page, 'Review changes').click();
  await page.getByRole('link', { name: 'See the run' }).waitFor();
  await page.getByRole('button', { name: /^Apply/ }).click();
  await expect.poll(() => testApp.repo.git('status', '--porcelain')).toBe('?? quiet.txt\n');
}, 180_000);

test('the workbench fires due schedules, and shows schedules, evaluations, failures and definitions', async () => {
  const createSchedule = (cron: string) => ({
    cron,
    timezone: 'Europe/Berlin',
    start: { type: 'agent', name: 'builtin', prompt: 'DO-it', mode: 'read' },
  });
  const cases = [
    { id: 'greets', prompt: 'Hi', reply: { contains: ['ok'] } },
    { id: 'rules', waybill: { included: ['AGENTS.md'], max_tokens: 1000 } },
  ];
  const testApp = await createTestApp({
    files: {
      ...createDefinitionFile('schedules/yearly', createSchedule('0 9 1 1 *')),
      ...createDefinitionFile('evaluations/e', { models: ['fake/one', 'fake/two'], cases }),
    },
  });
  const pastApp = openApp({ env: testApp.env, now: () => Date.parse('2020-06-01') });
  await enableSchedule(pastApp, testApp.location, 'yearly');
  await pastApp.close();

  const { page } = await openWorkbench(testApp);
  await navigateToScreen(page, 'Automations');
  await page.getByRole('tab', { name: 'Schedules' }).click();
  const schedule = page.getByRole('region', { name: 'yearly' });
  await schedule.getByText('completed').waitFor();
  expect(getRequestedStepIds(testApp)).toEqual(['it']);
  testApp.repo.write(createDefinitionFile('schedules/yearly', createSchedule('0 9 2 1 *')));
  await schedule.getByText('has changed since you enabled it').waitFor();
  await expectAccessible(page, 'schedules');
  await getButton(schedule, 'Enable').click();
  await schedule.getByText('enabled', { exact: true }).waitFor();

  await page.getByRole('tab', { name: 'Evaluations' }).click();
  await getButton(page, 'Run').click();
  await page.getByText('2 of 4 tries failed.').waitFor();
  expect(await page.getByRole('row', { name: 'fake/two' }).innerText()).toMatch(/1 of 2[^]*unknown/);
  await expectAccessible(page, 'evaluation');

  await navigateToScreen(page, 'Inbox');
  await page.getByRole('heading', { name: 'Automations that failed' }).waitFor();
  await getButton(page, 'Dismiss').click();
  await page.getByText('No run needs you').waitFor();
  await navigateToScreen(page, 'Library');
  await page.getByRole('tab', { name: 'Automations' }).click();
  await expect.poll(() => page.getByRole('tabpanel').getByRole('heading').allTextContents()).toEqual(['yearly', 'e']);
}, 180_000);
