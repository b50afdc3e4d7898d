import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { createTestDirectory, createTempDirectory } from '../../test/support/repo.ts';
import { LIMITS } from '../contracts/limits.ts';
import { isProcessAlive } from './spawn.ts';
import { runShellCommand } from './shell.ts';

const runCommand = (command: string, options = {}) =>
  runShellCommand(command, { cwd: createTempDirectory(), env: process.env, timeoutMs: 30_000, ...options });

it('returns the exit code, and stdout and stderr in order', async () => {
  const result = await runCommand(`echo "it's"; echo two >&2; echo é > /dev/stderr; echo $#; exit 3`);
  expect(result).toEqual({ exit_code: 3, output: "it's\ntwo\né\n0\n", timed_out: false });
});

it('runs the command with an empty stdin', async () => {
  expect(await runCommand('cat; read answer || echo none')).toMatchObject({ exit_code: 0, output: 'none\n' });
});

it('terminates a background child instead of waiting for it', async () => {
  const { exit_code, output } = await runCommand('sleep 600 & echo $!');
  expect([exit_code, isProcessAlive(Number(output))]).toEqual([0, false]);
  expect(output).toMatch(/^\d+\n$/);
});

it('returns even if a detached daemon keeps the pipe open', async () => {
  const daemon = `const c = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'inherit' }); c.unref(); console.log(c.pid)`;
  const { exit_code, output } = await runCommand(`"${process.execPath}" -e "${daemon}"`);
  expect(output).toMatch(/^\d+\n$/);
  if (isProcessAlive(Number(output))) process.kill(Number(output));
  expect(exit_code).toBe(0);
});

it('terminates the command on timeout', async () => {
  expect(await runCommand('sleep 600', { timeoutMs: 50 })).toMatchObject({ exit_code: null, timed_out: true });
});

it('terminates the process tree on abort and returns the partial output', async () => {
  const directory = createTestDirectory();
  const abort = new AbortController();
  const running = runCommand('sleep 600 & echo $!; touch started; wait', { cwd: directory.root, signal: abort.signal });
  await expect.poll(() => existsSync(directory.path('started'))).toBe(true);
  abort.abort();
  const result = await running;
  expect(result).toEqual({ exit_code: null, timed_out: false, output: expect.stringMatching(/^\d+\n$/) });
  expect(isProcessAlive(Number(result.output))).toBe(false);
});

it('keeps the head and tail of oversized output', async () => {
  const { output } = await runCommand('seq 500000');
  expect(output).toMatch(/^1\n[^]*\[Cut .* of 500000\.[^]*\n500000\n$/);
  expect(output.length).toBeLessThan(LIMITS.toolOutputBytes);
});

it('reports a missing working directory', async () => {
  await expect(runCommand('true', { cwd: `${createTempDirectory()}/gone` })).rejects.toThrow(/gone does not exist/);
});
