import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { createThread } from '../../src/app/threads/threads.ts';
import { createTestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { MODELS } from '../support/model/provider-fixture.ts';
import { createTestRepo } from '../support/repo.ts';
import {
  getButton,
  waitForRunEnd,
  navigateToScreen,
  sendMessage,
  findAccessibilityViolations,
  setUpWorkbench,
} from './workbench.ts';

const openWorkbench = setUpWorkbench();

const getTableRow = (page: Page, name: string) => page.getByRole('table').getByRole('row').filter({ hasText: name });
const generateSource = (name: string) =>
  `export function ${name}() {\n  const kept = '${name}-BODY';\n  return [kept, kept, kept, kept];\n}\n`;

test('checkboxes and remedies change the next request, and content is fetched only on request', async () => {
  const testApp = await createTestApp({
    files: {
      'src/whole.ts': generateSource('whole'),
      'src/away.ts': generateSource('away'),
      'deploy.md': `DEPLOY-BODY ${createGithubToken()}`,
      '.waybill/project.toml': '# Shared with the team.\ntracked_files = ["src/*.ts"]\n',
    },
  });
  await addPins(testApp.app, { location: testApp.location }, ['deploy.md']);
  const { page } = await openWorkbench(testApp);
  const received: Promise<string>[] = [];
  page.on('requestfinished', (request) =>
    received.push(
      request
        .response()
        .then((response) => response!.text())
        .catch(() => ''),
    ),
  );
  await navigateToScreen(page, 'Files & Media');
  await page.getByRole('checkbox', { name: 'Force full src/whole.ts' }).check();
  await getTableRow(page, 'whole.ts').getByText('included').waitFor();
  await page.getByRole('checkbox', { name: 'Auto-aggregate src/away.ts' }).uncheck();
  await getTableRow(page, 'away.ts').getByText('omitted').waitFor();
  expect(testApp.repo.read('.waybill/project.toml')).toMatch(
    /^# Shared with the team\..*force_full = true.*auto_aggregate = false/s,
  );
  expect(await findAccessibilityViolations(page)).toEqual([]);

  await getButton(page.getByRole('region', { name: 'Omissions' }), 'Allow…').click();
  await getButton(page.getByRole('dialog'), 'Allow').click();
  await getTableRow(page, 'deploy.md').getByText('included').waitFor();
  expect((await Promise.all(received)).join()).not.toContain('-BODY');
  await getTableRow(page, 'whole.ts').getByRole('button').first().click();
  await page.getByRole('dialog').getByText('whole-BODY').waitFor();
  await getButton(page.getByRole('dialog'), 'Copy').click();
  await expect.poll(() => page.evaluate('navigator.clipboard.readText()')).toBe(generateSource('whole'));
  await page.keyboard.press('Escape');

  await navigateToScreen(page, 'Work');
  await sendMessage(page, 'Go');
  await waitForRunEnd(page, 1);
  expect(testApp.model.requests[0]!.text.match(/\w+-BODY|function away/g)).toEqual(['DEPLOY-BODY', 'whole-BODY']);
});

test.for([
  { protocol: 'gemini', dot: 'Cached' },
  { protocol: 'anthropic', dot: 'Likely cached' },
] as const)(
  'on $protocol the cache indicator shows $dot after a run, and resets when the file is saved',
  async ({ protocol, dot }) => {
    const text = Array.from({ length: 3000 }, (_, line) => `Line ${line} of the handbook.`).join('\n');
    const testApp = await createTestApp({ protocol, modelName: MODELS[protocol], files: { 'book.md': text } });
    await addPins(testApp.app, { location: testApp.location }, ['book.md']);
    const thread = createThread(testApp.app, testApp.location).id;
    const { page, visit } = await openWorkbench(testApp);
    await visit(`/web/files/${thread}`);
    const getCacheLabel = () => getTableRow(page, 'book.md').getByRole('img').getAttribute('aria-label');
    expect(await getCacheLabel()).toMatch(/Not cached|unknown/);

    await testApp.send('one', { thread });
    await testApp.send('two', { thread });
    await expect.poll(getCacheLabel).toBe(dot);
    testApp.repo.write({ 'book.md': `${text}\nA new line.` });
    await expect.poll(getCacheLabel).toBe('Not cached');

    await page.getByRole('tab', { name: 'Since the last run' }).click();
    await getTableRow(page, 'book.md').getByText('changed', { exact: true }).waitFor();
    await page.getByRole('tab', { name: 'Cache' }).click();
    await page.getByRole('link', { name: /^Run 2: [\d.]+k cached/ }).waitFor();
  },
);

test("an agent's relay send waits in the Inbox, and arrives once with its source", async () => {
  const testApp = await createTestApp();
  const target = await testApp.send('The target');
  const { page } = await openWorkbench(testApp);
  testApp.model.reply({ calls: [{ name: 'thread_send', input: { thread: target.thread, text: 'ship it' } }] });
  await sendMessage(page, 'The sender');
  await page.getByRole('region', { name: /^Approval/ }).waitFor();
  await navigateToScreen(page, 'Inbox');
  await page.getByText('Approval Center').waitFor();
  await page
    .getByRole('region', { name: /^Approval/ })
    .getByText('ship it')
    .waitFor();
  expect(await findAccessibilityViolations(page)).toEqual([]);
  expect(testApp.app.store.runs.list(target.thread)).toHaveLength(1);
  await getButton(page, 'Approve').click();
  await page.getByText('No run needs you').waitFor();

  await page.getByRole('link', { name: /The target/ }).click();
  await waitForRunEnd(page, 2);
  await page.getByText('Relayed from The sender').waitFor();
  const delivered = testApp.model.requests.filter(
    ({ text }) => text.includes('The target') && text.endsWith('ship it'),
  );
  expect(delivered.map(({ text }) => text.includes('The sender'))).toEqual([true]);

  await navigateToScreen(page, 'Library');
  await page.getByRole('tab', { name: 'Thread Relay' }).click();
  await page.getByRole('list', { name: 'Relay threads' }).getByText('The target').click();
  expect(await page.getByRole('list', { name: 'Messages' }).innerText()).toMatch(
    /The target.*Relayed from The sender\s+ship it/s,
  );
  expect(await findAccessibilityViolations(page)).toEqual([]);
});

test('markup in names, files and replies is escaped, and a preview shows invisible characters', async () => {
  const tag = '<img src=x onerror=alert(1)>';
  const name = process.platform === 'win32' ? '&lt;b&gt;.md' : `${tag}.md`;
  const testApp = await createTestApp({ files: { [name]: `<script>alert(2)</script>${tag}` } });
  await addPins(testApp.app, { location: testApp.location }, [name]);
  const { page } = await openWorkbench(testApp);
  const reply = [
    tag,
    `inline ${tag} <b>bold</b>`,
    '![chart](https://images.invalid/a.png)',
    '[run](javascript:alert(3)) [local](/sign-in) [docs](https://docs.invalid/)',
    `\`\`\`html\n${tag}\n\`\`\``,
  ];
  testApp.model.reply({
    text: reply.join('\n\n'),
    calls: [{ name: 'shell', input: { command: 'echo safe\u202e\u200b\u001b[2K' } }],
  });
  await sendMessage(page, `${tag} please`);

  expect(
    await page
      .getByRole('region', { name: /^Approval/ })
      .locator('pre')
      .innerText(),
  ).toBe('echo safe\\u202e\\u200b\\u001b[2K');
  await getButton(page, 'Decline').click();
  await waitForRunEnd(page, 1);
  const prose = page.locator('.prose').first();
  expect(await prose.innerText()).toContain(`inline ${tag} <b>bold</b>`);
  expect(await prose.locator('a').evaluateAll((links) => links.map((link) => link.getAttribute('href')))).toEqual([
    'https://images.invalid/a.png',
    'https://docs.invalid/',
  ]);
  await page.getByRole('list', { name: 'Items' }).getByText(name).click();
  await page.getByRole('dialog').getByText('<script>alert(2)</script>').waitFor();
  const injected = page.locator('body :is(img:not([src^="/static/"]), script, b)');
  expect(await injected.count()).toBe(0);
  await page.keyboard.press('Escape');
  await navigateToScreen(page, 'Files & Media');
  await getTableRow(page, name).waitFor();
  expect(await injected.count()).toBe(0);
});

test('Instructions and the Library show the project, fit 900 px in dark mode, and update when the project changes', async () => {
  const testApp = await createTestApp({
    files: {
      'AGENTS.md': 'Be brief.',
      'CLAUDE.md': 'Be long.',
      '.waybill/agents/reviewer.toml': 'description = "Finds faults."\nmode = "read"',
      '.waybill/agents/broken.toml': 'mdoe = "read"',
    },
  });
  const { page } = await openWorkbench(testApp);
  await page.setViewportSize({ width: 900, height: 700 });
  await page.emulateMedia({ colorScheme: 'dark' });
  const expectAccessibleWithoutOverflow = async () => {
    expect(await findAccessibilityViolations(page)).toEqual([]);
    expect(
      await page.evaluate(
        '[...document.querySelectorAll("main, main [role=table]")].some((e) => e.scrollWidth > e.clientWidth)',
      ),
    ).toBe(false);
  };
  await navigateToScreen(page, 'Instructions');
  await getTableRow(page, 'CLAUDE.md').waitFor();
  expect((await getTableRow(page, 'CLAUDE.md').getByRole('cell').allInnerTexts()).slice(0, 3)).toEqual([
    'Skipped',
    'Not read',
    'Loaded',
  ]);
  await expectAccessibleWithoutOverflow();
  await navigateToScreen(page, 'Files & Media');
  await getTableRow(page, 'AGENTS.md').waitFor();
  await expectAccessibleWithoutOverflow();
  await navigateToScreen(page, 'Library');
  await page.getByText(/mdoe/).waitFor();
  await expectAccessibleWithoutOverflow();
  await getButton(page.getByRole('listitem').filter({ hasText: 'Finds faults.' }), 'New thread').click();
  await getButton(page, 'Mode: read').waitFor();

  await page.getByRole('button', { name: /^Project/ }).click();
  await page.getByRole('menuitem', { name: 'Add project…' }).click();
  await page.getByRole('textbox', { name: 'Folder' }).fill(createTestRepo({ 'GEMINI.md': 'Be kind.' }).root);
  await page.keyboard.press('Enter');
  await page.getByRole('region', { name: 'Before sending' }).getByText('GEMINI.md').waitFor();
  await page.getByText('No threads yet.').waitFor();
});
