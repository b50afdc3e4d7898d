import { expect, test } from 'vitest';
import { createToolCall, getLastRequest, runToolCalls } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { SHOP_FILES, TASK } from './fixture.ts';

const INVOICE = 'src/billing/invoice.ts';

async function callTool(files: Record<string, string>, name: string, inputs: object[]) {
  const testApp = await createTestApp({ files });
  return (await runToolCalls(testApp, [inputs.map((input) => createToolCall(name, input))])).results;
}

test('suggest ranks files, and the prompt and tools stay under 10 KB', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const { results } = await runToolCalls(testApp, [
    [createToolCall('suggest', { query: TASK }), createToolCall('suggest', { query: TASK, path: 'src/auth' })],
  ]);
  expect(results[0]).toMatch(/^src\/billing\/invoice.ts \(209 lines\)\n.+\n {2}see: Invoice.computeTotal 206-208/);
  expect(results[1]).not.toContain('invoice');
  const { body } = getLastRequest(testApp);
  expect(Buffer.byteLength(JSON.stringify([body.system, body.tools]))).toBeLessThan(10_000);
});

test('read takes path#Symbol in any language, and an existing path takes precedence', async () => {
  const files = {
    ...SHOP_FILES,
    'a.zig': 'fn one() void {\n}\nfn two() void {\n}\n',
    'notes#1': 'LITERAL\n',
    '.env': 'A=canary-7731\n',
  };
  const paths = [`${INVOICE}#computeTotal`, `${INVOICE}#computeTotl`, 'a.zig#two', 'notes#1', '.env#A'];
  const results = await callTool(
    files,
    'read',
    paths.map((path) => ({ path })),
  );
  expect(results[0]).toContain('lines="206-208">\n  computeTotal(): string {\n');
  expect(results[1]).toContain('has no symbol computeTotl');
  expect(results[2]).toContain('lines="3-4">\nfn two()');
  expect(results[3]).toContain('LITERAL');
  expect(results[4]).toContain('never sent');
});

test('read shows a skeleton or an outline, which does not permit a whole-file write', async () => {
  const testApp = await createTestApp({
    files: { ...SHOP_FILES, 'a.zig': `fn one() void {\n${'  run();\n'.repeat(9)}}\n` },
  });
  const { results } = await runToolCalls(testApp, [
    createToolCall('read', { path: INVOICE, view: 'skeleton' }),
    createToolCall('read', { path: INVOICE, view: 'outline' }),
    createToolCall('read', { path: 'a.zig', view: 'outline' }),
    createToolCall('write', { path: INVOICE, content: '' }),
  ]);
  expect(results[0]).toMatch(/view="skeleton".*An invoice.*addLine/s);
  expect(results[1]).toMatch(/view="outline".*addLine/s);
  expect(results[1]).not.toContain('An invoice');
  expect(results.join()).not.toContain('BODY-OF-ADD-LINE');
  expect(results[2]).toContain('1-11 function one');
  expect(testApp.repo.read(INVOICE)).toBe(SHOP_FILES[INVOICE]);
});

test('search shows each context line once', async () => {
  const results = await callTool({ 'a.txt': 'hit\n2\nhit\n4\n5\n6\nhit\n', 'b.txt': '1\nhit\n' }, 'search', [
    { pattern: 'hit', context: 1 },
  ]);
  expect(results[0]!.split('\n')).toEqual([
    'a.txt:1:hit',
    'a.txt-2-2',
    'a.txt:3:hit',
    'a.txt-4-4',
    '--',
    'a.txt-6-6',
    'a.txt:7:hit',
    '--',
    'b.txt-1-1',
    'b.txt:2:hit',
  ]);
});

test('search takes glob lists, exclusions and an ignored directory, and says when it searched no file', async () => {
  const names = ['a.ts', 'a.test.ts', 'ui/b.tsx', 'c.js', 'node_modules/pkg/lib/d.js', 'node_modules/pkg/.env'];
  const files = { ...Object.fromEntries(names.map((name) => [name, 'hit\n'])), '.gitignore': 'node_modules/\n' };
  const filters = [
    { glob: '!*.test.*' },
    { glob: '*.ts, *.tsx' },
    { glob: '*.{ts,tsx},!*.test.ts,!ui' },
    { path: 'node_modules/pkg' },
    { glob: '*.py' },
  ];
  const results = await callTool(
    files,
    'search',
    filters.map((filter) => ({ pattern: 'hit', ...filter })),
  );
  expect(results.map((text) => text.replaceAll(':1:hit', '').split('\n'))).toEqual([
    ['a.ts', 'c.js', 'ui/b.tsx'],
    ['a.test.ts', 'a.ts', 'ui/b.tsx'],
    ['a.ts'],
    ['node_modules/pkg/lib/d.js'],
    [expect.stringContaining('Nothing was searched. No files match the glob *.py.')],
  ]);
});
