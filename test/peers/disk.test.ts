// Tests a full disk and a read-only home with small file systems in a private mount namespace. Requires Linux.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createToolCall, getLastRequest, getToolResults } from '../agent/support.ts';
import { expectFailure } from '../faults/support.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';

const LONG_TEXT = 'A line of text.\n'.repeat(4000);

/** Creates a test app whose home or project (`target`) is a 4 MiB file system. Only `cli` and `sh` see that mount. */
async function createSmallDiskFixture(target: 'home' | 'project') {
  const testApp = await createTestApp({ files: { 'a.txt': `v0\n${LONG_TEXT}`, 'b.txt': `v0\n${LONG_TEXT}` } });
  const disk = createTempDirectory();
  const script = 'mount -t tmpfs -o size=4m tmpfs "$0" && echo mounted && exec cat';
  const namespaceProcess = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, disk], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void namespaceProcess.kill());
  const [firstOutput] = await Promise.race([once(namespaceProcess.stdout, 'data'), once(namespaceProcess, 'exit')]);
  expect(String(firstOutput), 'This test needs user and mount namespaces.').toBe('mounted\n');

  const commandPrefix = [
    'nsenter',
    '--target',
    String(namespaceProcess.pid),
    '--user',
    '--mount',
    '--preserve-credentials',
  ];
  const sh = (line: string) =>
    execFileSync('nsenter', [...commandPrefix.slice(1), 'sh', '-c', `cd '${disk}' && ${line}`], { encoding: 'utf8' });
  sh(`cp -a '${target === 'home' ? join(testApp.home, 'config.toml') : `${testApp.repo.root}/.`}' .`);
  const [home, project] = target === 'home' ? [disk, testApp.repo.root] : [testApp.home, disk];
  return {
    testApp,
    sh,
    cli: (...args: string[]) => testApp.cli(['-C', project, ...args], { commandPrefix, env: { WAYBILL_HOME: home } }),
    fill: (spareKib = 0) => sh(`cat /dev/zero > filler 2>/dev/null; truncate -s -${spareKib}K filler`),
    free: () => sh('rm filler'),
  };
}

const createEditCall = (path: string, old: string, text: string) => createToolCall('edit', { path, old, new: text });

test('at any amount of free space in the home, a run completes or reports the write failure, and the thread remains usable', async () => {
  const { testApp, cli, fill, free } = await createSmallDiskFixture('home');
  const { thread } = (await cli('run', 'Start.', '--json')).json;
  const codes = new Set();
  for (let spareKib = 0; !codes.has(0); spareKib += 60) {
    fill(spareKib);
    testApp.repo.write({ 'a.txt': `v0 ${spareKib}\n${LONG_TEXT}` });
    testApp.model.reply({ text: 'Editing.', calls: [createEditCall('a.txt', 'v0', 'v1')] });
    const previousRequestCount = testApp.model.requests.length;
    const result = await cli('run', `<prompt ${spareKib}>`, '--thread', thread, '--mode', 'edit');
    codes.add(result.code);
    if (result.code !== 0) expectFailure(result, 1, /Cannot write .*state\.db/);
    expect(testApp.repo.read('a.txt')).toMatch(new RegExp(`^v[01] ${spareKib}\\n(A line of text\\.\\n){4000}$`));

    free();
    const wasSent = testApp.model.requests.length > previousRequestCount;
    if (!wasSent) await testApp.send('Use up the scripted reply.');
    expect((await cli('run', 'Go on.', '--thread', thread)).code).toBe(0);
    expect(wasSent ? [1] : [0, 1]).toContain(countOccurrences(getLastRequest(testApp).text, `<prompt ${spareKib}>`));
  }
  expect(codes).toEqual(new Set([1, 0]));
  expect((await cli('doctor', '--json')).json.checks).toContainEqual(
    expect.objectContaining({ name: 'store', status: 'ok' }),
  );
});

