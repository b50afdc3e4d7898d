import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createTestDirectory, createTestRepo } from '../../../../test/support/repo.ts';
import { loadTestWorkspaceContext } from '../../../../test/support/workspace-context.ts';
import { computeDigest } from '../../../util/digest.ts';
import { AGENT_RULES } from './agent-rules.ts';
import { resolveEffectiveInstructions, findNativeFiles, type InstructionOptions } from './effective.ts';

const now = Date.parse(AGENT_RULES.codex.facts.checked_on!);
const buildReport = async (root: string, options: InstructionOptions = {}) =>
  resolveEffectiveInstructions(await loadTestWorkspaceContext(root), { now, ...options });

/** Returns the load status of each file for `agent`, excluding the files that it ignores. */
async function getAgentLoads(root: string, agent: string, options: InstructionOptions = {}) {
  const cells = (await buildReport(root, { agent, ...options })).files.map(
    (file) => [file.path, Object.values(file.loads)[0]!] as const,
  );
  const relevantCells = cells.filter(([, cell]) => cell.status !== 'ignored');
  return Object.fromEntries(relevantCells.map(([path, cell]) => [path, [cell.status, cell.code].join(' ').trim()]));
}

test('each agent loads its own root file, and differing files are reported as a conflict', async () => {
  const { root } = createTestRepo({ 'AGENTS.md': 'Canary a', 'CLAUDE.md': 'Canary c', 'GEMINI.md': 'Canary g' });
  const result = await buildReport(root);
  expect(Object.fromEntries(result.agents.map(({ agent, order }) => [agent, order.join()]))).toEqual({
    builtin: 'AGENTS.md',
    codex: 'AGENTS.md',
    claude: 'CLAUDE.md',
    gemini: 'GEMINI.md',
    opencode: 'AGENTS.md',
    cursor: 'AGENTS.md',
    copilot: 'AGENTS.md,CLAUDE.md,GEMINI.md',
  });
  expect(result.conflicts.at(-1)).toMatchObject({ code: 'diverged', paths: ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'] });
  expect(JSON.stringify(result)).not.toContain('Canary');
});

test('symlinks to one file are not a conflict, and a nested rule has a status for each agent', async () => {
  const { root, path } = createTestRepo({ 'AGENTS.md': 'Root', 'db/AGENTS.md': 'Database' });
  for (const name of ['CLAUDE.md', 'GEMINI.md']) symlinkSync('AGENTS.md', path(name));
  const { files, conflicts } = await buildReport(root, { selectedPaths: ['db/q.sql'] });
  expect(files[1]).toMatchObject({
    path: 'CLAUDE.md',
    link_to: 'AGENTS.md',
    loads: { builtin: { code: 'duplicate' } },
  });
  expect(files[3]?.loads).toMatchObject({
    builtin: { status: 'included', scope: 'db' },
    codex: { status: 'omitted', code: 'out_of_reach' },
    claude: { status: 'omitted', code: 'shadowed', related: 'CLAUDE.md' },
    gemini: { status: 'ignored' },
    opencode: { status: 'conditional' },
    cursor: { status: 'uncertain' },
    copilot: { status: 'conditional' },
  });
  expect(conflicts).toMatchObject([{ code: 'shadowed', agents: ['claude'], paths: ['db/AGENTS.md', 'CLAUDE.md'] }]);
  expect(await getAgentLoads(root, 'builtin')).toMatchObject({ 'db/AGENTS.md': 'conditional on_selection' });
});

test('Codex applies its size cap from the root down, and an empty override shadows its sibling', async () => {
  const { root } = createTestRepo({
    'AGENTS.md': 'x'.repeat(32_000),
    'a/AGENTS.override.md': '',
    'a/AGENTS.md': 'Hidden',
    'a/b/AGENTS.md': 'y'.repeat(1000),
    'a/b/c/AGENTS.md': 'Lost',
  });
  expect(await getAgentLoads(root, 'codex', { folder: 'a/b/c' })).toEqual({
    'AGENTS.md': 'included',
    'a/AGENTS.override.md': 'omitted empty',
    'a/AGENTS.md': 'omitted shadowed',
    'a/b/AGENTS.md': 'partial size_cap',
    'a/b/c/AGENTS.md': 'omitted size_cap',
  });
  const { agents, conflicts } = await buildReport(root, { agent: 'codex', folder: 'a/b' });
  expect(agents).toMatchObject([{ loaded_bytes: 32_768, counts: { included: 1, partial: 1, omitted: 3 } }]);
  expect(conflicts[1]?.message).toContain('bytes 769 to 1000 are lost');
});

test('outside git, Codex reads only its start directory', async () => {
  const { root } = createTestDirectory({ 'AGENTS.md': 'Root', 'a/AGENTS.md': 'A' });
  expect(await getAgentLoads(root, 'codex', { folder: 'a' })).toEqual({
    'AGENTS.md': 'omitted out_of_reach',
    'a/AGENTS.md': 'included',
  });
});

test('an ignored CLAUDE.local.md shadows AGENTS.md unless it imports it', async () => {
  const repo = createTestRepo({ 'AGENTS.md': 'Team', '.gitignore': 'CLAUDE.local.md' });
  expect(await getAgentLoads(repo.root, 'claude')).toEqual({ 'AGENTS.md': 'included' });
  repo.write({ 'CLAUDE.local.md': 'Mine' });
  expect(await getAgentLoads(repo.root, 'claude')).toEqual({
    'AGENTS.md': 'omitted shadowed',
    'CLAUDE.local.md': 'included',
  });
  repo.write({ 'CLAUDE.local.md': '@AGENTS.md\n@gone.md @~/mine.md and (@b.md)', 'b.md': 'B' });
  expect(await getAgentLoads(repo.root, 'claude')).toMatchObject({
    'AGENTS.md': 'included import',
    'gone.md': 'omitted missing',
    '~/mine.md': 'uncertain outside_workspace',
    'b.md': 'uncertain inexact_import',
  });
});

test('front matter determines when a file in a rule directory applies', async () => {
  const { root } = createTestRepo({
    '.claude/rules/a.md': 'Always',
    '.claude/rules/web/b.md': '---\npaths:\n  - "web/**"\n---\nB',
    '.cursor/rules/a.mdc': '---\nglobs: *.ts\nalwaysApply: true\n---\nA',
    '.cursor/rules/b.mdc': '---\r\ndescription:\r\nglobs: *.ts,*.js\r\nalwaysApply: false\r\n---\r\nB',
    '.cursor/rules/c.mdc': '---\ndescription: For tests\n---\nC',
    '.cursor/rules/d.mdc': 'D',
    '.cursor/rules/e.md': 'E',
    '.github/copilot-instructions.md': 'Always',
    '.github/instructions/py.instructions.md': '---\napplyTo: "**/*.py"\n---\nP',
  });
  expect(Object.values(await getAgentLoads(root, 'claude'))).toEqual(['included', 'conditional on_match']);
  expect(Object.values(await getAgentLoads(root, 'copilot'))).toEqual(['included', 'conditional on_match']);
  expect(Object.values(await getAgentLoads(root, 'cursor'))).toEqual([
    'included',
    'conditional on_match',
    'conditional on_choice',
    'conditional on_request',
    'omitted wrong_extension',
  ]);
});

test('opencode loads one file name, nearest first, and project settings add files', async () => {
  const { root } = createTestRepo({
    'AGENTS.md': 'Root',
    'a/CLAUDE.md': 'Loses',
    'a/b/AGENTS.md': 'Near',
    'docs/x.md': 'X',
    'opencode.jsonc': '{ // Ours\n "instructions": ["docs/*.md", "https://example.invalid/a.md",], }',
    'a/b/.gemini/settings.json': '{ "context": { "fileName": "AGENTS.md" } }',
  });
  const getLoadOrder = async (agent: string) => (await buildReport(root, { agent, folder: 'a/b' })).agents[0]?.order;
  expect(await getLoadOrder('opencode')).toEqual(['a/b/AGENTS.md', 'AGENTS.md', 'docs/x.md']);
  expect(await getLoadOrder('gemini')).toEqual(['AGENTS.md', 'a/b/AGENTS.md']);
});

test.each([
  [{ 'AGENTS.md': 'Rules' }, 'no_instructions', ['gemini']],
  [{ 'AGENTS.md': 'Rules', 'CLAUDE.md': 'AGENTS.md' }, 'flattened_link', ['builtin', 'claude', 'cursor', 'copilot']],
  [{ 'CLAUDE.md': 'Rules', '.claude/CLAUDE.md': 'Rules' }, 'loaded_twice', ['claude']],
  [{ 'GEMINI.md': '@.env', '.env': 'A=1' }, 'withheld', ['gemini']],
])('%j is a conflict', async (files, code, agents) => {
  expect((await buildReport(createTestRepo(files).root)).conflicts).toContainEqual(
    expect.objectContaining({ code, agents }),
  );
});

test('the digest depends on content, not on location or time', async () => {
  const [a, b] = [createTestRepo({ 'AGENTS.md': 'Rules' }), createTestRepo({ 'AGENTS.md': 'Rules' })];
  const { digest } = await buildReport(a.root);
  const later = await buildReport(b.root, { now: now * 2 });
  expect([later.digest, later.agents.map(({ facts }) => facts.stale)]).toEqual([
    digest,
    [false, ...Array(6).fill(true)],
  ]);
  b.write({ 'AGENTS.md': 'Ruled' });
  expect((await buildReport(b.root)).digest).not.toBe(digest);
});

test('rejects an unknown agent', async () => {
  await expect(buildReport(createTestDirectory().root, { agent: 'codx' })).rejects.toMatchObject({
    kind: 'usage',
    remedy: 'Did you mean codex?',
  });
});

describe('native files', () => {
  const resolveNativeFiles = async (files: Record<string, string | Uint8Array>, agent: string, options = {}) =>
    findNativeFiles(await loadTestWorkspaceContext(createTestDirectory(files).root), agent, { now, ...options });

  test('are the files that are certain to be loaded in full', async () => {
    expect(
      await resolveNativeFiles({ 'CLAUDE.md': '@a.md', 'a.md': 'A', 'AGENTS.md': 'B' }, 'claude-agent-acp'),
    ).toEqual({
      whole: { 'CLAUDE.md': computeDigest('@a.md'), 'a.md': computeDigest('A') },
      other: [],
    });
  });

  test.each([
    ['codex', { 'AGENTS.md': 'x'.repeat(32_769) }, /Cut by/],
    ['codex', { 'AGENTS.md': Buffer.from('\uFEFFRules', 'utf16le') }, /UTF-8/],
    ['codex', { 'AGENTS.md': 'Rules', '.codex/config.toml': 'project_doc_max_bytes = 0' }, /project_doc_max_bytes/],
    ['claude', { 'CLAUDE.md': 'Rules\n\n<!-- Aside -->' }, /comments/],
    ['claude', { 'AGENTS.md': 'Rules' }, /above the project/],
    ['opencode', { 'CLAUDE.md': 'Rules' }, /flag/],
    ['gemini', { 'GEMINI.md': 'Rules' }, /trust/],
  ])('fail closed for %s (%#)', async (agent, files, reason) => {
    expect(await resolveNativeFiles(files, agent)).toEqual({
      whole: {},
      other: [{ path: Object.keys(files)[0], reason: expect.stringMatching(reason) }],
    });
  });

  test('exclude imports that Claude may skip', async () => {
    const text = '@c.xyz\n\n<rules>\n@a.md\n</rules>\n\n    @b.md\n\n@d.md';
    const { whole, other } = await resolveNativeFiles(
      { 'CLAUDE.md': text, 'a.md': 'A', 'b.md': 'B', 'c.xyz': 'C', 'd.md': 'D' },
      'claude',
    );
    expect([Object.keys(whole), other.map(({ path }) => path)]).toEqual([
      ['CLAUDE.md', 'd.md'],
      ['c.xyz', 'a.md', 'b.md'],
    ]);
  });

  test('are included for Gemini once it is known to trust the directory', async () => {
    expect((await resolveNativeFiles({ 'GEMINI.md': 'Rules' }, 'gemini', { gateOpen: true })).whole).toEqual({
      'GEMINI.md': computeDigest('Rules'),
    });
  });

  test('stale loading rules apply only if they are confirmed', async () => {
    const files = { 'AGENTS.md': 'Rules' };
    expect((await resolveNativeFiles(files, 'codex', { now: now * 2 })).whole).toEqual({});
    expect((await resolveNativeFiles(files, 'codex', { now: now * 2, confirmed: true })).whole).toEqual({
      'AGENTS.md': computeDigest('Rules'),
    });
  });
});

test('Claude loads a rule at startup if its paths match everything or its header is invalid', async () => {
  const { root } = createTestRepo({
    '.claude/rules/a.md': '---\npaths: ["**"]\n---\nA',
    '.claude/rules/b.md': '---\npaths: ["web/**"\nother: [\n---\nB',
    '.claude/rules/c.md': '---\npaths: ["**/*.ts"]\n---\nC',
  });
  expect(Object.values(await getAgentLoads(root, 'claude'))).toEqual([
    'included markup_dropped',
    'included markup_dropped',
    'conditional on_match',
  ]);
});

test('AGENTS.md beside CLAUDE.md gets one remedy, which replaces no file and resolves the conflicts', async () => {
  const repo = createTestRepo({ 'AGENTS.md': 'Shared', 'CLAUDE.md': 'For Claude', 'GEMINI.md': '@AGENTS.md' });
  const { conflicts } = await buildReport(repo.root);
  expect(conflicts.map(({ code }) => code)).toEqual(['shadowed', 'diverged']);
  expect(new Set(conflicts.map(({ remedy }) => remedy))).toEqual(
    new Set(['Keep the shared rules in AGENTS.md, and start the others with @AGENTS.md.']),
  );
  repo.write({ 'CLAUDE.md': '@AGENTS.md\nFor Claude' });
  expect((await buildReport(repo.root)).conflicts).toEqual([]);
});
