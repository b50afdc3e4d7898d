import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { retryRun } from '../../src/app/admission/submit.ts';
import { createThread, deleteThread } from '../../src/app/threads/threads.ts';
import { discardThreadWorktree } from '../../src/app/threads/worktrees.ts';
import { createTestApp } from '../support/app.ts';
import { startInProcessServer } from '../web/http.ts';
import {
  createDefinitionFile,
  createReadStep,
  runEvaluation,
  runWorkflow,
  trustAll,
  createWriteReply,
} from './support.ts';

const readWorkflowFiles = createDefinitionFile('workflows/w', {
  steps: [createReadStep('a'), createReadStep('b', { needs: ['a'] })],
});
const editWorkflowFiles = createDefinitionFile('workflows/edits', { steps: [createReadStep('e', { mode: 'auto' })] });

async function createTitleSearch(testApp: Awaited<ReturnType<typeof createTestApp>>) {
  const { call } = await startInProcessServer(testApp);
  return async (search = '') =>
    (await call(`/threads?${new URLSearchParams({ search })}`)).json.items.map(({ title }: { title: string }) => title);
}

test("an automation's threads are listed only if they have a worktree, match a search, or have a user message", async () => {
  const testApp = await createTestApp({ files: { ...readWorkflowFiles, ...editWorkflowFiles } });
  await trustAll(testApp);
  await testApp.send('Mine');
  const { steps } = await runWorkflow(testApp);
  testApp.model.reply(createWriteReply('new.txt', 'x'));
  await runWorkflow(testApp, {}, 'edits');
  const searchTitles = await createTitleSearch(testApp);
  expect(await searchTitles()).toEqual(['Workflow edits', 'Mine']);
  expect(await searchTitles('· w')).toEqual(['b · w', 'a · w']);
  await testApp.send('Tell me more', { thread: steps[0]!.thread! });
  expect(await searchTitles()).toEqual(['a · w', 'Workflow edits', 'Mine']);
});

test('search ignores case and accents in any script, and treats % and _ as literals', async () => {
  const testApp = await createTestApp();
  const searchesByTitle = {
    'Größe ÄNDERN': ['änd', 'GRÖSSE', 'a\u0308ndern'],
    Склад: ['СКЛАД'],
    ΟΔΟΣ: ['οδός'],
    İzmir: ['izmir'],
    '5% a_b': ['%', '_'],
  };
  for (const title of Object.keys(searchesByTitle)) createThread(testApp.app, testApp.location, { title });
  const searchTitles = await createTitleSearch(testApp);
  for (const [title, searches] of Object.entries(searchesByTitle))
    for (const search of searches) expect(await searchTitles(search)).toEqual([title]);
});

test("deleting a run's thread deletes its steps' threads and bodies, except a thread that the user continued", async () => {
  const testApp = await createTestApp({ files: readWorkflowFiles });
  const { db, threads } = testApp.app.store;
  const first = await runWorkflow(testApp);
  await deleteThread(testApp.app, testApp.location, first.thread, false);
  expect([db.all('SELECT id FROM threads'), db.all('SELECT digest FROM bodies')]).toEqual([[], []]);

  const { thread, steps } = await runWorkflow(testApp);
  await testApp.send('Tell me more', { thread: steps[0]!.thread! });
  await deleteThread(testApp.app, testApp.location, thread, false);
  expect(threads.list(testApp.location.project.id, { limit: 9 }).items).toMatchObject([{ title: 'a · w' }]);
});

test('retrying a step or attempt after its worktree was removed does not modify the checkout', async () => {
  const cases = [{ id: 'c', prompt: 'Go', reply: { contains: ['ok'] } }];
  const testApp = await createTestApp({
    files: { ...editWorkflowFiles, ...createDefinitionFile('evaluations/e', { mode: 'auto', cases }) },
  });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('new.txt', 'x'));
  const workflow = await runWorkflow(testApp, {}, 'edits');
  await discardThreadWorktree(testApp.app, testApp.location, workflow.thread, true);

  for (const { steps } of [workflow, await runEvaluation(testApp)]) {
    testApp.model.reply(createWriteReply('new.txt', 'x'));
    const retriedRun = await testApp.finish(
      await retryRun(testApp.app, testApp.location, testApp.app.store.runs.require(steps[0]!.run!)),
    );
    expect(retriedRun).toMatchObject({ status: 'completed', waybill: { workspace: { kind: 'worktree' } } });
    expect(existsSync(testApp.repo.path('new.txt'))).toBe(false);
  }
});
