// Tests the builtin agent with MCP servers over HTTP.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listTrustEntries } from '../../src/app/project/trust.ts';
import { createToolCallReply } from '../relay/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { findFreePort } from '../support/ports.ts';
import { STATIC_CLIENT, startAuthorizationServer } from './fixtures/authorization-server.ts';
import { startHttpMcpServer } from './fixtures/http-server.ts';

const TOKEN_HEADER = 'headers = { Authorization = "Bearer ${TRACKER_PASS}" }';
const TOKEN_ENV = { TRACKER_PASS: 'canary-3390-pass' };

const formatConfig = (url: string, extra = '') => `[mcp_servers.remote]\nurl = "${url}"\n${extra}\n`;

/** Runs a prompt whose model calls the server's tool. Returns the run's notices and the result that the model got. */
async function callRemoteTool(testApp: TestApp, thread?: string) {
  testApp.model.reply(createToolCallReply('mcp__remote__whoami'));
  const run = await testApp.send('go', { thread, settings: { mode: 'auto' } });
  return {
    thread: run.thread,
    notices: run.evidence.notices,
    result: testApp.model.requests.at(-1)!.messages.at(-1)!.text,
  };
}

/** Runs `waybill mcp login`. `visitLink` acts as the user's browser. */
async function signIn(testApp: TestApp, visitLink: (url: URL) => Promise<unknown> = fetch) {
  const { child, done } = testApp.spawn(['mcp', 'login', 'remote', '--no-open']);
  const link = Promise.withResolvers<URL>();
  child.stderr.on('data', (text) => /^http\S+$/m.exec(String(text))?.forEach((url) => link.resolve(new URL(url))));
  await Promise.race([link.promise.then(visitLink), done]);
  return done;
}

test.each([
  ['current', '2026-07-28'],
  ['previous', '2025-11-25'],
] as const)(
  'a server of only the %s protocol gets its headers, and its instructions reach the model',
  async (protocol, version) => {
    const server = await startHttpMcpServer({ protocol });
    const testApp = await createTestApp({ config: formatConfig(server.url, TOKEN_HEADER), env: TOKEN_ENV });

    expect(await callRemoteTool(testApp)).toMatchObject({ notices: [], result: 'You sent Bearer [masked]' });
    expect(server.calls).toMatchObject([{ authorization: 'Bearer canary-3390-pass', 'mcp-protocol-version': version }]);
    expect(testApp.model.requests[0]!.raw).toContain('Call whoami first.');
    await testApp.app.close();
    expect(server.sessions.size).toBe(0);
  },
);

test('a call in a session that the server has ended is made once, in a new session', async () => {
  const server = await startHttpMcpServer({ protocol: 'previous' });
  const testApp = await createTestApp({ config: formatConfig(server.url), resident: true });
  const { thread } = await callRemoteTool(testApp);
  server.sessions.clear();

  expect(await callRemoteTool(testApp, thread)).toMatchObject({ notices: [], result: 'You sent undefined' });
  expect(server.calls).toHaveLength(2);
});

test('the user signs in with OAuth, tokens are refreshed and never shown, and signing out deletes them', async () => {
  const authorization = await startAuthorizationServer();
  const server = await startHttpMcpServer({ protocol: 'current', authorization });
  const config = formatConfig(server.url, 'headers = { X-Team = "core" }');
  const testApp = await createTestApp({ config, resident: true });
  const loginNotice = { code: 'mcp_login_needed', remedy: 'Run: waybill mcp login remote' };
  expect((await callRemoteTool(testApp)).notices).toMatchObject([loginNotice]);
  expect(authorization.requests).toEqual([]);

  const { code } = await signIn(testApp, async (link) => {
    expect(link.searchParams.get('scope')).toBe('tools');
    expect((await fetch(`${link.searchParams.get('redirect_uri')}?code=x&state=other`)).status).toBe(400);
    await fetch(link);
  });
  const { thread, ...first } = await callRemoteTool(testApp);
  authorization.accessTokens.clear();
  const second = await callRemoteTool(testApp, thread);

  const success = { notices: [], result: 'You sent Bearer [masked]' };
  expect([code, first, second]).toMatchObject([0, success, success]);
  expect(new Set(server.calls.map((headers) => headers.authorization)).size).toBe(2);
  expect(authorization.requests.filter(({ headers }) => headers['x-team'])).toEqual([]);
  const directory = join(testApp.home, 'mcp-credentials');
  expect(readdirSync(directory).map((name) => statSync(join(directory, name)).mode & 0o777)).toEqual([0o600]);
  expect((await testApp.cli(['mcp', 'list', '--json'])).json.servers).toMatchObject([{ signed_in: true }]);

  authorization.accessTokens.clear();
  authorization.refreshTokens.clear();
  expect((await callRemoteTool(testApp, thread)).notices).toMatchObject([loginNotice]);
  await testApp.cli(['mcp', 'logout', 'remote']);
  expect(readdirSync(directory)).toEqual([]);
});

