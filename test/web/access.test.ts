import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type OutgoingHttpHeaders, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../src/contracts/limits.ts';
import { api } from '../../src/server/api.ts';
import { createSignInLink } from '../../src/server/sign-in-links.ts';
import { createTestApp } from '../support/app.ts';
import { createTestRepo } from '../support/repo.ts';
import { startInProcessServer, signIn } from './http.ts';
import { spawnWorkbenchServer } from './workbench.ts';

/** Returns the response status. Uses `node:http` because `fetch` does not allow overriding the Host header. */
async function requestStatus(url: string, headers: OutgoingHttpHeaders, method = 'GET') {
  const [response] = await once(request(url, { method, headers }).end(), 'response');
  response.destroy();
  return response.statusCode;
}

test('the printed link signs in once, and neither it nor the cookie is stored or exposed to a command', async () => {
  const testApp = await createTestApp();
  const { link, origin, port } = await spawnWorkbenchServer(testApp);
  const readStoredFiles = () =>
    readdirSync(testApp.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.startsWith('state.db'))
      .map((entry) => entry.name + readFileSync(join(entry.parentPath, entry.name), 'latin1'))
      .join();
  const token = new URL(link).searchParams.get('token')!;
  expect(readStoredFiles()).not.toContain(token);

  const response = await fetch(link, { redirect: 'manual' });
  expect(response.headers.get('location')).toBe('/web/work');
  const [, cookie = '', secret = ''] = /^([^=]+=([^;]+))/.exec(response.headers.get('set-cookie')!)!;
  expect(response.headers.get('set-cookie')).toBe(`waybill-${port}=${secret}; Path=/; HttpOnly; SameSite=Strict`);
  expect((await fetch(link, { redirect: 'manual' })).status).toBe(401);
  expect((await fetch(link, { redirect: 'manual', headers: { cookie } })).status).toBe(302);

  testApp.model.reply({ calls: [{ name: 'shell', input: { command: 'node -p "JSON.stringify(process.env)"' } }] });
  const body = JSON.stringify({ prompt: 'Show the environment', settings: { mode: 'auto' } });
  const runResponse = await fetch(`${origin}/api/runs`, {
    method: 'POST',
    body,
    headers: { cookie, 'content-type': 'application/json' },
  });
  await testApp.finish(await runResponse.json());
  const requestText = testApp.model.requests[1]!.text;
  expect(requestText).toContain('WAYBILL_THREAD');
  for (const credential of [token, secret]) expect(requestText + readStoredFiles()).not.toContain(credential);
});

test('every API route requires the cookie, and a page load explains how to get one', async () => {
  const { origin } = await startInProcessServer(await createTestApp());
  const routes = new Set(
    api.routes.filter(({ method }) => method !== 'ALL').map(({ method, path }) => `${method} ${path}`),
  );
  expect(routes).toContain('GET /events');
  for (const route of routes) {
    const [method, path] = route.split(' ');
    const headers = { cookie: `waybill-${new URL(origin).port}=guess` };
    expect([route, await requestStatus(`${origin}/api${path}`, headers, method)]).toEqual([route, 401]);
  }
  const page = await fetch(`${origin}/web/work`);
  expect(page.status).toBe(401);
  expect(await page.text()).toContain('waybill ui');
});

test('another Host, Origin or site is refused even with the cookie', async () => {
  const { origin, cookie } = await startInProcessServer(await createTestApp());
  const { port } = new URL(origin);
  const requestSessionStatus = (headers: OutgoingHttpHeaders) =>
    requestStatus(`${origin}/api/session`, { cookie, ...headers });
  expect(await requestSessionStatus({ origin, 'sec-fetch-site': 'same-origin' })).toBe(200);
  expect(await requestSessionStatus({ host: `localhost:${port}` })).toBe(200);
  expect(await requestSessionStatus({ host: `rebound.invalid:${port}` })).toBe(403);
  for (const other of ['http://127.0.0.1:1', 'https://other.invalid', 'null'])
    expect(await requestSessionStatus({ origin: other })).toBe(403);
  expect(await requestSessionStatus({ 'sec-fetch-site': 'same-site' })).toBe(403);
});