test('a change that cannot be recorded in a full home fails its run, and stays in the project', async () => {
  const { testApp, cli } = await createSmallDiskFixture('home');
  testApp.model.reply({ calls: [createToolCall('shell', { command: 'seq 800000 > numbers.txt' })] });
  expectFailure(await cli('run', 'Count.', '--mode', 'auto'), 1, /Cannot write .*state\.db/);
  expect(testApp.repo.read('numbers.txt')).toMatch(/\n800000\n$/);
});

test('a restore into a full home fails and preserves the existing state', async () => {
  const { cli, sh, fill, free } = await createSmallDiskFixture('home');
  const backup = join(createTempDirectory(), 'backup');
  await cli('state', 'backup', backup);
  const { thread } = (await cli('run', 'After the backup.', '--json')).json;
  for (const spareKib of [0, 100, 300]) {
    fill(spareKib);
    expectFailure(await cli('state', 'restore', backup, '--replace'), 1, /no space left|disk is full/);
    free();
  }
  expect(sh('ls -A')).not.toMatch(/replaced|\.waybill/);
  expect((await cli('thread', 'read', thread)).stdout).toContain('After the backup.');
});

test("on a full disk the user's files stay intact, and undo and apply succeed once space is freed", async () => {
  const { testApp, cli, sh, fill, free } = await createSmallDiskFixture('project');
  const readFirstLinesAndLineCount = () => sh('head -qn1 a.txt b.txt; cat a.txt b.txt | wc -l').split('\n', 3);
  testApp.model.reply(
    { calls: [createEditCall('a.txt', 'v0', 'v1')] },
    () => (fill(), { calls: [createEditCall('a.txt', 'v1', 'v2')] }),
  );
  const { thread, evidence } = (await cli('run', 'Edit.', '--mode', 'edit', '--json')).json;
  expect(getToolResults(getLastRequest(testApp))[1]).toContain('ENOSPC');
  expect(evidence.changed_files.filter(({ path }: any) => path === 'a.txt')).toMatchObject([{ by: 'tool' }]);

  expectFailure(await cli('thread', 'undo', thread), 1, /a\.txt could not be written/);
  expectFailure(await cli('track', 'a.txt'), 1, /no space left/);
  expectFailure(await cli('pack', 'a.txt', '-o', 'b.txt', '--force'), 1, /Cannot write/);
  expectFailure(await cli('state', 'backup', 'backup'), 1, /backup.*(no space left|disk is full)/);
  expect(readFirstLinesAndLineCount()).toEqual(['v1', 'v0', '8002']);
  free();
  expect((await cli('thread', 'undo', thread, '--json')).json.restored).toEqual(['a.txt']);

  testApp.model.reply({
    calls: [createEditCall('a.txt', 'v0', 'v1'), createEditCall('b.txt', 'v0', `v1\n${LONG_TEXT}`)],
  });
  await cli('run', 'Edit.', '--thread', thread, '--mode', 'edit', '--worktree');
  fill(100);
  expectFailure(await cli('thread', 'apply', thread), 1, /b\.txt could not be written.*Nothing was applied/);
  free();
  expect(sh('git status --short')).toBe('');
  expect((await cli('thread', 'apply', thread, '--json')).json.applied).toEqual(['a.txt', 'b.txt']);
});

test('a read-only home is reported, with or without a store in it, and nothing is sent', async () => {
  const { testApp, cli, sh } = await createSmallDiskFixture('home');
  for (const hasStore of [false, true]) {
    if (hasStore) await cli('pin', 'a.txt');
    sh('mount -o remount,bind,ro "$PWD"');
    for (const args of [
      ['run', 'hi'],
      ['pin', 'b.txt'],
    ])
      expectFailure(await cli(...args), 1, /Cannot write .*state\.db/);
    expect((await cli('doctor', '--json')).json.checks).toContainEqual(
      expect.objectContaining({ name: 'store', status: 'failed' }),
    );
    sh('mount -o remount,bind,rw "$PWD"');
  }
  expect(testApp.model.requests).toEqual([]);
});
