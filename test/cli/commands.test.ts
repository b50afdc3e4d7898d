import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';

test('pin, context, run and context --last agree with each other, and write nothing to the project', async () => {
  const testApp = await createTestApp({ files: { 'src/a.ts': 'export const MARK = 1;\n' } });
  expect((await testApp.cli(['-C', 'src', 'pin', 'a.ts'])).stdout).toBe('Pinned: src/a.ts\n');
  const preview = (await testApp.cli(['context', '--draft', 'Explain.', '--json'])).json;
  expect(testApp.model.requests).toEqual([]);

  testApp.model.reply({ text: 'Hello' });
  const { code, json } = await testApp.cli(['run', '-', '--json'], { input: 'Explain.' });
  expect(code).toBe(0);
  expect(Object.keys(json)).toEqual(['thread', 'run', 'status', 'text', 'waybill', 'usage', 'evidence']);
  expect(json).toMatchObject({ status: 'completed', text: 'Hello', waybill: { ...preview, label: 'admitted' } });
  expect(countOccurrences(testApp.model.requests[0].text, 'MARK')).toBe(1);
  expect(testApp.model.requests[0].text).toContain((await testApp.cli(['pack'])).stdout.trim());

  testApp.repo.write({ 'src/a.ts': 'changed\n' });
  expect((await testApp.cli(['context', '--last', '--json'])).json.items).toMatchObject([{ drift: 'changed' }]);
  expect((await testApp.cli(['context', '--run', '1', '--show', 'src/a.ts'])).stdout).toBe('export const MARK = 1;\n');
  expect(readdirSync(testApp.repo.root).toSorted()).toEqual(['.git', 'src']);
});

test('with no model configured, all commands except run work, and run reports how to configure one', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a\n' }, server: { models: [] } });
  writeFileSync(join(testApp.home, 'config.toml'), '');
  const env = { PATH: createTestDirectory().root };
  await testApp.cli(['pin', 'a.txt']);
  expect(await testApp.cli(['context', '--strict'], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('a.txt'),
  });
  const { code, json } = await testApp.cli(['run', '--json', 'hi'], { env });
  expect([code, json.status, json.error.code]).toEqual([3, 'failed', 'no_model']);
  expect(json.error.remedy).toContain('ANTHROPIC_API_KEY');
  expect(testApp.app.store.threads.list(testApp.location.project.id, { limit: 1 }).items).toEqual([]);
});

