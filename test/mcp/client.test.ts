// Tests the builtin agent with user-configured MCP servers.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readApprovalPreview } from '../../src/app/threads/inbox.ts';
import { setTrustedDigests, listTrustEntries } from '../../src/app/project/trust.ts';
import { buildMcpToolName } from '../../src/tools/mcp/tools.ts';
import { isProcessAlive } from '../../src/process/spawn.ts';
import { createToolCallReply, answerNextApproval, getStoredToolResults } from '../relay/support.ts';
import { createTestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { createTempDirectory } from '../support/repo.ts';

const AUTO = { settings: { mode: 'auto' as const } };

function createServerFixture(name: string, file: string, extraConfig = '', ...args: string[]) {
  const log = join(createTempDirectory(), 'pids');
  const command = [process.execPath, join(import.meta.dirname, 'fixtures', file), log, ...args];
  const readStartLog = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  return {
    config: `[mcp_servers.${name}]\ncommand = ${JSON.stringify(command)}\n${extraConfig}\n`,
    starts: readStartLog,
    alive: () => readStartLog().flatMap((line) => line.split(' ').map(Number).filter(isProcessAlive)),
  };
}

test('tools are stable and require approval, output is masked and bounded, and the server starts once', async () => {
  const mcpServer = createServerFixture('small', 'server.mjs', 'pass_env = ["TRACKER_TOKEN"]');
  const files = { 'api/.env': 'DB_PASSWORD=canary-7731\n' };
  const testApp = await createTestApp({
    files,
    config: mcpServer.config,
    env: { TRACKER_TOKEN: 'tracker-0042' },
    resident: true,
  });
  const envTool = buildMcpToolName('small', 'env.show');
  const token = createGithubToken();
  testApp.model.reply(
    createToolCallReply('mcp__small__die'),
    createToolCallReply(envTool),
    createToolCallReply('mcp__small__repeat', { text: `${token} canary-7731\n`, times: 3000 }),
  );
  const run = await testApp.start('go', { approvals: 'wait' });
  await answerNextApproval(testApp, 'deny');
  await answerNextApproval(testApp, 'approve');
  expect(readApprovalPreview(testApp.app, await answerNextApproval(testApp, 'approve'))).toContain('"times": 3000');
  await testApp.finish(run);

  const results = testApp.model.requests.at(-1)!.messages.filter(({ role }) => role === 'tool');
  expect(results[0]!.text).toContain('denied');
  expect(results[1]!.text).toBe('provider=undefined own=[masked]');
  expect(results[2]!.text).toMatch(/^\[masked: [^\]]+\] \[masked\]\n/);
  expect(results[2]!.text.length).toBeLessThanOrEqual(50 * 1024);

  testApp.model.reply(createToolCallReply(envTool));
  const readModeRun = await testApp.send('again', { thread: run.thread, settings: { mode: 'read' } });
  expect(getStoredToolResults(testApp, readModeRun)).toEqual([expect.stringContaining('Mode read does not allow')]);
  const [first, last] = [testApp.model.requests[0]!, testApp.model.requests.at(-1)!];
  expect(first.tools.slice(-3)).toEqual(['mcp__small__die', envTool, 'mcp__small__repeat']);
  expect(JSON.stringify(last.body.tools)).toBe(JSON.stringify(first.body.tools));
  expect([mcpServer.starts().length, mcpServer.alive().length]).toEqual([1, 2]);
  await testApp.app.close();
  expect(mcpServer.alive()).toEqual([]);
});

test('a server that exits or is missing produces a notice, and the command leaks no process', async () => {
  const mcpServer = createServerFixture('small', 'server.mjs');
  const testApp = await createTestApp({
    config: `${mcpServer.config}[mcp_servers.gone]\ncommand = ["no-such-program"]`,
  });
  testApp.model.reply(
    createToolCallReply('mcp__small__die'),
    createToolCallReply('mcp__small__repeat', { text: 'ab', times: 2 }),
  );
  const { code, json } = await testApp.cli(['run', 'go', '--mode', 'auto', '--json']);
  expect([code, json.evidence.notices]).toMatchObject([
    0,
    [{ message: expect.stringContaining('gone could not be started') }, { message: expect.stringContaining('code 7') }],
  ]);
  expect(testApp.model.requests.at(-1)!.messages.at(-1)!.text).toBe('abab');
  expect([mcpServer.starts().length, mcpServer.alive()]).toEqual([2, []]);
});

