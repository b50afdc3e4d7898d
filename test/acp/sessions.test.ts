import type { ListSessionsResponse } from '@agentclientprotocol/sdk';
import { expect, test } from 'vitest';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { createThread } from '../../src/app/threads/threads.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { createTestRepo } from '../support/repo.ts';
import { startEditor } from './support.ts';

const FILES = { 'a.txt': 'alpha body\n', '.claude/commands/greet.md': 'Greet $ARGUMENTS warmly.\n' };

test('a session is a thread with waybills, and loads after a restart', async () => {
  const testApp = await createTestApp({ files: FILES });
  const editor = await startEditor(testApp);
  await editor.createSession();
  const sessionId = await editor.createSession();
  await editor.prompt(sessionId, '/pin a.txt');
  editor.updates.length = 0;
  testApp.model.reply({ reasoning: 'Thinking.', calls: [{ name: 'list', input: {} }] }, { text: 'It says alpha.' });
  expect(await editor.prompt(sessionId, 'What is in it?')).toEqual({ stopReason: 'end_turn' });
  expect([editor.getText(), editor.getText('agent_thought_chunk')]).toEqual(['It says alpha.', 'Thinking.']);
  expect(editor.updates).toContainEqual(expect.objectContaining({ title: 'What is in it?' }));
  const waybill = (await testApp.cli(['context', '--thread', sessionId, '--last', '--json'])).json;
  expect(waybill.items).toContainEqual(expect.objectContaining({ id: 'a.txt', delivery: 'sent' }));

  editor.child.stdin.end();
  expect([await editor.exited, editor.output.stderr]).toEqual([0, '']);
  for (const line of editor.output.stdout.trimEnd().split('\n')) expect(JSON.parse(line).jsonrpc).toBe('2.0');

  const restarted = await startEditor(testApp);
  // The unused session left no thread.
  for (const params of [{ cwd: testApp.repo.root }, {}])
    expect((await restarted.agent.request('session/list', params)).sessions).toMatchObject([
      { sessionId, cwd: testApp.repo.root, title: 'What is in it?' },
    ]);
  await restarted.loadSession(sessionId);
  expect([restarted.getText('user_message_chunk'), restarted.getText()]).toEqual(['What is in it?', 'It says alpha.']);
  expect(restarted.listToolCalls()).toMatchObject([{ title: 'list', status: 'completed' }]);
  await restarted.prompt(sessionId, 'Again.');
  const { text } = testApp.model.requests.at(-1)!;
  expect([countOccurrences(text, 'alpha body'), countOccurrences(text, 'It says alpha.')]).toEqual([1, 1]);
});

test('slash commands and modes work, and only prompt commands reach the model', async () => {
  const testApp = await createTestApp({ files: FILES });
  const editor = await startEditor(testApp);
  const sessionId = await editor.createSession();
  expect(await editor.waitForUpdate('available_commands_update')).toMatchObject({
    availableCommands: expect.arrayContaining(['pin', 'greet'].map((name) => expect.objectContaining({ name }))),
  });
  await editor.prompt(sessionId, '/mode read');
  expect(await editor.waitForUpdate('current_mode_update')).toMatchObject({ currentModeId: 'read' });
  await editor.agent.request('session/set_mode', { sessionId, modeId: 'edit' });
  await editor.prompt(sessionId, '/new');
  expect(editor.getText()).toContain(`This session stays on thread ${sessionId}.`);
  await editor.prompt(sessionId, '/pin', {
    type: 'resource_link',
    name: 'a.txt',
    uri: `file://${testApp.repo.root}/a.txt`,
  });
  expect(testApp.model.requests).toEqual([]);

  await editor.prompt(sessionId, '/greet Ada');
  expect(testApp.model.requests[0]!.text).toMatch(/alpha body[^]*Greet Ada warmly\./);
  expect(testApp.app.store.runs.list(sessionId)).toMatchObject([{ mode: 'edit' }]);
});

