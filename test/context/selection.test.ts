// Tests which files are sent to the model, by inspecting the request that it received.
import { symlinkSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { generateLines } from '../support/frames.ts';
import { createTestDirectory } from '../support/repo.ts';
import { sendAndInspect } from './support.ts';

describe.each(['anthropic', 'openai-chat'] as const)('on %s', (protocol) => {
  test('with no pins, no file is sent', async () => {
    const { waybill, request } = await sendAndInspect(
      await createTestApp({ protocol, files: { 'a.txt': 'UNPINNED' } }),
    );
    expect(waybill.items.map(({ kind }) => kind)).toEqual(['map']);
    expect(request.raw).not.toContain('UNPINNED');
    expect(request.text).not.toMatch(/<(file|omitted)-/);
  });

  test('a pinned file is sent in full in the first request, and its sibling is not', async () => {
    const plan = generateLines('plan', 650);
    const testApp = await createTestApp({ protocol, files: { 'docs/plan.md': plan, 'docs/other.md': 'NEIGHBOUR' } });
    const { bodies, request, item } = await sendAndInspect(testApp, { pins: ['docs/plan.md'] });
    expect([bodies, testApp.model.requests.length]).toEqual([{ 'docs/plan.md': [plan] }, 1]);
    expect(request.system).not.toContain('plan_325');
    expect(item('docs/plan.md')).toMatchObject({ status: 'included', lines: [[1, 650]] });
  });

  test('large, missing and binary pins are reported as omissions, and a changed pin is sent with its current content', async () => {
    const files = { 'large.txt': 'LARGE\n'.repeat(400_000), 'gone.txt': 'x', 'log.txt': gzipSync('x'), 'a.txt': 'OLD' };
    const testApp = await createTestApp({ protocol, files });
    await addPins(testApp.app, { location: testApp.location }, Object.keys(files));
    const preview = await testApp.preview();
    testApp.repo.remove('gone.txt');
    testApp.repo.write({ 'a.txt': 'NEW' });

    const { bodies, outcomes, notice, waybill } = await sendAndInspect(testApp);
    expect(bodies).toEqual({ 'a.txt': ['NEW'] });
    expect(outcomes).toEqual({ 'a.txt': 'full', 'gone.txt': 'missing', 'large.txt': 'too_large', 'log.txt': 'binary' });
    expect(notice).toBe('Selected but not sent:\nmissing: "gone.txt"\ntoo_large: "large.txt"\nbinary: "log.txt"');
    expect(waybill.digest).not.toBe(preview.waybill.digest);
  });

  test("a worktree gets its own files and rules, and never the checkout's", async () => {
    const testApp = await createTestApp({ protocol, files: { 'v.txt': 'TREE', 'AGENTS.md': 'TREE RULE' } });
    testApp.repo.write({ 'v.txt': 'MAIN', 'only.txt': 'MAIN ONLY', 'AGENTS.md': 'MAIN RULE' });
    await addPins(testApp.app, { location: testApp.location }, [testApp.repo.path('v.txt'), 'only.txt']);
    const { bodies, outcomes, request } = await sendAndInspect(testApp, { worktree: true });
    expect(bodies).toEqual({ 'v.txt': ['TREE'] });
    expect(outcomes).toEqual({ 'AGENTS.md': 'full', 'only.txt': 'missing', 'v.txt': 'full' });
    expect(request.raw).not.toContain('MAIN');
    expect(request.raw).not.toContain(testApp.repo.root);
  });

  test('a symlink loop, a dangling symlink and symlinks outside the workspace each get their own outcome', async () => {
    const outside = createTestDirectory({ 'private.txt': 'OUTSIDE' });
    const testApp = await createTestApp({ protocol, files: { 'd/ok.ts': 'ok' } });
    const links = { p: 'q', q: 'p', dangling: 'nothing', folder: outside.root, file: outside.path('private.txt') };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, testApp.repo.path(`d/${name}`));
    const { bodies, outcomes, request } = await sendAndInspect(testApp, { pins: ['d'] });
    expect(bodies).toEqual({ 'd/ok.ts': ['ok'] });
    expect(outcomes).toEqual({
      'd/dangling': 'missing',
      'd/file': 'outside_workspace',
      'd/folder': 'outside_workspace',
      'd/ok.ts': 'full',
      'd/p': 'unreadable',
      'd/q': 'unreadable',
    });
    expect(request.raw).not.toContain(outside.root);
  });
});

test('a pinned directory later replaced by a symlink outside the workspace sends nothing from the target', async () => {
  const testApp = await createTestApp({ files: { 'd/a.txt': 'INSIDE' } });
  await addPins(testApp.app, { location: testApp.location }, ['d', 'd/a.txt', '**/*.txt']);
  testApp.repo.remove('d');
  symlinkSync(createTestDirectory({ 'a.txt': 'OUTSIDE' }).root, testApp.repo.path('d'));
  const { request, outcomes } = await sendAndInspect(testApp);
  expect(request.raw).not.toContain('OUTSIDE');
  expect(outcomes).toEqual({ d: 'outside_workspace', 'd/a.txt': 'outside_workspace' });
});

