import { expect, test } from 'vitest';
import { createTestApp } from '../support/app.ts';
import { getButton, getMessageField, navigateToScreen, setUpWorkbench, waitForRunEnd } from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('a suggestion shows its tokens and is accepted with Tab, and the tree ranks files for a task', async () => {
  const testApp = await createTestApp({
    files: {
      'src/invoice.ts': 'export function roundInvoiceTotal() { return "INVOICE-BODY"; }\n',
      'src/login.ts': 'export function checkPassword() { return "LOGIN-BODY"; }\n',
    },
  });
  const { page } = await openWorkbench(testApp);
  await getMessageField(page).fill('The invoice total is rounded wrongly');
  const suggestions = page.getByRole('list', { name: 'Suggested files' });
  await suggestions.getByRole('button', { name: /invoice\.ts \d+ tokens Tab/ }).waitFor();
  await page.getByRole('list', { name: 'Items' }).getByText('map').waitFor();
  await page.keyboard.press('Tab');
  await page.getByRole('list', { name: 'With this message' }).getByText('src/invoice.ts').waitFor();
  await page.keyboard.press('Enter');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text.match(/\w+-BODY/g)).toEqual(['INVOICE-BODY']);

  await navigateToScreen(page, 'Files & Media');
  await page.getByRole('row', { name: /invoice\.ts.*included/ }).waitFor();
  await getButton(page, 'For this task').click();
  await page.getByRole('searchbox', { name: 'Describe the task' }).fill('check the password');
  await getButton(
    page.getByRole('list', { name: 'Repository' }).getByRole('listitem').first(),
    'Pin src/login.ts',
  ).click();
  await page.getByRole('row', { name: /login\.ts.*included/ }).waitFor();
});