test.each(['cancel', 'disconnect', 'SIGTERM'])('%s cancels the active run', async (action) => {
  const testApp = await createTestApp();
  const editor = await startEditor(testApp);
  const sessionId = await editor.createSession();
  testApp.model.reply({ text: 'Partial', hang: true });
  const response = editor.prompt(sessionId, 'Start.').catch(() => 'closed');
  await editor.waitForUpdate('agent_message_chunk');
  if (action === 'cancel') {
    await editor.agent.notify('session/cancel', { sessionId });
    expect(await response).toEqual({ stopReason: 'cancelled' });
    expect(await editor.prompt(sessionId, 'Continue.')).toEqual({ stopReason: 'end_turn' });
  } else {
    if (action === 'SIGTERM') editor.child.kill('SIGTERM');
    else editor.child.stdin.end();
    expect(await editor.exited).toBe(0);
  }
  expect(testApp.app.store.runs.findByNumber(sessionId, 1)?.status).toBe('cancelled');
});

test('errors name their cause, and leave the session usable', async () => {
  const testApp = await createTestApp();
  const editor = await startEditor(testApp);
  const { agent } = editor;
  await expect(editor.loadSession('t_missing')).rejects.toMatchObject({ code: -32002 });
  await expect(editor.prompt('t_missing', 'Hi.')).rejects.toThrow('Session t_missing is not open.');
  await expect(agent.request('session/new', { cwd: 'src', mcpServers: [] })).rejects.toThrow('absolute path');
  const sessionId = await editor.createSession();
  await expect(agent.request('session/set_mode', { sessionId, modeId: 'plan' })).rejects.toMatchObject({
    code: -32602,
  });
  await expect(editor.prompt(sessionId, '/pinn a')).rejects.toThrow('Did you mean /pin?');
  await expect(editor.prompt(sessionId, ' ')).rejects.toThrow('The message is empty.');
  testApp.model.reply({ status: 401 });
  await expect(editor.prompt(sessionId, 'Hi.')).rejects.toThrow(/key/i);
  expect(await editor.prompt(sessionId, '/retry')).toEqual({ stopReason: 'end_turn' });
  expect(editor.getText()).toContain('ok');
});

test('the pages of a list across projects contain every thread once', async () => {
  const testApp = await createTestApp();
  const locations = [testApp.location, resolveProjectLocation(testApp.app, createTestRepo().root)];
  const expectedIds = Array.from(
    { length: 170 },
    (_, index) => createThread(testApp.app, locations[index % 3 ? 0 : 1]!).id,
  );
  const { agent } = await startEditor(testApp);
  const listedIds: string[] = [];
  let cursor: string | null | undefined;
  do {
    const page: ListSessionsResponse = await agent.request('session/list', { cursor });
    listedIds.push(...page.sessions.map(({ sessionId }) => sessionId));
    cursor = page.nextCursor;
  } while (cursor);
  expect(listedIds.toSorted()).toEqual(expectedIds.toSorted());
});

test('!COMMAND runs without a model call, and !+COMMAND attaches its output to the next message', async () => {
  const testApp = await createTestApp({ files: { ...FILES, 'b.txt': 'beta body\n' } });
  const editor = await startEditor(testApp);
  const sessionId = await editor.createSession();
  expect(await editor.prompt(sessionId, '!cat a.txt')).toEqual({ stopReason: 'end_turn' });
  expect(editor.getText()).toContain('alpha body');
  await editor.prompt(sessionId, '!+cat b.txt');
  const link = { type: 'resource_link', name: 'a.txt', uri: `file://${testApp.repo.root}/a.txt` } as const;
  await expect(editor.prompt(sessionId, '!cat', link)).rejects.toThrow('cannot have attachments');
  expect(testApp.model.requests).toEqual([]);

  await editor.prompt(sessionId, 'Explain.');
  expect(testApp.model.requests[0]!.text).toContain('beta body');
  expect(testApp.model.requests[0]!.text).not.toContain('alpha body');
});
