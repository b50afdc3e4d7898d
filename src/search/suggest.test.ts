import { globSync, linkSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createGithubToken } from '../../test/support/credentials.ts';
import { createTempDirectory, createTestDirectory, createTestRepo } from '../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../test/support/workspace-context.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import { openDatabase } from '../store/sqlite.ts';
import { getIndexPath } from './index/location.ts';
import { rankWithoutWaiting, rankWorkspaceFiles } from './suggest.ts';

const FILES = {
  'shop/billing/invoice.py':
    'class Invoice:\n    def add_line(self, item):\n        pass\n\n    def compute_total(self):\n        return sum(self.lines)\n',
  'shop/billing/tax.py': 'def round_tax(amount):\n    raise ValueError("rate must not exceed one hundred percent")\n',
  'shop/auth/session.py': 'def expire_session(cookie):\n    cookie.clear()\n',
  'shop/auth/utils.py': 'def first(values):\n    return values[0]\n',
  'shop/billing/utils.py': 'def last(values):\n    return values[-1]\n',
  'shop/i18n.py': '# 用户登录失败时显示消息\ndef show():\n    pass\n',
  'tests/test_invoice.py':
    'from shop.billing.invoice import Invoice\n\ndef test_invoice_total():\n    assert Invoice().compute_total() == 0\n',
  'docs/install.md': '# Installation\nInstall the shop with pip.\n',
};

const rankFiles = async (scope: WorkspaceContext, query: string) =>
  (await rankWorkspaceFiles(scope, query, { limit: 20 })).files;
const rankPaths = async (scope: WorkspaceContext, query: string) =>
  (await rankFiles(scope, query)).map(({ path }) => path);

test.each([
  ['the invoice total is wrong', 'shop/billing/invoice.py'],
  ['expireSession', 'shop/auth/session.py'],
  ['authentication sessions', 'shop/auth/session.py'],
  ['I get "rate must not exceed one hundred percent"', 'shop/billing/tax.py'],
  [
    'Crash\nTraceback (most recent call last):\n  File "/srv/shop/auth/session.py", line 2, in f\n  File "C:\\srv\\shop\\billing\\utils.py", line 2, in last\nIndexError',
    'shop/billing/utils.py',
  ],
  ['simplify auth/utils.py', 'shop/auth/utils.py'],
  ['add tests for the invoice total', 'tests/test_invoice.py'],
  ['update the installation docs', 'docs/install.md'],
  ['登录失败', 'shop/i18n.py'],
])('without git, the best file for %j is %s', async (query, expected) => {
  const scope = await loadTestWorkspaceContext(createTestDirectory(FILES).root);
  expect((await rankPaths(scope, query))[0]).toBe(expected);
});

test('a suggestion has its reasons and matching declarations', async () => {
  const scope = await loadTestWorkspaceContext(createTestRepo(FILES).root);
  const [best] = await rankFiles(scope, 'Invoice.compute_total ignores discounts');
  expect(best).toMatchObject({ path: 'shop/billing/invoice.py', line_count: 6 });
  expect(best!.reasons.join()).toContain('declares');
  expect(best!.symbols[0]).toEqual({ name: 'Invoice.compute_total', kind: 'function', lines: [5, 6] });
});

test('a commit subject decides between files with the same text, also after the index was built', async () => {
  const repo = createTestRepo({ 'a.py': 'retry = 1\n', 'b.py': 'retry = 1\n' });
  const scope = await loadTestWorkspaceContext(repo.root);
  expect(await rankPaths(scope, 'retry webhook delivery')).toEqual(['a.py', 'b.py']);
  repo.write({ 'b.py': 'retry = 2\n' });
  repo.git('commit', '-qam', 'Fix webhook delivery');
  expect(await rankPaths(scope, 'retry webhook delivery')).toEqual(['b.py', 'a.py']);
});

