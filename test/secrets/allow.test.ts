import { expect, test } from 'vitest';
import { createToolCall, getLastRequest, runToolCalls } from '../agent/support.ts';
import { createTestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { startInProcessServer } from '../web/http.ts';

test('allowing clears only the findings that were shown, marks the item, and can be revoked', async () => {
  const [shown, added] = [createGithubToken('shown'), createGithubToken('added')];
  const testApp = await createTestApp({ files: { 'a.ts': `${shown}\n` } });
  const { call } = await startInProcessServer(testApp);
  const sendFile = async () => (await testApp.send('Go.', { pins: ['a.ts'] })).waybill.items[0]!;

  const { findings } = (await call('/context/findings?path=a.ts')).json;
  testApp.repo.write({ 'a.ts': `${shown}\n${added}\n` });
  const { json } = await call('/context/allow', { path: 'a.ts', digests: [findings[0].digest] });
  expect(json.findings).toMatchObject([
    { line: 1, allowed: true },
    { line: 2, allowed: false },
  ]);
  expect((await sendFile()).omission?.message).toContain('(github on line 2)');
  expect(getLastRequest(testApp).text).not.toContain(added);

  testApp.repo.write({ 'a.ts': `${shown}\n` });
  expect(await sendFile()).toMatchObject({
    allowed_findings: [{ rule: 'github', line: 1 }],
    remark: expect.stringContaining('waybill allow --revoke a.ts'),
  });
  expect(getLastRequest(testApp).text).toContain(shown);

  expect((await testApp.cli(['allow', '--revoke', 'a.ts', '--json'])).json).toEqual({ path: 'a.ts', revoked: 1 });
  expect((await sendFile()).omission?.code).toBe('secret');
  expect(getLastRequest(testApp).text).not.toContain(shown);
});

test('a file with a value of an environment file is withheld from the file tools until it is allowed', async () => {
  const directories = Array.from({ length: 600 }, (_, index) => [`d${index}/a.txt`, '']);
  const testApp = await createTestApp({ files: { 'test.log': 'tried Zq7hunter9\n' } });
  testApp.repo.write({ ...Object.fromEntries(directories), 'services/pay/config/.env': 'DB_PASSWORD=Zq7hunter9\n' });
  const calls = [createToolCall('read', { path: 'test.log' }), createToolCall('search', { pattern: 'tried' })];

  const withheld = await runToolCalls(testApp, [calls], { settings: { mode: 'read' } });
  expect(withheld.results[0]).toContain('known-value on line 1');
  expect(withheld.results.join()).not.toContain('Zq7hunter9');

  await testApp.cli(['allow', 'test.log']);
  for (const result of (await runToolCalls(testApp, [calls])).results) expect(result).toContain('tried Zq7hunter9');
});

test('a file that was cached as harmless is withheld once an environment file defines a value in it', async () => {
  const testApp = await createTestApp({ files: { 'test.log': 'tried Zq7hunter9\n', 'api/a.txt': '' } });
  const getOmissionCode = async () => (await testApp.preview({ pins: ['test.log'] })).waybill.items[0]!.omission?.code;
  expect(await getOmissionCode()).toBeUndefined();
  testApp.repo.write({ 'api/.env': 'DB_PASSWORD=Zq7hunter9\n' });
  expect(await getOmissionCode()).toBe('secret');
  testApp.repo.remove('api/.env');
  expect(await getOmissionCode()).toBeUndefined();
});
