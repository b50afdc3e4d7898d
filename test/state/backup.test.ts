import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getHomePaths } from '../../src/config/home.ts';
import { writeRestoreJournal } from '../../src/config/restore-journal.ts';
import { findInvalidPath } from '../../src/store/backup/personal-files.ts';
import { restoreBackup } from '../../src/store/backup/restore.ts';
import { openDatabase } from '../../src/store/sqlite.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { createTestApp } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';

async function createBackupFixture() {
  const testApp = await createTestApp({ protocol: 'openai-chat', files: { 'a.txt': 'Größe\n' } });
  const threads = [(await testApp.send('one', { pins: ['a.txt'] })).thread, (await testApp.send('two')).thread];
  const file = join(createTempDirectory(), 'state.backup');
  const written = await testApp.cli(['state', 'backup', file, '--json']);
  const readHomeDigests = (home = testApp.home) =>
    ['state.db', 'config.toml'].map((name) => computeDigest(readFileSync(join(home, name))));
  return { testApp, threads, file, written, contents: readHomeDigests };
}

test('backup, wipe and restore recover every thread and the config, byte for byte', async () => {
  const { testApp, threads, file, written } = await createBackupFixture();
  expect(written.json).toMatchObject({
    threads: 2,
    config: true,
    left_out: expect.arrayContaining([expect.stringContaining('worktrees')]),
  });
  expect(statSync(file).mode & 0o077).toBe(0);
  const exportThreads = () =>
    Promise.all(threads.map(async (id) => (await testApp.cli(['thread', 'export', id, '--json'])).stdout));
  const before = await exportThreads();
  await testApp.send('three', { thread: threads[0] });

  await testApp.app.close();
  rmSync(testApp.home, { recursive: true });
  expect((await testApp.cli(['state', 'verify', file])).code).toBe(0);
  expect((await testApp.cli(['state', 'restore', file])).code).toBe(0);
  expect(await exportThreads()).toEqual(before);
  await testApp.cli(['run', '--thread', threads[0], 'three']);
  expect(testApp.model.requests[3].raw).toBe(testApp.model.requests[2].raw);
});

test('a backup taken during a run restores that run and the queued runs as interrupted', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ hang: true });
  const { thread } = await testApp.start('one');
  await testApp.start('two', { thread });
  await testApp.model.received(1);
  const file = join(createTempDirectory(), 'live.backup');
  expect((await testApp.cli(['state', 'backup', file])).code).toBe(0);
  expect((await testApp.cli(['state', 'restore', file, '--replace', '--json'])).json.error.code).toBe('store_in_use');

  const env = { WAYBILL_HOME: createTempDirectory() };
  await testApp.cli(['state', 'restore', file], { env });
  const { runs } = (await testApp.cli(['thread', 'runs', thread, '--json'], { env })).json;
  expect(runs.map(({ status }) => status)).toEqual(['interrupted', 'interrupted']);
});

test('restoring a backup with any byte changed, or truncated at any offset, changes nothing', async () => {
  const { testApp, file, contents } = await createBackupFixture();
  await testApp.app.close();
  const [originalBytes, before, listing] = [readFileSync(file), contents(), readdirSync(testApp.home)];
  const offsetArbitrary = fc.oneof(
    fc.nat(originalBytes.length - 1),
    fc.integer({ min: originalBytes.length - 500, max: originalBytes.length - 1 }),
  );
  await fc.assert(
    fc.property(offsetArbitrary, fc.boolean(), (offset, shouldTruncate) => {
      writeFileSync(
        file,
        shouldTruncate
          ? originalBytes.subarray(0, offset)
          : Buffer.from(originalBytes).fill(originalBytes[offset] ^ 1, offset, offset + 1),
      );
      expect(() => restoreBackup(getHomePaths(testApp.env), file, true)).toThrow(
        expect.objectContaining({ code: 'backup_damaged' }),
      );
    }),
    { numRuns: 40 },
  );
  expect([contents(), readdirSync(testApp.home)]).toEqual([before, listing]);
});

