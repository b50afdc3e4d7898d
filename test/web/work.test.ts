import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { findFreePort } from '../support/ports.ts';
import {
  getButton,
  waitForRunEnd,
  navigateToScreen,
  getMessageField,
  sendMessage,
  findAccessibilityViolations,
  setUpWorkbench,
} from './workbench.ts';

const openWorkbench = setUpWorkbench();

test('starts with no model, then pins, sends, approves, shows the diff and undoes', async () => {
  const tax = 'export const RATE = 19; // TAX-BODY\n';
  const testApp = await createTestApp({ files: { 'src/tax.ts': tax, 'AGENTS.md': 'RULE-BODY' } });
  const config = readFileSync(join(testApp.home, 'config.toml'), 'utf8');
  // Override every runner so that no agent installed on this machine is detected.
  const missingRunnerConfigs = ['codex', 'gemini', 'opencode', 'claude', 'claude-agent-acp'].map(
    (name) => `[runners.${name}]\nprotocol = "acp"\ncommand = ["not-installed"]\n`,
  );
  writeFileSync(join(testApp.home, 'config.toml'), missingRunnerConfigs.join(''));
  const { page, errors } = await openWorkbench(testApp, {
    env: { OLLAMA_HOST: `http://127.0.0.1:${await findFreePort()}` },
  });

  await page.getByText('No model is set up yet').waitFor();
  expect(await page.getByRole('region', { name: 'Before sending' }).innerText()).toContain('AGENTS.md');
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await getButton(page, 'Pick files').click();
  await getButton(page, 'src').click();
  await getButton(page.getByRole('list', { name: 'Repository' }), 'Pin src/tax.ts').click();
  await page.getByRole('row', { name: /tax\.ts.*included/ }).waitFor();
  await navigateToScreen(page, 'Work');
  await getMessageField(page).fill('Raise the rate');
  await getButton(page, 'Copy prompt').click();
  await page.getByText('Copied the context').waitFor();
  expect(await page.evaluate('navigator.clipboard.readText()')).toMatch(/RULE-BODY.*TAX-BODY.*Raise the rate$/s);
  await getButton(page, 'Send').click();
  await page.getByRole('alert').getByText('No model is set up').waitFor();
  expect(await getMessageField(page).inputValue()).toBe('Raise the rate');
  expect(errors.splice(0)).toEqual([expect.stringContaining('422')]);

  writeFileSync(join(testApp.home, 'config.toml'), config);
  await getButton(page, 'Model: fake/test-model').waitFor();
  expect(await page.getByText('No model is set up').count()).toBe(0);
  testApp.model.reply(
    { calls: [{ name: 'edit', input: { path: 'src/tax.ts', old: '19', new: '21' } }] },
    { text: 'It is **21** now.\n\n```ts\nconst rate = 21;\n```' },
  );
  await getButton(page, 'Send').click();
  const approval = page.getByRole('region', { name: 'Approval: Edit src/tax.ts' });
  expect(await approval.locator('[data-diff=added]').innerText()).toContain('RATE = 21');
  expect(await findAccessibilityViolations(page)).toEqual([]);
  expect(countOccurrences(testApp.model.requests[0]!.text, 'TAX-BODY')).toBe(1);
  expect(testApp.repo.read('src/tax.ts')).toBe(tax);
  await getButton(approval, 'Approve').click();

  const actions = await waitForRunEnd(page, 1);
  expect(testApp.repo.read('src/tax.ts')).toContain('RATE = 21');
  expect(await page.locator('.prose .hljs-keyword').innerText()).toBe('const');
  const evidence = page.getByRole('region', { name: 'Evidence of run 1' });
  await evidence.getByRole('button', { name: /tax\.ts/ }).click();
  expect(await evidence.locator('[data-diff=removed]').innerText()).toContain('RATE = 19');
  expect(await page.getByRole('region', { name: 'Conversation' }).innerText()).toMatch(
    /Raise the rate.*waybill.*1 step.*Approved.*It is 21 now.*tax\.ts.*completed.*Undo/is,
  );
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await findAccessibilityViolations(page)).toEqual([]);

  await getButton(actions, 'Undo').click();
  await page.getByText('Undid run 1: 1 file restored').waitFor();
  expect(testApp.repo.read('src/tax.ts')).toBe(tax);
});