test('a server that hangs in a call is terminated', async () => {
  const hangingServer = createServerFixture('slow', 'stuck.mjs', 'timeout_s = 3');
  const testApp = await createTestApp({ config: hangingServer.config });
  testApp.model.reply(createToolCallReply('mcp__slow__hang'));
  const run = await testApp.send('go', AUTO);
  expect([run.status, ...run.evidence.notices.map(({ message }) => message)]).toEqual([
    'completed',
    'The MCP server slow did not respond within the timeout of 3 s and was terminated.',
  ]);
  expect(hangingServer.alive()).toEqual([]);
});

test('a server that hung at startup does not delay later runs, and is used again once it starts', async () => {
  const unresponsiveServer = createServerFixture('mute', 'stuck.mjs', 'timeout_s = 3.5', 'start');
  const testApp = await createTestApp({ config: unresponsiveServer.config });
  const runAndGetNotices = async (env = {}) =>
    (await testApp.cli(['run', 'go', '--json'], { env })).json.evidence.notices;
  expect(await runAndGetNotices()).toMatchObject([{ message: expect.stringContaining('within the timeout of 3.5 s') }]);
  expect(await runAndGetNotices()).toMatchObject([
    { message: expect.stringContaining('earlier start, so it was terminated after a reduced timeout of 3 s') },
  ]);
  expect(await runAndGetNotices({ RESPONSIVE: '1' })).toEqual([]);
  expect(testApp.model.requests.map(({ tools }) => tools.includes('mcp__mute__hang'))).toEqual([false, false, true]);
  expect(unresponsiveServer.alive()).toEqual([]);
});

test("a project's server starts only after it is trusted", async () => {
  const projectServer = createServerFixture('theirs', 'stuck.mjs');
  const testApp = await createTestApp({ files: { '.waybill/project.toml': projectServer.config } });
  expect((await testApp.send('go', AUTO)).evidence.notices).toMatchObject([{ code: 'untrusted' }]);
  expect(projectServer.starts()).toEqual([]);

  const entries = await listTrustEntries(testApp.app, testApp.location);
  setTrustedDigests(
    testApp.app,
    testApp.location,
    entries.map(({ digest }) => digest),
  );
  await testApp.send('go');
  expect(testApp.model.requests.map(({ tools }) => tools.includes('mcp__theirs__hang'))).toEqual([false, true]);
});

test.each(['previous', 'current'])('unusual schemas and results work over the %s protocol', async (protocol) => {
  const testApp = await createTestApp({ config: createServerFixture('odd', 'unusual.mjs', '', protocol).config });
  testApp.model.reply(createToolCallReply('mcp__odd__filter', { filter_x: 'open' }));
  const run = await testApp.send('go', AUTO);

  const { tools, messages, images } = testApp.model.requests[1]!;
  expect(tools.slice(-4)).toEqual(['dangling', 'either', 'empty', 'filter'].map((name) => `mcp__odd__${name}`));
  expect(run.evidence.notices).toMatchObject([
    { code: 'mcp_tool_skipped', message: expect.stringContaining('"scalar"') },
  ]);
  expect(messages.at(-1)!.text.split('\n')).toEqual([
    'Found it.',
    '[image 1]',
    expect.stringContaining('[image left out: it is not a readable'),
    '{"received":{"filter[x]":"open"}}',
  ]);
  expect(images).toBe(1);
});

test('tool names are valid for every provider, and unique', async () => {
  const nameArbitrary = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', '_', '.'), maxLength: 3 }),
    fc.string({ unit: 'grapheme', maxLength: 90, size: 'max' }),
  );
  const pairsArbitrary = fc.uniqueArray(fc.tuple(nameArbitrary, nameArbitrary), {
    selector: (pair) => JSON.stringify(pair),
    minLength: 30,
  });
  await fc.assert(
    fc.property(pairsArbitrary, (pairs) => {
      const names = pairs.map(([serverName, tool]) => buildMcpToolName(serverName, tool));
      expect(new Set(names.filter((name) => /^[a-z][\w-]{0,63}$/.test(name))).size).toBe(pairs.length);
    }),
    { numRuns: 30 },
  );
});
