import { symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTestDirectory, createTempDirectory } from '../../../test/support/repo.ts';
import { WaybillError } from '../../contracts/errors.ts';
import { findMentions } from './mentions.ts';
import { formatSelector, parseSelector, createSelectorMatcher } from './selectors.ts';

const FILE_PATHS = [
  'src/a.ts',
  'test/b.ts',
  'notes/q3 road map.md',
  'app/(shop)/[sku]/page.tsx',
  'app/(shop)/s/page.tsx',
  'run 4\u202fAM.txt',
  'odd:1-2',
  'c#/x.cs',
];

function createProject() {
  const fixture = createTestDirectory(Object.fromEntries(FILE_PATHS.map((name) => [name, 'x\n'])));
  const parse = (input: string, directory = '.', lenient = false) =>
    parseSelector(fixture.workspace, directory, input, { lenient });
  const listMentions = async (draft: string) => (await findMentions(fixture.workspace, '.', draft)).map(formatSelector);
  return { ...fixture, parse, mentions: listMentions };
}

test.each([
  ['./src/a.ts', '.', { type: 'file', path: 'src/a.ts' }],
  ['src\\a.ts', '.', { type: 'file', path: 'src/a.ts' }],
  ['../src/', 'test', { type: 'folder', path: 'src' }],
  ['..', 'test', { type: 'folder', path: '.' }],
  ['*.ts', 'src', { type: 'glob', pattern: 'src/*.ts' }],
  ['src/a.ts:10-40', '.', { type: 'range', path: 'src/a.ts', from: 10, to: 40 }],
  ['src/a.ts#L3-L4', '.', { type: 'range', path: 'src/a.ts', from: 3, to: 4 }],
  ['a.ts:7', 'src', { type: 'range', path: 'src/a.ts', from: 7, to: 7 }],
  ['src/a.ts#Cart.#total', '.', { type: 'symbol', path: 'src/a.ts', symbol: 'Cart.#total' }],
  ['c#/x.cs#Main', '.', { type: 'symbol', path: 'c#/x.cs', symbol: 'Main' }],
  ['odd:1-2', '.', { type: 'file', path: 'odd:1-2' }],
  ['app/(shop)/[sku]/page.tsx', '.', { type: 'file', path: 'app/(shop)/[sku]/page.tsx' }],
])('parses %s relative to %s', async (input, directory, expected) => {
  expect(await createProject().parse(input, directory)).toEqual(expected);
});

test('a name with spaces resolves to the same file whether plain, quoted or escaped', async () => {
  const { parse, path, mentions: listMentions } = createProject();
  const name = 'notes/q3 road map.md';
  for (const input of [name, `"${name}"`, `'${path(name)}' `, name.replaceAll(' ', '\\ ')]) {
    expect(await parse(input)).toEqual({ type: 'file', path: name });
  }
  expect(await listMentions(`See @"${name}" and @notes/q3\\ road\\ map.md.`)).toEqual([name]);
});

test('brackets are literal in an existing directory of a glob, and in the path of a deleted file', async () => {
  const { parse, remove } = createProject();
  expect(FILE_PATHS.filter(createSelectorMatcher(await parse('app/(shop)/[sku]/*.tsx')))).toEqual([
    'app/(shop)/[sku]/page.tsx',
  ]);
  remove('app/(shop)/[sku]');
  expect(FILE_PATHS.filter(createSelectorMatcher(await parse('app/(shop)/[sku]/page.tsx', '.', true)))).toEqual([
    'app/(shop)/[sku]/page.tsx',
  ]);
});

