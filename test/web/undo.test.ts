import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deleteThread, forkThread } from '../../src/app/threads/threads.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { getButton, getMessageField, sendMessage, setUpWorkbench, waitForRunEnd } from './workbench.ts';

const openWorkbench = setUpWorkbench();
const settings = { mode: 'auto' } as const;
const createWriteReply = (path: string) => ({ calls: [{ name: 'write', input: { path, content: 'new\n' } }] });

test('Cancel in the undo dialog changes nothing, an undo can be redone, and /forget can be undone', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(createWriteReply('edited.txt'), {
    calls: [{ name: 'shell', input: { command: 'echo made > made.txt' } }],
  });
  const { thread } = await testApp.send('REMEMBER-ME', { settings });
  const listFiles = () => ['edited.txt', 'made.txt'].filter((path) => existsSync(testApp.repo.path(path)));
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  const [actions, dialog] = [await waitForRunEnd(page, 1), page.getByRole('dialog')];
  await getButton(actions, 'Undo').click();
  await getButton(dialog, 'Cancel').click();
  expect(listFiles()).toEqual(['edited.txt', 'made.txt']);
  await getButton(actions, 'Undo').click();
  await getButton(dialog, 'Undo the edits only').click();
  await getButton(actions, 'Redo').waitFor();
  expect(listFiles()).toEqual(['made.txt']);
  await getButton(actions, 'Redo').click();
  await getButton(actions, 'Undo').waitFor();
  expect(listFiles()).toEqual(['edited.txt', 'made.txt']);

  await sendMessage(page, '/forget');
  await getButton(dialog, 'Forget').click();
  await page.getByText('forgotten', { exact: true }).waitFor();
  await sendMessage(page, '/undo');
  await page.getByText('forgotten', { exact: true }).waitFor({ state: 'detached' });
  await testApp.send('Next', { thread });
  expect(testApp.model.requests.at(-1)!.text).toContain('REMEMBER-ME');
});

test('unapplied work is in the Inbox, deleting its thread names it first, and Apply and Discard are shown', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a\n' } });
  testApp.model.reply(createWriteReply('parent.txt'));
  const { thread } = await testApp.send('Parent', { settings, worktree: true });
  const fork = await forkThread(testApp.app, testApp.location, thread);
  testApp.model.reply(createWriteReply('from-fork.txt'));
  await testApp.send('In the fork', { settings, thread: fork.id });
  const { page, visit, errors } = await openWorkbench(testApp);
  await visit('/web/inbox');
  await getButton(page, 'Review changes').waitFor();
  await getButton(page, 'Dismiss').click();
  await page.getByText('No run needs you').waitFor();

  await visit(`/web/work/${thread}?view=changes`);
  await getButton(page, 'Thread actions').click();
  await page.getByRole('menuitem', { name: 'Delete…' }).click();
  await getButton(page, 'Delete').click();
  const dialog = page.getByRole('dialog', { name: 'Delete its unapplied work too?' });
  expect(await dialog.innerText()).toMatch(new RegExp(`(?=.*from-fork\\.txt)(?=.*${fork.id})`, 's'));
  await getButton(dialog, 'Cancel').click();
  expect(errors.splice(0)).toEqual([expect.stringMatching(/status of 4/)]);
  await getButton(await waitForRunEnd(page, 1), 'Apply').click();
  await page.getByRole('region', { name: 'Conversation' }).getByText('applied', { exact: true }).waitFor();
  expect(testApp.repo.read('from-fork.txt')).toBe('new\n');
  await getButton(await waitForRunEnd(page, 1), 'Undo').click();
  await page.getByText(/^Undid run 1/).waitFor();
  expect(existsSync(testApp.repo.path('parent.txt'))).toBe(false);

  testApp.model.reply(createWriteReply('unwanted.txt'));
  const second = await testApp.send('Second', { settings, worktree: true });
  await visit(`/web/work/${second.thread}?view=changes`);
  const panel = page.getByRole('complementary', { name: 'Context and changes' });
  await panel.getByText('unwanted.txt').waitFor();
  await getButton(await waitForRunEnd(page, 1), 'Discard').click();
  await getButton(page.getByRole('dialog'), 'Yes').click();
  await page.getByText('discarded', { exact: true }).waitFor();
  await panel.getByText('No changes').waitFor();
});

test('a double click on Steer sends once and shows at once, and a stale relay message cannot be approved', async () => {
  const testApp = await createTestApp();
  const target = await testApp.send('The target');
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({
    text: 'Looking.',
    calls: [{ name: 'thread_send', input: { thread: target.thread, text: 'ship it' } }],
    until: deferred.promise,
  });
  const { page } = await openWorkbench(testApp);
  await sendMessage(page, 'Go');
  await page.getByText('Looking.').waitFor();
  await getMessageField(page).fill('LEFT-INSTEAD');
  await getButton(page, 'Steer').dblclick();
  await page.getByText('The run gets this at its next step').waitFor();
  deferred.resolve();

  const approval = page.getByRole('region', { name: /^Approval/ });
  await approval.waitFor();
  await deleteThread(testApp.app, testApp.location, target.thread, false);
  await approval.getByText(/This message is stale.*Nothing was sent/).waitFor();
  expect(await getButton(approval, 'Approve').isDisabled()).toBe(true);
  await getButton(approval, 'Decline').click();
  await waitForRunEnd(page, 1);
  expect(countOccurrences(testApp.model.requests.at(-1)!.text, 'LEFT-INSTEAD')).toBe(1);
});