test('an API key in the environment is sufficient configuration, and the selected model is printed', async () => {
  const testApp = await createTestApp();
  writeFileSync(join(testApp.home, 'config.toml'), '');
  const env = { ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: testApp.model.baseUrl('anthropic') };
  const result = await testApp.cli(['run', 'hi'], { env });
  expect((await testApp.cli(['run', 'hi', '--json'], { env })).stderr).toMatch(/^anthropic\//);
  expect(result).toMatchObject({ code: 0, stdout: 'ok\n' });
  expect(result.stderr.split('\n')[0]).toBe(`anthropic/${testApp.model.requests[0].model} · mode ask`);
});

test.each([
  [['run', 'hi', '--model', 'nowhere/x'], 2, 'unknown_model'],
  [['run', 'hi', '--agent', 'codx'], 2, 'unknown_agent'],
  [['run', 'hi', '--mode', 'yolo'], 2, 'bad_value'],
  [['run', 'hi', '--thread', 'nope'], 2, 'unknown_thread'],
  [['run', '  '], 2, 'empty_prompt'],
  [['run', 'hi', '--pin', 'big.txt', '--budget', '10'], 3, 'over_budget'],
  [['run', 'hi', '--pin', 'blob.bin', '--strict'], 3, 'binary'],
  [['context', '--pin', 'blob.bin', '--strict'], 3, 'binary'],
  [['drop', 'big.txt'], 2, 'not_selected'],
  [['pin', '--wat'], 2, 'bad_usage'],
  [['-C', 'nowhere', 'pin'], 2, 'no_folder'],
])('%j exits with %i and sends nothing', async (args, expectedExitCode, code) => {
  const testApp = await createTestApp({ files: { 'big.txt': 'word '.repeat(500), 'blob.bin': Buffer.alloc(64) } });
  const result = await testApp.cli([...args, '--json']);
  expect([result.code, result.json.error.code, testApp.model.requests]).toEqual([expectedExitCode, code, []]);
  if (args[0] === 'run') expect(result.json).toMatchObject({ run: null, status: 'failed', text: '' });
});

test('an invalid config is reported with its line number', async () => {
  const testApp = await createTestApp();
  writeFileSync(join(testApp.home, 'config.toml'), '# models\ndefault_model = local\n');
  expect(await testApp.cli(['run', 'hi'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/config\.toml.*\b2\b/),
  });
});

test('a long prompt is sent untruncated, and one over the limit is refused', async () => {
  const testApp = await createTestApp();
  const draft = `${'a,b,c,1234\n'.repeat(7000)}Reply in Dutch.`;
  await testApp.cli(['run', '-'], { input: draft });
  expect(testApp.model.requests[0].text).toContain(draft);
  expect((await testApp.cli(['run', '-'], { input: 'x'.repeat(3 << 20) })).code).toBe(3);
  expect(testApp.model.requests).toHaveLength(1);
});

test('control characters in names and replies never reach the terminal', async () => {
  const testApp = await createTestApp({ files: { 'a\u001b[2J\nb.txt': 'a\n' } });
  testApp.model.reply({ text: 'x\u001b]0;title\u0007\u009b2J' }, { text: 'y\u009b' });
  const outputs = [
    await testApp.cli(['pin', '.']),
    await testApp.cli(['context']),
    await testApp.cli(['run', 'hi']),
    await testApp.cli(['run', 'hi', '--json']),
  ];
  for (const { stdout, stderr } of outputs)
    expect([...(stdout + stderr)].filter((character) => /\p{Cc}/u.test(character) && character !== '\n')).toEqual([]);
  expect(outputs[3].json.text).toBe('y\u009b');
});

test('a file outside the project can be attached, under its base name', async () => {
  const testApp = await createTestApp();
  const outside = createTestDirectory({ 'crash.log': 'STACK\n', '.env': 'DEMO=canary-7731\n' });
  const { json } = await testApp.cli([
    'run',
    'why?',
    '--json',
    '--attach',
    outside.path('crash.log'),
    '--attach',
    outside.path('.env'),
  ]);
  expect(json.waybill.items.map(({ status }) => status).toSorted()).toEqual(['included', 'omitted']);
  expect(testApp.model.requests[0].text).toContain('STACK');
  expect(testApp.model.requests[0].raw).not.toMatch(new RegExp(`canary-7731|${outside.root}`));
});

test('a thread can be exported, and deleting it deletes its bodies', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'BODY-CANARY\n' } });
  const { thread } = await testApp.send('PROMPT-CANARY', { pins: ['a.txt'] });
  expect((await testApp.cli(['thread', 'export', thread])).stdout).toContain('PROMPT-CANARY');
  await testApp.app.close();
  expect((await testApp.cli(['thread', 'delete', thread])).code).toBe(0);
  const files = readdirSync(testApp.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes('CANARY'))).toEqual([]);
});

test('Ctrl-C cancels a run, and its output is still printed', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ hang: true });
  const running = testApp.spawn(['run', '--json', 'hi']);
  await testApp.model.received(1);
  running.child.kill('SIGINT');
  const { code, json } = await running.done;
  expect([code, json.status]).toEqual([1, 'cancelled']);
});

test('the chat processes piped lines sequentially', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'MARK\n' } });
  testApp.model.reply({ text: 'FIRST' }, { text: 'SECOND' });
  const { code, stdout } = await testApp.cli([], { input: '/pin a.txt\none\ntwo\n/context\n' });
  expect(code).toBe(0);
  expect(stdout).toMatch(/1 sent[^]*FIRST[^]*1 held[^]*SECOND[^]*Admitted run 2/);
  expect(testApp.model.requests.map(({ text }) => countOccurrences(text, 'MARK'))).toEqual([1, 1]);
});

test('a mistyped command does not start the chat', async () => {
  const testApp = await createTestApp();
  expect(await testApp.cli(['contxt'])).toMatchObject({ code: 2, stderr: expect.stringContaining('waybill context') });
});
