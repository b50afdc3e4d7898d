import { fileURLToPath } from 'node:url';
import { join } from 'node:path';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import type { Waybill } from '../../src/contracts/waybill.ts';
import { getLastRequest } from '../agent/support.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';
import { MANY_FILES, SHOP_FILES, TASK } from './fixture.ts';

const findMap = ({ waybill }: { waybill: Waybill }) => waybill.items.find(({ kind }) => kind === 'map');

test('a first message without files gets a map of names, which later runs hold unchanged', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const preview = await testApp.preview({ prompt: TASK });
  const first = await testApp.send(TASK);
  expect(first.waybill.digest).toBe(preview.waybill.digest);
  expect(findMap(first)).toMatchObject({ id: '(map)', reasons: ['map'], status: 'included', delivery: 'sent' });
  const { text, system } = getLastRequest(testApp);
  expect(text).toContain('Branch: main\n');
  expect(text).toContain('Top level: src/, README.md\n');
  expect(text).toContain('- src/billing/invoice.ts (209 lines): Invoice.computeTotal 206-208');
  expect(text).not.toContain('BODY-OF');
  expect(system).not.toContain('invoice');

  testApp.repo.write({ 'src/billing/total.ts': 'export function computeTotal() {}\n' });
  await testApp.restart();
  const second = await testApp.send('Now the session', { thread: first.thread, pins: ['README.md'] });
  expect(findMap(second)).toMatchObject({ delivery: 'held', sent_digest: findMap(first)!.sent_digest });
  expect(countOccurrences(getLastRequest(testApp).text, 'Branch: main')).toBe(1);
});

test('there is no map for an empty draft, a selected file, a later message, pack, or context.map = false', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  expect(findMap(await testApp.preview())).toBeUndefined();
  expect(findMap(await testApp.preview({ prompt: TASK, pins: ['README.md'] }))).toBeUndefined();
  const { thread } = await testApp.send(`${TASK} @README.md`);
  await testApp.send(TASK, { thread });
  expect(getLastRequest(testApp).text).not.toContain('<map-');
  expect((await testApp.cli(['pack'])).stdout).not.toContain('<map-');
  testApp.repo.write({ '.waybill/project.toml': '[context]\nmap = false\n' });
  expect(findMap(await testApp.preview({ prompt: TASK }))).toBeUndefined();
});

test('a map that does not fit the budget is omitted, and the run is not refused', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const run = await testApp.send(TASK, { settings: { budget: 60 }, strict: true });
  expect(run.status).toBe('completed');
  expect(findMap(run)?.omission?.code).toBe('over_budget');
});

test('a map leaves the conversation when a file that it names becomes withheld', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const { thread } = await testApp.send(TASK);
  testApp.repo.write({ '.waybill/project.toml': '[context]\nnever_send = ["src/billing/**"]\n' });
  await testApp.send('Go on', { thread });
  expect(getLastRequest(testApp).text).not.toContain('invoice.ts');
  await testApp.send(TASK);
  expect(getLastRequest(testApp).text).not.toContain('invoice.ts');
});

test('a fork holds the map, and the first message after /forget gets a new one', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const session = { location: testApp.location, draft: { thread: (await testApp.send(TASK)).thread } };
  const { draft } = await runSlashCommand(testApp.app, session, '/fork');
  expect(findMap(await testApp.send('Go on', draft))?.delivery).toBe('held');
  await runSlashCommand(testApp.app, session, '/forget');
  await testApp.send('expireSession', session.draft);
  expect(getLastRequest(testApp).text).toContain('expireSession 1-3');
  expect(getLastRequest(testApp).text).not.toContain('computeTotal');
});

test('a run does not wait for a large first index, and gets a map within the limit once the index is built', async () => {
  const longNames = Array.from({ length: 40 }, (_, index) => [
    `${'領収書'.repeat(8)}${index}/${'x9Zq'.repeat(20)}.ts`,
    `export function invoice${'Q7z'.repeat(15)}() {}\n`,
  ]);
  const testApp = await createTestApp({ files: { ...SHOP_FILES, ...MANY_FILES, ...Object.fromEntries(longNames) } });
  expect(findMap(await testApp.send(TASK))).toBeUndefined();
  await testApp.cli(['suggest', 'invoice']);
  const { tokens } = findMap(await testApp.send(TASK))!;
  expect(tokens).toBeGreaterThan(100);
  expect(tokens).toBeLessThanOrEqual(1200);
});

test.each(['acp', 'codex'])('a %s agent is handed the map once', async (protocol) => {
  const logPath = join(createTempDirectory(), 'log');
  const command = JSON.stringify([
    process.execPath,
    fileURLToPath(new URL('../support/scripted-agent.js', import.meta.url)),
    protocol,
    'none',
  ]);
  const testApp = await createTestApp({
    files: SHOP_FILES,
    resident: true,
    env: { AGENT_LOG: logPath },
    config: `[runners.mine]\nprotocol = "${protocol}"\ncommand = ${command}`,
  });
  const { thread } = await testApp.send(TASK, { settings: { agent: 'mine' } });
  expect(findMap(await testApp.send('Go on', { thread }))?.delivery).toBe('held');
  expect(countOccurrences(readFileSync(logPath, 'utf8'), 'Invoice.computeTotal 206-208')).toBe(1);
});
