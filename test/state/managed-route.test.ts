import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stopManagedServer } from '../../src/app/project/managed-routes.ts';
import { saveServerLease } from '../../src/store/tables/servers.ts';
import { isProcessAlive } from '../../src/process/spawn.ts';
import { createTestApp } from '../support/app.ts';
import { findFreePort } from '../support/ports.ts';
import { createTempDirectory } from '../support/repo.ts';

/**
 * Creates a test app with a managed route: a real process that serves its health URL and logs each start with the API
 * keys that it received.
 */
async function createManagedRouteFixture(extraConfig = '', program = process.execPath) {
  const [port, startLogPath] = [await findFreePort(), join(createTempDirectory(), 'starts')];
  const script = `fs.appendFileSync(process.argv[1], [process.env.FAKE_KEY, process.env.OPENAI_API_KEY].join() + '\\n');
    http.createServer((_, response) => response.end()).listen(${port}, '127.0.0.1')`;
  const command = [program, '-e', script.replaceAll('\n', ''), startLogPath];
  const route = `command = ${JSON.stringify(command)}\nhealth_url = "http://127.0.0.1:${port}/health"\n${extraConfig}`;
  const testApp = await createTestApp({
    route,
    env: { OPENAI_API_KEY: 'another-key', OPENAI_BASE_URL: `http://127.0.0.1:${port}` },
  });
  onTestFinished(async () => void (await stopManagedServer(testApp.app, 'fake')));
  return { testApp, command, port, starts: () => readFileSync(startLogPath, 'utf8').trim().split('\n') };
}

function spawnUnmanagedServer(command) {
  const child = spawn(command[0], command.slice(1), { stdio: 'ignore', detached: true });
  onTestFinished(() => void child.kill());
  return child;
}

test('concurrent runs start one server, with only its own key, and it runs until stopped', async () => {
  const { testApp, starts } = await createManagedRouteFixture();
  await testApp.cli(['context']);
  expect(starts).toThrow('ENOENT');
  const results = await Promise.all([1, 2, 3].map(() => testApp.cli(['run', 'hi'])));
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(starts()).toEqual(['dummy-key-0001,']);

  const { state, pid } = (await testApp.cli(['route', 'start', 'fake', '--json'])).json;
  expect([state, isProcessAlive(pid)]).toEqual(['reused', true]);
  expect((await testApp.cli(['route', 'stop', 'fake', '--json'])).json).toMatchObject({ stopped: true, pid });
  expect(isProcessAlive(pid)).toBe(false);
});

test('a server that Waybill did not start is used but never stopped, even if a stale lease has its PID', async () => {
  const { testApp, command, port } = await createManagedRouteFixture();
  const { pid } = spawnUnmanagedServer(command);
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}`)).ok).toBe(true);
  expect((await testApp.cli(['route', 'start', 'fake', '--json'])).json.state).toBe('external');
  saveServerLease(testApp.app.store.db, 'fake', { pid, started: 'long ago', command });
  expect((await testApp.cli(['route', 'stop', 'fake', '--json'])).json.stopped).toBe(false);
  expect(isProcessAlive(pid)).toBe(true);
});

test.each([
  ['a missing program', '', 'no-such-server'],
  ['enabled = false', 'enabled = false', process.execPath],
])('%s disables the route, and nothing is sent elsewhere', async (_, extraConfig, program) => {
  const { testApp, starts } = await createManagedRouteFixture(extraConfig, program);
  const { code, json } = await testApp.cli(['run', 'hi', '--json']);
  expect([code, json.error.code, testApp.model.requests]).toEqual([3, 'route_disabled', []]);
  expect(starts).toThrow('ENOENT');
  const { checks } = (await testApp.cli(['doctor', '--json'])).json;
  expect(checks.filter(({ status, remedy }) => status !== 'ok' && !remedy)).toEqual([]);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'route fake', status: 'warning' }));
});

test('a server that exits immediately is reported with its log', async () => {
  const route = `command = ${JSON.stringify([process.execPath, '-e', 'console.error("no model file")'])}\nhealth_url = "http://127.0.0.1:${await findFreePort()}"`;
  const testApp = await createTestApp({ route });
  const { error } = (await testApp.cli(['run', 'hi', '--json'])).json;
  expect(error.code).toBe('server_failed');
  expect(readFileSync(error.remedy.replace('Its output is in ', ''), 'utf8')).toContain('no model file');
});
