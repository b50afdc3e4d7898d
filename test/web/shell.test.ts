import { rmSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { createTestApp } from '../support/app.ts';
import {
  findAccessibilityViolations,
  getButton,
  getMessageField,
  navigateToScreen,
  sendMessage,
  setUpWorkbench,
  waitForRunEnd,
} from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('eight tabs share one event stream, which survives the tab that holds it', async () => {
  const testApp = await createTestApp();
  const { page, origin } = await openWorkbench(testApp);
  const tabs: Page[] = [page];
  while (tabs.length < 8) {
    tabs.push(await page.context().newPage());
    await tabs.at(-1)!.goto(`${origin}/web/inbox`);
    await tabs.at(-1)!.getByText('No threads yet.').waitFor();
  }
  await tabs.pop()!.close();
  const { thread } = await testApp.send('Seen everywhere');
  for (const tab of [tabs[0]!, tabs.at(-1)!])
    expect(await tab.getByRole('link', { name: /Seen everywhere/ }).getAttribute('href')).toContain(thread);
});

test('the tree, the Instructions grid and the trust list follow the disk', async () => {
  const testApp = await createTestApp({
    files: {
      'old.txt': 'a',
      'pkg/web/a.ts': 'a',
      'CLAUDE.md': 'Short.',
      '.waybill/project.toml': 'verify = "npm test"',
    },
  });
  const { page } = await openWorkbench(testApp);
  await navigateToScreen(page, 'Files & Media');
  const tree = page.getByRole('list', { name: 'Repository' });
  await tree.getByText('old.txt').waitFor();
  rmSync(testApp.repo.path('old.txt'));
  testApp.repo.write({ 'fresh.txt': 'b' });
  await tree.getByText('old.txt').waitFor({ state: 'detached' });
  await tree.getByText('fresh.txt').hover();
  await getButton(tree, 'Track fresh.txt in project.toml').click();
  await getButton(tree, 'Untrack fresh.txt').click();
  await getButton(tree, 'Track fresh.txt in project.toml').waitFor();
  expect(testApp.repo.read('.waybill/project.toml')).not.toContain('fresh.txt');

  await navigateToScreen(page, 'Instructions');
  const grid = page.getByRole('table');
  await grid.getByRole('rowheader', { name: 'CLAUDE.md 6 B' }).waitFor();
  testApp.repo.write({ 'CLAUDE.md': 'Much longer.', 'pkg/web/AGENTS.md': 'Nested.' });
  await grid.getByRole('rowheader', { name: 'CLAUDE.md 12 B' }).waitFor();
  await grid.getByRole('rowheader', { name: /pkg\/web\/\s*AGENTS\.md/ }).waitFor();
  testApp.repo.write(
    Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`.cursor/rules/r${index}.mdc`, 'A.'])),
  );
  await getButton(page, 'More below').first().waitFor();

  await navigateToScreen(page, 'Inbox');
  await getButton(page, 'Trust these').click();
  await getButton(page, 'Withdraw trust').waitFor();
  testApp.repo.write({ '.waybill/project.toml': 'verify = "npm run other"' });
  await page.getByText('changed', { exact: true }).waitFor();
  expect(await page.getByRole('deletion').innerText()).toBe('npm test');
});

test('at 390 px the sidebar is a drawer, an approval counts down and notifies, and no screen overflows', async () => {
  const testApp = await createTestApp({ files: { 'AGENTS.md': 'Be brief.' } });
  const { page } = await openWorkbench(testApp);
  await page.addInitScript(`window.notifications = [];
    window.Notification = class extends EventTarget {
      static permission = 'granted';
      constructor(title, { body }) { super(); this.text = title + ': ' + body; notifications.push(this); }
      close() {}
    };`);
  await page.setViewportSize({ width: 390, height: 780 });
  await page.reload();
  await getMessageField(page).fill('Hello');
  const { x, width } = (await getButton(page, 'Send').boundingBox())!;
  expect(x + width).toBeLessThan(390);
  await sendMessage(page, 'Hello');
  await waitForRunEnd(page, 1);
  for (const screen of ['Files & Media', 'Instructions', 'Automations', 'Library', 'Inbox']) {
    await getButton(page, 'Show the sidebar').click();
    await navigateToScreen(page, screen);
    await page.getByRole('heading', { level: 1, name: screen }).waitFor();
    await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
    const overflow =
      '[...document.querySelectorAll("main, main header, main header + div")].some((e) => e.scrollWidth > e.clientWidth)';
    expect([screen, await page.evaluate(overflow)]).toEqual([screen, false]);
  }

  testApp.model.reply({ calls: [{ name: 'write', input: { path: 'long.txt', content: 'word '.repeat(600) } }] });
  await testApp.start('Needs me', { approvals: 'wait' });
  const expiry = page.getByText(/^Expires in/);
  const firstExpiry = await expiry.innerText();
  await expect.poll(() => expiry.innerText()).not.toBe(firstExpiry);
  await getButton(page, 'More below').waitFor();
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await expect
    .poll(() => page.evaluate('notifications.at(-1)?.text'))
    .toBe('Needs me: An approval is waiting for your answer.');
  await page.evaluate('notifications.at(-1).dispatchEvent(new Event("click"))');
  await page.getByRole('heading', { level: 1, name: 'Needs me' }).waitFor();
});
