import { expect, test } from 'vitest';
import { createTestApp } from '../support/app.ts';
import { getButton, getMessageField, sendMessage, setUpWorkbench, waitForRunEnd } from './workbench.ts';
import { MODELS } from '../support/model/provider-fixture.ts';

const openWorkbench = setUpWorkbench();

test('a mode chosen before the first message creates no thread, and uploads keep their names', async () => {
  const testApp = await createTestApp({ files: { 'src/fuzzy.ts': 'FUZZY-BODY' } });
  const listThreads = () => testApp.app.store.threads.list(testApp.location.project.id, { limit: 9 }).items;
  const { page } = await openWorkbench(testApp);
  await getButton(page, 'Mode: ask').click();
  await page.getByRole('menuitem', { name: /^read/ }).click();
  await getButton(page, 'Mode: read').waitFor();
  expect(listThreads()).toEqual([]);

  for (const password of ['canary-1', 'canary-2'])
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: '.netrc', mimeType: 'text/plain', buffer: Buffer.from(`password ${password}`) });
  await expect
    .poll(() =>
      page
        .getByRole('listitem')
        .filter({ hasText: /^\.netrcOmitted\./ })
        .count(),
    )
    .toBe(2);

  const field = getMessageField(page);
  await field.fill('See @src/fold.ts now');
  for (const key of [...Array<string>(10).fill('ArrowLeft'), 'u']) await field.press(key);
  await page.getByRole('option', { name: /fuzzy/ }).click();
  expect(await field.inputValue()).toBe('See @src/fuzzy.ts now');

  testApp.model.reply({ text: 'Q&amp;A &lt;b&gt; &notaname; `&amp;`' });
  await getButton(page, 'Send').click();
  const actions = await waitForRunEnd(page, 1);
  expect(await page.locator('.prose').innerText()).toBe('Q&A <b> &notaname; &amp;');
  expect(testApp.model.requests[0]!.text.match(/canary|FUZZY-BODY/g)).toEqual(['FUZZY-BODY']);
  expect(listThreads()).toMatchObject([{ settings: { mode: 'read' } }]);

  await getButton(actions, 'Fork').click();
  await page.getByRole('link', { name: /^Fork of See/ }).waitFor();
});

test('/forget from the palette asks first, Steer is not offered during compaction, and a remedy is a button', async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('REMEMBER-ME');
  const { page, visit, errors } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  await waitForRunEnd(page, 1);
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox').fill('/forget');
  await page.keyboard.press('Enter');
  await getButton(page.getByRole('dialog', { name: 'Forget the discussion?' }), 'Cancel').click();

  testApp.model.reply({ text: 'Summary', hang: true });
  await sendMessage(page, '/compact');
  expect((await testApp.model.received(2)).text).toContain('REMEMBER-ME');
  await page.getByText('Compacting').waitFor();
  await getMessageField(page).fill('Left');
  await page.locator('button:enabled[aria-label=Queue]').waitFor();
  expect(await getButton(page, 'Steer').count()).toBe(0);

  await getMessageField(page).fill('/worktree');
  await getButton(page, 'Queue').click();
  const stopButton = getButton(page.getByRole('alert'), 'Stop the run');
  await stopButton.waitFor();
  expect(await page.getByRole('alert').innerText()).not.toContain('waybill thread');
  await stopButton.click();
  await waitForRunEnd(page, 2);
  expect(errors.splice(0)).toEqual([expect.stringMatching(/status of 4/)]);
});

test('a prompt command is completed and expanded, other text with a slash is sent, the effort is set and reasoning is folded', async () => {
  const testApp = await createTestApp({
    modelName: MODELS.anthropic,
    files: { '.claude/commands/fix-issue.md': 'Fix issue $ARGUMENTS now.' },
  });
  const { page } = await openWorkbench(testApp);
  testApp.model.reply({ reasoning: 'THOUGHT-TEXT', text: 'Fixed.' });
  await page.getByRole('button', { name: /^Effort:/ }).click();
  await page.getByRole('menuitem', { name: 'low' }).click();
  await getButton(page, 'Effort: low').waitFor();
  await getMessageField(page).pressSequentially('/fix-i');
  await page.getByRole('option', { name: /fix-issue/ }).click();
  await page.keyboard.type('12');
  await page.keyboard.press('Enter');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text).toContain('Fix issue 12 now.');
  expect(await page.getByText('THOUGHT-TEXT').count()).toBe(0);
  await getButton(page, 'Reasoning').click();
  await page.getByText('THOUGHT-TEXT').waitFor();

  await sendMessage(page, '/login returns 500, find out why');
  await waitForRunEnd(page, 2);
  expect(testApp.model.requests[1]!.text).toMatch(/\/login returns 500, find out why$/);
  expect(testApp.model.requests.map(({ raw }) => raw.includes('"effort":"low"'))).toEqual([true, true]);
});

test('comments on diff lines become the next message', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'old\n', 'other.txt': 'OTHER-BODY' } });
  testApp.model.reply({ calls: [{ name: 'edit', input: { path: 'a.txt', old: 'old', new: 'new @other.txt' } }] });
  const { thread } = await testApp.send('Renew it', { settings: { mode: 'edit' } });
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}?view=changes`);
  for (const [name, text] of [
    ['Comment on line 1', 'Rename this.'],
    ['Comment on removed line 1', 'Keep this.'],
  ] as const) {
    await getButton(page, name).click();
    await page.keyboard.type(text);
    await page.keyboard.press('Enter');
  }
  await getButton(page, 'Send').click();
  await waitForRunEnd(page, 2);
  const { text } = testApp.model.requests.at(-1)!;
  expect(text).toContain(
    'On a.txt, line 1:\n```\nnew @other.txt\n```\nRename this.\n\nOn a.txt, removed line 1:\n```\nold\n```\nKeep this.',
  );
  expect(text).not.toContain('OTHER-BODY');
  expect(await getButton(page, 'Delete the comment').count()).toBe(0);
});
