import { expect, test } from 'vitest';
import { submitPrompt } from '../../src/app/admission/submit.ts';
import { injectFiles } from '../../src/app/threads/history.ts';
import { addPins } from '../../src/app/context/pins/pins.ts';
import { forkThread } from '../../src/app/threads/threads.ts';
import { getTimelinePage } from '../../src/app/threads/timeline.ts';
import { writeAtomic } from '../../src/util/atomic-write.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { createTestRepo } from '../support/repo.ts';
import { startInProcessServer } from './http.ts';

test('the event stream resumes after a disconnect with no lost or repeated events', async () => {
  const testApp = await createTestApp();
  const { frames } = await startInProcessServer(testApp);
  const { thread } = await testApp.send('one');
  const ids: number[] = [];
  for await (const frame of frames('?after=0')) if (frame.id && ids.push(Number(frame.id)) === 3) break;
  await testApp.send('two', { thread });
  for await (const frame of frames('?after=0&once=1', { 'last-event-id': String(ids.at(-1)) }))
    if (frame.id) ids.push(Number(frame.id));
  expect(ids).toEqual(testApp.app.store.events.listAfter(0).map(({ event }) => event));
});

test('saving a selected file, or adding one to a selected directory, emits a files event', async () => {
  const testApp = await createTestApp({ files: { 'src/deep/a.ts': 'one' } });
  const { call, frames } = await startInProcessServer(testApp);
  await addPins(testApp.app, { location: testApp.location }, ['src']);
  const changes = [
    () => testApp.repo.write({ 'src/deep/a.ts': 'two' }),
    () => writeAtomic(testApp.repo.path('src/deep/a.ts'), 'three'),
    () => testApp.repo.write({ 'src/b.ts': 'new' }),
  ];
  const digests = new Set([(await call('/context', {})).json.waybill.digest]);
  for (const change of changes) {
    for await (const frame of frames('')) {
      if (frame.event === 'ping') change();
      if (frame.event === 'files') break;
    }
    digests.add((await call('/context', {})).json.waybill.digest);
  }
  expect(digests.size).toBe(4);
});

test('a queued run whose sender has exited starts when the server starts', async () => {
  const testApp = await createTestApp();
  const run = await submitPrompt(testApp.app, testApp.location, { prompt: 'left behind' }, { detached: true });
  expect(testApp.model.requests).toEqual([]);
  await startInProcessServer(testApp);
  expect((await testApp.finish(run)).status).toBe('completed');
});

test("a request defaults to the first project, and cannot access another project's threads", async () => {
  const testApp = await createTestApp({ files: { 'AGENTS.md': 'Be brief.' } });
  const { call } = await startInProcessServer(testApp);
  const { thread } = await testApp.send('hello');
  const other = (await call('/projects', { path: createTestRepo({ 'CLAUDE.md': 'Be long.' }).root })).json.id;
  const listInstructionFiles = async (query: string) =>
    (await call(`/project/effective-instructions${query}`)).json.files.map(({ path }: { path: string }) => path);
  expect([await listInstructionFiles(''), await listInstructionFiles(`?project=${other}`)]).toEqual([
    ['AGENTS.md'],
    ['CLAUDE.md'],
  ]);
  for (const path of [`/threads/${thread}`, `/threads/${thread}/timeline`])
    expect((await call(`${path}?project=${other}`)).json.error.code).toBe('other_project');
});

test('invalid input returns its cause, and withheld or external files are not read', async () => {
  const testApp = await createTestApp({ files: { '.env': 'DEMO=canary-7731' } });
  const { call } = await startInProcessServer(testApp);
  const requestError = async (path: string, body?: unknown) => (await call(path, body)).json.error;
  expect(await requestError('/runs', '{"prompt":')).toMatchObject({ code: 'bad_request' });
  expect(await requestError('/runs', { prompt: 7 })).toEqual({
    code: 'bad_request',
    message: 'In this request, prompt must be string.',
  });
  expect(await requestError('/runs', { prompt: 'Go', settings: { mod: 'read' } })).toMatchObject({
    message: 'In this request, settings.mod is not a known key.',
  });
  expect(await requestError('/runs', { prompt: 'x'.repeat(LIMITS.requestBytes) })).toMatchObject({ code: 'too_large' });
  expect(await requestError('/runs', { prompt: ' ' })).toMatchObject({ code: 'empty_prompt' });
  expect(await requestError('/projects', { path: 'nowhere' })).toMatchObject({ code: 'no_folder' });
  expect(await requestError('/files/text?path=.env')).toMatchObject({ code: 'never_send' });
  expect(await requestError('/files/text?path=../elsewhere.txt')).toMatchObject({ code: 'outside_workspace' });
  expect(testApp.model.requests).toEqual([]);
});

