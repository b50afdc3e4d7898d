// Tests input at and over the limits through the built CLI under a memory limit. Requires Linux. A hang fails with the
// test timeout.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { getLastRequest } from '../agent/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { createTestDirectory, createTempDirectory } from '../support/repo.ts';
import {
  MEMORY_LIMITED_OPTIONS,
  runMemoryLimitedCalls,
  UNBOUNDED_FILE_FACTORIES,
  expectFailure,
} from '../faults/support.ts';

const MIB = 2 ** 20;

async function runAndGetOutcomes(testApp: TestApp, args: string[], cwd = testApp.repo.root) {
  const { code, stdout, stderr } = await testApp.cli([...args, '--json'], { ...MEMORY_LIMITED_OPTIONS, cwd });
  expect(code, stdout.slice(-500) + stderr).toBe(0);
  const printed = JSON.parse(stdout);
  const { items } = printed.waybill ?? printed;
  return Object.fromEntries(items.map((item: any) => [item.id, item.omission?.code ?? item.view]));
}

test('the memory limit is enforced', () => {
  const [program, ...args] = [
    ...MEMORY_LIMITED_OPTIONS.commandPrefix,
    process.execPath,
    '-e',
    'Buffer.alloc(2 ** 30, 1)',
  ];
  expect(() => execFileSync(program!, args, { stdio: 'pipe' })).toThrow(/Failed to allocate memory/);
});

describe.each([
  ['a 10 GB sparse file', 'too_large', /10(\.0)? GiB|larger than/],
  ['a named pipe', 'not_a_file', /pipe|not a file/],
] as const)('%s', (kind, code, cause) => {
  const createFile = UNBOUNDED_FILE_FACTORIES[kind];

  test('is an omission when pinned, attached, mentioned, tracked or a rule, and is reported in tool results', async () => {
    const testApp = await createTestApp({ files: { '.waybill/project.toml': 'tracked_files = ["tracked.ts"]\n' } });
    const paths = ['pinned.txt', 'attached.txt', 'mentioned.txt', 'tracked.ts', 'AGENTS.md', '.waybill/rules/a.md'];
    for (const path of [...paths, '.agents/skills/s/SKILL.md']) createFile(testApp.repo.path(path));
    const options = ['--pin', 'pinned.txt', '--attach', 'attached.txt'];

    const outcomes = await runAndGetOutcomes(testApp, ['run', 'See @mentioned.txt', ...options]);
    expect(outcomes).toEqual(Object.fromEntries(paths.map((path) => [path, code])));
    expect(getLastRequest(testApp).text).toContain('pinned.txt');

    const path = 'pinned.txt';
    const results = await runMemoryLimitedCalls(testApp, [
      ['read', { path }],
      ['edit', { path, old: 'text', new: 'other' }],
      ['write', { path, content: 'other' }],
      ['search', { pattern: 'text' }],
    ]);
    expect(results).toEqual([...Array(3).fill(expect.stringMatching(cause)), 'No matches.']);
    expect((await testApp.cli(['instructions'], MEMORY_LIMITED_OPTIONS)).code).toBe(0);
  });

  test('is rejected as a settings file, a backup and an external attachment', async () => {
    const testApp = await createTestApp();
    const outside = join(createTempDirectory(), 'outside');
    createFile(outside);
    expectFailure(await testApp.cli(['run', 'hi', '--attach', outside], MEMORY_LIMITED_OPTIONS), 2, cause);
    const verifyResult = await testApp.cli(['state', 'verify', outside], MEMORY_LIMITED_OPTIONS);
    expectFailure(verifyResult, code === 'too_large' ? 1 : 2, /not a Waybill backup|not a file/);

    createFile(testApp.repo.path('.waybill/project.toml'));
    expectFailure(await testApp.cli(['run', 'hi'], MEMORY_LIMITED_OPTIONS), 2, cause);
    rmSync(testApp.repo.path('.waybill/project.toml'));
    rmSync(join(testApp.home, 'config.toml'));
    createFile(join(testApp.home, 'config.toml'));
    expectFailure(await testApp.cli(['run', 'hi'], MEMORY_LIMITED_OPTIONS), 2, cause);
    expect(testApp.model.requests).toEqual([]);
  });

  test('does not block a listing when used as an ignore file', async () => {
    const testApp = await createTestApp();
    const directory = createTestDirectory({ 'a.txt': 'a' });
    createFile(directory.path('.gitignore'));
    const result = await testApp.cli(['pack', '.'], { ...MEMORY_LIMITED_OPTIONS, cwd: directory.root });
    // A pipe contains no ignore rules, but an unreadable ignore file might have excluded a file from being sent.
    if (code === 'too_large') expectFailure(result, 3, /\.gitignore/);
    else expect(result.stdout).toContain('a.txt');
  });
});

