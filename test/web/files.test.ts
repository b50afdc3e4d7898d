import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { createTestApp } from '../support/app.ts';
import {
  getButton,
  getMessageField,
  navigateToScreen,
  sendMessage,
  setUpWorkbench,
  waitForRunEnd,
} from './workbench.ts';
import { createGithubToken } from '../support/credentials.ts';

const openWorkbench = setUpWorkbench();

const getTableRow = (page: Page, name: string) => page.getByRole('table').getByRole('row').filter({ hasText: name });
const generateSource = (name: string) =>
  `export function ${name}() {\n  const kept = '${name}-BODY';\n  return [kept, kept, kept, kept];\n}\n`;

test('Force full, a view inside a pinned directory and a tracked directory each send what the table shows', async () => {
  const testApp = await createTestApp({
    files: {
      'forced.ts': generateSource('forced'),
      'lib/outlined.ts': generateSource('outlined'),
      'web/kept.ts': generateSource('kept'),
      'web/excluded.ts': generateSource('excluded'),
      '.waybill/project.toml': 'tracked_files = [{ path = "web/excluded.ts", auto_aggregate = false }]\n',
      ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`bin/${name}.dat`, new Uint8Array([0, 0, 1, 2])])),
    },
  });
  await addPins(testApp.app, { location: testApp.location }, ['forced.ts'], 'skeleton');
  await addPins(testApp.app, { location: testApp.location }, ['lib', 'bin']);
  const { page } = await openWorkbench(testApp);
  await page.setViewportSize({ width: 1280, height: 1000 });
  await navigateToScreen(page, 'Files & Media');
  await page.getByRole('checkbox', { name: 'Force full forced.ts' }).check();
  await getTableRow(page, 'forced.ts').getByText('included').waitFor();
  expect(testApp.repo.read('.waybill/project.toml').match(/auto_aggregate = false/g)).toHaveLength(1);
  await page.getByRole('combobox', { name: 'View of lib/outlined.ts' }).selectOption('outline');
  await getTableRow(page, 'outlined.ts').getByText('partial').waitFor();
  await getButton(page, 'web').hover();
  await getButton(page, 'Track web/ in project.toml').click();
  await getTableRow(page, 'kept.ts').waitFor();
  const overflowingHeaders = await page
    .getByRole('columnheader')
    .evaluateAll((headers) => headers.filter((header) => header.scrollWidth > header.clientWidth).length);
  expect(overflowingHeaders).toBe(0);

  await getButton(page, 'Show all 3 omissions').click();
  await page.getByRole('dialog').getByText('bin/c.dat: It contains NUL').waitFor();
  await page.keyboard.press('Escape');
  await navigateToScreen(page, 'Work');
  await sendMessage(page, 'Go');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text.match(/\w+-BODY|function (?:excluded|outlined)/g)?.sort()).toEqual([
    'forced-BODY',
    'function outlined',
  ]);
});

test('a mistyped mention is reported, a mentioned upload is sent once, and a charset can be chosen', async () => {
  const testApp = await createTestApp({
    files: { 'src/fuzzy.ts': 'FUZZY-BODY', 'legacy.txt': Buffer.from([0xce, 0xd5]) },
  });
  await addPins(testApp.app, { location: testApp.location }, ['legacy.txt']);
  const { page } = await openWorkbench(testApp);
  await getButton(page, 'Set charset…').click();
  await page.getByRole('combobox', { name: 'Charset' }).selectOption('koi8-r');
  await getButton(page, 'Save').click();
  await page.getByRole('region', { name: 'Omissions' }).waitFor({ state: 'detached' });
  await getMessageField(page).fill('See @src/fuzy.ts now');
  await page.getByRole('main').getByRole('status').getByText('Did you mean src/fuzzy.ts?').waitFor();
  await page.locator('input[type=file]').setInputFiles([
    { name: 'fuzzy.ts', mimeType: 'text/plain', buffer: Buffer.from('FUZZY-BODY') },
    { name: 'old.txt', mimeType: 'text/plain', buffer: Buffer.from([0xc4, 0xc1]) },
  ]);
  await page.getByRole('combobox', { name: 'Charset of old.txt' }).selectOption('koi8-r');
  await page.getByText(/koi8-r \(declared\)/).waitFor();
  await sendMessage(page, 'See @src/fuzzy.ts now');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text.match(/FUZZY-BODY|да|ну/g)?.sort()).toEqual(['FUZZY-BODY', 'да', 'ну']);
});

test('Allow clears only the findings that were shown, and can be revoked', async () => {
  const first = `first ${createGithubToken()}\n`;
  const testApp = await createTestApp({ files: { 'deploy.md': first } });
  await addPins(testApp.app, { location: testApp.location }, ['deploy.md']);
  const { page, visit } = await openWorkbench(testApp);
  await visit('/web/files');
  const allowButton = getButton(page.getByRole('region', { name: 'Omissions' }), 'Allow…');
  await allowButton.click();
  await page.getByRole('dialog').getByText('on line 1').waitFor();
  testApp.repo.write({ 'deploy.md': `${first}second ${createGithubToken().slice(0, -4)}Zq9x\n` });
  await getButton(page.getByRole('dialog'), 'Allow').click();
  await page.getByText('deploy.md is still withheld: it has 1 new finding.').waitFor();
  expect((await testApp.preview()).waybill.items).toMatchObject([{ omission: { code: 'secret' } }]);

  await allowButton.click();
  await getButton(page.getByRole('dialog'), 'Allow').click();
  await getButton(page, 'Revoke 2 allowed findings in deploy.md').click();
  await getTableRow(page, 'deploy.md').getByText('omitted').waitFor();
});

test('pins are saved as a set, a raised budget names its effective value, and one button fits them to it', async () => {
  const body = Array.from({ length: 1500 }, (_, index) => `  const value${index} = 'LARGE-BODY';\n`).join('');
  const testApp = await createTestApp({
    route: 'context_tokens = 16384',
    files: { 'large.ts': `export function large() {\n${body}}\n` },
  });
  await addPins(testApp.app, { location: testApp.location }, ['large.ts']);
  const { page, visit } = await openWorkbench(testApp);
  await visit('/web/files');
  await getButton(page, 'Pin sets').click();
  await page.getByRole('menuitem', { name: 'Save the pins as a set…' }).click();
  await page.keyboard.type('big');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(testApp.repo.read('.waybill/sets/big.toml')).toContain('large.ts');
  await getButton(page, 'Pin sets').click();
  await page.getByRole('menuitem', { name: 'Use big' }).click();

  await navigateToScreen(page, 'Work');
  await sendMessage(page, '/budget 200k');
  await page.getByText(/^Budget: 9,?830/).waitFor();
  await getButton(page.getByRole('alert'), 'Fit to the budget').click();
  await page
    .getByRole('list', { name: 'Items' })
    .getByText(/skeleton|outline/)
    .waitFor();
  await sendMessage(page, 'Go');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text.match(/function large|LARGE-BODY/g)).toEqual(['function large']);
});