test.each([
  [
    'run 4 AM.txt',
    'missing',
    'Did you mean run 4\u202fAM.txt? That name has U+202F. You can type it as "run 4?AM.txt".',
  ],
  ['scr/a.ts:1-2', 'missing', 'Did you mean src/a.ts?'],
  ['page.tsx', 'missing', 'Did you mean app/(shop)/[sku]/page.tsx?'],
  ['src/*.py', 'missing', expect.any(String)],
  ['../elsewhere', 'outside_workspace', expect.any(String)],
  ['out', 'outside_workspace', expect.any(String)],
  ['src/a.ts:9-2', 'bad_selector', expect.any(String)],
  ['*a*/*a*/*a*/b', 'glob_too_complex', expect.any(String)],
  ['**/test/**/*.{spec,test}.*', 'missing', expect.any(String)],
  [' ', 'bad_selector', expect.any(String)],
  [`${'*a'.repeat(20)}b`, 'glob_too_complex', expect.any(String)],
  [`${'**/a/'.repeat(20)}b`, 'glob_too_complex', expect.any(String)],
  [`${'{a,a}'.repeat(40)}b`, 'glob_too_complex', expect.any(String)],
])('rejects %s with %s', async (input, code, remedy) => {
  const { parse, path } = createProject();
  symlinkSync(createTempDirectory(), path('out'));
  await expect(parse(input)).rejects.toMatchObject({ kind: 'usage', code, remedy });
});

test('a path through a symlink to the project resolves inside it', async () => {
  const { parse, root } = createProject();
  const symlinkPath = `${createTempDirectory()}/door`;
  symlinkSync(root, symlinkPath);
  expect(await parse(`${symlinkPath}/src/a.ts`)).toEqual({ type: 'file', path: 'src/a.ts' });
});

test.each([
  ['Fix @src/a.ts, then (@test/b.ts:1-9).', ['src/a.ts', 'test/b.ts:1-9']],
  ["What is @src/a.ts#Cart.total? And @src/a.ts's size?", ['src/a.ts#Cart.total', 'src/a.ts']],
  ['Read @test/.', ['test']],
  ['me@src/a.ts @nothing.ts @../x @. @/', []],
  ['@test\ndef f(): pass', []],
  ['`@src/a.ts` and `` x @src/a.ts ``\n```\n@src/a.ts\n```\n@test/b.ts', ['test/b.ts']],
])('mentions in %j', async (draft, expected) => {
  expect(await createProject().mentions(draft)).toEqual(expected);
});

const fragments = fc.constantFrom(
  ...FILE_PATHS,
  ...'/ \\ .. . * ** ? [ ] { } , ( ) ! + | ^ $ : # - 1 0 " \' ` @ a'.split(' '),
  ' ',
  '\n',
  '\0',
);
const anyText = fc.oneof(
  fc.array(fragments, { maxLength: 9 }).map((parts) => parts.join('')),
  fc.string({ unit: 'binary' }),
);

test('any input yields a usage error or a valid selector inside the project', async () => {
  const { parse } = createProject();
  await fc.assert(
    fc.property(anyText, fc.boolean(), async (input, lenient) => {
      const result = await parse(input, 'src', lenient).catch((error) => error);
      if (result instanceof Error) return void expect(result).toBeInstanceOf(WaybillError);
      const path = result.type === 'glob' ? result.pattern : result.path;
      expect(path).not.toMatch(/^\/|^\.\.(\/|$)|^$/);
      expect(createSelectorMatcher(result)('src/a.ts')).toBeTypeOf('boolean');
    }),
    { numRuns: 1500 },
  );
});

test('every mention found in a draft exists', async () => {
  const { workspace } = createProject();
  await fc.assert(
    fc.property(anyText, anyText, async (before, after) => {
      for (const selector of await findMentions(workspace, '.', `${before} @${after}`)) {
        const { path } = selector as { path: string };
        expect(path === '.' || FILE_PATHS.some((name) => `${name}/`.startsWith(`${path}/`))).toBe(true);
      }
    }),
    { numRuns: 1000 },
  );
});

test('handles a huge draft of @ characters and delimiters', async () => {
  const draft = ['@', ' @"', 'a`', ' @a', '\n ', '@.'].map((unit) => unit.repeat(100_000)).join('\n');
  expect(await createProject().mentions(`${draft}\n@src/a.ts`)).toEqual(['src/a.ts']);
});
