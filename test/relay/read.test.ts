import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { injectFiles } from '../../src/app/threads/history.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { listThreads, readThread, getThreadStatus } from '../../src/app/relay/read.ts';
import { createThread } from '../../src/app/threads/threads.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { createTestApp } from '../support/app.ts';
import { createGithubToken } from '../support/credentials.ts';
import { createTestRepo } from '../support/repo.ts';
import { createToolCallReply, getStoredToolResults } from './support.ts';

test('the commands list, read and show a thread, with IDs that remove accepts', async () => {
  const testApp = await createTestApp();
  testApp.model.reply({ text: 'Four.', reasoning: 'HIDDEN-THOUGHT' });
  const { thread } = await testApp.send('Two and two?');
  const runThreadCommand = async (...args: string[]) => (await testApp.cli(['thread', ...args, '--json'])).json;

  const status = await runThreadCommand('status', thread);
  expect(status).toMatchObject({ id: thread, title: 'Two and two?', status: 'idle', run: null });
  expect(await runThreadCommand('list')).toEqual({ threads: [status], cursor: null });
  const messages = [
    { id: '1', role: 'user', text: 'Two and two?', redacted: false },
    { id: '2', role: 'assistant', text: 'Four.', redacted: false },
  ];
  expect(await runThreadCommand('read', thread)).toEqual({ thread: status, messages, cursor: null });

  await runThreadCommand('remove', thread, '2');
  expect((await readThread(testApp.app, testApp.location, thread)).messages).toEqual([messages[0]]);
  expect((await testApp.cli(['thread', 'list', '--limit', '101'])).code).toBe(2);
});

test('status reports the active run', async () => {
  const testApp = await createTestApp();
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply({ text: 'Working', until: deferred.promise });
  const run = await testApp.start('go');
  await testApp.model.received(1);
  expect(await getThreadStatus(testApp.app, testApp.location, run.thread)).toMatchObject({
    status: 'running',
    run: run.id,
  });
  deferred.resolve();
});

test("no credential, key, tool output or file body reaches another thread's model", async () => {
  const testApp = await createTestApp({
    files: { '.env': 'DEMO=canary-7731\n', 'a.txt': 'BODY-A\n', 'b.txt': 'BODY-B\n' },
  });
  const token = createGithubToken('title');
  testApp.model.reply(
    createToolCallReply('shell', { command: 'cut -d= -f2 .env' }),
    createToolCallReply('read', { path: 'a.txt' }),
    createToolCallReply('write', { path: 'c.txt', content: 'BODY-C' }),
    { text: 'const token = readToken(); stays readable.' },
  );
  const prompt = `${'word '.repeat(11)}${token} dummy-key-0001 password=hunter2222 Bearer abcdefghijklmnopqrstu`;
  const { thread } = await testApp.send(prompt, { settings: { mode: 'auto' } });
  await injectFiles(testApp.app, testApp.location, thread, ['b.txt']);
  expect(testApp.model.requests.at(-1)!.text).toContain('canary-7731');

  testApp.model.reply(createToolCallReply('thread_list'), createToolCallReply('thread_read', { thread }));
  await testApp.send('What happened there?');
  const { text } = testApp.model.requests.at(-1)!;
  expect(text).toContain('const token = readToken(); stays readable.');
  expect(text).toContain('[read a.txt; its output is left out]');
  for (const secret of ['canary-7731', 'BODY-', token.slice(0, 12), 'dummy-key-0001', 'hunter2222', 'abcdefghijk'])
    expect(text).not.toContain(secret);
});

test('a value from an environment file is masked outside the thread that repeated it', async () => {
  const files = {
    '.env': 'DEMO=canary-7731\nMODE=production\n',
    'apps/api/.env.local': 'DB_PASS = "correcthorsebattery"\n',
    '.env.example': 'DEMO=example-0000\n',
  };
  const testApp = await createTestApp({ files });
  testApp.model.reply({ text: 'In production it is correcthorsebattery, not example-0000.' });
  const { thread } = await testApp.send('Is canary-7731 right?');

  testApp.model.reply(createToolCallReply('thread_list'), createToolCallReply('thread_read', { thread }));
  await testApp.send('What happened there?');
  const { text } = testApp.model.requests.at(-1)!;
  expect(text).toContain('In production it is [masked], not example-0000.');
  expect(text).not.toContain('canary-7731');

  testApp.model.reply(createToolCallReply('thread_send', { thread, text: 'Use correcthorsebattery' }));
  const sender = await testApp.send('Tell it', { approvals: 'wait' });
  expect(JSON.parse(getStoredToolResults(testApp, sender)[0]!).error.code).toBe('secret');
  expect(testApp.app.store.runs.list(thread)).toHaveLength(1);
});

test('pages of any size contain every message once, within the limits', async () => {
  const { app, location } = await createTestApp();
  const lengthsArbitrary = fc.array(fc.constantFrom(0, 7, 9000, 16_384, 16_385, 70_000), { maxLength: 14 });
  const property = fc.property(lengthsArbitrary, fc.integer({ min: 1, max: 12 }), async (sizes, limit) => {
    const { id } = createThread(app, location);
    for (const size of sizes) app.store.messages.append(id, null, { role: 'user', text: 'x'.repeat(size) });
    const collectedMessages = [];
    for (let cursor: string | null = ''; cursor !== null;) {
      const page = await readThread(app, location, id, { limit, cursor });
      expect(page.messages.length).toBeLessThanOrEqual(limit);
      expect(page.messages.map(({ text }) => text).join('').length).toBeLessThanOrEqual(LIMITS.relayReadChars);
      collectedMessages.unshift(...page.messages);
      cursor = page.cursor;
    }
    expect(
      collectedMessages.map(({ id, text, redacted }) => [id, text.length <= LIMITS.relayMessageChars, redacted]),
    ).toEqual(sizes.map((size, index) => [String(index + 1), true, size > LIMITS.relayMessageChars]));
  });
  await fc.assert(property, { numRuns: 25 });
});

test('lists paginate by cursor, filter by source, and stay within the project', async () => {
  const { app, location } = await createTestApp({ env: { PATH: '' } });
  const ids = Array.from({ length: 53 }, () => createThread(app, location).id);
  const otherProjectThread = createThread(app, resolveProjectLocation(app, createTestRepo().root));

  const first = await listThreads(app, location);
  const second = await listThreads(app, location, { cursor: first.cursor });
  expect([first.threads.length, second.cursor]).toEqual([50, null]);
  expect([...first.threads, ...second.threads].map(({ id }) => id).sort()).toEqual(ids.toSorted());
  await expect(readThread(app, location, otherProjectThread.id)).rejects.toMatchObject({ code: 'other_project' });
  await expect(readThread(app, location, ids[0]!, { cursor: 'x' })).rejects.toMatchObject({ code: 'bad_cursor' });

  for (const source of ['codex', 'acp'] as const)
    await expect(listThreads(app, location, { source })).rejects.toMatchObject({ kind: 'refused', code: 'no_adapter' });
  app.store.threads.update(ids[0]!, { source: 'acp' });
  expect((await listThreads(app, location, { source: 'acp' })).threads).toMatchObject([{ id: ids[0] }]);
});
