import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { getDistPath } from '../../src/util/installation.ts';
import { createTestApp } from '../support/app.ts';

test.each([
  [['pack', 'a.js', '-o']],
  [['thread', 'export', 'THREAD', '-o']],
  [['thread', 'export', 'THREAD', '--json', '-o']],
  [['evidence', 'report', '--output']],
  [['schema', 'project', '--output']],
])('%j replaces only an empty file or its own earlier output, unless forced', async (args) => {
  const notes = '# Notes\n\n## 1. user stories\n';
  const testApp = await createTestApp({ files: { 'a.js': 'a', 'notes.md': notes, empty: '' } });
  const { thread } = await testApp.send('Hello');
  const write = (...rest: string[]) => testApp.cli([...args.map((arg) => (arg === 'THREAD' ? thread : arg)), ...rest]);
  const refusals = await Promise.all([write('notes.md'), write(join(testApp.home, 'state.db'), '--force')]);
  expect([...refusals.map(({ code }) => code), testApp.repo.read('notes.md')]).toEqual([2, 2, notes]);

  const results = [await write('empty'), await write('empty'), await write('notes.md', '--force')];
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(testApp.repo.read('notes.md')).not.toBe(notes);
});

test('piped standard input is attached to the run', async () => {
  const testApp = await createTestApp();
  const commandPrefix = ['sh', '-c', 'echo PIPED-DIFF | "$@"', 'sh'];
  const { json } = await testApp.cli(['run', 'Review this diff', '--json'], { commandPrefix });
  expect(json.waybill.items).toContainEqual(expect.objectContaining({ kind: 'attachment', status: 'included' }));
  expect(testApp.model.requests[0]!.text).toMatch(/stdin\.txt[^]*PIPED-DIFF[^]*Review this diff/);
});

test('an open pipe that stays idle is reported, and does not hang the run', async () => {
  const { repo, env, model } = await createTestApp();
  const child = spawn(process.execPath, [getDistPath('waybill.js'), 'run', 'Hello'], { cwd: repo.root, env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect([code, model.requests.length, stderr]).toEqual([0, 1, expect.stringContaining('stayed open and idle')]);
});
