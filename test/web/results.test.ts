import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { enableSchedule } from '../../src/app/automation/schedules.ts';
import {
  beginWorkflow,
  createDefinitionFile,
  createWriteReply,
  runEvaluation,
  trustAll,
} from '../automation/support.ts';
import { createTestApp } from '../support/app.ts';
import { getButton, navigateToScreen, sendMessage, setUpWorkbench, waitForRunEnd } from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('work that was edited after its verify step, or whose verify was declined, is unverified, and a page follows Apply', async () => {
  const steps = [
    { id: 'check', type: 'verify', command: 'exit 0' },
    { id: 'write', type: 'agent', mode: 'edit', prompt: 'Write', needs: ['check'] },
  ];
  const testApp = await createTestApp({ files: createDefinitionFile('workflows/w', { steps }) });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('new.txt', 'new\n'));
  const workflow = await beginWorkflow(testApp);
  const { page, visit } = await openWorkbench(testApp);
  await visit('/web/inbox');
  await getButton(page, 'Approve').click();
  const { thread } = await workflow.done;
  await visit(`/web/automations?view=run-${workflow.id}`);
  await page.getByRole('main').locator('header').getByText('unverified').waitFor();
  expect(
    await page
      .getByRole('group', { name: /^Graph/ })
      .getByRole('listitem')
      .allTextContents(),
  ).toEqual(['check completed', 'write unverified']);
  await getButton(page, 'Review changes').waitFor();
  expect((await testApp.cli(['thread', 'apply', thread])).code).toBe(0);
  await page.getByText('Its worktree has no changes left to apply.').waitFor();

  testApp.repo.write({ '.waybill/project.toml': 'verify = "exit 0"' });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('other.txt', 'new\n'));
  await visit(`/web/work/${(await testApp.send('Write', { settings: { mode: 'edit' } })).thread}`);
  await page.getByText(/^not verified/).waitFor();
  expect(await page.getByText('completed', { exact: true }).count()).toBe(0);
});

test('an outage is no score, a waybill check is labelled, its threads are hidden and pruned, and an edited schedule is in the Inbox', async () => {
  const createSchedule = (cron: string) =>
    createDefinitionFile('schedules/yearly', { cron, timezone: 'UTC', start: { type: 'evaluation', name: 'e' } });
  const cases = [{ id: 'greets', prompt: 'Hi', reply: { contains: ['ok'] }, waybill: { max_tokens: 1000 } }];
  const testApp = await createTestApp({
    files: { ...createSchedule('0 9 1 1 *'), ...createDefinitionFile('evaluations/e', { cases }) },
  });
  await enableSchedule(testApp.app, testApp.location, 'yearly');
  testApp.model.reply({ status: 401 });
  const [outage, check] = [await runEvaluation(testApp), await runEvaluation(testApp, { waybillOnly: true })];
  const { page, visit } = await openWorkbench(testApp);
  const scores = page.getByRole('table', { name: 'Scores' });
  await visit(`/web/automations?view=run-${check.id}`);
  expect(await scores.innerText()).toMatch(/1 of 1\s+waybills only/i);
  await visit(`/web/automations?view=run-${outage.id}`);
  expect(await scores.innerText()).toMatch(/no score\s+1 lost to an outage/i);
  await getButton(page, 'Resume').click();
  await scores.getByText('1 of 1').waitFor();

  await testApp.send('My own thread');
  await visit('/web/library?view=relay');
  const relayThreads = page.getByRole('list', { name: 'Relay threads' }).getByRole('listitem');
  await expect.poll(() => relayThreads.allInnerTexts()).toEqual([expect.stringContaining('My own thread')]);
  await page.getByRole('checkbox', { name: 'Show the threads of automations' }).check();
  await expect.poll(() => relayThreads.count()).toBeGreaterThan(2);

  await getButton(page, 'List the threads of automations').click();
  await getButton(page, 'Prune…').click();
  await getButton(page.getByRole('dialog'), 'Delete').click();
  await expect.poll(() => relayThreads.count()).toBe(1);

  await navigateToScreen(page, 'Inbox');
  await page.getByText('No run needs you').waitFor();
  testApp.repo.write(createSchedule('0 9 2 1 *'));
  await page.getByRole('link', { name: 'yearly' }).waitFor();
});

test('Approve stays disabled until the preview is shown, which needs no further script', async () => {
  const testApp = await createTestApp();
  const { page, errors } = await openWorkbench(testApp);
  await page.getByRole('region', { name: 'Before sending' }).waitFor();
  const previewResponse = Promise.withResolvers<void>();
  await page.route('**/bodies/*', (route) => previewResponse.promise.then(() => route.continue()));
  await page.route('**/assets/*.js', () => undefined);
  testApp.model.reply(createWriteReply('new.txt', 'NEW-LINE\n'));
  await sendMessage(page, 'Write it');
  const expiry = page.getByText(/^Expires in/);
  const firstExpiry = await expiry.innerText();
  // The countdown changes after the delay that protects against a double click.
  await expect.poll(() => expiry.innerText()).not.toBe(firstExpiry);
  expect(await getButton(page, 'Approve').isDisabled()).toBe(true);
  previewResponse.resolve();
  await page.locator('button:enabled', { hasText: /^Approve$/ }).waitFor();
  expect(await page.locator('[data-diff=added]').allInnerTexts()).toEqual([expect.stringContaining('NEW-LINE')]);
  await getButton(page, 'Approve').click();
  await waitForRunEnd(page, 1);
  expect([testApp.repo.read('new.txt'), errors]).toEqual(['NEW-LINE\n', []]);
});

test('a mode change applies to the active run, and a model with too small a window is blocked with buttons', async () => {
  const testApp = await createTestApp();
  const smallRoute = `[routes.small]\nprotocol = "openai-chat"\nbase_url = "${testApp.model.baseUrl('openai-chat')}"\ncontext_tokens = 8192\n`;
  appendFileSync(join(testApp.home, 'config.toml'), smallRoute);
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply(
    { ...createWriteReply('new.txt', 'new\n'), text: 'Writing.', until: deferred.promise },
    { text: 'Long history. '.repeat(4000) },
  );
  const { thread } = await testApp.start('Write', { settings: { mode: 'auto' } });
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  await page.getByText('Writing.').waitFor();
  await page.getByRole('button', { name: /^Mode:/ }).click();
  await page.getByRole('menuitem', { name: /^read/ }).click();
  await getButton(page, 'Mode: read').waitFor();
  deferred.resolve();
  await waitForRunEnd(page, 1);
  expect(testApp.repo.git('status', '--porcelain')).toBe('');

  await sendMessage(page, '/model small/tiny');
  const blocker = page.getByRole('alert').filter({ hasText: 'does not fit the context window' });
  await blocker.waitFor();
  expect(await blocker.getByRole('button').allInnerTexts()).toEqual([
    'Compact',
    'Forget…',
    'New thread',
    'Choose a model…',
  ]);
});
