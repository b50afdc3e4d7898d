import axe from 'axe-core';
import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { TestApp } from '../support/app.ts';
import { launchBrowser } from './browser.ts';

const TIMEOUT_MS = 30_000;

/** Starts `waybill ui` for `testApp` in a separate process, using the built CLI. */
export async function spawnWorkbenchServer(
  testApp: TestApp,
  args = ['--port', '0'],
  options: Parameters<TestApp['spawn']>[1] = {},
) {
  const server = testApp.spawn(['ui', '--no-open', ...args], options);
  const link = await new Promise<string>((resolve, reject) => {
    server.child.stdout.on('data', () => {
      const match = /http:\S+(?=\n)/.exec(server.output.stdout);
      if (match) resolve(match[0]);
    });
    void server.done.then(({ stderr }) => reject(new Error(stderr)));
  });
  return { ...server, link, origin: new URL(link).origin, port: new URL(link).port };
}

/**
 * Launches one browser for a test file, and returns a function that opens the workbench. A console error or a request
 * to another host fails the test.
 */
export function setUpWorkbench() {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()), 600_000);
  afterAll(() => browser?.close());

  return async (testApp: TestApp, options: Parameters<TestApp['spawn']>[1] = {}) => {
    const server = await spawnWorkbenchServer(testApp, undefined, options);
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      permissions: ['clipboard-read', 'clipboard-write'],
      reducedMotion: 'reduce',
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    /** A test that expects an error must remove it from this list. */
    const errors: string[] = [];
    page.on('console', (message) => void (message.type() === 'error' && errors.push(message.text())));
    page.on('pageerror', (error) => errors.push(String(error)));
    await context.route(
      (url) => url.origin !== server.origin,
      (route) => (errors.push(`Request to ${route.request().url()}`), route.abort()),
    );
    onTestFinished(async () => {
      const remainingErrors = [...errors];
      await context.close();
      expect(remainingErrors).toEqual([]);
    });
    await page.goto(server.link);
    return { ...server, page, errors, visit: (path: string) => page.goto(server.origin + path) };
  };
}

export function getButton(container: Page | Locator, name: string) {
  return container.getByRole('button', { name, exact: true });
}

export function getMessageField(page: Page) {
  return page.getByRole('textbox', { name: 'Message' });
}

export async function sendMessage(page: Page, text: string) {
  await getMessageField(page).fill(text);
  await getButton(page, 'Send').click();
}

/** Waits until run `runNumber` has ended, and returns its action button group. */
export async function waitForRunEnd(page: Page, runNumber: number) {
  const actions = page.getByRole('group', { name: `Actions for run ${runNumber}` });
  await actions.waitFor();
  return actions;
}

export function navigateToScreen(page: Page, screen: string) {
  return page.getByRole('navigation').getByRole('link', { name: screen }).click();
}

/** Returns the serious and critical axe violations on `page`. */
export async function findAccessibilityViolations(page: Page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