test('withheld, generated, ignored and linked files are neither named nor stored', async () => {
  const token = createGithubToken();
  const repo = createTestRepo({
    'src/ok.ts': 'export const zebra = 1;\n',
    '.env': 'ZEBRA=canaryenv\n',
    'customers/list.ts': 'export const zebra = "canarycustomer";\n',
    'src/token.ts': `export const zebra = '${token}'; // canarytoken\n`,
    'yarn.lock': 'zebra canarylock\n',
    'src/api.ts': 'export const zebra = "canarygenerated";\n',
    '.gitattributes': 'src/api.ts linguist-generated\n',
    '.gitignore': 'build/\n',
    'build/out.js': 'zebra canarybuild\n',
    '.waybill/project.toml': '[context]\nnever_send = ["customers/**"]\n',
  });
  symlinkSync(createTestDirectory({ 'x.ts': 'zebra canaryoutside\n' }).path('x.ts'), repo.path('src/outside.ts'));
  symlinkSync('../.env', repo.path('src/symlink.ts'));
  linkSync(repo.path('.env'), repo.path('src/hard-link.ts'));
  const scope = await loadTestWorkspaceContext(repo.root);
  expect(await rankPaths(scope, 'zebra')).toEqual(['src/ok.ts']);
  expect(readFileSync(getIndexPath(scope), 'latin1')).not.toMatch(/canary|customers\/list/);
});

test('a file leaves the index when it becomes withheld or generated', async () => {
  const repo = createTestRepo({ 'a.ts': 'zebra\n', 'b.ts': 'zebra canaryword\n', 'c.ts': 'zebra\n' });
  const scope = await loadTestWorkspaceContext(repo.root);
  expect(await rankPaths(scope, 'zebra')).toHaveLength(3);
  repo.write({ '.gitattributes': 'c.ts linguist-generated\n' });
  expect(await rankPaths(scope, 'zebra')).toEqual(['a.ts', 'b.ts']);
  repo.write({ '.waybill/project.toml': '[context]\nnever_send = ["b.ts"]\n' });
  expect(
    await rankPaths({ ...(await loadTestWorkspaceContext(repo.root)), cacheDir: scope.cacheDir }, 'zebra'),
  ).toEqual(['a.ts']);
  for (const path of globSync(join(scope.cacheDir, 'search/*/*')))
    expect(readFileSync(path, 'latin1')).not.toContain('canaryword');
});

test('follows edits of .gitignore, and a file in a directory that was empty', async () => {
  const repo = createTestRepo({ 'a.ts': 'zebra\n', 'b.ts': 'zebra\n', '.gitignore': 'b.ts\n' });
  mkdirSync(repo.path('empty'));
  const scope = await loadTestWorkspaceContext(repo.root);
  expect(await rankPaths(scope, 'zebra')).toEqual(['a.ts']);
  repo.write({ '.gitignore': '\n' });
  expect((await rankPaths(scope, 'zebra')).sort()).toEqual(['a.ts', 'b.ts']);
  repo.write({ 'empty/c.ts': 'zebra\n' });
  expect(await rankPaths(scope, 'zebra')).toContain('empty/c.ts');
});

test('an index that several workers built has every file once', async () => {
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`f${index}.ts`, 'zebra\n']));
  const scope = await loadTestWorkspaceContext(createTestDirectory(files).root);
  expect((await rankWorkspaceFiles(scope, 'zebra', { limit: 2000 })).files.map(({ path }) => path).sort()).toEqual(
    Object.keys(files).sort(),
  );
});

test('after any sequence of edits, the updated index ranks exactly as a new one', async () => {
  const words = fc.array(fc.constantFrom('alpha', 'beta', 'gammaDelta', 'def alpha():\n', '\n'), { maxLength: 8 });
  const edit = fc.tuple(fc.constantFrom(...'abcdefghijkl'), fc.option(words));
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 20, maxLength: 30 }), async (edits) => {
      const directory = createTestDirectory();
      const scope = await loadTestWorkspaceContext(directory.root);
      for (const [index, [name, content]] of edits.entries()) {
        const path = directory.path(`${name}.py`);
        if (content) {
          writeFileSync(path, content.join(' '));
          utimesSync(path, index, index);
        } else rmSync(path, { force: true });
        await rankFiles(scope, 'alpha');
      }
      const query = 'alpha beta gamma delta';
      expect(await rankFiles(scope, query)).toEqual(
        await rankFiles({ ...scope, cacheDir: createTempDirectory() }, query),
      );
    }),
    { numRuns: 8 },
  );
});

