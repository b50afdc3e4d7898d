import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BUGGY_LINE, createStorefrontApp, FIXED_LINES } from './storefront.ts';
import {
  findAccessibilityViolations,
  getButton,
  getMessageField,
  sendMessage,
  setUpWorkbench,
  waitForRunEnd,
} from './workbench.ts';

const openWorkbench = setUpWorkbench();

test(
  'a whole task: suggest, send, steer, deny with a reason, approve, review, commit, quit, search and resume',
  { timeout: 240_000 },
  async () => {
    const testApp = await createStorefrontApp();
    const { model, repo } = testApp;
    repo.write({
      'notes.txt': 'Mine.\n',
      '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q "^Round" "$1" || { echo HOOK-REFUSED; exit 1; }\n',
    });
    chmodSync(repo.path('.git/hooks/commit-msg'), 0o755);
    const createEditReply = (text: string) => ({
      calls: [{ name: 'edit', input: { path: 'src/cart/tax.ts', old: BUGGY_LINE, new: text } }],
    });
    const firstStep = Promise.withResolvers<void>();
    model.reply(
      { text: 'Looking.', calls: [{ name: 'list', input: {} }], until: firstStep.promise },
      createEditReply('  return 0;'),
      createEditReply(FIXED_LINES),
      { text: 'It rounds once now.' },
      { text: 'The change is correct, even for zeppelin orders.' },
    );
    const { page, child, done, errors } = await openWorkbench(testApp);

    await getMessageField(page).fill('computeInvoiceTax is one cent off');
    await page
      .getByRole('list', { name: 'Suggested files' })
      .getByRole('button', { name: /tax\.ts \d+ tokens/ })
      .click();
    await page.keyboard.press('Enter');
    expect((await model.received(1)).text).toContain(BUGGY_LINE);
    await page.getByText('Looking.').waitFor();
    await getMessageField(page).fill('KEEP-THE-SIGNATURE');
    await getButton(page, 'Steer').click();
    await page.getByText('The run gets this at its next step').waitFor();
    firstStep.resolve();
    expect((await model.received(2)).text).toContain('KEEP-THE-SIGNATURE');

    const approval = page.getByRole('region', { name: /^Approval/ });
    await getButton(approval, 'More answers').click();
    await page.getByRole('menuitem', { name: 'Decline with a reason…' }).click();
    await page.keyboard.type('SUM-FIRST');
    await page.keyboard.press('Enter');
    expect((await model.received(3)).text).toContain('SUM-FIRST');
    await getButton(approval.filter({ hasText: 'const net' }), 'Approve').click();
    await waitForRunEnd(page, 1);

    await page.getByRole('tab', { name: 'Changes' }).click();
    await getButton(page, 'Review').click();
    await page.getByRole('menuitem', { name: 'The uncommitted changes' }).click();
    await waitForRunEnd(page, 2);
    expect(model.requests.at(-1)!.text).toContain(`-${BUGGY_LINE}`);

    await getButton(page, 'Commit…').click();
    const dialog = page.getByRole('dialog');
    await dialog.getByRole('button', { name: /tax\.ts/ }).click();
    await dialog.getByText('const net').waitFor();
    expect(await dialog.getByRole('checkbox', { name: 'Commit notes.txt' }).isChecked()).toBe(false);
    await dialog.getByRole('textbox').fill('Bad subject');
    await getButton(dialog, 'Commit 1 file').click();
    await dialog.getByText('HOOK-REFUSED').waitFor();
    expect(await findAccessibilityViolations(page)).toEqual([]);
    await dialog.getByRole('textbox').fill('Round the tax once');
    await getButton(dialog, 'Commit 1 file').click();
    await page.getByText(/^Committed 1 file/).waitFor();
    expect([repo.git('log', '-1', '--format=%s', '--name-only'), repo.git('status', '--porcelain')]).toEqual([
      'Round the tax once\n\nsrc/cart/tax.ts\n',
      '?? notes.txt\n',
    ]);
    expect(errors.splice(0)).toEqual([expect.stringMatching(/status of 4/)]);

    await page.close();
    child.kill('SIGTERM');
    await done;
    await testApp.send('Another subject');
    const { page: nextPage } = await openWorkbench(testApp);
    await nextPage.getByRole('searchbox', { name: 'Search threads' }).fill('zeppelin');
    await expect
      .poll(() => nextPage.getByRole('list', { name: 'Threads' }).getByRole('link').allInnerTexts())
      .toEqual([expect.stringMatching(/one cent off.*zeppelin/s)]);
    await nextPage.keyboard.press('Control+k');
    await nextPage.getByRole('combobox').fill('zeppelin');
    await nextPage.getByRole('option', { name: /one cent off.*zeppelin/ }).click();
    await waitForRunEnd(nextPage, 2);

    await sendMessage(nextPage, '!git log -1 --format=SUBJECT-%f');
    await getButton(nextPage.getByRole('region', { name: 'Command output' }), 'Add to the draft').click();
    await nextPage.getByRole('list', { name: 'With this message' }).waitFor();
    await sendMessage(nextPage, 'What next?');
    await waitForRunEnd(nextPage, 3);
    expect(model.requests.at(-1)!.text).toMatch(/It rounds once now.*SUBJECT-Round-the-tax-once.*What next\?$/s);
  },
);
