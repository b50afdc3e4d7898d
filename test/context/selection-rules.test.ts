import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { addPins, listPins, removePins } from '../../src/app/context/pins/pins.ts';
import { trackFiles } from '../../src/app/context/tracking.ts';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { loadProjectSettings } from '../../src/config/project.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { PROJECT_CONFIG_PATH, sendAndInspect } from './support.ts';

const createSource = (name: string): string =>
  `// The entry point of ${name}, and all that it needs.\nexport function run() {\n  return call('BODY-${name}', 1, 2, 3);\n}\n`;
const SOURCES = Object.fromEntries(['web/a.ts', 'web/b.ts', 'web/sub/c.ts'].map((path) => [path, createSource(path)]));

test('eight concurrent track commands all add their entry', async () => {
  const paths = Array.from({ length: 8 }, (_, index) => `file${index}.ts`);
  const testApp = await createTestApp({ files: Object.fromEntries(paths.map((path) => [path, 'x'])) });
  const results = await Promise.all(paths.map((path) => testApp.cli(['track', path])));
  expect(results.map(({ code }) => code)).toEqual(paths.map(() => 0));
  const { tracked_files } = await loadProjectSettings(testApp.location.workspace);
  expect(tracked_files.map(({ path }) => path).sort()).toEqual(paths);
});

test.for([
  [
    'web',
    'tracked_files = [\n  # keep\n  { path = "web/a.ts", auto_aggregate = false },\n  { path = "web/sub", force_full = true },\n]',
  ],
  [
    'web/**/*.ts',
    'tracked_files = [{ path = "web/a.ts", auto_aggregate = false }, { path = "web/sub", force_full = true }] # keep',
  ],
  [
    '.',
    '# keep\n[[tracked_files]]\npath = "**/a.ts"\nauto_aggregate = false\n[[tracked_files]]\npath = "web/sub/c.ts"\nforce_full = true',
  ],
])('tracking %s keeps the flags of the entries inside it', async ([selector, config]) => {
  const testApp = await createTestApp({ files: { ...SOURCES, [PROJECT_CONFIG_PATH]: config! } });
  await trackFiles(testApp.app, testApp.location, [selector!], {});
  const { outcomes, request } = await sendAndInspect(testApp);
  expect(outcomes).toMatchObject({ 'web/a.ts': 'not_aggregated', 'web/b.ts': 'skeleton', 'web/sub/c.ts': 'full' });
  expect(request.text).not.toContain('entry point of web/a.ts');
  expect(readFileSync(testApp.repo.path(PROJECT_CONFIG_PATH), 'utf8')).toContain('# keep');
});

test.for([true, false])('force_full overrides a skeleton pin, with auto_aggregate = %s', async (auto_aggregate) => {
  const testApp = await createTestApp({ files: SOURCES });
  await addPins(testApp.app, { location: testApp.location }, ['web/a.ts'], 'skeleton');
  await trackFiles(testApp.app, testApp.location, ['web/a.ts'], { force_full: true, auto_aggregate });
  expect((await sendAndInspect(testApp)).request.text).toContain('BODY-web/a.ts');
});

test('the most specific pin decides the view, in any order', async () => {
  const testApp = await createTestApp({ files: SOURCES });
  const owner = { location: testApp.location };
  await addPins(testApp.app, owner, ['web/a.ts'], 'outline');
  await addPins(testApp.app, owner, ['web']);
  await addPins(testApp.app, owner, ['web/sub'], 'skeleton');
  const { outcomes, request } = await sendAndInspect(testApp);
  expect(outcomes).toEqual({ 'web/a.ts': 'outline', 'web/b.ts': 'full', 'web/sub/c.ts': 'skeleton' });
  expect(request.text.match(/BODY-[\w/.]+/g)).toEqual(['BODY-web/b.ts']);
});

test.for([dropSelected, removePins])('%o of a directory ends only the drops that depend on it', async (remove) => {
  const { app, location } = await createTestApp({ files: SOURCES });
  await addPins(app, { location }, ['web', 'web/**/c.ts']);
  await dropSelected(app, { location }, ['web/a.ts', 'web/sub/c.ts']);
  await remove(app, { location }, ['web']);
  const drops = listPins(app, { location }).drops.map(({ selector }) => selector);
  expect(drops).toEqual(['web/sub/c.ts']);
});

