import { expect, test } from 'vitest';
import { listThreads, readThread } from '../../src/app/relay/read.ts';
import { redoThread, undoThread } from '../../src/app/threads/undo.ts';
import { createToolCallReply } from '../relay/support.ts';
import { createTestApp } from '../support/app.ts';

const FILES = { 'customers/a.csv': 'id,name\r\n17,Zoë canary-1\r\n18,Bob canary-2\r\n', 'notes.txt': 'public note\n' };
const NEVER_SEND = { '.waybill/project.toml': '[context]\nnever_send = ["customers/**"]\n' };
const MASK = '[masked: text of customers/a.csv, which is withheld]';

test('a relay read masks a never_send line that a user or a model repeated', async () => {
  const testApp = await createTestApp({ files: { ...FILES, ...NEVER_SEND } });
  testApp.model.reply({ text: 'The next row is `18,Bob canary-2`, in the public note.' });
  const { thread } = await testApp.send('17,Zoë canary-1');
  const page = await readThread(testApp.app, testApp.location, thread);
  expect(page.messages).toMatchObject([
    { text: MASK, redacted: true },
    { text: `The next row is \`${MASK}\`, in the public note.`, redacted: true },
  ]);
  expect(JSON.stringify(page)).not.toContain('canary');
  const searchThreads = async (search: string) =>
    (await listThreads(testApp.app, testApp.location, { search })).threads;
  expect(await searchThreads('canary')).toEqual([]);
  expect(await searchThreads('next row')).toMatchObject([{ id: thread }]);
  expect(JSON.stringify(await searchThreads('next row'))).not.toContain('canary');
});

async function createCommandThread() {
  const testApp = await createTestApp({ files: { ...FILES, 'pinned.txt': 'pinned\n' } });
  // With a pin there is no map, whose removal would cause a rebuild by itself.
  const { thread } = await testApp.send('Hello.', { pins: ['pinned.txt'], settings: { mode: 'auto' } });
  testApp.model.reply(
    createToolCallReply('shell', { command: 'cat notes.txt' }),
    createToolCallReply('shell', { command: 'tail -n 1 cust*/*' }),
    createToolCallReply('shell', { command: 'cut -d " " -f 2 customers/a.csv' }),
    { text: 'Done.' },
  );
  const run = await testApp.send('Inspect the data.', { thread, settings: { mode: 'auto' } });
  expect(testApp.model.requests.at(-1)!.text).toContain('18,Bob canary-2');
  testApp.repo.write(NEVER_SEND);
  return { testApp, thread, run };
}

test('command output that quotes a newly withheld file is removed from later requests and from an export', async () => {
  const { testApp, thread, run } = await createCommandThread();
  const next = await testApp.send('Continue.', { thread });
  expect(next.evidence.rebuild).toMatchObject({ reason: 'customers/a.csv is now withheld' });
  expect(testApp.model.requests.at(-1)!.text).not.toContain('canary');

  testApp.model.reply(createToolCallReply('shell_output', { id: run.evidence.commands[1]!.id }), { text: 'Done.' });
  expect((await testApp.send('Again.', { thread })).evidence.rebuild).toBeFalsy();
  const { text } = testApp.model.requests.at(-1)!;
  expect(text).not.toContain('canary');
  expect(text).toContain('public note');
  expect(text).toContain(MASK);

  const { seq } = testApp.app.store.messages.listByRun(run.id).findLast(({ role }) => role === 'tool')!;
  expect((await testApp.cli(['context', '--run', next.id, '--show', `#${seq}`])).stdout).not.toContain('canary');
  const { stdout } = await testApp.cli(['thread', 'export', thread, '--json']);
  expect(stdout).toContain('public note');
  expect(stdout).not.toContain('canary');
});

test('redo does not restore command output that quotes a withheld file', async () => {
  const { testApp, thread } = await createCommandThread();
  await testApp.send('Continue.', { thread });
  for (const action of [undoThread, undoThread, redoThread]) await action(testApp.app, testApp.location, thread);
  await testApp.send('Again.', { thread });
  const { text } = testApp.model.requests.at(-1)!;
  expect(text).toContain('public note');
  expect(text).not.toContain('canary');
});
