// Tests `waybill pack` in the built CLI, with its worker threads and bundled tokenizer vocabulary.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, symlinkSync, truncateSync, watch } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { getDistPath } from '../../src/util/installation.ts';
import { createTestApp } from '../support/app.ts';
import { composeSelectors } from '../support/compose.ts';
import { createGithubToken } from '../support/credentials.ts';
import { parseFileBodies, generateLines } from '../support/frames.ts';
import { createTestDirectory, createTempDirectory } from '../support/repo.ts';

const generateFunction = (name: string, lineCount: number) =>
  `export function ${name}() {\n${generateLines(name, lineCount).replaceAll('export', ' ')}}\n`;

test('a large multithreaded cold pack equals a warm pack and a single-threaded pack', async () => {
  const fileEntries = Array.from({ length: 45 }, (_, index) => [
    `src/f${index}.ts`,
    generateFunction(`f${index}`, 800),
  ]);
  const testApp = await createTestApp({
    files: { ...Object.fromEntries(fileEntries), 'src/f1.txt': createGithubToken() },
  });
  const args = ['pack', '.', '--view', 'skeleton'];
  const [cold, warm] = [await testApp.cli(args), await testApp.cli(args)];
  const single = await testApp.cli([...args, '--budget', '9000000'], { env: { WAYBILL_HOME: createTempDirectory() } });
  expect(Object.keys(parseFileBodies(cold.stdout))).toHaveLength(45);
  expect(cold.stderr).toContain('Omitted (secret): src/f1.txt');
  expect([warm.stdout, single.stdout]).toEqual([cold.stdout, cold.stdout]);
});

