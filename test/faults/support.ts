import { execFileSync } from 'node:child_process';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { createToolCall, getLastRequest, getToolResults } from '../agent/support.ts';
import type { TestApp } from '../support/app.ts';

// V8 reserves 512 MiB for the main thread's compiled code, which the limit counts although it is never touched.
const MEMORY_LIMIT_MIB = 768 + 512;

/** Returns a command prefix that runs `shellCommand` and then execs the remaining arguments. */
export const createShellPrefix = (shellCommand: string) => ['sh', '-c', `${shellCommand}; exec "$@"`, 'sh'];

/** CLI options that limit all memory that the process may allocate, including buffers and parsers. */
export const MEMORY_LIMITED_OPTIONS = { commandPrefix: createShellPrefix(`ulimit -d ${MEMORY_LIMIT_MIB * 1024}`) };

/** Factories for files that must never be read to the end. */
export const UNBOUNDED_FILE_FACTORIES = {
  'a 10 GB sparse file'(path: string): void {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, 'text\n');
    truncateSync(path, 10 * 2 ** 30);
  },
  'a named pipe'(path: string): void {
    mkdirSync(dirname(path), { recursive: true });
    execFileSync('mkfifo', [path]);
  },
};

/** Runs the built CLI once under the memory limit while the model makes `calls`, and returns the tool results. */
export async function runMemoryLimitedCalls(testApp: TestApp, calls: [string, object][], ...options: string[]) {
  testApp.model.reply({ calls: calls.map(([name, input]) => createToolCall(name, input)) });
  const { code, stdout, stderr } = await testApp.cli(
    ['run', 'Go.', '--mode', 'auto', '--json', ...options],
    MEMORY_LIMITED_OPTIONS,
  );
  expect(code, stdout.slice(-500) + stderr).toBe(0);
  return getToolResults(getLastRequest(testApp));
}

/**
 * Asserts that the command exited with `code`, printed one `waybill: ` line that matches `message`, and printed no
 * stack trace.
 */
export function expectFailure(result: { code: number | null; stderr: string }, code: number, message: RegExp): void {
  const messages = result.stderr.split('\n').filter((line) => line.startsWith('waybill: '));
  expect({ code: result.code, messages }, result.stderr).toEqual({ code, messages: [expect.stringMatching(message)] });
  expect(result.stderr).not.toMatch(/^\s+at |node:internal/m);
}