test('pages carry a strict content security policy, and only the built assets are served', async () => {
  const { origin, cookie } = await startInProcessServer(await createTestApp());
  const page = await fetch(`${origin}/web/work`, { headers: { cookie } });
  const policy = page.headers.get('content-security-policy');
  expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|https?:|\*/);
  const script = await fetch(origin + /src="([^"]+)"/.exec(await page.text())![1]);
  expect([script.status, script.headers.get('content-encoding')]).toEqual([200, 'gzip']);
  expect(await requestStatus(`${origin}/assets/..%2f..%2fwaybill.js`, {})).toBe(404);
});

test('a link expires, and is valid only for its own port', async () => {
  let now = Date.now();
  const testApp = await createTestApp({ now: () => now });
  const [first, second] = [await startInProcessServer(testApp), await startInProcessServer(testApp)];
  const link = createSignInLink(testApp.home, first.port, testApp.location.project.id, now);
  expect((await fetch(link.replace(first.origin, second.origin), { redirect: 'manual' })).status).toBe(401);
  expect(await requestStatus(`${second.origin}/api/session`, { cookie: first.cookie })).toBe(401);
  now += LIMITS.signInLinkTtlMs;
  expect((await fetch(link, { redirect: 'manual' })).status).toBe(401);
});

test('a second call prints a fresh link that leads to its own project, except inside a run', async () => {
  const testApp = await createTestApp();
  const server = await spawnWorkbenchServer(testApp);
  const other = createTestRepo();
  const second = await testApp.cli(['ui', '--no-open', '--json'], { cwd: other.root });
  expect(second.code).toBe(0);
  expect(second.json.url).not.toBe(server.link);
  const { cookie, location } = await signIn(second.json.url);
  const { projects } = await (await fetch(`${server.origin}/api/session`, { headers: { cookie } })).json();
  expect(location).toBe(`/web/work?project=${projects.find(({ root }: { root: string }) => root === other.root).id}`);

  const insideRunResult = await testApp.cli(['ui', '--no-open', '--json'], { env: { WAYBILL_THREAD: 't1' } });
  expect([insideRunResult.code, insideRunResult.json.error.code]).toEqual([3, 'inside_run']);
  server.child.kill('SIGTERM');
  await server.done;
  expect(readdirSync(join(testApp.home, 'workbench', 'ports'))).toEqual([]);
});

test('a port in use by another program is reported, and that program receives no request', async () => {
  let requestCount = 0;
  const otherServer = createServer((_, response) => response.end(String(++requestCount))).listen(0, '127.0.0.1');
  onTestFinished(() => void otherServer.close());
  await once(otherServer, 'listening');
  const { port } = otherServer.address() as AddressInfo;
  const { code, stderr } = await (await createTestApp()).cli(['ui', '--no-open', '--port', String(port)]);
  expect([code, requestCount]).toEqual([1, 0]);
  expect(stderr).toMatch(new RegExp(`Another program is using port ${port}.*--port 0`, 's'));
});

test("a browser's cookie, which other ports of the host also receive, is not enough to read a thread or start a run", async () => {
  const testApp = await createTestApp();
  const { link, origin } = await spawnWorkbenchServer(testApp);
  const [signedIn] = await once(request(link, { headers: { 'sec-fetch-dest': 'document' } }).end(), 'response');
  signedIn.destroy();
  const headers = { cookie: signedIn.headers['set-cookie'][0].split(';')[0] };
  const [path, key] = signedIn.headers.location.split('#key=');
  expect(path).toBe('/web/work');

  for (const call of ['threads', 'events?once=1', 'threads?key=wrong'])
    expect(await requestStatus(`${origin}/api/${call}`, headers)).toBe(401);
  expect(await requestStatus(`${origin}/api/runs`, headers, 'POST')).toBe(401);
  expect(await requestStatus(`${origin}/api/threads?key=${key}`, {})).toBe(401);
  expect(await requestStatus(`${origin}/api/threads?key=${key}`, headers)).toBe(200);
  expect(await requestStatus(`${origin}/api/project/effective-instructions`, headers)).toBe(200);
});
