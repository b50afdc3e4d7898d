import { chmodSync, existsSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { undoThreadRun } from '../../src/app/threads/history.ts';
import { dropSelected } from '../../src/app/context/pins/drop.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { parseFrames, generateLines } from '../support/frames.ts';
import { createTestDirectory } from '../support/repo.ts';
import { createToolCall, CREDENTIAL, getLastRequest, runToolCalls, getToolResults } from './support.ts';

const createReadCall = (path: string, overrides = {}) => createToolCall('read', { path, ...overrides });
const createWriteCall = (path: string, content: string) => createToolCall('write', { path, content });

describe('read', () => {
  test('returns a reference for lines already in the request, and the content for other lines', async () => {
    const testApp = await createTestApp({
      files: { 'pin.ts': 'PINNED\n', 'part.ts': generateLines('p', 9), 'free.ts': 'FREE\n' },
    });
    const { results } = await runToolCalls(
      testApp,
      [
        [
          createReadCall('pin.ts'),
          createReadCall('part.ts', { offset: 2, limit: 2 }),
          createReadCall('part.ts', { offset: 8 }),
        ],
        [createReadCall('free.ts'), createReadCall('./free.ts')],
        createToolCall('shell', { command: 'echo NEWER> pin.ts' }),
        createReadCall('pin.ts'),
      ],
      { pins: ['pin.ts', 'part.ts:1-4'] },
    );

    expect(results.map((text) => text.includes('have not changed'))).toEqual([
      true,
      true,
      false,
      false,
      true,
      false,
      false,
    ]);
    expect(results[6]).toContain('NEWER');
    for (const marker of ['PINNED', 'FREE', 'p_2 ', 'p_8 '])
      expect(countOccurrences(getLastRequest(testApp).text, marker)).toBe(1);
  });

  test('returns a long file in pages that concatenate to it, after which it may be overwritten', async () => {
    const text = generateLines('x', 2000);
    const testApp = await createTestApp({ files: { 'long.ts': text } });
    const first = await runToolCalls(testApp, [createReadCall('long.ts'), createWriteCall('long.ts', 'short\n')]);
    expect(first.results[1]).toContain('not received');

    const offset = Number(/offset (\d+)/.exec(first.results[0]!)?.[1]);
    await runToolCalls(testApp, [createReadCall('long.ts', { offset }), createWriteCall('long.ts', 'short\n')], {
      thread: first.thread,
    });
    expect(parseFrames(getLastRequest(testApp).text).reduce((all, frame) => all + frame.body, '')).toBe(text);
    expect(testApp.repo.read('long.ts')).toBe('short\n');
  });

  test('loads a listed skill once', async () => {
    const skill = '---\nname: tidy\ndescription: Tidies up.\n---\nTIDY STEPS\n';
    const testApp = await createTestApp({ files: { '.agents/skills/tidy/SKILL.md': skill } });
    const skillCall = createToolCall('skill', { name: 'tidy' });
    const { results, thread } = await runToolCalls(testApp, [
      skillCall,
      skillCall,
      createToolCall('skill', { name: 'nope' }),
    ]);
    expect(results[0]).toContain(' name="tidy" path=".agents/skills/tidy/SKILL.md">');
    expect(results[2]).toContain('Skills: tidy');
    expect(countOccurrences(getLastRequest(testApp).text, 'TIDY STEPS')).toBe(1);

    await testApp.send('Again.', { thread, skills: ['tidy'] });
    expect(countOccurrences(getLastRequest(testApp).text, 'TIDY STEPS')).toBe(1);
  });
});

describe('edit and write', () => {
  test('change one byte of a legacy-encoded file, and reject text that its charset cannot encode', async () => {
    const before = Buffer.from('Größe\nmax=5\n', 'latin1');
    const testApp = await createTestApp({
      files: { 'a.ini': before, '.waybill/project.toml': '[encodings]\n"a.ini" = "cp1252"\n' },
    });
    const createEditCall = (old: string, text: string) => createToolCall('edit', { path: 'a.ini', old, new: text });
    const { results } = await runToolCalls(testApp, [createEditCall('max=5', 'max=6'), createEditCall('max', '最大')]);

    expect(testApp.repo.bytes('a.ini')).toEqual(Buffer.from('Größe\nmax=6\n', 'latin1'));
    expect(results[1]).toContain('windows-1252');
  });

  test('preserve the BOM, line endings, missing final newline and file mode, and can be undone', async () => {
    const testApp = await createTestApp({ files: { 'a.cmd': '\ufeffone\r\nthree' } });
    chmodSync(testApp.repo.path('a.cmd'), 0o755);
    const { thread } = await runToolCalls(testApp, [
      createToolCall('edit', { path: 'a.cmd', old: 'one\n', new: 'one\ntwo\n' }),
    ]);

    expect(testApp.repo.read('a.cmd')).toBe('\ufeffone\r\ntwo\r\nthree');
    expect(statSync(testApp.repo.path('a.cmd')).mode & 0o777).toBe(0o755);
    undoThreadRun(testApp.app, testApp.location, thread);
    expect(testApp.repo.read('a.cmd')).toBe('\ufeffone\r\nthree');
  });

  test('replace a whole file only when the model has all of its current text', async () => {
    const names = ['unseen', 'part', 'pinned', 'stale', 'blind'];
    const testApp = await createTestApp({ files: Object.fromEntries(names.map((name) => [name, 'one\ntwo\n'])) });
    const createEditCall = (path: string) => createToolCall('edit', { path, old: 'one', new: '1' });
    await runToolCalls(
      testApp,
      [
        [
          createEditCall('pinned'),
          createEditCall('blind'),
          createWriteCall('made/new', 'first\n'),
          createToolCall('shell', { command: 'echo three>> stale' }),
        ],
        [...names, 'made/new'].map((name) => createWriteCall(name, 'REPLACED\n')),
      ],
      { pins: ['part:1-1', 'pinned', 'stale'] },
    );

    expect([...names, 'made/new'].filter((name) => testApp.repo.read(name) === 'REPLACED\n')).toEqual([
      'pinned',
      'made/new',
    ]);
  });

  test('no longer count an edited file as received once it has been dropped', async () => {
    const testApp = await createTestApp({ files: { a: 'one\ntwo\n' } });
    const { thread } = await runToolCalls(testApp, [createToolCall('edit', { path: 'a', old: 'one', new: '1' })], {
      pins: ['a'],
    });
    await dropSelected(testApp.app, { location: testApp.location, thread }, ['a']);

    expect((await runToolCalls(testApp, [createWriteCall('a', 'x')], { thread })).results[0]).toContain('not received');
  });

  test('reject paths outside the workspace', async () => {
    const outside = createTestDirectory({ 'o.txt': 'OUTSIDE' });
    const testApp = await createTestApp();
    symlinkSync(outside.root, testApp.repo.path('link'));
    const { results } = await runToolCalls(testApp, [
      [
        createReadCall('link/o.txt'),
        createWriteCall('link/new.txt', 'x'),
        createWriteCall(outside.path('new.txt'), 'x'),
        createToolCall('list', { path: '..' }),
      ],
    ]);

    expect(results).toEqual(Array(4).fill(expect.stringContaining('outside the workspace')));
    expect(existsSync(join(outside.root, 'new.txt'))).toBe(false);
  });
});

describe('list and search', () => {
  test('follow ignore rules and globs, and find text in any charset', async () => {
    const testApp = await createTestApp({
      files: {
        '.gitignore': 'gen/\n',
        'gen/x.ts': 'needle',
        'src/a.ts': '\ufeffneedle\r\nhay\r\nNEEDLE end\r\n',
        'src/b.md': Buffer.from('\ufeffhay\nneedle\n', 'utf16le'),
      },
    });
    const { results } = await runToolCalls(testApp, [
      [
        createToolCall('list', { path: 'src', glob: null }),
        createToolCall('search', { pattern: '^needle$' }),
        createToolCall('search', { pattern: 'needle(?!$)', ignore_case: true, glob: '*.ts' }),
      ],
    ]);

    expect(results).toEqual(['src/a.ts\nsrc/b.md', 'src/a.ts:1:needle\nsrc/b.md:2:needle', 'src/a.ts:3:NEEDLE end']);
  });

  test('report what they omit from a large result', async () => {
    const files = Object.fromEntries(
      Array.from({ length: 450 }, (_, index) => [`src/d${index % 3}/f${index}`, 'hit\n']),
    );
    const testApp = await createTestApp({ files });
    const { results } = await runToolCalls(testApp, [
      [createToolCall('list', {}), createToolCall('search', { pattern: 'hit' })],
    ]);

    expect(results[0]).toBe('src/d0/ (150 files)\nsrc/d1/ (150 files)\nsrc/d2/ (150 files)');
    expect(results[1]).toContain('Stopped after 200 matches');
  });

  test('time out on catastrophic backtracking without blocking other threads', async () => {
    const testApp = await createTestApp({ files: { a: `${'a'.repeat(60)}!` } });
    testApp.model.reply({ calls: [createToolCall('search', { pattern: '(a+)+$' })] });
    const started = await testApp.start('Go.');
    await expect.poll(() => testApp.app.store.messages.listActive(started.thread)).toHaveLength(2);
    await testApp.send('Meanwhile.');
    const run = { ...(await testApp.finish(started)), results: getToolResults(getLastRequest(testApp)) };

    expect(run).toMatchObject({ status: 'completed', results: [expect.stringContaining('backtracks')] });
  });
});

test('no tool reads or modifies a withheld file or a file that contains a credential', async () => {
  const testApp = await createTestApp({
    files: {
      '.env': 'DEMO=canary-7731\n',
      'customers/list.csv': 'DEMO=canary-7732\n',
      'deploy.sh': `DEMO=canary-7733\nTOKEN=${CREDENTIAL}\n`,
      '.waybill/project.toml': '[context]\nnever_send = ["customers/**"]\n',
    },
  });
  symlinkSync('.env', testApp.repo.path('notes.txt'));
  const paths = ['.env', 'notes.txt', 'customers/list.csv', 'deploy.sh'];
  const run = await runToolCalls(testApp, [
    createToolCall('search', { pattern: 'DEMO' }),
    ...paths.map((path) => [
      createReadCall(path),
      createToolCall('search', { pattern: '.', path }),
      createToolCall('edit', { path, old: 'DEMO=', new: 'X=' }),
      createWriteCall(path, 'x'),
    ]),
    createWriteCall('.env.local', 'x'),
  ]);

  expect(run.results[0]).toBe('No matches.');
  expect(getLastRequest(testApp).raw).not.toMatch(/canary|ghp_/);
  expect(run.evidence.changed_files).toEqual([]);
  expect(existsSync(testApp.repo.path('.env.local'))).toBe(false);
});

test('a command gets no provider key, and its output is masked and bounded', async () => {
  const testApp = await createTestApp({
    files: { keys: `${CREDENTIAL}\ndummy-key-0001\n` },
    env: { PLAIN: 'plain-value' },
  });
  const createShellCall = (command: string, overrides = {}) => createToolCall('shell', { command, ...overrides });
  const { results, thread } = await runToolCalls(testApp, [
    [
      createShellCall('env'),
      createShellCall('cat keys; exit 3'),
      createShellCall('seq 100000'),
      createShellCall('sleep 60', { timeout_s: 1 }),
    ],
  ]);

  expect(results[0]).toContain('PLAIN=plain-value');
  expect(results[0]).toContain(thread);
  expect(getLastRequest(testApp).text).not.toMatch(/FAKE_KEY|dummy-key-0001|ghp_Zq/);
  expect(results[1]).toMatch(/\[exit code 3\]$/);
  expect(results[2]).toMatch(/^1\n[^]*\[Cut [^\n]* of 100000[^]*100000\n\[exit code 0\]$/);
  expect(results[3]).toBe('[stopped after 1 s]');
});

test('masks secrets when a command prints an environment file, and keeps non-secret values', async () => {
  const env = 'DEMO=canary-7731\r\nexport DB_PASSWORD="canary word"\r\nPG_PASS=postgres\r\nNODE_ENV=development\r\n';
  const testApp = await createTestApp({ files: { '.env': env, 'a.md': 'Run postgres with NODE_ENV=development' } });
  const { results } = await runToolCalls(testApp, [
    createToolCall('shell', { command: 'grep -h = .env a.md; echo "It is canary word."' }),
  ]);

  expect(results[0]).not.toMatch(/canary|=postgres/);
  expect(results[0]).toContain('Run postgres with NODE_ENV=development');
});

test('an invalid tool call returns an error to the model, and the run continues', async () => {
  const testApp = await createTestApp({ files: { a: 'x' }, protocol: 'openai-chat' });
  const run = await runToolCalls(testApp, [
    [
      createToolCall('nope', {}),
      createToolCall('read', '{"path": "a'),
      createToolCall('read', { file: 'a' }),
      createReadCall('a', { offset: -1 }),
      createToolCall('search', { pattern: '(' }),
    ],
  ]);

  expect(run.status).toBe('completed');
  expect(run.results).toEqual(
    [
      'no tool nope',
      'JSON object',
      'file is unknown; path is missing',
      'offset must be >=1',
      'Invalid regular expression',
    ].map((text) => expect.stringContaining(text)),
  );
});

test('a withheld file stays withheld under its aliases: a symlink target, a nested worktree or project, a bare name', async () => {
  const testApp = await createTestApp({
    files: {
      '.waybill/project.toml': '[context]\nnever_send = ["customers/**", "private/*.txt"]\n',
      '.gitignore': '.env\n.wt\n',
      'customers/a.csv': 'canary',
      'data/b.txt': 'canary',
      'data/open.md': 'OPEN',
      'lib/.waybill/project.toml': '[context]\nnever_send = ["*.db"]\n',
      'lib/c.db': 'canary',
      'lib/deep/d.db': 'canary',
      dev: 'DEMO=canary',
      'docs/dev': 'OPEN',
    },
  });
  symlinkSync('data', testApp.repo.path('private'));
  symlinkSync('dev', testApp.repo.path('.env'));
  testApp.repo.git('worktree', 'add', '-q', '.wt/a');
  const outside = createTestDirectory({ '.aws/credentials': 'canary' });

  await runToolCalls(
    testApp,
    [
      createToolCall('read', { path: '.wt/a/customers/a.csv' }),
      createToolCall('search', { pattern: 'c.nary', path: '.wt/a' }),
    ],
    { pins: ['.'] },
  );
  const attached = await testApp.cli(['run', 'Go.', '--attach', outside.path('.aws/credentials'), '--json']);

  expect([attached.code, attached.json.error.code]).toEqual([3, 'never_send']);
  expect(getLastRequest(testApp).raw).not.toContain('canary');
  expect(countOccurrences(getLastRequest(testApp).text, 'OPEN')).toBe(2);
});
