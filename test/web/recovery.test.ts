import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { deleteThread } from '../../src/app/threads/threads.ts';
import { createTestApp } from '../support/app.ts';
import { createTestDirectory, createTempDirectory } from '../support/repo.ts';
import {
  getButton,
  waitForRunEnd,
  navigateToScreen,
  getMessageField,
  sendMessage,
  spawnWorkbenchServer,
  setUpWorkbench,
} from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('two tabs share one draft, so neither loses nor resends what the other typed', async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('Start');
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  const otherPage = await page.context().newPage();
  await otherPage.goto(page.url());
  await waitForRunEnd(otherPage, 1);

  await getMessageField(page).fill('From one');
  await expect.poll(() => getMessageField(otherPage).inputValue()).toBe('From one');
  await sendMessage(otherPage, 'From one, and two');
  await waitForRunEnd(page, 2);
  expect(await getMessageField(page).inputValue()).toBe('');
});

test('a page and its draft survive a killed server and a restored store', async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('BEFORE-BACKUP');
  const backup = join(createTempDirectory(), 'backup');
  await testApp.cli(['state', 'backup', backup]);
  // The restore needs exclusive access to the store, so the workbench uses a separate home directory.
  const options = { env: { WAYBILL_HOME: createTempDirectory() } };
  const restoreBackup = async () =>
    expect((await testApp.cli(['state', 'restore', backup, '--replace'], options)).code).toBe(0);
  await restoreBackup();
  const { page, visit, errors, child, done, port } = await openWorkbench(testApp, options);
  await visit(`/web/work/${thread}`);
  testApp.model.reply({ text: 'AFTER-BACKUP', hang: true });
  await sendMessage(page, 'Go on');
  await page.getByText('AFTER-BACKUP').waitFor();
  await getMessageField(page).fill('Unsent');

  child.kill('SIGKILL');
  await done;
  await page.getByText('Reconnecting').waitFor();
  await restoreBackup();
  await (await page.context().newPage()).goto((await spawnWorkbenchServer(testApp, ['--port', port], options)).link);
  await page.getByText('AFTER-BACKUP').waitFor({ state: 'detached' });
  await page.getByText('Reconnecting').waitFor({ state: 'detached' });

  testApp.model.reply({ text: 'AFTER-RESTORE', hang: true });
  await getButton(page, 'Send').click();
  await page.getByText('AFTER-RESTORE').waitFor();
  expect(await page.getByRole('region', { name: 'Conversation' }).innerText()).not.toContain('AFTER-BACKUP');
  expect(testApp.model.requests.at(-1)!.text).toMatch(/BEFORE-BACKUP(?!.*Go on).*Unsent$/s);
  expect(errors.splice(0).filter((error) => !error.startsWith('Failed to load resource'))).toEqual([]);
});

test('a thread or project directory that is deleted externally is reported as missing', async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('Start');
  const { page, visit, errors } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  await waitForRunEnd(page, 1);
  await deleteThread(testApp.app, testApp.location, thread, false);
  await page.getByText('This project has no such thread').waitFor();
  await navigateToScreen(page, 'Work');
  await page.getByRole('region', { name: 'Before sending' }).waitFor();

  const { project } = resolveProjectLocation(testApp.app, createTestDirectory({ 'AGENTS.md': 'A rule.' }).root);
  rmSync(project.root, { recursive: true });
  for (const screen of ['work', 'files', 'instructions', 'library']) {
    await visit(`/web/${screen}?project=${project.id}`);
    await page.getByText(`The project directory does not exist: ${project.root}`).first().waitFor();
  }
  expect(errors.splice(0).filter((error) => !/status of 40[09]/.test(error))).toEqual([]);
});