test('any text is a valid query', async () => {
  const scope = await loadTestWorkspaceContext(createTestDirectory(FILES).root);
  expect((await rankPaths(scope, '"invoice" AND (total* OR NEAR(x, 2)) -col:^{ \\ \0 \ud800'))[0]).toBe(
    'shop/billing/invoice.py',
  );
  for (const query of [
    '*',
    '"',
    'the',
    '__proto__ constructor',
    ...['a', 'a.', 'a/', ' ', '<!--', '1 ', '\n'].map((unit) => unit.repeat(500_000)),
  ])
    await rankFiles(scope, query);
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary' }), async (query) =>
      (await rankFiles(scope, query)).every(({ score }) => score > 0),
    ),
    { numRuns: 30 },
  );
});

test('finds the one failure in the middle of a 1 MB log', async () => {
  const scope = await loadTestWorkspaceContext(createTestDirectory(FILES).root);
  const noise = Array.from(
    { length: 10_000 },
    (_, index) => `2026-01-01 INFO worker handled job ${index.toString(36)} in ${index} ms\n`,
  ).join('');
  const log = `${noise}ERROR round_tax failed at shop/billing/tax.py:2\n${noise.replaceAll('job ', 'job x')}`;
  expect((await rankPaths(scope, log))[0]).toBe('shop/billing/tax.py');
});

test.each<[string, (path: string) => void]>([
  ['not a database', (path) => writeFileSync(path, 'garbage'.repeat(1000))],
  ['truncated', (path) => writeFileSync(path, readFileSync(path).subarray(0, 9000))],
  ['damaged inside a value', (path) => executeSql(path, "UPDATE segments SET header = x'0102030405060708'")],
  ['missing a table', (path) => executeSql(path, 'DROP TABLE files')],
])('an index that is %s is rebuilt', async (_, damageIndex) => {
  const scope = await loadTestWorkspaceContext(createTestDirectory(FILES).root);
  const expected = await rankFiles(scope, 'invoice');
  damageIndex(getIndexPath(scope));
  expect(await rankWorkspaceFiles(scope, 'invoice', { limit: 20 })).toEqual({ files: expected });
});

test('a locked index gives current results with a notice, and is not ready for a caller that cannot wait', async () => {
  const directory = createTestDirectory(FILES);
  const scope = await loadTestWorkspaceContext(directory.root);
  await rankFiles(scope, 'invoice');
  using otherConnection = openDatabase(getIndexPath(scope));
  otherConnection.exec('BEGIN EXCLUSIVE');
  directory.write({ 'zebra.py': 'zebra = 1\n' });
  expect(await rankWorkspaceFiles(scope, 'zebra', { limit: 5 })).toMatchObject({
    files: [{ path: 'zebra.py' }],
    notice: expect.stringContaining('locked'),
  });
  expect(await rankWithoutWaiting(scope, 'zebra', { limit: 5, updateInBackground: false })).toBeNull();
});

test("a new worktree uses its checkout's index, but names only its own files and lines", async () => {
  const repo = createTestRepo({ 'a.py': 'def zebra():\n    pass\n' });
  const root = join(createTempDirectory(), 'worktree');
  repo.git('worktree', 'add', '-q', '--detach', root);
  repo.write({ 'a.py': '\n\ndef zebra():\n    pass\ndef zebra_draft():\n    pass\n', 'zebra.py': 'zebra = 1\n' });
  const checkout = await loadTestWorkspaceContext(repo.root);
  await rankFiles(checkout, 'zebra');
  const worktree: WorkspaceContext = { ...checkout, workspace: { origin: repo.root, root, kind: 'worktree' } };
  const expected = [{ path: 'a.py', symbols: [{ name: 'zebra', lines: [1, 2] }] }];
  expect(await rankWithoutWaiting(worktree, 'zebra', { limit: 5, updateInBackground: false })).toMatchObject({
    files: expected,
  });
  expect(await rankFiles(worktree, 'zebra')).toMatchObject(expected);
  expect(await rankPaths(checkout, 'zebra')).toHaveLength(2);
});

function executeSql(path: string, sql: string) {
  using database = openDatabase(path);
  database.exec(sql);
}
