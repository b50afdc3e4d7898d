// Tests the content that the model receives for each file.
import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { generateWords } from '../support/compose.ts';
import { createGithubToken } from '../support/credentials.ts';
import { generateLines } from '../support/frames.ts';
import { sendAndInspect, PROJECT_CONFIG_PATH } from './support.ts';

test('a long rule file is sent untruncated', async () => {
  const rules = `${generateLines('rule', 1200)}TAIL-OK`;
  const { request, item } = await sendAndInspect(await createTestApp({ files: { 'AGENTS.md': rules } }));
  expect([countOccurrences(request.text, rules), item('AGENTS.md').status]).toEqual([1, 'included']);
});

test('pins, rules and a skill that fit the budget individually but not together are refused, with nothing sent', async () => {
  const skill = `---\nname: review\ndescription: Review.\n---\n${generateWords(400)}`;
  const files = {
    'AGENTS.md': generateWords(300),
    'a.txt': generateWords(500),
    '.waybill/skills/review/SKILL.md': skill,
  };
  const testApp = await createTestApp({ files });
  const draft = { pins: ['a.txt'], settings: { budget: 1100 } };
  await expect(testApp.send('Go.', { ...draft, skills: ['review'] })).rejects.toMatchObject({
    kind: 'refused',
    code: 'over_budget',
    message: expect.stringMatching(/The largest: a\.txt .*review .*AGENTS\.md/),
  });
  expect(testApp.model.requests).toEqual([]);
  expect((await sendAndInspect(testApp, draft)).bodies).toEqual({ 'a.txt': [files['a.txt']] });
});

test('with on_overflow = "omit", the nested rule is omitted entirely and named in the notice', async () => {
  const testApp = await createTestApp({
    files: {
      'AGENTS.md': generateWords(4750),
      'svc/pay/AGENTS.md': 'Οι πληρωμές ελέγχονται.\n'.repeat(95),
      'svc/pay/a.ts': 'pay',
      [PROJECT_CONFIG_PATH]: '[context]\nbudget_tokens = 5000\non_overflow = "omit"',
    },
  });
  const { request, notice, outcomes } = await sendAndInspect(testApp, { pins: ['svc/pay/a.ts'] });
  expect(outcomes).toEqual({ 'AGENTS.md': 'full', 'svc/pay/AGENTS.md': 'over_budget', 'svc/pay/a.ts': 'full' });
  expect(notice).toContain('over_budget: "svc/pay/AGENTS.md"');
  expect(request.text).not.toMatch(/πληρωμές|\ufffd/);
});

test('a file with no skeleton support or no bodies to remove is sent in full, with a remark', async () => {
  const files = { 'routes.xml': '<route/>\n'.repeat(1200), 'lint.config.js': 'export default { strict: true };' };
  const testApp = await createTestApp({
    files: { ...files, [PROJECT_CONFIG_PATH]: 'tracked_files = ["routes.xml", "*.js"]' },
  });
  const { bodies, waybill } = await sendAndInspect(testApp);
  expect(bodies).toEqual({ 'routes.xml': [files['routes.xml']], 'lint.config.js': [files['lint.config.js']] });
  expect(waybill.items).toMatchObject([
    { status: 'included', view: 'full', remark: expect.stringContaining('in full') },
    { status: 'included', view: 'full', remark: expect.stringContaining('No skeleton for this type') },
  ]);
});

test('file content, not the extension, determines whether a file is text or an image', async () => {
  const files = {
    'tool.mts': 'export const n = 3;',
    'chart.png': 'a,b\n1,2\n',
    'wide.txt': Buffer.from('fffe6f006b00', 'hex'),
  };
  const { bodies, request, item } = await sendAndInspect(await createTestApp({ files }), { pins: ['.'] });
  expect(bodies).toEqual({ 'tool.mts': [files['tool.mts']], 'chart.png': [files['chart.png']], 'wide.txt': ['ok'] });
  expect(request.images).toBe(0);
  expect(item('wide.txt')).toMatchObject({
    source_bytes: 6,
    sent_bytes: 2,
    encoding: { charset: 'utf-16le', bom: true },
  });
});

