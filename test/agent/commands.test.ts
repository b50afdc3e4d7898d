// Commands where no sandbox is available. The sandbox itself is tested in test/peers/sandbox.
import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { isProcessAlive } from '../../src/process/spawn.ts';
import { followRun } from '../../src/runs/follow.ts';
import { createTestApp } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';
import { createToolCall, runToolCalls } from './support.ts';

const createShellCall = (command: string, options = {}) => createToolCall('shell', { command, ...options });

test.runIf(process.platform === 'linux')(
  'with a bwrap that fails, commands ask, and the waybill and doctor give the remedy',
  async () => {
    const programs = createTestDirectory({
      bwrap: '#!/bin/sh\necho "bwrap: No permissions to create a namespace" >&2; exit 1\n',
    });
    chmodSync(programs.path('bwrap'), 0o755);
    const testApp = await createTestApp({
      env: { WAYBILL_SANDBOX: '', PATH: programs.root + delimiter + process.env.PATH },
    });
    const calls = [createShellCall('echo ran', { access: 'read' })];
    for (const mode of ['ask', 'edit'] as const)
      expect((await runToolCalls(testApp, calls, { settings: { mode } })).error.code).toBe('approval_needed');
    expect((await runToolCalls(testApp, calls, { settings: { mode: 'read' } })).results[0]).toContain(
      'Mode read does not allow',
    );

    const run = await runToolCalls(testApp, calls);
    expect(run.evidence.commands).toMatchObject([{ access: 'unsandboxed', exit_code: 0 }]);
    expect(run.waybill.remarks.join()).toMatch(/No sandbox: .*No permissions.*run unconfined.*user namespaces/);
    expect((await testApp.cli(['doctor'])).stdout).toMatch(/sandbox .*No permissions[^]*user namespaces/);
  },
);

test('an editor does not wait, and ~/.bashrc is not read however Waybill was started', async () => {
  const userHome = createTestDirectory({ '.bashrc': 'export FROM_PROFILE=yes\n' });
  const env = {
    HOME: userHome.root,
    SHLVL: '0',
    SSH_CLIENT: '1',
    BASH_ENV: userHome.path('.bashrc'),
    EDITOR: 'sleep 600;',
    GIT_EDITOR: 'sleep 600;',
  };
  const testApp = await createTestApp({ env, files: { 'a.txt': 'a\n' } });
  const { results } = await runToolCalls(testApp, [
    createShellCall(`echo "[$FROM_PROFILE]"; bash -c 'echo "[$FROM_PROFILE]"'`),
    createShellCall('git commit -q --amend && git rebase -qi --root'),
    createShellCall(String.raw`printf '\033[32m10%%\r100%%\033[0m\n'`),
  ]);
  expect(results).toEqual(['[]\n[]\n[exit code 0]', '[exit code 0]', '100%\n[exit code 0]']);
});

test('the whole output can be searched and paged, also after a restart', async () => {
  const testApp = await createTestApp();
  const first = await runToolCalls(testApp, [createShellCall(`seq 6000 | sed 's/^3000$/FAIL here/'`)]);
  const [{ id }] = first.evidence.commands;
  expect(first.results[0]).not.toContain('FAIL');
  expect(first.results[0]).toContain(`whole output of ${id}`);

  await testApp.restart();
  const calls = [{ pattern: 'FAIL' }, { offset: 10, limit: 2 }, { limit: 1 }, { pattern: 'absent' }];
  const { results } = await runToolCalls(
    testApp,
    [calls.map((input) => createToolCall('shell_output', { id, ...input }))],
    { thread: first.thread },
  );
  expect(results).toEqual([
    '2998\t2998\n2999\t2999\n3000\tFAIL here\n3001\t3001\n3002\t3002\n[exit code 0; 6000 lines]',
    '10\t10\n11\t11\n[exit code 0; 6000 lines; continue with offset 12]',
    '6000\t6000\n[exit code 0; 6000 lines]',
    '[exit code 0; 6000 lines; no match]',
  ]);
  expect((await runToolCalls(testApp, [createToolCall('shell_output', { id })])).results[0]).toContain(
    'There is no command',
  );
});

test('output past the limit keeps its start and end, and states the gap', async () => {
  const testApp = await createTestApp();
  const { evidence, thread } = await runToolCalls(testApp, [createShellCall('seq 2000000')]);
  const output = testApp.app.store.bodies.getText(thread, evidence.commands[0].output);
  expect(output).toMatch(/^1\n[^[]*\n\[Discarded \d+ characters.*]\n[^[]*\n2000000\n$/);
  expect(output.length).toBeLessThan(LIMITS.commandOutputChars + 100);
});

test('output streams, redacted, while the command is running', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ calls: [createShellCall(`echo first dummy-key-0001; until [ -e go ]; do sleep 0.05; done`)] });
  const run = await testApp.start('Go.', { settings: { mode: 'auto' } });
  const streamed: string[] = [];
  for await (const update of followRun(testApp.app, run.id)) {
    if (update.type !== 'output') continue;
    streamed.push(update.text);
    testApp.repo.write({ go: '' });
  }
  expect(streamed).toEqual([expect.stringMatching(/^first \[masked.*]\n$/)]);
  expect(testApp.app.events.listAfter(0).filter((event) => event.type === 'output')).toEqual([]);
});

test('a background command outlives its run, is shown and stopped from another process, and ends with Waybill', async () => {
  const testApp = await createTestApp();
  const call = createShellCall('echo $$; sleep 600', { background: true, timeout_s: 30 });
  const { results, evidence, thread, id: run } = await runToolCalls(testApp, [[call, call]]);
  const pids = results.map((result) => Number.parseInt(result));
  const [{ id }] = evidence.commands;
  expect(pids.map(isProcessAlive)).toEqual([true, true]);
  expect(
    (await runSlashCommand(testApp.app, { location: testApp.location, draft: { thread } }, '/jobs')).lines[1],
  ).toMatch(/no sandbox +running, background/);
  expect((await testApp.cli(['jobs', id])).stdout).toBe(`${pids[0]}\n`);

  expect((await testApp.cli(['jobs', id, '--stop', '--json'])).json.command.status).toBe('stopped');
  expect(pids.map(isProcessAlive)).toEqual([false, true]);
  await testApp.restart();
  expect(pids.map(isProcessAlive)).toEqual([false, false]);
  expect(testApp.app.store.runs.require(run).evidence.commands).toMatchObject([
    { status: 'stopped' },
    { status: 'stopped' },
  ]);
});

const DAEMON_COMMAND = `node -e "const c = child_process.spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }); c.unref(); console.log(c.pid)"`;

test('a process that leaves the process group ends with its command', async () => {
  const testApp = await createTestApp();
  const { results } = await runToolCalls(testApp, [createShellCall(DAEMON_COMMAND)]);
  expect(results[0]).toMatch(/^\d+\n/);
  expect(isProcessAlive(Number.parseInt(results[0]))).toBe(false);
});

test('a process that leaves the process group ends when Waybill is killed', async () => {
  const testApp = await createTestApp({ files: { pid: '' } });
  testApp.model.reply({ calls: [createShellCall(`${DAEMON_COMMAND} > pid; sleep 600`)] });
  const { child } = testApp.spawn(['run', '--mode', 'auto', 'Go.']);
  await expect.poll(() => testApp.repo.read('pid'), { timeout: 30_000 }).toMatch(/^\d+\n/);
  child.kill('SIGKILL');
  await expect.poll(() => isProcessAlive(Number(testApp.repo.read('pid'))), { timeout: 10_000 }).toBe(false);
});