test('token counts match the tokenizer, and a warm pack loads no tokenizer, parser or scanner', async () => {
  const text = 'Größe 表示 😀 ꙮ <|endoftext|>\n';
  const testApp = await createTestApp({
    files: { 'a.ts': generateFunction('a', 9), 'b.txt': text, 'c.txt': createGithubToken() },
  });
  const spy = createTestDirectory({
    'spy.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join()))",
  });
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(spy.path('spy.cjs'))}` };
  const packAndListHeavyModules = async () => {
    const { stderr, json } = await testApp.cli(['pack', '.', '--view', 'skeleton', '--json'], { env });
    expect(json.items[1].tokens).toBe(countTokens(text, { disallowedSpecial: new Set() }));
    return [...new Set(stderr.match(/counter|oxc-parser|secretlint-rules/g))].sort();
  };
  expect(await packAndListHeavyModules()).toEqual(['counter', 'oxc-parser', 'secretlint-rules']);
  expect(await packAndListHeavyModules()).toEqual([]);
});

test('a pack never includes its own output file, and never overwrites a selected file', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'mine' } });
  await testApp.cli(['pack', '.', '-o', 'out.txt']);
  await testApp.cli(['pack', '.', '-o', 'out.txt']);
  expect(parseFileBodies(testApp.repo.read('out.txt'))).toEqual({ 'a.txt': ['mine'] });
  for (const selector of ['a.txt', '.']) expect((await testApp.cli(['pack', selector, '-o', 'a.txt'])).code).toBe(2);
  expect(testApp.repo.read('a.txt')).toBe('mine');
  expect((await testApp.cli(['pack', '.', '-o', 'a.txt/out.txt', '--json'])).json.error.code).toBe('unwritable');
});

test('a file with two views, a large file and a UTF-16 file pack identically with and without a budget', async () => {
  const smallFiles = Array.from({ length: 300 }, (_, index) => [`src/s${index}.ts`, generateFunction(`s${index}`, 3)]);
  const testApp = await createTestApp({
    files: {
      ...Object.fromEntries(smallFiles),
      '.waybill/project.toml': 'tracked_files = ["src"]',
      'AGENTS.md': 'Be brief.',
      'src/large.txt': generateLines('large', 40_000),
      'src/wide é.txt': Buffer.from('\ufeffwide', 'utf16le'),
    },
  });
  await testApp.cli(['pin', ...smallFiles.map(([path]) => `${path}:2-2`), 'src/s7.ts#s7']);
  const runPack = async (...flags: string[]) => {
    const { json } = await testApp.cli(['pack', '--json', ...flags]);
    return { ...json, budget: { ...json.budget, limit_tokens: null } };
  };
  const unlimitedPack = await runPack();
  expect(unlimitedPack.items).toHaveLength(303);
  expect(unlimitedPack.budget.used_bytes).toBe(Buffer.byteLength(unlimitedPack.content));
  expect(await runPack('--budget', '9000000')).toEqual(unlimitedPack);
});

test('a refused or interrupted pack leaves its output file unchanged and no temporary files', async () => {
  const fileEntries = Array.from({ length: 200 }, (_, index) => [`f${index}.ts`, generateFunction(`f${index}`, 2000)]);
  const testApp = await createTestApp({
    files: { ...Object.fromEntries(fileEntries), 'key.txt': createGithubToken() },
  });
  const outputDirectory = createTestDirectory({ 'pack.txt': 'earlier' });
  const args = ['pack', '.', '-o', outputDirectory.path('pack.txt'), '--force'];
  const child = spawn(process.execPath, [getDistPath('waybill.js'), ...args], {
    cwd: testApp.repo.root,
    env: testApp.env,
  });
  const watcher = watch(outputDirectory.root, () => child.killed || child.kill('SIGINT'));
  expect(await once(child, 'exit').finally(() => watcher.close())).toEqual([1, null]);
  expect((await testApp.cli([...args, '--strict'])).code).toBe(3);
  expect([readdirSync(outputDirectory.root), outputDirectory.read('pack.txt')]).toEqual([['pack.txt'], 'earlier']);
});

test('a huge sparse file, a FIFO, a very long line and deep nesting are each handled within a small heap', async () => {
  const deepPath = `${'d/'.repeat(400)}a.ts`;
  const files = { huge: '', line: 'a'.repeat(2_000_000), [deepPath]: `x = ${'['.repeat(50_000)}${']'.repeat(50_000)}` };
  const testApp = await createTestApp({ files });
  truncateSync(testApp.repo.path('huge'), 10 * 1024 ** 3);
  execFileSync('mkfifo', [testApp.repo.path('pipe')]);
  const { json } = await testApp.cli(
    ['pack', '.', 'pipe', '--view', 'skeleton', '--json', '-o', `${createTempDirectory()}/out`],
    {
      env: { NODE_OPTIONS: '--max-old-space-size=128' },
    },
  );
  expect(json.items.map((item) => [item.id, item.omission?.code ?? item.view])).toEqual([
    [deepPath, 'full'],
    ['huge', 'too_large'],
    ['line', 'full'],
    ['pipe', 'not_a_file'],
  ]);
});

test('a selection of over 100,000 files is refused', async () => {
  // Symlinks to one directory produce that many paths at a fraction of the cost of creating the files.
  const { root, path } = createTestDirectory(
    Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`many/${index}`, ''])),
  );
  const linkNames = Array.from({ length: 101 }, (_, index) => `door${index}`);
  for (const linkName of linkNames) symlinkSync('many', path(linkName));
  await expect(composeSelectors(root, linkNames)).rejects.toMatchObject({ kind: 'refused', code: 'too_many_files' });
});

test('composing reports progress, yields to the event loop, and stops when aborted', async () => {
  const { root } = createTestDirectory(
    Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`${index}`, generateLines(`n${index}`, 2000)])),
  );
  const [abortController, progress] = [new AbortController(), [] as number[][]];
  const onProgress = (done: number, total: number) => {
    if (progress.push([done, total]) === 1) setImmediate(() => abortController.abort());
  };
  const limit = { tokens: null, bytes: null };
  await expect(composeSelectors(root, ['.'], { limit, signal: abortController.signal, onProgress })).rejects.toThrow(
    'aborted',
  );
  expect(progress[0]).toEqual([1, 20]);
});

test('composing on the background thread gives the same waybill', async () => {
  const { root } = createTestDirectory({
    'a.ts': generateFunction('a', 9),
    'b.txt': createGithubToken(),
    'c.txt': Buffer.from('\ufeffc', 'utf16le'),
  });
  const [mainThreadResult, backgroundResult] = await Promise.all(
    [false, true].map((background) => composeSelectors(root, ['. as outline'], { background })),
  );
  expect([backgroundResult!.waybill, backgroundResult!.text]).toEqual([
    mainThreadResult!.waybill,
    mainThreadResult!.text,
  ]);
});

test('an unreadable directory is reported as an omission, whether or not git tracks its files', async () => {
  const testApp = await createTestApp({ files: { 'src/a.txt': 'A', 'src/known/b.txt': 'B' } });
  testApp.repo.commit();
  testApp.repo.write({ 'src/new/c.txt': 'C' });
  const unreadableDirectories = ['src/known', 'src/new'];
  // Root ignores file permissions unless it drops these capabilities.
  const unprivilegedPrefix =
    process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  const [program, ...args] = [...unprivilegedPrefix, process.execPath, getDistPath('waybill.js'), 'pack', '--json'];
  const packAndListOutcomes = (selector: string) =>
    JSON.parse(
      execFileSync(program, [...args, selector], {
        cwd: testApp.repo.root,
        env: testApp.env,
        stdio: 'pipe',
      }).toString(),
    ).items.map((item) => [item.id, item.omission?.code]);

  for (const directory of unreadableDirectories) chmodSync(testApp.repo.path(directory), 0);
  try {
    expect(packAndListOutcomes('src')).toEqual([
      ['src/a.txt', undefined],
      ...unreadableDirectories.map((directory) => [directory, 'unreadable']),
    ]);
    expect(packAndListOutcomes('src/new')).toEqual([['src/new', 'unreadable']]);
  } finally {
    for (const directory of unreadableDirectories) chmodSync(testApp.repo.path(directory), 0o755);
  }
});
