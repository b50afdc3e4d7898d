import { expect, test } from 'vitest';
import { createTestApp } from '../support/app.ts';
import { findAccessibilityViolations, getButton, sendMessage, setUpWorkbench, waitForRunEnd } from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('an approval can allow a prefix or carry a reason, output is live, and a background command can be stopped', async () => {
  const testApp = await createTestApp({
    files: { 'serve.js': 'console.log(process.argv[2] + "-OUTPUT"); setInterval(() => {}, 1000);' },
  });
  const createShellReply = (input: object) => ({ calls: [{ name: 'shell', input }] });
  testApp.model.reply(
    createShellReply({ command: 'touch unwanted.txt' }),
    createShellReply({ command: 'node serve.js FIRST' }),
    createShellReply({ command: 'node serve.js SECOND', background: true }),
  );
  const { page } = await openWorkbench(testApp);
  await sendMessage(page, 'Go');
  await getButton(page.getByRole('region', { name: /^Approval.*touch/ }), 'More answers').click();
  await page.getByRole('menuitem', { name: 'Decline with a reason…' }).click();
  await page.keyboard.type('USE-THE-SERVER');
  await page.keyboard.press('Enter');
  expect((await testApp.model.received(2)).text).toContain('USE-THE-SERVER');

  await getButton(page.getByRole('region', { name: /^Approval.*FIRST/ }), 'More answers').click();
  await page.getByRole('menuitem', { name: /^Allow "node .* in this thread/ }).click();
  const foreground = page.getByRole('region', { name: 'Command: node serve.js FIRST' });
  await foreground.getByText('FIRST-OUTPUT').waitFor();
  await foreground.getByText('no sandbox').waitFor();
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await getButton(foreground, 'Stop node serve.js FIRST').click();

  await waitForRunEnd(page, 1);
  const background = page.getByRole('region', { name: 'Command: node serve.js SECOND' });
  await background.getByText('in the background').click();
  await background.getByText('SECOND-OUTPUT').waitFor();
  await getButton(background, 'Stop node serve.js SECOND').click();
  await background.waitFor({ state: 'detached' });
  await page.getByRole('button', { name: /^3 steps/ }).click();
  await page.getByRole('button', { name: /FIRST no sandbox/ }).click();
  await getButton(page, 'Show the whole output').click();
  await page.getByRole('dialog').getByText('FIRST-OUTPUT').waitFor();
});