test('a single-line file is counted up to the size limit and omitted above it, and tool output is truncated', async () => {
  const files = {
    'at.txt': 'a'.repeat(2 * MIB),
    'past.txt': 'a'.repeat(2 * MIB + 1),
    'spaces.ts': ' '.repeat(2 * MIB),
  };
  const testApp = await createTestApp({ files });
  expect(await runAndGetOutcomes(testApp, ['context', '--pin', 'past.txt'])).toEqual({ 'past.txt': 'too_large' });
  expectFailure(await testApp.cli(['run', 'hi', '--pin', 'at.txt'], MEMORY_LIMITED_OPTIONS), 3, /at\.txt/);
  expect(
    (await testApp.cli(['pack', 'at.txt', 'spaces.ts', '--view', 'skeleton'], MEMORY_LIMITED_OPTIONS)).stdout,
  ).toContain(files['at.txt']);

  const results = await runMemoryLimitedCalls(testApp, [
    ['read', { path: 'at.txt' }],
    ['search', { pattern: 'a$' }],
    ['edit', { path: 'at.txt', old: 'aa', new: 'b' }],
    ['edit', { path: 'at.txt', old: `${'a'.repeat(5000)}b`, new: 'b' }],
    ['edit', { path: 'spaces.ts', old: `${' '.repeat(5000)}b`, new: 'b' }],
    ['shell', { command: 'cat at.txt' }],
  ]);
  expect(results.map((text) => text.length < 52 * 1024)).toEqual(Array(6).fill(true));
  expect(testApp.repo.git('status', '--short')).toBe('');
});

describe('deep nesting', () => {
  const buildNestedText = (open: string, close: string, depth = 100_000) =>
    `${open.repeat(depth)}1${close.repeat(depth)}`;

  test('of directories is listed, inside and outside a repository', async () => {
    const path = `${'d/'.repeat(400)}deep.txt`;
    const testApp = await createTestApp({ files: { [path]: 'deep' } });
    expect(await runAndGetOutcomes(testApp, ['context', '--pin', '**/deep.txt'])).toEqual({ [path]: 'full' });
    expect(
      await runAndGetOutcomes(testApp, ['context', '--pin', 'd'], createTestDirectory({ [path]: 'deep' }).root),
    ).toEqual({
      [path]: 'full',
    });
    expect(await runMemoryLimitedCalls(testApp, [['search', { pattern: 'deep' }]])).toEqual([`${path}:1:deep`]);
  });

  test('in code, a notebook or front matter falls back to the full view', async () => {
    const files = {
      'a.ts': `export const a = ${buildNestedText('[', ']')};\n`,
      'a.py': `a = ${buildNestedText('(', ')')}\n`,
      'a.ipynb': `{"nbformat": 4, "cells": [{"cell_type": "code", "source": ${buildNestedText('[', ']')}}]}`,
    };
    const skill = `---\nname: s\ndescription: ${buildNestedText('[', ']')}\n---\n`;
    const testApp = await createTestApp({ files: { ...files, '.agents/skills/s/SKILL.md': skill } });
    expect(await runAndGetOutcomes(testApp, ['pack', ...Object.keys(files), '--view', 'skeleton'])).toEqual({
      'a.ts': 'full',
      'a.py': 'full',
      'a.ipynb': 'full',
    });
    expect((await testApp.cli(['run', 'hi'], MEMORY_LIMITED_OPTIONS)).code).toBe(0);
  });

  test.each([
    `verify = ${buildNestedText('[', ']')}`,
    `verify = ${buildNestedText('{a=', '}')}`,
    `${'a.'.repeat(100_000)}a = 1`,
  ])('in TOML is a configuration error (%#)', async (text) => {
    const testApp = await createTestApp({ files: { '.waybill/project.toml': text, 'a.txt': '' } });
    const result = await testApp.cli(['track', 'a.txt'], MEMORY_LIMITED_OPTIONS);
    expectFailure(result, 2, /project\.toml/);
    expect(result.stderr.length).toBeLessThan(2000);
  });
});

test('a backtracking pattern is rejected wherever it is given', async () => {
  const [name, glob] = ['a'.repeat(200), `${'*a'.repeat(20)}*b`];
  const testApp = await createTestApp({ files: { [name]: `${name}!\n` } });
  expectFailure(await testApp.cli(['pin', glob], MEMORY_LIMITED_OPTIONS), 2, /wildcards|glob/);
  const results = await runMemoryLimitedCalls(testApp, [
    ['list', { glob }],
    ['list', { glob: '+(+(+(a)))b' }],
    ['search', { pattern: '^(a+)+$' }],
  ]);
  expect(results).toEqual([
    expect.stringMatching(/wildcards|glob/),
    expect.stringMatching(/^No files match the glob /),
    expect.stringContaining('backtracks'),
  ]);

  const directory = createTestDirectory({ [name]: 'a', '.gitignore': `${glob}\n` });
  expect(await runAndGetOutcomes(testApp, ['context', '--pin', '.'], directory.root)).toMatchObject({ [name]: 'full' });
  for (const setting of [`tracked_files = ["${glob}"]`, `[context]\nnever_send = ["${glob}"]`]) {
    testApp.repo.write({ '.waybill/project.toml': setting });
    expectFailure(await testApp.cli(['run', 'hi'], MEMORY_LIMITED_OPTIONS), 2, /wildcards|glob/);
  }
});

test('an unbounded prompt on stdin is refused', async () => {
  const testApp = await createTestApp();
  const commandPrefix = [...MEMORY_LIMITED_OPTIONS.commandPrefix, 'sh', '-c', 'yes | exec "$@"', 'sh'];
  expectFailure(await testApp.cli(['run', '-'], { commandPrefix }), 3, /limit of 2(\.0)? MiB/);
});