test('a run started in a terminal streams live, survives a disconnect and a reload, and accepts a queued message', async () => {
  const testApp = await createTestApp();
  const { page, errors } = await openWorkbench(testApp);
  const [first, second] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  testApp.model.reply(
    { text: 'FIRST-STEP', calls: [{ name: 'list', input: {} }], until: first.promise },
    { text: 'SECOND-STEP', until: second.promise },
  );
  const run = await testApp.start('From the terminal');
  await page.getByRole('link', { name: /From the terminal/ }).click();
  const conversation = page.getByRole('region', { name: 'Conversation' });
  await conversation.getByText('FIRST-STEP').waitFor();

  await page.route('**/api/events*', (route) => route.abort());
  await page.evaluate('document.dispatchEvent(new Event("visibilitychange"))');
  await page.getByText('Reconnecting').waitFor();
  first.resolve();
  await expect.poll(() => testApp.app.store.events.getStreamedText(run.id)).toBe('SECOND-STEP');
  await page.unroute('**/api/events*');
  await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  expect(new Set(errors.splice(0))).toEqual(new Set(['Failed to load resource: net::ERR_FAILED']));
  const getStepTexts = async () => (await conversation.innerText()).match(/\w+-STEP/g);
  await expect.poll(getStepTexts).toEqual(['FIRST-STEP', 'SECOND-STEP']);
  await page.reload();
  await expect.poll(getStepTexts).toEqual(['FIRST-STEP', 'SECOND-STEP']);

  await getMessageField(page).fill('And then this');
  await getButton(page, 'Queue').click();
  await getButton(conversation, 'Admit again').waitFor();
  second.resolve();
  await waitForRunEnd(page, 2);
  expect(await getStepTexts()).toEqual(['FIRST-STEP', 'SECOND-STEP']);
  expect(testApp.model.requests.at(-1)!.messages.at(-1)!.text).toContain('And then this');
});

