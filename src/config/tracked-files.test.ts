import { existsSync, symlinkSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { loadProjectSettings } from './project.ts';
import { trackPaths, untrackPaths } from './tracked-files.ts';

const PROJECT_FILE = '.waybill/project.toml';

async function applyEdit(toml: string, edit: (root: string) => Promise<void>) {
  const directory = createTestDirectory({ [PROJECT_FILE]: toml });
  await edit(directory.root);
  return directory.read(PROJECT_FILE);
}

test('creates the file, with plain strings for default flags', async () => {
  const { root, read } = createTestDirectory();
  await trackPaths(root, ['a.ts', './a.ts'], {});
  await trackPaths(root, ['b.ts'], { force_full: true });
  expect(read(PROJECT_FILE)).toBe('tracked_files = [\n  "a.ts",\n  { path = "b.ts", force_full = true },\n]\n');
  await trackPaths(root, ['b.ts'], { force_full: false });
  expect(read(PROJECT_FILE)).toBe('tracked_files = [\n  "a.ts",\n  "b.ts",\n]\n');
});

test('preserves comments, quotes, indentation, the BOM and line endings', async () => {
  const buildWindowsText = (...lines: string[]) => `\uFEFF${lines.join('\r\n')}`;
  const before = buildWindowsText(
    '# 😀',
    'tracked_files = [',
    '\t# Core',
    '\t"a",',
    "\t'.\\b' # Why",
    ']',
    'verify="x"',
  );
  const after = await applyEdit(before, async (root) => {
    await untrackPaths(root, ['a']);
    await trackPaths(root, ['b', 'c'], { auto_aggregate: false });
  });
  const entries = ["\t{ path = '.\\b', auto_aggregate = false }, # Why", '\t{ path = "c", auto_aggregate = false },'];
  expect(after).toBe(buildWindowsText('# 😀', 'tracked_files = [', '\t# Core', ...entries, ']', 'verify="x"'));
});

test('keeps a single-line array on one line', async () => {
  const after = await applyEdit('tracked_files = ["a", "b", "c", "d"] # All', async (root) => {
    await untrackPaths(root, ['a', 'c', 'd']);
    await trackPaths(root, ['e'], {});
  });
  expect(after).toBe('tracked_files = ["b", "e"] # All');
});

test('edits [[tracked_files]] tables', async () => {
  const before = '# Head\n[[tracked_files]]\npath = "a"\n\n[[tracked_files]]\npath = "b" # B\n\n# Next\n[context]\n';
  const after = await applyEdit(before, async (root) => {
    await untrackPaths(root, ['a']);
    await trackPaths(root, ['b', 'c'], { force_full: true });
  });
  expect(after).toBe(
    '# Head\n[[tracked_files]]\npath = "b" # B\nforce_full = true\n\n[[tracked_files]]\npath = "c"\nforce_full = true\n\n# Next\n[context]\n',
  );
});

test('appends an entry for a file matched by a glob, inheriting the unspecified flag', async () => {
  const glob = '{ path = "src/**", force_full = true }';
  const after = await applyEdit(`tracked_files = ["src/a", ${glob}]`, (root) =>
    trackPaths(root, ['src/a'], { auto_aggregate: false }),
  );
  expect(after).toBe(
    `tracked_files = ["src/a", ${glob}, { path = "src/a", auto_aggregate = false, force_full = true }]`,
  );
});

test('a broader path inherits no flags from a narrower glob', async () => {
  const { root, read } = createTestDirectory({
    [PROJECT_FILE]: 'tracked_files = [{ path = "a/*", force_full = true }]',
    'a/b/c': '',
  });
  await trackPaths(root, ['a/b', 'a/**'], {});
  expect(read(PROJECT_FILE)).toBe('tracked_files = ["a/b", "a/**", { path = "a/*", force_full = true }]');
});

test('untracking a path with no entry throws an explanatory error and changes nothing', async () => {
  const { root, read } = createTestDirectory({ [PROJECT_FILE]: 'tracked_files = ["src", "notes.md"]' });
  await expect(untrackPaths(root, ['notes.md', 'src/a.ts'])).rejects.toThrow('tracked through src');
  await expect(untrackPaths(root, ['note.md'])).rejects.toMatchObject({ remedy: 'Did you mean notes.md?' });
  expect(read(PROJECT_FILE)).toBe('tracked_files = ["src", "notes.md"]');
});

test('rejects an invalid file, a path outside the project and a symlink to outside the project', async () => {
  const broken = createTestDirectory({ [PROJECT_FILE]: 'tracked_files = [' });
  await expect(trackPaths(broken.root, ['a'], {})).rejects.toMatchObject({ code: 'bad_config' });
  expect(broken.read(PROJECT_FILE)).toBe('tracked_files = [');

  const [linked, outside] = [createTestDirectory(), createTestDirectory()];
  await expect(trackPaths(linked.root, ['../a'], {})).rejects.toThrow('inside the project');
  symlinkSync(outside.root, linked.path('.waybill'));
  await expect(trackPaths(linked.root, ['a'], {})).rejects.toMatchObject({ code: 'outside_workspace' });
  expect(existsSync(outside.path('project.toml'))).toBe(false);
});

test('applies all concurrent edits', async () => {
  const { root, workspace } = createTestDirectory();
  await Promise.all(['a', 'b', 'c'].map((path) => trackPaths(root, [path], {})));
  expect((await loadProjectSettings(workspace)).tracked_files.map(({ path }) => path).sort()).toEqual(['a', 'b', 'c']);
});

const LAYOUTS = [
  '# keep',
  '#:schema x\n# keep\n[context]\ntier = "full"',
  'verify = """\nx\n""" # keep\n[context]',
  'tracked_files = [] # keep',
  'tracked_files = [ # keep\n]',
  'tracked_files = [ "a" , {path="b"},"😀" ] # keep',
  'tracked_files = ["a", "b",] # keep',
  '"tracked_files" = ["a",\n  # keep\n  "b", "😀"]',
  'tracked_files = [\n  "a"\n  # keep\n  , "b"\n  , "😀"\n]',
  'tracked_files = [\n  { path = "a", force_full = true }, "b",\n  # keep\n  "a"\n]\n',
  'tracked_files = [\n# keep\n{\n path = "a"\n},\n]',
  '# keep\n[[tracked_files]]\npath = "a"\n[context]\n[[tracked_files]]\n  force_full = true\n  path = "b"',
];

test('arbitrary edits to any layout produce the expected entries and preserve comments', async () => {
  const directory = createTestDirectory();
  const flags = fc.record({ auto_aggregate: fc.boolean(), force_full: fc.boolean() }, { requiredKeys: [] });
  const edit = fc.tuple(fc.subarray(['a', 'b', '😀', 'c "d" #e'], { minLength: 1 }), fc.option(flags, { freq: 2 }));
  const loadEntries = async () =>
    new Map((await loadProjectSettings(directory.workspace)).tracked_files.map((entry) => [entry.path, entry]));
  await fc.assert(
    fc.property(
      fc.constantFrom(...LAYOUTS),
      fc.boolean(),
      fc.array(edit, { maxLength: 4 }),
      async (layout, crlf, edits) => {
        directory.write({ [PROJECT_FILE]: crlf ? `\uFEFF${layout}\n`.replaceAll('\n', '\r\n') : layout });
        const expectedEntries = await loadEntries();
        for (const [paths, requestedFlags] of edits) {
          if (requestedFlags) await trackPaths(directory.root, paths, requestedFlags);
          else
            await untrackPaths(
              directory.root,
              paths.filter((path) => expectedEntries.delete(path)),
            );
          for (const path of requestedFlags ? paths : []) {
            expectedEntries.set(path, {
              path,
              auto_aggregate: true,
              force_full: false,
              ...expectedEntries.get(path),
              ...requestedFlags,
            });
          }
        }
        expect(await loadEntries()).toEqual(expectedEntries);
        expect(directory.read(PROJECT_FILE)).toContain('# keep');
        expect(directory.read(PROJECT_FILE)).not.toMatch(crlf ? /^[^\uFEFF]|(?<!\r)\n/ : /\r|\uFEFF/);
      },
    ),
    { numRuns: Number(process.env.WAYBILL_TEST_RUNS ?? 150) },
  );
});