test('a worktree inside the checkout gets only its own rules', async () => {
  const testApp = await createTestApp({ files: { 'AGENTS.md': 'OUTER RULE' } });
  testApp.repo.git('worktree', 'add', '-q', '.wt/a');
  testApp.repo.write({ '.wt/a/AGENTS.md': 'INNER RULE' });
  testApp.location = resolveProjectLocation(testApp.app, testApp.repo.path('.wt/a'));
  expect((await sendAndInspect(testApp)).request.text.match(/\w+ RULE/g)).toEqual(['INNER RULE']);
});

test('symlinked and pinned rule files are sent once and counted once', async () => {
  const testApp = await createTestApp({ files: { 'AGENTS.md': 'ONE RULE' } });
  for (const name of ['CLAUDE.md', 'GEMINI.md']) symlinkSync('AGENTS.md', testApp.repo.path(name));
  const { request, waybill } = await sendAndInspect(testApp, { pins: ['AGENTS.md', 'CLAUDE.md'] });
  expect(countOccurrences(request.raw, 'ONE RULE')).toBe(1);
  expect(waybill.items).toMatchObject([
    { id: 'AGENTS.md', reasons: ['rule', 'pin'], aliases: ['CLAUDE.md', 'GEMINI.md'] },
  ]);
});

test('an identical rule in two directories is sent once, with the second path as an alias', async () => {
  const files = { 'a/AGENTS.md': 'SAME RULE', 'a/x.ts': 'x', 'b/AGENTS.md': 'SAME RULE', 'b/y.ts': 'y' };
  const testApp = await createTestApp({ files });
  const { thread } = await sendAndInspect(testApp, { pins: ['a/x.ts'] });
  const { request } = await sendAndInspect(testApp, { thread, pins: ['b/y.ts'] });
  expect(countOccurrences(request.text, 'SAME RULE')).toBe(1);
  expect(request.text).toContain('path="a/AGENTS.md" also="b/AGENTS.md">');
});

test('an existing path takes precedence over its interpretation as a glob, for pin and drop', async () => {
  const [literal, globMatch] = ['app/(shop)/[sku]/page.tsx', 'app/(shop)/s/page.tsx'];
  const testApp = await createTestApp({ files: { [literal]: 'LITERAL', [globMatch]: 'DECOY' } });
  await addPins(testApp.app, { location: testApp.location }, [literal]);
  expect((await sendAndInspect(testApp)).bodies).toEqual({ [literal]: ['LITERAL'] });
  await addPins(testApp.app, { location: testApp.location }, ['app']);
  await dropSelected(testApp.app, { location: testApp.location }, [literal]);
  expect((await sendAndInspect(testApp)).bodies).toEqual({ [globMatch]: ['DECOY'] });
});

test('file names with spaces or Unicode whitespace are sent unchanged, whether pinned or mentioned', async () => {
  const testApp = await createTestApp({ files: { 'notes/q3 road map.md': 'MAP', 'run 4\u202fAM.txt': 'RUN' } });
  const pins = ['notes/q3 road map.md', 'run 4\u202fAM.txt'];
  const { bodies, item } = await sendAndInspect(testApp, { pins }, 'Compare @"notes/q3 road map.md".');
  expect(bodies).toEqual({ 'notes/q3 road map.md': ['MAP'], 'run 4\u202fAM.txt': ['RUN'] });
  expect(item('notes/q3 road map.md').reasons).toEqual(['pin', 'attachment']);
});

test("a pinned directory expands to git's file list from any working directory, and each exclusion can be explained", async () => {
  const names = ['a.ts', 'keep.tmp', 'x.tmp', 'gen/g.ts'].map((name) => [`pkg/${name}`, name]);
  const files = { '.gitignore': '*.tmp', 'pkg/.gitignore': 'gen/\n!keep.tmp', ...Object.fromEntries(names) };
  const testApp = await createTestApp({ files });
  const gitFiles = testApp.repo.git('ls-files', 'pkg').trim().split('\n');
  expect(Object.keys((await sendAndInspect(testApp, { pins: ['pkg/'] })).bodies)).toEqual(gitFiles);
  testApp.location = resolveProjectLocation(testApp.app, testApp.repo.path('pkg'));
  expect(Object.keys((await sendAndInspect(testApp, { pins: ['.'] })).bodies)).toEqual(gitFiles);
  expect((await testApp.cli(['ignored', 'pkg'])).stdout).toBe(
    'pkg/gen/  ("gen/" in pkg/.gitignore)\npkg/x.tmp  ("*.tmp" in .gitignore)\n',
  );
});
