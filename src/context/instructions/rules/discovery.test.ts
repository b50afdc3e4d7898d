import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createTestDirectory, createTestRepo, createTempDirectory } from '../../../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../../../test/support/workspace-context.ts';
import { findRules } from './discovery.ts';

/** Returns each rule as `path`, `path = alias` or `path (omission)`. */
async function listRules(root: string, selected: string[] = []) {
  const rules = await findRules(await loadTestWorkspaceContext(root), selected);
  return rules.map(
    ({ path, aliases, omission }) => [path, ...aliases].join(' = ') + (omission ? ` (${omission.code})` : ''),
  );
}

const NESTED = {
  'AGENTS.md': 'Root',
  'CLAUDE.md': 'Other',
  '.waybill/rules/b.md': 'B',
  '.waybill/rules/a.md': 'A',
  'db/AGENTS.md': '\n',
  'db/CLAUDE.md': 'Database',
  'db/x/GEMINI.md': 'Deep',
  'web/AGENTS.md': 'Web',
};

test('loads one rule file per ancestor directory of the selection, parents first', async () => {
  expect(await listRules(createTestDirectory(NESTED).root, ['db/x/q.sql', 'a.ts'])).toEqual([
    'AGENTS.md',
    '.waybill/rules/a.md',
    '.waybill/rules/b.md',
    'db/CLAUDE.md',
    'db/x/GEMINI.md',
  ]);
});

test.each([
  ['root', 3],
  ['none', 0],
])('rules = "%s" narrows the search', async (rules, count) => {
  const { root } = createTestDirectory({ ...NESTED, '.waybill/project.toml': `context.rules = "${rules}"` });
  expect(await listRules(root, ['web/a.ts'])).toHaveLength(count);
});

test('symlinks, copies and an import-only file are aliases of one rule', async () => {
  const { root, path } = createTestDirectory({
    'AGENTS.md': 'A\nB\n',
    'GEMINI.md': '@AGENTS.md\n',
    'db/AGENTS.md': '\uFEFFA\r\nB',
  });
  symlinkSync('AGENTS.md', path('CLAUDE.md'));
  expect(await listRules(root, ['db/q.sql'])).toEqual(['AGENTS.md = CLAUDE.md = GEMINI.md = db/AGENTS.md']);
});

test('a worktree inside the checkout has only its own rules', async () => {
  const repo = createTestRepo({ 'AGENTS.md': 'Main' });
  repo.git('worktree', 'add', '-q', '.wt/a');
  repo.write({ '.wt/AGENTS.md': 'Between', '.wt/a/CLAUDE.md': 'Tree @../../AGENTS.md' });
  repo.remove('.wt/a/AGENTS.md');
  expect(await listRules(repo.path('.wt/a'))).toEqual(['CLAUDE.md', '../../AGENTS.md (outside_workspace)']);
});

test('reports a symlink that git checked out as text, and loads its target', async () => {
  const repo = createTestRepo({ 'docs/rules.md': 'Rules' });
  for (const name of ['AGENTS.md', 'CLAUDE.md']) symlinkSync('docs/rules.md', repo.path(name));
  repo.commit();
  const clone = createTempDirectory();
  repo.git('clone', '-q', '-c', 'core.symlinks=false', '.', clone);
  expect(await listRules(repo.root)).toEqual(['docs/rules.md = AGENTS.md = CLAUDE.md']);
  expect(await listRules(clone)).toEqual(['AGENTS.md (unsupported)', 'docs/rules.md', 'CLAUDE.md (unsupported)']);
  expect((await findRules(await loadTestWorkspaceContext(clone), []))[0]?.omission?.remedy).toContain('core.symlinks');
});

