// Injects environment faults around the built CLI. Each produces the correct result, or one error message and its exit
// code.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { computeDigest } from '../../src/util/digest.ts';
import { createToolCall, getLastRequest } from '../agent/support.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import type { ScriptedReply } from '../support/model/server.ts';
import { createTempDirectory } from '../support/repo.ts';
import { createShellPrefix, expectFailure } from './support.ts';

test('eight processes create one store concurrently, and all their pins and runs are stored', async () => {
  const names = Array.from({ length: 8 }, (_, index) => `${index}.txt`);
  const testApp = await createTestApp({ files: Object.fromEntries(names.map((name) => [name, name])) });
  const env = { WAYBILL_HOME: createTempDirectory() };
  copyFileSync(join(testApp.home, 'config.toml'), join(env.WAYBILL_HOME, 'config.toml'));

  const commands = names.map((name, index) => (index < 5 ? ['pin', name] : ['run', name]));
  const results = await Promise.all(commands.map((args) => testApp.cli([...args, '--json'], { env })));
  expect(results.filter(({ code }) => code !== 0)).toEqual([]);
  const { db, projects, threads } = openStore(join(env.WAYBILL_HOME, 'state.db'));
  expect(projects.state.get(testApp.location.project.id, 'pins')?.choices).toHaveLength(5);
  expect(threads.list(testApp.location.project.id, { limit: 10 }).items).toHaveLength(3);
  expect(db.all('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  db.close();
});

test('a corrupt cache does not change the request', async () => {
  const testApp = await createTestApp({
    files: { 'a.ts': 'export function a() {\n  return 1 + 2 + 3 + 4 + 5 + 6;\n}\n' },
  });
  await testApp.cli(['pin', 'a.ts', '--view', 'skeleton']);
  await testApp.cli(['run', 'hi']);
  const cache = join(testApp.home, 'cache');
  const files = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.length).toBeGreaterThan(0);
  for (const file of files) writeFileSync(join(file.parentPath, file.name), 'garbage '.repeat(1000));
  expect((await testApp.cli(['run', 'hi'])).code).toBe(0);
  rmSync(cache, { recursive: true });
  writeFileSync(cache, 'not a folder');
  expect((await testApp.cli(['run', 'hi'])).code).toBe(0);
  expect(testApp.model.requests.map(({ text }) => text)).toEqual(Array(3).fill(getLastRequest(testApp).text));
});

test('a worktree deleted during its run is not recreated, and the checkout is not used instead', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a' } });
  const worktrees = join(testApp.home, 'worktrees');
  testApp.model.reply(() => {
    rmSync(worktrees, { recursive: true });
    return {
      calls: [
        createToolCall('write', { path: 'new.txt', content: 'new' }),
        createToolCall('shell', { command: 'touch made' }),
      ],
    };
  });
  const { thread } = (await testApp.cli(['run', 'hi', '--worktree', '--mode', 'auto', '--json'])).json;

  for (const args of [
    ['run', 'hi', '--thread'],
    ['thread', 'apply'],
    ['thread', 'diff'],
  ])
    expectFailure(await testApp.cli([...args, thread]), 1, /working directory of this thread does not exist/);
  expect((await testApp.cli(['thread', 'discard', thread])).code).toBe(0);
  expect((await testApp.send('Go on.', { thread })).status).toBe('completed');
  expect([testApp.repo.git('status', '--short'), countOccurrences(testApp.repo.git('worktree', 'list'), '\n')]).toEqual(
    ['', 1],
  );
});

test('a file that grows while being read is sent as its waybill describes, or omitted', async () => {
  const testApp = await createTestApp({ files: { 'log.txt': '' } });
  const script = `for (let n = 0; ; n++) n % 2000 ? fs.appendFileSync('log.txt', n + '\\n') : fs.truncateSync('log.txt')`;
  const writer = spawn(process.execPath, ['-e', script], { cwd: testApp.repo.root });
  onTestFinished(() => void writer.kill());
  await expect.poll(() => testApp.repo.read('log.txt')).not.toBe('');
  const { code, json } = await testApp.cli(['run', 'hi', '--pin', 'log.txt', '--json']);
  await (writer.kill(), once(writer, 'exit'));

  const [{ omission, source_digest }] = json.waybill.items;
  const sentText =
    getLastRequest(testApp)
      .text.match(/^\d+\n/gm)
      ?.join('') ?? '';
  expect([code, omission?.code ?? computeDigest(sentText)]).toEqual([0, omission ? 'unreadable' : source_digest]);
});

test('a git executable in the repository is never run, even when PATH starts with the current directory', async () => {
  const testApp = await createTestApp({ files: { git: '#!/bin/sh\nexit 1\n' } });
  chmodSync(testApp.repo.path('git'), 0o755);
  expect((await testApp.cli(['pack', '.'], { env: { PATH: `.:${process.env.PATH}` } })).code).toBe(0);
});

const RATE_LIMITED_REPLY: ScriptedReply = { status: 429, headers: { 'retry-after-ms': '1' } };

test.each<[string, ScriptedReply[], RegExp]>([
  ['stalls', [{ text: 'Half', hang: true }], /time limit/],
  ['resets', [{ text: 'Half', reset: true }], /connection|broke|ended/i],
  ['sends a malformed event', [{ text: 'Half', malformed: true }], /not valid|malformed|cannot/i],
  ['returns 429 on every retry', Array(11).fill(RATE_LIMITED_REPLY), /rate|429/i],
])('a provider that %s fails the command, and the thread remains usable', async (fault, replies, message) => {
  const testApp = await createTestApp();
  testApp.model.reply(...replies);
  const result = await testApp.cli(['run', 'First.', ...(fault === 'stalls' ? ['--timeout', '3'] : [])]);
  expectFailure(result, 1, message);

  const thread = /Thread (\w+)/.exec(result.stderr)![1];
  expect((await testApp.send('Second.', { thread })).status).toBe('completed');
  expect(countOccurrences(getLastRequest(testApp).text, 'First.')).toBe(1);
  expect(getLastRequest(testApp).text).toContain(result.stdout.trim());
});

test('output that cannot be written fails the command', async () => {
  const testApp = await createTestApp({ files: { 'big.txt': 'A line.\n'.repeat(200_000) } });
  const commandPrefix = createShellPrefix(`ulimit -f 1000; exec > '${join(createTempDirectory(), 'out')}'`);
  for (const format of [[], ['--json']])
    expectFailure(await testApp.cli(['pack', 'big.txt', ...format], { commandPrefix }), 1, /standard output/);
});
