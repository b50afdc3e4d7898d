// Drives `waybill acp` with acpx, an independent ACP client.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { getDistPath } from '../../../src/util/installation.ts';
import { countOccurrences, createTestApp } from '../../support/app.ts';
import { createTempDirectory } from '../../support/repo.ts';
import { ACP_CLIENT_PACKAGE } from '../agent-setups.ts';
import { installNpmPeer } from '../install.ts';

const createEdit = (oldText: string, newText: string) => ({
  calls: [{ name: 'edit', input: { path: 'b.txt', old: oldText, new: newText } }],
});

test('acpx sends a pin, approves and denies edits, cancels, and reloads the session after a restart', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'pinned body\n', 'b.txt': 'one\n' } });
  const { model, repo, app } = testApp;
  const acpx = join(installNpmPeer(ACP_CLIENT_PACKAGE), '.bin', 'acpx');
  const env = {
    HOME: createTempDirectory(),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    WAYBILL_HOME: testApp.home,
    FAKE_KEY: testApp.env.FAKE_KEY,
    OLLAMA_HOST: testApp.env.OLLAMA_HOST,
  };
  const options = [
    '--agent',
    `"${process.execPath}" "${getDistPath('waybill.js')}" acp`,
    '--format',
    'json',
    '--ttl',
    '60',
  ];
  /** Returns the protocol messages that acpx prints. Its exit code is not zero after a denial. */
  const runAcpx = (...args: string[]) =>
    new Promise<string>((resolve) => {
      const child = execFile(acpx, [...options, ...args], { cwd: repo.root, env }, (_error, stdout, stderr) =>
        resolve(stdout + stderr),
      );
      child.stdin!.end();
    });
  const readEditedFile = () => readFileSync(join(repo.root, 'b.txt'), 'utf8');
  await runAcpx('sessions', 'new');
  onTestFinished(async () => void (await runAcpx('sessions', 'close')));

  await runAcpx('prompt', '/pin a.txt');
  model.reply({ text: 'First reply.' });
  expect(await runAcpx('prompt', 'What is pinned?')).toContain('"stopReason":"end_turn"');
  expect(model.requests.map(({ text }) => countOccurrences(text, 'pinned body'))).toEqual([1]);
  const [thread] = (await testApp.cli(['thread', 'list', '--json'])).json.threads;

  model.reply(createEdit('one', 'two'));
  expect(await runAcpx('--approve-all', 'prompt', 'Edit it.')).toContain('"optionId":"approve"');
  expect(readEditedFile()).toBe('two\n');
  model.reply(createEdit('two', 'three'));
  expect(await runAcpx('--deny-all', 'prompt', 'Edit it again.')).toContain('"optionId":"deny"');
  expect(readEditedFile()).toBe('two\n');

  model.reply({ text: 'Partial', hang: true });
  const requestCount = model.requests.length;
  const cancelledPrompt = runAcpx('prompt', 'Take long.');
  await model.received(requestCount + 1);
  await runAcpx('cancel');
  expect(await cancelledPrompt).toContain('"stopReason":"cancelled"');

  // The status names the process that acpx started for this session.
  const { pid } = JSON.parse(await runAcpx('status'));
  process.kill(pid, 'SIGTERM');
  await expect.poll(() => existsSync(`/proc/${pid}`), { timeout: 30_000 }).toBe(false);
  const reloaded = await runAcpx('prompt', 'Still there?');
  expect(reloaded).toMatch(/"method":"session\/(?:load|resume)"[^]*"stopReason":"end_turn"/);
  const { text } = model.requests.at(-1)!;
  expect([countOccurrences(text, 'pinned body'), countOccurrences(text, 'First reply.')]).toEqual([1, 1]);
  const statuses = app.store.runs.list(thread.id).map(({ status }) => status);
  expect(statuses).toEqual(['completed', 'completed', 'completed', 'cancelled', 'completed']);
});