test('omits symlinks that are broken or point outside the workspace', async () => {
  const outside = createTestDirectory({ 'private-name.md': 'Outside' });
  const { root, path } = createTestDirectory({ 'GEMINI.md': 'Mine', '.waybill/project.toml': '' });
  symlinkSync('gone.md', path('AGENTS.md'));
  symlinkSync(outside.path('private-name.md'), path('CLAUDE.md'));
  symlinkSync(outside.root, path('.waybill/rules'));
  expect(await listRules(root)).toEqual([
    'AGENTS.md (missing)',
    'CLAUDE.md (outside_workspace)',
    'GEMINI.md',
    '.waybill/rules (outside_workspace)',
  ]);
});

describe('imports', () => {
  const FILES = { 'style.md': 'Style', 'docs/my notes.md': 'Notes', README: 'Read me' };

  test.each([
    ['Follow @style.md, then @gone.md.', ['style.md', 'gone.md (missing)']],
    ['(@./style.md#tabs) and **@README**', ['style.md', 'README']],
    ['@docs\\my\\ notes.md @docs/gone.ts', ['docs/my notes.md', 'docs/gone.ts (missing)']],
    ['@~/mine.md @/notes/a.md', ['~/mine.md (outside_workspace)', '/notes/a.md (outside_workspace)']],
    ['Mail me@style.md or @alice. Use @types/node, @solana/web3.js, @/lib, @docs and @pytest.mark.slow.', []],
    ['` @style.md` and `` a ` @style.md `` <!--\n@style.md\n-->', []],
    ['````\n```\n@style.md\n````\n- a\n  ~~~md\n  @style.md\n  ~~~\n@README', ['README']],
    ['A lone ` mark.\r\n\r\n@style.md\r\n\r\nAnother `.', ['style.md']],
  ])('%j', async (text, imported) => {
    expect(await listRules(createTestDirectory({ ...FILES, 'AGENTS.md': text }).root)).toEqual([
      'AGENTS.md',
      ...imported,
    ]);
  });

  test('stops at a cycle, and reports the first file beyond the depth limit', async () => {
    const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`${n}.md`, `@AGENTS.md @${n + 1}.md`]));
    expect(await listRules(createTestDirectory({ ...chain, 'AGENTS.md': '@1.md' }).root)).toEqual([
      'AGENTS.md',
      '1.md',
      '2.md',
      '3.md',
      '4.md',
      '5.md',
      '6.md (unsupported)',
    ]);
  });

  test('reports the mentions beyond the limit as one omission', async () => {
    const text = Array.from({ length: 5000 }, (_, index) => `@user${index}`).join(' ');
    expect(await listRules(createTestDirectory({ 'AGENTS.md': text }).root)).toEqual([
      'AGENTS.md',
      'AGENTS.md#@user1000 (too_large)',
    ]);
  });

  test('identical files in two directories each import their own sibling', async () => {
    const { root } = createTestDirectory({
      'a/AGENTS.md': '@x.md',
      'a/x.md': 'A',
      'b/AGENTS.md': '@x.md',
      'b/x.md': 'B',
    });
    expect(await listRules(root, ['a/1', 'b/1'])).toEqual(['a/AGENTS.md = b/AGENTS.md', 'a/x.md', 'b/x.md']);
  });

  test('does not follow or report the imports of a withheld file', async () => {
    const { root, path } = createTestDirectory({
      'AGENTS.md': '@.env @private/a.md @link.md',
      '.env': '@canary.md',
      'private/a.md': '@canary.md',
      '.waybill/project.toml': 'context.never_send = ["private/"]',
    });
    symlinkSync('private/a.md', path('link.md'));
    expect(await listRules(root)).toEqual([
      'AGENTS.md',
      '.env (never_send)',
      'private/a.md (never_send)',
      'link.md (never_send)',
    ]);
  });

  test('are found in a file that is not UTF-8', async () => {
    const { root } = createTestDirectory({ ...FILES, 'AGENTS.md': Buffer.from('\uFEFFSee @style.md', 'utf16le') });
    expect(await listRules(root)).toEqual(['AGENTS.md', 'style.md']);
  });
});
