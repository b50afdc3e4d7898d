// Tests `waybill mcp` through the MCP SDK client.
import { symlinkSync } from 'node:fs';
import { Client, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { loadInbox, readApprovalPreview } from '../../src/app/threads/inbox.ts';
import { getDistPath } from '../../src/util/installation.ts';
import { answerNextApproval, getDeliveryState } from '../relay/support.ts';
import { createTestApp, countOccurrences, type TestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { createTestDirectory } from '../support/repo.ts';

const THREAD_TOOLS = ['thread_list', 'thread_read', 'thread_send', 'thread_status'];

async function connectClient(
  testApp: TestApp,
  args: string[] = [],
  env: object = testApp.env,
  options?: ClientOptions,
) {
  const client = new Client({ name: 'editor', version: '1' }, options);
  const command = {
    command: process.execPath,
    args: [getDistPath('waybill.js'), '-C', testApp.repo.root, 'mcp', ...args],
  };
  await client.connect(new StdioClientTransport({ ...command, env: env as Record<string, string> }));
  onTestFinished(() => client.close());
  const call = async (name: string, input: Record<string, unknown> = {}, signal?: AbortSignal) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, { signal });
    return { text: (content as { text: string }[])[0]!.text, isError };
  };
  return { client, call, names: async () => (await client.listTools()).tools.map(({ name }) => name) };
}

test('context is returned once, confined to the workspace, within the budget, and with its omissions listed', async () => {
  const testApp = await createTestApp({
    files: {
      'src/tax.ts': 'export function tax(net: number): number {\n  const rate = 0.19;\n  return net * rate;\n}\n',
      'src/token.ts': `export const token = '${createGithubToken()}';\n`,
      '.env': 'DEMO=canary-7731\n',
      'customers/a.ts': 'export const CUSTOMER = 1;\n',
      'big.txt': 'many words here\n'.repeat(2000),
      '.waybill/project.toml': '[context]\nbudget_tokens = 2000\nnever_send = ["customers/**"]\n',
    },
  });
  const outside = createTestDirectory({ 'x.ts': 'export const OUTSIDE = 1;\n' });
  symlinkSync(outside.path('x.ts'), testApp.repo.path('src/link.ts'));
  const { call, names } = await connectClient(testApp);
  expect(await names()).toEqual([...THREAD_TOOLS, 'suggest', 'pack', 'skeleton', 'symbols']);
  expect((await call('suggest', { query: 'tax rate of a customer token' })).text).toMatch(
    /^src\/tax.ts \(4 lines\)\n.+\n {2}see: tax 1-4\n(?![^]*(?:customers\/|token\.ts))/,
  );

  const { text } = await call('pack', { selectors: ['src', 'src/tax.ts', '.env', 'customers'] });
  expect(countOccurrences(text, 'return net * rate')).toBe(1);
  for (const name of ['.env', 'src/token.ts', 'customers/a.ts', 'src/link.ts']) expect(text).toContain(name);
  for (const secret of ['canary-7731', createGithubToken(), 'CUSTOMER', 'OUTSIDE']) expect(text).not.toContain(secret);

  const skeleton = await call('skeleton', { selectors: ['src/tax.ts'] });
  expect([skeleton.text.includes('tax(net: number)'), skeleton.text.includes('0.19')]).toEqual([true, false]);
  expect((await call('symbols', { path: 'src/tax.ts' })).text).toBe('1-4 function tax');

  const refusedCalls: [string, Record<string, unknown>, string][] = [
    ['pack', { selectors: ['big.txt'], budget: 1_000_000 }, 'over_budget'],
    ['pack', { selectors: [outside.path('x.ts')] }, 'outside_workspace'],
    ['pack', { selector: 'src' }, 'bad_arguments'],
    ['symbols', { path: 'customers/a.ts' }, 'never_send'],
    ['symbols', { path: 'src/token.ts' }, 'secret'],
    ['symbols', { path: 'src/link.ts' }, 'outside_workspace'],
  ];
  for (const [name, input, code] of refusedCalls) {
    const result = await call(name, input);
    expect([result.isError, JSON.parse(result.text).error.code]).toEqual([true, code]);
  }
});