test.each([
  ['store_damaged', (path) => writeFileSync(path, 'garbage '.repeat(999))],
  [
    'store_too_new',
    (path) => {
      using db = openDatabase(path);
      db.exec('PRAGMA user_version = 99');
    },
  ],
])(
  'restore works over a store that fails with %s, requires --replace, and keeps a copy of the replaced state',
  async (code, corruptStore) => {
    const { testApp, threads, file, contents } = await createBackupFixture();
    const home = (testApp.env.WAYBILL_HOME = createTempDirectory());
    await testApp.cli(['state', 'restore', file]);
    corruptStore(join(home, 'state.db'));
    const before = contents(home);
    expect((await testApp.cli(['pin', '--json'])).json.error.code).toBe(code);
    expect((await testApp.cli(['doctor', '--json'])).json.checks).toContainEqual(
      expect.objectContaining({ name: 'store', status: 'failed', remedy: expect.stringContaining('restore') }),
    );
    expect((await testApp.cli(['state', 'restore', file])).code).toBe(3);
    expect(contents(home)).toEqual(before);

    const { kept } = (await testApp.cli(['state', 'restore', file, '--replace', '--json'])).json;
    expect(contents(kept)).toEqual(before);
    expect((await testApp.cli(['run', '--thread', threads[0], 'again'])).code).toBe(0);
  },
);

test.each([
  ['before', false],
  ['after', true],
])('a restore that crashes %s swapping in its store leaves the config that matches the store', async (_, swapped) => {
  const testApp = await createTestApp();
  await testApp.app.close();
  const home = getHomePaths(testApp.env);
  const [old, staged] = [readFileSync(home.config, 'utf8'), join(home.root, 'staged')];
  writeFileSync(staged, readFileSync(home.store));
  writeRestoreJournal(home, staged, Buffer.from(old.replace('test-model', 'restored-model')));
  if (swapped) renameSync(staged, home.store);

  await testApp.cli(['run', 'Go.']);

  expect(testApp.model.requests[0]?.model).toBe(swapped ? 'restored-model' : 'test-model');
  expect(readdirSync(home.root)).not.toContain('restoring.json');
});

test('a backup restores the personal rules, skills and commands, and keeps the ones that it replaces', async () => {
  const testApp = await createTestApp();
  const script = Buffer.from([0xff, 0x00, 0x0d, 0x0a]);
  for (const path of ['skills/größe/node_modules', 'commands'])
    mkdirSync(join(testApp.home, path), { recursive: true });
  writeFileSync(join(testApp.home, 'AGENTS.md'), 'Backed-up rule.');
  writeFileSync(join(testApp.home, 'commands/greet.md'), 'Greet.');
  writeFileSync(join(testApp.home, 'skills/größe/run'), script, { mode: 0o755 });
  writeFileSync(join(testApp.home, 'skills/größe/node_modules/a.js'), '');
  symlinkSync('../missing', join(testApp.home, 'skills/linked'));
  const file = join(createTempDirectory(), 'state.backup');
  expect((await testApp.cli(['state', 'backup', file, '--json'])).json.personal).toEqual([
    'AGENTS.md',
    'skills/größe/run',
    'skills/linked',
    'commands/greet.md',
  ]);

  const home = createTempDirectory();
  const restoreHome = async (...flags: string[]) =>
    (await testApp.cli(['state', 'restore', file, '--json', ...flags], { env: { WAYBILL_HOME: home } })).json;
  mkdirSync(join(home, 'commands'));
  writeFileSync(join(home, 'commands/newer.md'), 'Newer command.');
  writeFileSync(join(home, 'AGENTS.md'), 'Newer rule.');
  expect((await restoreHome()).error.code).toBe('state_exists');
  expect(readFileSync(join(home, 'AGENTS.md'), 'utf8')).toBe('Newer rule.');

  const { kept } = await restoreHome('--replace');
  const paths = [
    join(home, 'AGENTS.md'),
    join(home, 'commands/greet.md'),
    join(kept, 'AGENTS.md'),
    join(kept, 'commands/newer.md'),
  ];
  expect(paths.map((path) => readFileSync(path, 'utf8'))).toEqual([
    'Backed-up rule.',
    'Greet.',
    'Newer rule.',
    'Newer command.',
  ]);
  expect(readFileSync(join(home, 'skills/größe/run'))).toEqual(script);
  expect(statSync(join(home, 'skills/größe/run')).mode & 0o100).toBe(0o100);
  expect(readlinkSync(join(home, 'skills/linked'))).toBe('../missing');
  expect(existsSync(join((await restoreHome('--replace')).kept, 'skills'))).toBe(false);
});

test.each(['../a', '/a', 'state.db', 'skills/../a', 'skills/linked/a'])(
  'a backup cannot contain the path %s',
  (path) => {
    expect(
      findInvalidPath([
        { path: 'skills/linked', link: '..' },
        { path, data: '', executable: false },
      ]),
    ).toBe(path);
  },
);