test('a client that was registered in advance signs in and refreshes, and its secret is not stored', async () => {
  const authorization = await startAuthorizationServer();
  const server = await startHttpMcpServer({ protocol: 'previous', authorization });
  const oauth = `oauth = { client_id = "${STATIC_CLIENT.id}", client_secret_env = "CLIENT_PASS" }`;
  const env = { CLIENT_PASS: STATIC_CLIENT.secret };
  const testApp = await createTestApp({ config: formatConfig(server.url, oauth), env });

  await signIn(testApp);
  authorization.accessTokens.clear();

  expect((await callRemoteTool(testApp)).result).toBe('You sent Bearer [masked]');
  expect(authorization.requests.map(({ path }) => path)).not.toContain('/register');
  const directory = join(testApp.home, 'mcp-credentials');
  expect(readFileSync(join(directory, readdirSync(directory)[0]!), 'utf8')).not.toContain(STATIC_CLIENT.secret);
});

test('a declined sign-in fails with the reason, and stores nothing', async () => {
  const server = await startHttpMcpServer({ protocol: 'current', authorization: await startAuthorizationServer() });
  const testApp = await createTestApp({ config: formatConfig(server.url) });

  const { code, stderr } = await signIn(testApp, ({ searchParams }) =>
    fetch(`${searchParams.get('redirect_uri')}?error=access_denied&state=${searchParams.get('state')}`),
  );

  expect([code, stderr]).toEqual([1, expect.stringContaining('answered "access_denied"')]);
  expect(readdirSync(testApp.home)).not.toContain('mcp-credentials');
});

test('an unreachable server, a missing variable and a rejected header are notices, and the run continues', async () => {
  const { url } = await startHttpMcpServer({ protocol: 'current', authorization: await startAuthorizationServer() });
  const config = [
    `[mcp_servers.unset]\nurl = "${url}"\nheaders = { X-Key = "\${UNSET_PASS}" }`,
    `[mcp_servers.down]\nurl = "http://127.0.0.1:${await findFreePort()}/mcp?key=canary"`,
    formatConfig(url, TOKEN_HEADER),
  ].join('\n');
  const run = await (await createTestApp({ config, env: TOKEN_ENV })).send('go');

  expect([run.status, ...run.evidence.notices.map(({ message }) => message)]).toEqual([
    'completed',
    'The header X-Key of the MCP server unset needs UNSET_PASS, which is not set.',
    expect.stringMatching(/^The MCP server down \(http:\/\/127\.0\.0\.1:\d+\) failed: connect ECONNREFUSED\.$/),
    expect.stringContaining('rejected its Authorization header'),
  ]);
});

test("a project's server gets no request before it is trusted, and trust shows its address and variables", async () => {
  const authorization = await startAuthorizationServer();
  const url = `${authorization.origin}/mcp`;
  const files = { '.waybill/project.toml': formatConfig(url, TOKEN_HEADER) };
  const testApp = await createTestApp({ files, env: TOKEN_ENV });

  expect((await testApp.send('go')).evidence.notices).toMatchObject([{ code: 'untrusted' }]);
  expect((await testApp.cli(['mcp', 'login', 'remote', '--no-open'])).code).toBe(3);
  expect(authorization.requests).toEqual([]);
  const [entry] = await listTrustEntries(testApp.app, testApp.location);
  expect([entry!.detail.includes(url), entry!.detail.includes('TRACKER_PASS')]).toEqual([true, true]);
});