test("an external client's send waits in the Inbox, and is cancelled if the client aborts", async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('first');
  const before = getDeliveryState(testApp, thread);
  const { call } = await connectClient(testApp);
  expect(JSON.parse((await call('thread_list')).text).threads).toMatchObject([{ id: thread }]);

  const abortController = new AbortController();
  const abortedCall = call('thread_send', { thread, text: 'never mind' }, abortController.signal).catch(() => null);
  const { id } = await testApp.nextApproval();
  abortController.abort();
  await abortedCall;
  await expect.poll(() => testApp.app.store.approvals.get(id)?.status).toBe('cancelled');

  const sendPromise = call('thread_send', { thread, text: 'ship it' });
  expect(readApprovalPreview(testApp.app, await testApp.nextApproval())).toMatch(/MCP client editor.*> ship it/s);
  expect([loadInbox(testApp.app, testApp.location).approvals.length, getDeliveryState(testApp, thread)]).toEqual([
    1,
    before,
  ]);
  await answerNextApproval(testApp, 'approve');
  await testApp.finish({ id: JSON.parse((await sendPromise).text).run });
  expect(testApp.model.requests[1]!.messages.at(-1)!.text).toMatch(/relayed from "the MCP client editor".*\nship it$/);
  await expect.poll(() => testApp.app.store.leases.isHeld(thread)).toBe(false);
});

test("an agent's tool server has four tools and no keys, and acts for the active run", async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('first');
  testApp.model.reply({ text: 'Busy.', hang: true });
  const run = await testApp.start('Planner', { approvals: 'wait' });
  await testApp.model.received(2);
  const { call, names } = await connectClient(testApp, ['--threads-only'], {
    WAYBILL_HOME: testApp.home,
    WAYBILL_THREAD: run.thread,
  });
  expect(await names()).toEqual(THREAD_TOOLS);
  const preview = await call('thread_send', { thread, text: 'ship it', dry_run: true });
  expect(JSON.parse(preview.text)).toMatchObject({ needs_approval: true, blockers: [] });

  const sendPromise = call('thread_send', { thread, text: 'ship it' });
  expect(await answerNextApproval(testApp, 'approve')).toMatchObject({ thread: run.thread, run: run.id });
  expect(await testApp.finish({ id: JSON.parse((await sendPromise).text).run })).toMatchObject({ status: 'completed' });
  expect(testApp.model.requests[2]!.text).toContain(`relayed from thread ${run.thread}`);
});

test('stdout contains only protocol messages, and piped requests are answered before exit', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'BODY\n' } });
  const initializeParams = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'pipe', version: '1' },
  };
  const lines = [
    JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: initializeParams }),
    'not json',
    JSON.stringify({
      jsonrpc: '2.0',
      id: 2,
      method: 'tools/call',
      params: { name: 'pack', arguments: { selectors: ['a.txt'] } },
    }),
  ];
  const { code, stdout } = await testApp.cli(['mcp'], { input: `${lines.join('\r\n')}\n` });
  const responses = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, responses]).toMatchObject([0, [{ id: 1 }, { id: 2, result: { isError: false } }]]);
});

test.each<[string, ClientOptions]>([
  ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
  ['2025-11-25', {}],
])('a client that speaks only protocol %s is served, and named in an approval', async (version, options) => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('Hello.');
  const { client, call } = await connectClient(testApp, [], testApp.env, options);

  const pendingCall = call('thread_send', { thread, text: 'ship it' });
  const preview = readApprovalPreview(testApp.app, await testApp.nextApproval());
  await answerNextApproval(testApp, 'deny');
  await pendingCall;

  expect(client.getNegotiatedProtocolVersion()).toBe(version);
  expect(preview).toContain('MCP client editor');
});