test('mentions, skills and attachments apply to one draft, which persists across a reload', async () => {
  const testApp = await createTestApp({
    files: {
      'notes/q3 road map.md': 'ROAD-MAP',
      'say `hi`.txt': 'TICKED-BODY',
      'cart.ts': 'export function total() { return "TOTAL-BODY"; }\nexport function other() { return "OTHER-BODY"; }\n',
      '.waybill/skills/release/SKILL.md': '---\nname: release\ndescription: Cut a release.\n---\nSKILL-BODY',
    },
  });
  const { page } = await openWorkbench(testApp);
  const field = getMessageField(page);
  for (const [query, option] of [
    ['@road', 'road map'],
    ['@cart.ts#to', 'total'],
    ['@sayhi', 'say `hi`'],
    ['@relea', 'Cut a release'],
  ] as const) {
    await field.pressSequentially(query);
    await page.getByRole('option', { name: option, selected: true }).waitFor();
    await field.press('Enter');
  }
  const buildTransferScript = (name: string, bytes: number[]) =>
    `const data = new DataTransfer(); data.items.add(new File([new Uint8Array([${bytes}])], '${name}'));`;
  const buildDispatchScript = (event: string) => `document.querySelector('textarea').dispatchEvent(${event});`;
  await page.evaluate(
    `{ ${buildTransferScript('wide.txt', [...Buffer.from('\ufeffСклад', 'utf16le')])} ${buildDispatchScript(`new DragEvent('drop', { dataTransfer: data, bubbles: true })`)} }`,
  );
  await page.getByText(/utf-16le \(exact, BOM\)/).waitFor();
  await page.evaluate(
    `{ ${buildTransferScript('log.txt', [0x1f, 0x8b, 8, 0, 0, 0, 0, 0])} ${buildDispatchScript(`new ClipboardEvent('paste', { clipboardData: data, bubbles: true })`)} }`,
  );
  await page
    .getByRole('listitem')
    .filter({ hasText: /log\.txtOmitted\./ })
    .waitFor();

  await page.reload();
  await page.getByText(/utf-16le \(exact, BOM\)/).waitFor();
  expect(await field.inputValue()).toBe('@"notes/q3 road map.md" @cart.ts#total ');
  await field.press('Enter');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text.match(/ROAD-MAP|\w+-BODY|Склад/g)?.sort()).toEqual([
    'ROAD-MAP',
    'SKILL-BODY',
    'TICKED-BODY',
    'TOTAL-BODY',
    'Склад',
  ]);
  expect(await field.inputValue()).toBe('');
  await expect
    .poll(() => page.getByRole('list', { name: 'Items' }).innerText())
    .not.toMatch(/road map|cart|wide|release/);

  await sendMessage(page, '/inject cart.ts');
  await page.getByText(/^injected/).waitFor();
  await getButton(page, 'Add to the context').click();
  await page.getByRole('menuitem', { name: 'Compact context' }).waitFor();
  expect(await findAccessibilityViolations(page)).toEqual([]);
  for (const key of ['End', 'ArrowUp', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
  await page.getByText('Summary of the earlier discussion').waitFor();
  expect(testApp.model.requests.map(({ text }) => /\/inject|\/compact/.test(text))).toEqual([false, false]);
});

test('work in a worktree reaches the checkout only when it is applied, all from the keyboard', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'old\n' } });
  const { page } = await openWorkbench(testApp);
  await page.getByRole('region', { name: 'Before sending' }).waitFor();
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox').fill('/worktree');
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await getButton(page, 'Worktree').waitFor();

  testApp.model.reply({ calls: [{ name: 'edit', input: { path: 'a.txt', old: 'old', new: 'new' } }] });
  await page.keyboard.type('Renew it');
  await page.keyboard.press('Enter');
  await page.locator('button:enabled', { hasText: /^Approve$/ }).waitFor();
  await page.keyboard.press('Alt+y');
  const actions = await waitForRunEnd(page, 1);
  await getButton(actions, 'Discard').press('Enter');
  await page.getByRole('dialog', { name: 'Discard them?' }).waitFor();
  await page.keyboard.press('Escape');
  expect(testApp.repo.read('a.txt')).toBe('old\n');
  await getButton(actions, 'Apply').press('Enter');
  await expect.poll(() => testApp.repo.read('a.txt')).toBe('new\n');

  await page.keyboard.type('gi');
  await page.getByRole('heading', { name: 'Inbox' }).waitFor();
});

test("a run's URL scrolls to that run in a long thread, which otherwise opens at its end", async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('THE-START');
  for (let seq = 0; seq < 400; seq++)
    testApp.app.store.messages.append(thread, null, { role: 'user', text: `filler ${seq}` });
  await testApp.send('THE-END', { thread });
  const { page, visit } = await openWorkbench(testApp);
  const isInViewport = async (text: string) => {
    const box = await page.getByRole('region', { name: 'Conversation' }).getByText(text).boundingBox();
    return box !== null && box.y > 0 && box.y < 760;
  };
  await visit(`/web/work/${thread}`);
  await expect.poll(() => isInViewport('THE-END')).toBe(true);
  expect(await page.getByText(/^filler/).count()).toBeLessThan(40);
  await visit(`/web/work/${thread}/runs/1`);
  await expect.poll(() => isInViewport('THE-START')).toBe(true);
  await page.getByText('Admitted · run 1').waitFor();
});

