import { expect, test } from 'vitest';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { createThread } from '../../src/app/threads/threads.ts';
import { createTestApp } from '../support/app.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { findAccessibilityViolations, getButton, navigateToScreen, setUpWorkbench } from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('the chart leads to any past request, whose tool results can be read and removed', async () => {
  const testApp = await createTestApp({ files: { 'src/context.ts': 'READ-BODY\nsecond line\n' } });
  testApp.model.reply({ calls: [{ name: 'read', input: { path: 'src/context.ts' } }] });
  const { thread } = await testApp.send('Look');
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}?view=requests`);
  const bars = page.getByRole('list', { name: 'Requests' }).getByRole('link');
  await expect.poll(() => bars.count()).toBe(2);
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await bars.first().click();
  await page.getByText('Request 1 of 2').waitFor();
  const history = page.getByRole('list', { name: 'Also in the request' });
  expect(await history.count()).toBe(0);

  await getButton(page, 'Next request').click();
  await history.getByRole('button', { name: /context\.ts read · lines 1-2/ }).click();
  await page.getByRole('dialog').getByText('READ-BODY').waitFor();
  await page.keyboard.press('Escape');
  await getButton(history, 'Remove src/context.ts from later requests').click();
  await page.getByText(/^Removed/).waitFor();
  await testApp.send('Again', { thread });
  expect(testApp.model.requests.at(-1)!.text).not.toContain('READ-BODY');
});

test('a carried body is in the table and can be dropped, and a patched file shows its patch', async () => {
  const book = Array.from({ length: 3000 }, (_, line) => `Line ${line} of the handbook.\n`).join('');
  const testApp = await createTestApp({
    modelName: MODELS.anthropic,
    files: { 'README.md': 'README-BODY', 'book.md': book },
  });
  await addPins(testApp.app, { location: testApp.location }, ['book.md']);
  const thread = createThread(testApp.app, testApp.location).id;
  await testApp.send('explain @README.md', { thread });
  testApp.repo.write({ 'book.md': `${book}A new line.\n` });
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  await page
    .getByRole('list', { name: 'Items' })
    .getByRole('button', { name: /book\.md patched/ })
    .click();
  await page.getByRole('dialog').getByText('+A new line.').waitFor();
  await page.keyboard.press('Escape');

  await navigateToScreen(page, 'Files & Media');
  await page.getByRole('tab', { name: 'Since the last run' }).click();
  await page.getByRole('row', { name: /README\.md carried/ }).waitFor();
  await page.getByRole('tab', { name: /^Next draft/ }).click();
  await page.getByText(/^Carried \d+/).waitFor();
  await getButton(page, 'Remove README.md from later requests').click();
  await page.getByRole('row', { name: /Still in the conversation/ }).waitFor({ state: 'detached' });
  await testApp.send('Again', { thread });
  expect(testApp.model.requests.at(-1)!.text).not.toContain('README-BODY');
});
