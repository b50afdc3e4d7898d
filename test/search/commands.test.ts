import { expect, test, vi } from 'vitest';
import { listPins } from '../../src/app/context/pins/pins.ts';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { getLastRequest } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { startInProcessServer } from '../web/http.ts';
import { MANY_FILES, SHOP_FILES, TASK } from './fixture.ts';

const INVOICE = 'src/billing/invoice.ts';

test('suggest prints project-relative files, reads standard input, and reports bad usage', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const [json, text, scoped, empty, noMatch] = await Promise.all([
    testApp.cli(['suggest', '-', '--json', '--limit', '1'], { input: TASK, cwd: testApp.repo.path('src/auth') }),
    testApp.cli(['suggest', 'expire', 'session']),
    testApp.cli(['suggest', 'invoice session', '--in', 'src/auth', '--json']),
    testApp.cli(['suggest', ' ', '--json']),
    testApp.cli(['suggest', 'zebra', '--json']),
  ]);
  expect(json.json.files).toMatchObject([{ path: INVOICE, score: expect.any(Number), reasons: expect.any(Array) }]);
  expect(text.stdout).toMatch(/^src\/auth\/session.ts \(3 lines\)\n {2}why: .+\n {2}see: expireSession 1-3\n/);
  expect(scoped.json.files).toMatchObject([{ path: 'src/auth/session.ts' }]);
  expect([empty.code, empty.json.error.message]).toEqual([2, 'The query is empty.']);
  expect([noMatch.code, noMatch.json]).toEqual([0, { files: [] }]);
  expect(testApp.repo.git('status', '--porcelain')).toBe('');
});

test('processes that build the same index at once agree', async () => {
  const testApp = await createTestApp({ files: { ...SHOP_FILES, ...MANY_FILES } });
  const results = await Promise.all([1, 2, 3].map(() => testApp.cli(['suggest', `${TASK} part7`, '--json'])));
  const { stdout } = await testApp.cli(['suggest', `${TASK} part7`, '--json']);
  expect(stdout).toContain(INVOICE);
  expect(results.map((result) => result.stdout)).toEqual([stdout, stdout, stdout]);
});

test('suggest --pin pins the best files for the project', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  expect((await testApp.cli(['suggest', TASK, '--pin'])).stdout).toContain(`Suggested and pinned: ${INVOICE}`);
  expect(listPins(testApp.app, testApp).pins).toEqual([{ selector: INVOICE, view: 'full', scope: 'project' }]);
});

test('run --suggest sends the best file, and context --suggest previews it without pinning', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const preview = await testApp.cli(['context', '--suggest', '--draft', TASK, '--json']);
  const { json } = await testApp.cli(['run', TASK, '--suggest', '--json']);
  expect(json.waybill.items).toMatchObject([{ id: INVOICE, view: 'full', reasons: ['pin'] }]);
  expect(json.waybill.digest).toBe(preview.json.digest);
  expect(preview.json.remarks).toContain(`A run with --suggest would pin: ${INVOICE}`);
  expect(preview.stdout).not.toContain('pinned');
  expect(json.waybill.remarks).toContain(`Suggested and pinned: ${INVOICE}`);
  expect(getLastRequest(testApp).text).toContain('BODY-OF-ADD-LINE');
  expect(listPins(testApp.app, { location: testApp.location, thread: json.thread }).pins).toMatchObject([
    { selector: INVOICE, scope: 'thread' },
  ]);
});

test('under a small budget, --suggest sends a skeleton with the matching declaration', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const run = await testApp.send(TASK, { suggest: true, settings: { budget: 400 } });
  expect(run.waybill.items).toMatchObject([{ id: INVOICE, view: 'skeleton' }]);
  expect(getLastRequest(testApp).text).toContain('BODY-OF-TOTAL');
  expect(getLastRequest(testApp).text).not.toContain('BODY-OF-ADD-LINE');
});

test('/suggest pins for the thread, defaults to the last message, and keeps a view that the user chose', async () => {
  const testApp = await createTestApp({ files: SHOP_FILES });
  const { app, location } = testApp;
  await expect(runSlashCommand(app, { location, draft: {} }, '/suggest')).rejects.toThrow('needs a description');
  const { thread } = await testApp.send('expireSession fails');
  for (const line of [`/pin ${INVOICE} --view outline`, '/suggest', `/suggest ${TASK} with --flag and a " quote`])
    await runSlashCommand(app, { location, draft: { thread } }, line);
  expect(listPins(app, { location, thread }).pins).toEqual([
    { selector: INVOICE, view: 'outline', scope: 'thread' },
    { selector: 'src/auth/session.ts', view: 'full', scope: 'thread' },
  ]);
});

test('the workbench reports a first build instead of waiting for it, and then sees a new file', async () => {
  const testApp = await createTestApp({ files: { ...SHOP_FILES, ...MANY_FILES }, resident: true });
  const { call } = await startInProcessServer(testApp);
  const suggest = async (query: string) => (await call('/search/suggest', { query, limit: 1 })).json;
  expect(await suggest(TASK)).toEqual({ files: [], indexing: { done: 0, total: 0 } });
  await vi.waitFor(
    async () => expect(await suggest(TASK)).toMatchObject({ files: [{ path: INVOICE }], indexing: null }),
    { timeout: 20_000, interval: 200 },
  );
  testApp.repo.write({ 'zebra.ts': 'export const zebra = 1;\n' });
  expect((await suggest('zebra')).files).toMatchObject([{ path: 'zebra.ts' }]);
  expect(await suggest('')).toEqual({ files: [], indexing: null });
});
