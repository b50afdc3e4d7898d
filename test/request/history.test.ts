import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compactThread, getLastRequest } from '../agent/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { generateLines } from '../support/frames.ts';
import { CLAUDE, countThinkingBlocks } from './support.ts';

/** Starts a thread whose history has about ten tokens for each of `lineCount` lines. */
async function startThread(testApp: TestApp, lineCount: number): Promise<string> {
  testApp.model.reply({ text: generateLines('reply', lineCount) });
  return (await testApp.send('FIRST-PROMPT')).thread;
}

test('a switch to a window that cannot hold the history is blocked until the user compacts', async () => {
  const testApp = await createTestApp();
  const thread = await startThread(testApp, 1300);
  const small = `[routes.small]\nprotocol = "anthropic"\nbase_url = "${testApp.model.baseUrl('anthropic')}"\ncontext_tokens = 8192\n`;
  appendFileSync(`${testApp.home}/config.toml`, small);
  const draft = { thread, settings: { model: 'small/test-model' } };

  expect((await testApp.preview(draft)).waybill.blockers).toMatchObject([
    { code: 'history_too_large', remedy: expect.stringMatching(/larger window.*\/compact.*\/forget/) },
  ]);
  await expect(testApp.send('Next.', draft)).rejects.toMatchObject({ kind: 'refused', code: 'history_too_large' });
  expect(testApp.model.requests).toHaveLength(1);

  await compactThread(testApp, thread, 'Summary.');
  expect((await testApp.send('Next.', draft)).status).toBe('completed');
});

test('an overflow after a switch to a model with an unknown window does not compact either', async () => {
  const testApp = await createTestApp({ server: { window: 8192 } });
  const thread = await startThread(testApp, 800);
  for (const prompt of ['Next.', 'Again.']) {
    const run = await testApp.send(prompt, { thread, settings: { model: 'fake/other' } });
    expect(run.error?.code).toBe('history_too_large');
  }
  expect(testApp.app.store.messages.listActive(thread).map(({ role }) => role)).not.toContain('summary');
});

test('a summary that stops at the output limit never replaces the history', async () => {
  const testApp = await createTestApp();
  const thread = await startThread(testApp, 10);
  testApp.model.reply({ text: 'TRUNCATED', stop: 'length' });
  expect((await compactThread(testApp, thread)).error?.code).toBe('summary_truncated');
  await testApp.send('Next.', { thread });
  expect(getLastRequest(testApp).text).toContain('FIRST-PROMPT');
  expect(getLastRequest(testApp).text).not.toContain('TRUNCATED');
});

test('compacts before the size at which the input price rises', async () => {
  const testApp = await createTestApp();
  const route = `[routes.openai]\nprotocol = "openai-responses"\nbase_url = "${testApp.model.baseUrl('openai-responses')}"\napi_key_env = "FAKE_KEY"\n`;
  appendFileSync(`${testApp.home}/config.toml`, route);
  const { thread } = await testApp.send('x '.repeat(250_000), { settings: { model: 'openai/gpt-6.1-sol' } });
  testApp.model.reply({ text: 'Summary.' });
  const run = await testApp.send('y '.repeat(240_000), { thread });
  expect(run.evidence.notices).toContainEqual(
    expect.objectContaining({ code: 'compacted', message: expect.stringContaining('input price rises') }),
  );
  expect(Math.max(...testApp.model.requests.map(({ usage }) => usage.input_tokens))).toBeLessThan(272_000);
});

test('a line added above a pinned symbol keeps the cache, and a notice gives the new lines', async () => {
  const source = `export function target() {\n${generateLines('inner', 200).replaceAll('export ', '  ')}}\nexport const other = 1;\n`;
  const testApp = await createTestApp({ files: { 'a.ts': source } });
  const { thread } = await testApp.send('One.', { pins: ['a.ts#target'] });

  for (const [prefix, lines] of [
    ['// added\n\n', '3-204'],
    ['', '1-202'],
  ]) {
    const { input_tokens } = getLastRequest(testApp).usage;
    testApp.repo.write({ 'a.ts': prefix + source });
    const run = await testApp.send('Next.', { thread });
    const request = getLastRequest(testApp);
    expect([run.waybill.items[0]?.delivery, run.evidence.rebuild]).toEqual(['held', null]);
    expect(request.usage.cache_read_tokens).toBe(input_tokens);
    expect(request.messages.at(-1)!.text).toContain(`"a.ts" is now at lines ${lines}.`);
  }
  await testApp.send('Last.', { thread });
  expect(getLastRequest(testApp).messages.at(-1)!.text).toBe('Last.');
});

test.each([CLAUDE, 'claude-sonnet-5-6'])('an edit in a small context keeps the reasoning, on %s', async (model) => {
  const testApp = await createTestApp({ files: { 'a.ts': generateLines('a', 20) }, modelName: CLAUDE });
  testApp.model.reply({ reasoning: 'A plan.', text: 'Done.' });
  const { thread } = await testApp.send('One.', { pins: ['a.ts'] });
  testApp.repo.write({ 'a.ts': generateLines('a', 21) });
  const run = await testApp.send('Two.', { thread, settings: { model: `fake/${model}` } });
  expect(run.waybill.items[0]?.delivery).toBe('patched');
  expect([testApp.model.requests.length, countThinkingBlocks(getLastRequest(testApp))]).toEqual([2, 1]);
});