test('/budget states the effective budget and why it is lower', async () => {
  const { app, location } = await createTestApp({ route: 'context_tokens = 32768' });
  const { lines } = await runSlashCommand(app, { location, draft: {} }, '/budget 200000');
  expect(lines).toEqual([expect.stringMatching(/^Budget: 19660 tokens, not 200000: .*window of 32768 tokens/)]);
});

test('a composed name selects the decomposed file, in every kind of selector', async () => {
  const path = 'cafe\u0301/re\u0301sume\u0301.md';
  const testApp = await createTestApp({ files: { [path]: 'ACCENTED' } });
  for (const args of [
    ['--pin', path],
    ['--pin', `${path}:1`],
    ['--pin', '*/résumé.*'],
    ['--attach', path],
    ['--draft', `@${path}`],
  ]) {
    const { json } = await testApp.cli(['context', '--json', ...args.map((arg) => arg.normalize())]);
    expect(json.items).toMatchObject([{ id: path, status: 'included' }]);
  }
  testApp.repo.write({ [PROJECT_CONFIG_PATH]: `tracked_files = ["${path.normalize()}"]` });
  expect((await sendAndInspect(testApp)).request.text).toContain('ACCENTED');
});

test('a mistyped mention is an omission with the closest path, and other @ words are text', async () => {
  const testApp = await createTestApp({ files: { 'src/fuzzy.ts': 'x' } });
  const prompt = 'Fix @src/fuzy.ts, ask @alice.smith about @types/node and @app.route, and see `@gone.ts`.';
  const { outcomes, item, notice } = await sendAndInspect(testApp, {}, prompt);
  expect(outcomes).toMatchObject({ 'src/fuzy.ts': 'missing' });
  expect(item('src/fuzy.ts').omission?.remedy).toBe('Did you mean src/fuzzy.ts?');
  expect(notice).toBe('Selected but not sent:\nmissing: "src/fuzy.ts"');
});

test('an upload of a mentioned file is sent once, and an edited copy is sent too', async () => {
  const testApp = await createTestApp({ files: { 'docs/plan.md': 'PLAN-ONE' } });
  const attachments = ['PLAN-ONE', 'PLAN-TWO'].map((text) => ({ name: 'plan.md', bytes: Buffer.from(text) }));
  const { request, item } = await sendAndInspect(testApp, { attachments }, 'See @docs/plan.md');
  expect(['PLAN-ONE', 'PLAN-TWO'].map((text) => countOccurrences(request.text, text))).toEqual([1, 1]);
  expect(item('docs/plan.md').aliases).toEqual([expect.stringMatching(/^upload:.*plan\.md$/)]);
});

test('an upload is decoded with the charset that was chosen for it', async () => {
  const testApp = await createTestApp();
  const attachments = [{ name: 'a.txt', bytes: Buffer.from([0xe4, 0xe0]), charset: 'windows-1251' }];
  expect((await sendAndInspect(testApp, { attachments })).request.text).toContain('\nда\n');
});

test('a directory omits generated files, unless they are named or included by a setting', async () => {
  const files = {
    '.gitattributes': 'web/api/** linguist-generated=true\r\n*.min.css text -linguist-generated\n',
    'web/api/.gitattributes': 'manual.ts linguist-generated=false',
    ...Object.fromEntries(
      ['yarn.lock', 'a.min.js', 'a.js.map', 'a.min.css', 'api/client.ts', 'api/manual.ts', 'lock.ts'].map((name) => [
        `web/${name}`,
        `TEXT-${name}`,
      ]),
    ),
  };
  const testApp = await createTestApp({ files });
  const listSent = async (...pins: string[]) =>
    (await sendAndInspect(testApp, { pins, strict: true })).request.text.match(/(?<=TEXT-)\S+/g);
  expect(await listSent('web')).toEqual(['a.min.css', 'api/manual.ts', 'lock.ts']);
  expect((await testApp.preview({ pins: ['web'] })).waybill.items.at(-1)?.omission?.code).toBe('generated');
  expect(await listSent('web', 'web/yarn.lock')).toContain('yarn.lock');
  expect(await listSent('**/*.map')).toEqual(['a.js.map']);
  testApp.repo.write({ [PROJECT_CONFIG_PATH]: '[context]\ninclude_generated = true' });
  expect(await listSent('web')).toHaveLength(7);
});