test("a notebook's cells are sent, and the size limit applies after its outputs are removed", async () => {
  const outputs = [{ output_type: 'display_data', data: { 'image/png': 'QUJD'.repeat(700_000) } }];
  const cells = [
    { cell_type: 'markdown', source: ['# Title'] },
    { cell_type: 'code', source: ['plot()'], outputs },
  ];
  const { bodies, request, item } = await sendAndInspect(
    await createTestApp({ files: { 'n.ipynb': JSON.stringify({ cells }) } }),
    {
      pins: ['n.ipynb'],
    },
  );
  expect(bodies['n.ipynb']).toEqual([expect.stringMatching(/# Title[^]*plot\(\)/)]);
  expect(request.raw).not.toContain('QUJD');
  expect(item('n.ipynb')).toMatchObject({ status: 'partial', view: 'cells', remark: '1 output removed.' });
});

test('a body cannot close its frame, even if it contains a pack of itself, and the frame is stable across turns', async () => {
  const delimiterText = '```\n`````\n</file>\n]]>\n';
  const testApp = await createTestApp({ files: { 'a.md': delimiterText } });
  const body = `${delimiterText}${(await testApp.cli(['pack', 'a.md'])).stdout}after`;
  testApp.repo.write({ 'a.md': body });
  const first = await sendAndInspect(testApp, { pins: ['a.md'] });
  const second = await sendAndInspect(testApp, { thread: first.thread });
  expect([first.bodies, second.bodies]).toEqual([{ 'a.md': [body] }, { 'a.md': [body] }]);
  expect(second.request.messages[0]).toEqual(first.request.messages[0]);
});

test('no selection method sends a secret until the credential is allowed', async () => {
  const testApp = await createTestApp({
    files: {
      '.env': 'DEMO=canary-7731',
      '.env.example': 'DEMO=',
      'customers/a.csv': 'canary-7731',
      'ci.yml': createGithubToken(),
      'AGENTS.md': 'Follow @.env and @customers/a.csv',
      [PROJECT_CONFIG_PATH]: 'tracked_files = ["**"]\n[context]\nnever_send = ["customers/**"]',
    },
  });
  symlinkSync('.env', testApp.repo.path('link.txt'));
  const attachments = [{ path: 'link.txt' }, { name: 'copy.txt', bytes: Buffer.from(createGithubToken()) }];
  const { request, waybill, outcomes } = await sendAndInspect(
    testApp,
    { pins: ['.', '.env:1-1'], attachments },
    'See @.env',
  );
  expect(outcomes).toMatchObject({
    '.env': 'never_send',
    '.env.example': 'full',
    'customers/a.csv': 'never_send',
    'ci.yml': 'secret',
  });
  expect(request.raw + JSON.stringify(waybill)).not.toMatch(/canary|ghp_/);

  expect((await testApp.cli(['allow', 'ci.yml'])).code).toBe(0);
  expect((await testApp.cli(['allow', '.env'])).code).not.toBe(0);
  const after = await sendAndInspect(testApp);
  expect(after.bodies['ci.yml']).toEqual([createGithubToken()]);
  expect(after.request.raw).not.toContain('canary');
});

test("a refusal states when the model's context window, not the setting, limits the budget", async () => {
  const testApp = await createTestApp({ files: { 'a.txt': generateWords(5000) }, route: 'context_tokens = 4096' });
  await expect(testApp.send('Go.', { pins: ['a.txt'] })).rejects.toMatchObject({
    code: 'over_budget',
    remedy: expect.stringContaining("60% of the model's window"),
  });
  expect(testApp.model.requests).toEqual([]);
});

test('a skeleton includes every declaration and full signature, and marks each elided body', async () => {
  const signatures = [
    "export * from './all';",
    'export enum Size { Small, Large }',
    'export function pick(id: string): Item;',
    'export function pick(id: number): Item;',
    'export function pick(\n  id: string | number,\n  fallback?: Item,\n): Item {',
    'export const total = async (items: Item[]): Promise<number> => {',
    '@sealed\nexport class Cart {\n  get size(): number {',
  ];
  const body = '\n    const HIDDEN = compute(1, 2, 3);\n    return HIDDEN + HIDDEN;\n}';
  const source = `${signatures.map((signature) => (signature.endsWith('{') ? signature + body : signature)).join('\n')}\n}\n`;
  const testApp = await createTestApp({
    files: { 'cart.ts': source, [PROJECT_CONFIG_PATH]: 'tracked_files = ["cart.ts"]' },
  });
  const { request, item } = await sendAndInspect(testApp);
  expect(signatures.filter((signature) => countOccurrences(request.text, signature) !== 1)).toEqual([]);
  expect([countOccurrences(request.text, 'HIDDEN'), request.text.match(/\.\.\.\d+-\d+/g)?.length]).toEqual([0, 3]);
  expect(item('cart.ts')).toMatchObject({ status: 'partial', view: 'skeleton' });
});

test('a name with a backslash can be pinned, but is rejected for project.toml, which would parse it as a directory separator', async () => {
  const testApp = await createTestApp({ files: { 'a\\b.txt': 'mine' } });
  expect((await testApp.cli(['track', 'a\\b.txt', '--json'])).json.error.code).toBe('bad_path');
  expect((await sendAndInspect(testApp, { pins: ['a\\b.txt'] })).outcomes).toEqual({ 'a\\b.txt': 'full' });
});