test('Steer reaches the active run before its next step, and Stop cancels it', async () => {
  const testApp = await createTestApp({ files: { 'map.txt': 'A map.' } });
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply(
    { text: 'Looking.', calls: [{ name: 'list', input: {} }], until: deferred.promise },
    { text: 'Turning left', hang: true },
  );
  const { page } = await openWorkbench(testApp);
  await sendMessage(page, 'Go');
  await page.getByText('Looking.').waitFor();
  await getMessageField(page).fill('Left');
  await getButton(page, 'Steer').waitFor();
  await getMessageField(page).fill('Left, as in @map.txt please');
  await getButton(page, 'Steer').waitFor({ state: 'detached' });
  await getMessageField(page).fill('LEFT-INSTEAD');
  await getButton(page, 'Steer').click();
  await expect.poll(() => getMessageField(page).inputValue()).toBe('');
  deferred.resolve();
  expect(countOccurrences((await testApp.model.received(2)).text, 'LEFT-INSTEAD')).toBe(1);

  await page.getByText('Turning left').waitFor();
  await getButton(page, 'Stop').click();
  await waitForRunEnd(page, 1);
  const [{ id }] = testApp.app.store.threads.list(testApp.location.project.id, { limit: 1 }).items;
  expect(testApp.app.store.runs.list(id)).toMatchObject([{ status: 'cancelled' }]);
});

test('pinned and uploaded images are sent to the model and can be viewed, and copying the prompt reports that they are omitted', async () => {
  const buffer = readFileSync(new URL('../../docs/workbench.png', import.meta.url));
  const testApp = await createTestApp({ files: { 'pinned.png': buffer } });
  const { page } = await openWorkbench(testApp);
  await sendMessage(page, '/pin pinned.png');
  await page.getByText('Pinned for this thread').waitFor();
  await page.locator('input[type=file]').setInputFiles([
    { name: 'shot.png', mimeType: 'image/png', buffer: await page.screenshot() },
    { name: 'chart.png', mimeType: 'image/png', buffer: Buffer.from('CSV,BODY\n') },
    { name: '.env', mimeType: 'text/plain', buffer: Buffer.from('DEMO=canary-7731\n') },
  ]);
  await page.getByText('Omitted. .env is an environment file').waitFor();
  await getButton(page, 'Copy prompt').click();
  await page.getByText('Not copied: .env (never_send), pinned.png (image), shot.png (image)').waitFor();

  await sendMessage(page, 'Look');
  await waitForRunEnd(page, 1);
  const { images, raw, text } = testApp.model.requests[0]!;
  expect([images, raw.includes(buffer.toString('base64')), text.match(/CSV,BODY|canary/g)]).toEqual([
    2,
    true,
    ['CSV,BODY'],
  ]);
  await page.getByRole('tab', { name: 'Run 1' }).click();
  for (const name of ['pinned.png', 'shot.png']) {
    await page.getByRole('list', { name: 'Items' }).getByText(name).click();
    await page.getByRole('img', { name }).waitFor();
    await page.waitForFunction(`document.querySelector('dialog img').naturalWidth > 1000`);
    await page.keyboard.press('Escape');
  }
});

test('a very long repetitive paragraph is rendered as plain text, and the rest as Markdown', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ text: `**Before**\n\n**Looping** ${'_a_b '.repeat(19_000)}` });
  const { thread } = await testApp.send('Go');
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/work/${thread}`);
  await page.getByText('**Looping** _a_b').waitFor();
  expect(await page.locator('.prose strong').allInnerTexts()).toEqual(['Before']);
});

test('a failed run is dismissed from the Inbox, and its thread renamed and deleted', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ status: 400 });
  const { thread } = await testApp.send('Doomed');
  const { page, visit } = await openWorkbench(testApp);
  await visit(`/web/inbox/${thread}`);
  await getButton(page, 'Dismiss').click();
  await page.getByText('No run needs you').waitFor();

  await navigateToScreen(page, 'Work');
  const chooseThreadAction = async (name: string) => {
    await getButton(page, 'Thread actions').click();
    await page.getByRole('menuitem', { name }).click();
  };
  await chooseThreadAction('Rename…');
  await page.getByRole('textbox', { name: 'Title' }).fill('Renamed');
  await getButton(page, 'Rename').click();
  await page.getByRole('heading', { name: 'Renamed' }).waitFor();
  await chooseThreadAction('Delete…');
  await getButton(page, 'Delete').click();
  await page.getByText('No threads yet.').waitFor();
  expect(testApp.app.store.threads.get(thread)).toBeUndefined();
});
