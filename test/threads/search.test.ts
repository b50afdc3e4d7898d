import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { listThreads } from '../../src/app/relay/read.ts';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { listProjectThreads, renameThread } from '../../src/app/threads/thread-records.ts';
import { createThread, deleteThread, forkThread } from '../../src/app/threads/threads.ts';
import { migrateStore, MIGRATIONS } from '../../src/store/migrations.ts';
import { openDatabase } from '../../src/store/sqlite.ts';
import { openStore } from '../../src/store/store.ts';
import { searchThreads } from '../../src/store/search/search.ts';
import { createTestApp } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';

async function createSearchApp(files = {}) {
  const testApp = await createTestApp({ files });
  const { app, location } = testApp;
  const addThread = (...texts: string[]) => {
    const { id } = createThread(app, location);
    for (const text of texts) app.store.messages.append(id, null, { role: 'user', text });
    return id;
  };
  const search = (text: string) => listProjectThreads(app, location.project.id, { search: text, limit: 50 }).items;
  return { ...testApp, addThread, search };
}

test('ignores case and accents, finds CJK words and prefixes, and treats query syntax as text', async () => {
  const { addThread, search } = await createSearchApp();
  const id = addThread('Cafe\u0301 Straße 修复数据库连接 データベース 한국어를 NEAR(a OR b) src/fuzzy.ts', 'other');
  for (const [query, expected] of [
    ['CAFE', 'Café'],
    ['strasse', 'Straße'],
    ['数据', '数据'],
    ['ベース', 'ベース'],
    ['한국어', '한국어'],
    ['"NEAR(', 'NEAR'],
    ['OR', 'OR'],
    ['src/fuz', 'src/fuzzy'],
  ]) {
    const [{ id: found, match }] = search(query);
    expect([found, match!.excerpt.slice(...match!.highlights[0])]).toEqual([id, expected]);
  }
  for (const query of ['据数', 'cafe OR absent', '*', '"', 'terms:cafe']) expect(search(query)).toEqual([]);
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary', maxLength: 20 }), async (text) => {
      const thread = addThread(`marker ${text}`);
      expect(search(`marker ${text}`)[0]).toMatchObject({ id: thread, match: { seq: 1 } });
    }),
  );
});

test('pages through long threads, forks and titles, and skips removed messages', async () => {
  const { app, location, addThread, search } = await createSearchApp();
  const parent = addThread(...Array.from({ length: 150 }, () => 'needle'));
  const fork = (await forkThread(app, location, parent)).id;
  const titled = renameThread(app, addThread('hay'), 'Needle').id;
  app.store.messages.deactivate(addThread('needle'), [1], 'removed');
  expect(search('needle')).toMatchObject([
    { id: titled, match: null },
    { id: fork, forked_from: parent },
    { id: parent, fork_count: 1, match: { seq: 150 } },
  ]);
  const { cursor } = await listThreads(app, location, { search: 'needle', limit: 2 });
  expect(await listThreads(app, location, { search: 'needle', cursor })).toMatchObject({
    threads: [{ id: parent }],
    cursor: null,
  });
});

test('masks excerpts for agents, and does not confirm a guessed secret', async () => {
  const { app, location, addThread } = await createSearchApp({ '.env': 'DB_PASSWORD=hunter2hunter2xyz\n' });
  addThread('login fails with hunter2hunter2xyz today');
  const { threads } = await listThreads(app, location, { search: 'login' });
  expect(threads[0].match?.excerpt).toMatch(/^login fails with \[masked.*today$/);
  expect((await listThreads(app, location, { search: 'hunter2h' })).threads).toEqual([]);
});

test('erases the terms of a deleted thread from the file, and searches a vacuumed copy', async () => {
  const { app, location, addThread } = await createSearchApp();
  const createTexts = (word: string) => Array.from({ length: 150 }, (_, index) => `text ${word}${index}x`);
  const [deleted, kept] = [addThread(...createTexts('zqxjvkw')), addThread(...createTexts('kept'))];
  await deleteThread(app, location, deleted, false);
  const copyPath = join(createTempDirectory(), 'copy.db');
  app.store.db.run('VACUUM INTO ?', copyPath);
  await app.close();
  expect(readFileSync(app.home.store, 'latin1').match(/qxjvkw.{0,9}/gi)).toBeNull();
  const copy = openStore(copyPath);
  using db = copy.db;
  db.exec(`INSERT INTO search_index (search_index, rank) VALUES ('integrity-check', 1)`);
  expect([...searchThreads(copy, location.project.id, { search: 'kept7x' })]).toMatchObject([
    { thread: { id: kept }, message: { text: 'text kept7x' } },
  ]);
});

test('indexes the messages of format 1', () => {
  const path = join(createTempDirectory(), 'state.db');
  const oldStore = openDatabase(path);
  migrateStore(oldStore, path, MIGRATIONS.slice(0, 1));
  oldStore.exec(`INSERT INTO projects VALUES ('p', 'p', '/p'); INSERT INTO threads VALUES ('t1', 'p', '', 0, 'waybill', 1, '{}');
    INSERT INTO messages VALUES ('t1', 1, NULL, 'user', 'active', 1, '{"role":"user","text":"old needle"}')`);
  oldStore.close();
  const store = openStore(path);
  expect([...searchThreads(store, 'p', { search: 'needle' })]).toMatchObject([{ thread: { id: 't1' } }]);
  store.db.close();
});

test('commands search, take id prefixes, and list and prune automation threads separately', async () => {
  const { app, location, cli, addThread } = await createSearchApp();
  const [id, automated] = [addThread('the needle'), addThread('nightly')];
  app.store.threads.update(automated, { automation: 'a1' });
  expect((await cli(['thread', 'list', '--search', 'needle'])).stdout).toMatch(
    /\d{4}-\d\d-\d\d .*\n {2}1\. user: the needle/,
  );
  expect((await cli(['thread', 'list', '--json'])).json.threads).toMatchObject([{ id, cost_usd: null, fork_count: 0 }]);
  expect((await cli(['thread', 'list', '--automations', '--json'])).json.threads).toMatchObject([{ id: automated }]);
  expect((await cli(['thread', 'status', id.slice(0, 9), '--json'])).json.id).toBe(id);
  expect((await cli(['context', '--thread', 't', '--json'])).json.error.code).toBe('ambiguous_thread');
  expect((await runSlashCommand(app, { location, draft: {} }, `/threads ${id.slice(0, 9)}`)).draft.thread).toBe(id);
  expect((await cli(['thread', 'prune', '--older-than', '1', '--json'])).json.deleted).toEqual([]);
  expect((await cli(['thread', 'prune', '--json'])).json.deleted).toEqual([automated]);
  expect(app.store.threads.list(location.project.id, { limit: 9 }).items).toMatchObject([{ id }]);
});
