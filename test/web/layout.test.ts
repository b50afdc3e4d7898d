// With WAYBILL_TEST_SCREENSHOTS=DIRECTORY, it also saves each screen in both themes.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { BUGGY_LINE, createStorefrontApp, FIXED_LINES } from './storefront.ts';
import { setUpWorkbench } from './workbench.ts';

const openWorkbench = setUpWorkbench();
const outputDirectory = process.env.WAYBILL_TEST_SCREENSHOTS;

/** Lists the controls that extend past the viewport, except in a container that scrolls horizontally. */
const FIND_CLIPPED_CONTROLS = `[...document.querySelectorAll('main :is(button, a, textarea, input, h1)')]
  .filter((control) => control.checkVisibility() && !control.closest('[role=table], [role=tablist], [role=group][tabindex], ol, .truncate'))
  .filter((control) => control.getBoundingClientRect().right > innerWidth)
  .map((control) => control.outerHTML)`;

test('no screen has a control outside the viewport at 390, 900 or 1,440 px', { timeout: 240_000 }, async () => {
  const testApp = await createStorefrontApp();
  for (const prompt of ['Add partial refunds to orders', 'Explain the checkout session']) await testApp.send(prompt);
  await addPins(testApp.app, { location: testApp.location }, ['docs/invoicing.md']);
  testApp.model.reply({
    calls: [{ name: 'edit', input: { path: 'src/cart/cart.ts', old: 'cart0', new: 'findCart' } }],
  });
  const waiting = await testApp.start('Rename the cart helpers', { approvals: 'wait' });
  await testApp.nextApproval();
  testApp.model.reply(
    { text: 'I will read how the tax is computed.', calls: [{ name: 'read', input: { path: 'src/cart/tax.ts' } }] },
    {
      reasoning: 'Each line is rounded separately, so the errors add up.',
      text: 'Each line is rounded on its own. I will sum the lines first, and round once.',
      calls: [{ name: 'edit', input: { path: 'src/cart/tax.ts', old: BUGGY_LINE, new: FIXED_LINES } }],
    },
    { text: '`computeInvoiceTax` now rounds once, on the net total, as `docs/invoicing.md` requires.' },
  );
  const { thread } = await testApp.send('Invoices are sometimes one cent off. Fix it.', { settings: { mode: 'edit' } });
  const { page } = await openWorkbench(testApp);
  const screens = {
    welcome: ['/web/work', 'Before sending'],
    work: [`/web/work/${thread}/runs/1`, 'now rounds once'],
    approval: [`/web/work/${waiting.thread}`, 'Expires in'],
    requests: [`/web/work/${thread}?view=requests`, 'From the cache'],
    changes: [`/web/work/${thread}?view=changes`, 'VAT in cents'],
    files: [`/web/files/${thread}`, 'Auto-aggregate'],
    instructions: ['/web/instructions', 'Precedence'],
    inbox: ['/web/inbox', 'Expires in'],
    automations: ['/web/automations', 'approval'],
    library: ['/web/library', 'An agent is a preset'],
  } as const;
  for (const [name, [path, text]] of Object.entries(screens)) {
    await page.evaluate(`history.pushState(null, '', '${path}'), dispatchEvent(new Event('popstate'))`);
    await page.getByRole('main').getByText(text).first().waitFor();
    if (name === 'work')
      await page
        .getByRole('region', { name: /^Evidence/ })
        .getByRole('button')
        .first()
        .click();
    for (const width of [390, 900, 1440]) {
      await page.setViewportSize({ width, height: 860 });
      await page.getByRole('navigation').waitFor({ state: width === 390 ? 'detached' : 'visible' });
      await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
      await expect.poll(() => page.evaluate(FIND_CLIPPED_CONTROLS), { message: `${name} at ${width} px` }).toEqual([]);
      for (const colorScheme of outputDirectory ? (['dark', 'light'] as const) : []) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(outputDirectory!, `${name}-${width}-${colorScheme}.png`) });
      }
    }
  }
});
