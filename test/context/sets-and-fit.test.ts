import { readFileSync, symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { applyPinRequest } from '../../src/app/context/pins/pin-actions.ts';
import { dropAllPins, listPins } from '../../src/app/context/pins/pins.ts';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';
import { sendAndInspect } from './support.ts';

const createModule = (name: string, lineCount: number): string =>
  `/** Handles each ${name} of the shop, from start to end. */\nexport function ${name}() {\n${`  track('BODY-${name}', 1, 2);\n`.repeat(lineCount)}}\n`;
const FILES = {
  'src/invoice.ts': createModule('invoice', 60),
  'src/avatar.ts': createModule('avatar', 50),
  'src/mailer.ts': createModule('mailer', 40),
  'src/data.json': JSON.stringify(Array.from({ length: 200 }, (_, index) => index)),
};
const SET_PATH = '.waybill/sets/shop.toml';

test('a saved set reproduces the selection, in a run, a preview and a pack', async () => {
  const testApp = await createTestApp({ files: FILES });
  const { app, location } = testApp;
  await applyPinRequest(app, { location }, { selectors: ['src'], view: 'outline', note: 'Use "cents".\nAlways.' });
  await applyPinRequest(app, { location }, { selectors: ['src/invoice.ts#invoice'] });
  await dropSelected(app, { location }, ['src/data.json']);
  const { digest } = (await testApp.preview()).waybill;
  expect((await testApp.cli(['-C', 'src', 'pin', '--save', 'shop'])).stdout).toContain(SET_PATH);
  dropAllPins(app, { location });

  for (const command of ['context', 'pack']) {
    expect((await testApp.cli(['-C', 'src', command, '--set', 'shop', '--json'])).json.digest).toBe(digest);
  }
  const { thread } = await sendAndInspect(testApp, { sets: ['shop'] });
  const { request, waybill } = await sendAndInspect(testApp, { thread, sets: ['shop'] });
  expect([waybill.digest, countOccurrences(request.text, 'Use "cents".')]).toEqual([digest, 1]);
  expect((await testApp.preview({ thread })).waybill.digest).toBe(digest);
  expect(listPins(app, { location }).pins).toEqual([]);
});

test('saving over an edited set keeps its description and a copy of it', async () => {
  const edited = '# By hand\ndescription = "The shop"\npins = ["gone.ts"]\n';
  const { app, location, repo } = await createTestApp({ files: { ...FILES, [SET_PATH]: edited } });
  const { lines } = await runSlashCommand(
    app,
    { location, draft: {} },
    '/pin src/mailer.ts --view skeleton --save shop',
  );
  expect(repo.read(SET_PATH)).toBe(
    'description = "The shop"\npins = [\n  { path = "src/mailer.ts", view = "skeleton" },\n]\n',
  );
  expect(readFileSync(/copied to (.*)\.$/.exec(lines.at(-1)!)![1]!, 'utf8')).toBe(edited);
});

test('a bad set or name is refused, and pins nothing', async () => {
  const files = { ...FILES, [SET_PATH]: '', '.waybill/sets/bad.toml': 'pins = [{ path = "a", view = "tiny" }]' };
  const { app, location } = await createTestApp({ files });
  const pin = (request: object) => applyPinRequest(app, { location }, { selectors: ['src'], ...request });
  await expect(pin({ sets: ['shpo'] })).rejects.toMatchObject({ code: 'unknown_set', remedy: 'Did you mean "shop"?' });
  await expect(pin({ sets: ['bad'] })).rejects.toMatchObject({
    code: 'bad_config',
    message: expect.stringContaining('view'),
  });
  await expect(pin({ save: '../project' })).rejects.toMatchObject({ code: 'bad_usage' });
  expect(listPins(app, { location }).pins).toEqual([]);

  const linked = await createTestApp({ files: FILES });
  symlinkSync(createTempDirectory(), linked.repo.path('.waybill'));
  const saved = applyPinRequest(linked.app, { location: linked.location }, { selectors: ['src'], save: 'shop' });
  await expect(saved).rejects.toMatchObject({ code: 'outside_workspace' });
});

test('fit keeps the file that the message is about, says what it narrowed, and lasts for the thread', async () => {
  const testApp = await createTestApp({ files: FILES });
  const draft = { pins: ['src'], settings: { budget: 1500 } };
  await expect(testApp.start('Fix the invoice', draft)).rejects.toMatchObject({ code: 'over_budget' });
  const { request, waybill, thread, outcomes } = await sendAndInspect(
    testApp,
    { ...draft, fit: true },
    'Fix the invoice',
  );
  expect([...new Set(request.text.match(/BODY-\w+/g))]).toEqual(['BODY-invoice']);
  expect(outcomes).toMatchObject({ 'src/avatar.ts': 'skeleton', 'src/data.json': 'full' });
  expect(waybill.remarks.join('\n')).toMatch(/Narrowed 2 files[^]*src\/avatar\.ts: full to skeleton/);
  expect((await testApp.preview({ thread, settings: draft.settings })).waybill.blockers).toEqual([]);
});

test('/fit, pin --fit and pack --fit list their changes', async () => {
  const testApp = await createTestApp({ files: FILES });
  const { app, location } = testApp;
  const packed = await testApp.cli(['pack', 'src', '--fit', '--budget', '400']);
  expect([packed.code, packed.stderr]).toEqual([0, expect.stringContaining('src/data.json: full to dropped')]);

  await applyPinRequest(app, { location }, { selectors: ['src'] });
  const { lines, draft } = await runSlashCommand(
    app,
    { location, draft: { settings: { budget: 1300 } } },
    '/fit the mailer',
  );
  expect(lines.join('\n').match(/src\/\w+/g)).toEqual(['src/invoice', 'src/avatar']);
  expect(listPins(app, { location, thread: draft.thread }).pins.map(({ scope }) => scope)).toEqual([
    'project',
    'thread',
    'thread',
  ]);

  const { json } = await testApp.cli(['pin', '--fit', '--budget', '2000', '--json']);
  expect(json.narrowed).toMatchObject([{ path: 'src/invoice.ts', from: 'full', to: 'skeleton' }]);
});

test('fit changes nothing if the other items exceed the budget alone', async () => {
  const { app, location } = await createTestApp({ files: { ...FILES, 'AGENTS.md': 'Rule. '.repeat(500) } });
  const request = { selectors: ['src'], fit: { prompt: '', settings: { budget: 300 } } };
  await expect(applyPinRequest(app, { location }, request)).rejects.toMatchObject({ code: 'over_budget' });
  expect(listPins(app, { location })).toMatchObject({ pins: [{ selector: 'src' }], drops: [] });
});

test('any pins fit any budget afterwards, and each narrowed file is listed', async () => {
  const testApp = await createTestApp({
    files: { ...FILES, '.waybill/project.toml': 'tracked_files = ["src/mailer.ts"]' },
  });
  const { app, location } = testApp;
  const selectors = [
    'src',
    'src/*.ts',
    'src/invoice.ts',
    'src/avatar.ts:2-40',
    'src/mailer.ts#mailer',
    'src/data.json',
  ];
  const pin = fc.record({
    selectors: fc.subarray(selectors, { minLength: 1 }),
    view: fc.constantFrom('full', 'skeleton' as const),
  });
  const property = fc.property(
    fc.array(pin, { minLength: 1, maxLength: 3 }),
    fc.integer({ min: 60, max: 2500 }),
    async (pins, budget) => {
      dropAllPins(app, { location });
      for (const request of pins) await applyPinRequest(app, { location }, request);
      const before = (await testApp.preview()).waybill.items.filter(({ reasons }) => reasons.includes('pin'));
      const { waybill } = await testApp.preview({ fit: true, settings: { budget } });
      expect(waybill.blockers).toEqual([]);
      const narrowed = before.filter(
        ({ id, tokens }) => id !== 'src/mailer.ts' && waybill.items.find((item) => item.id === id)?.tokens !== tokens,
      );
      for (const { id } of narrowed) expect(waybill.remarks.join('\n')).toContain(`${id}:`);
    },
  );
  await fc.assert(property, { numRuns: 25 });
});