test('a request body is parsed regardless of its content type or Content-Length', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'A' } });
  const { origin, cookie } = await startInProcessServer(testApp);
  const draft = '{"prompt":"See @a.txt"}';
  const postAndGetItems = async (body: RequestInit['body']) => {
    const response = await fetch(`${origin}/api/context`, {
      method: 'POST',
      headers: { cookie },
      body,
      duplex: 'half',
    });
    return (await response.json()).waybill.items;
  };
  expect(await postAndGetItems(draft)).toMatchObject([{ id: 'a.txt' }]);
  expect(await postAndGetItems(new Blob([draft]).stream())).toMatchObject([{ id: 'a.txt' }]);
  expect(await postAndGetItems(undefined)).toEqual([]);
});

test('the tree counts tokens as a pin would', async () => {
  const testApp = await createTestApp({
    files: { 'a/one.ts': 'export const one = 1;', 'a/b/two.md': 'Two words.', 'a/.env': 'X=1' },
  });
  const { call } = await startInProcessServer(testApp);
  const { items } = (await testApp.preview({ pins: ['a'] })).waybill;
  const getTokenCount = (id: string) => items.find((item) => item.id === id)!.tokens;
  expect((await call('/files/weights', { paths: ['a/', 'a/one.ts', 'a/.env'] })).json).toEqual([
    { tokens: getTokenCount('a/one.ts') + getTokenCount('a/b/two.md'), omitted: null },
    { tokens: getTokenCount('a/one.ts'), omitted: null },
    { tokens: 0, omitted: 'never_send' },
  ]);
});

test('a large number of over-budget files is counted, not listed', async () => {
  const files = Object.fromEntries(Array.from({ length: 2050 }, (_, index) => [`f/${index}.txt`, 'x']));
  const testApp = await createTestApp();
  testApp.repo.write(files);
  await addPins(testApp.app, { location: testApp.location }, ['f']);
  const { waybill } = (await (await startInProcessServer(testApp)).call('/context', { settings: { budget: 200 } }))
    .json;
  expect(waybill.unlisted).toBeGreaterThan(0);
  expect(waybill.items.length + waybill.unlisted).toBe(2050);
});

test('the pages of a timeline concatenate to the whole thread, also in a fork', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'a' } });
  const { thread } = await testApp.send('first');
  for (let run = 0; run < 5; run++) {
    testApp.model.reply({ text: 'Looking.', calls: Array.from({ length: 30 }, () => ({ name: 'list', input: {} })) });
    await testApp.send(`run ${run}`, { thread });
    await injectFiles(testApp.app, testApp.location, thread, ['a.txt']);
  }
  const forked = (await forkThread(testApp.app, testApp.location, thread)).id;
  await testApp.send('in the fork', { thread: forked });

  const allEntries = getTimelinePage(testApp.app, testApp.location, thread, { from: '1.1' }).entries;
  expect(allEntries.slice(3, 9).map(({ type }) => type)).toEqual([
    'request',
    'text',
    'steps',
    'text',
    'outcome',
    'injection',
  ]);
  expect(collectPagedKeys(testApp, thread)).toEqual(allEntries.map(({ key }) => key));
  expect(collectPagedKeys(testApp, forked)).toEqual(
    getTimelinePage(testApp.app, testApp.location, forked, { from: '1.1' }).entries.map(({ key }) => key),
  );
});

function collectPagedKeys({ app, location }: TestApp, thread: string) {
  const pages = [getTimelinePage(app, location, thread, {})];
  while (pages[0]!.has_earlier) pages.unshift(getTimelinePage(app, location, thread, { before: pages[0]!.start }));
  expect(pages.length).toBeGreaterThan(1);
  return pages.flatMap(({ entries }) => entries.map(({ key }) => key));
}
