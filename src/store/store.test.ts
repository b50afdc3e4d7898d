import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../../test/support/repo.ts';
import { verifyBackup } from './backup/restore.ts';
import { migrateStore, MIGRATIONS } from './migrations.ts';
import { getSchemaVersion, openDatabase } from './sqlite.ts';
import { openStore } from './store.ts';

function createTestStore(now?) {
  const directory = createTempDirectory();
  const path = join(directory, 'state.db');
  const store = openStore(path, now);
  onTestFinished(() => store.db.close());
  const project = store.projects.ensure('/somewhere').id;
  return {
    dir: directory,
    path,
    store,
    project,
    createThread: (id) => store.threads.create({ id, project, home: '/somewhere' }),
  };
}

test('the store file is accessible only to its owner', () => {
  expect(statSync(createTestStore().path).mode & 0o077).toBe(0);
});

test('a migration backs up the store first, and preserves its records', () => {
  const { dir, path, store, createThread } = createTestStore();
  createThread('t1');
  migrateStore(store.db, path, [...MIGRATIONS, 'ALTER TABLE threads ADD COLUMN colour TEXT']);
  expect(getSchemaVersion(store.db)).toBe(MIGRATIONS.length + 1);
  expect(store.threads.get('t1')).toMatchObject({ id: 't1' });

  const backup = readdirSync(dir).find((name) => name.endsWith('.backup'));
  expect(verifyBackup(join(dir, backup))).toMatchObject({ format: MIGRATIONS.length, threads: 1 });
});

test('a failed migration changes nothing', () => {
  const { path, store } = createTestStore();
  expect(() => migrateStore(store.db, path, [...MIGRATIONS, 'CREATE TABLE extra (a); NOT SQL'])).toThrow();
  expect(getSchemaVersion(store.db)).toBe(MIGRATIONS.length);
  expect(store.db.get(`SELECT 1 FROM sqlite_schema WHERE name = 'extra'`)).toBeUndefined();
});

test('rejects a store with a newer format without modifying it', () => {
  const path = join(createTempDirectory(), 'state.db');
  const db = openDatabase(path);
  db.exec('CREATE TABLE future (a); PRAGMA user_version = 999');
  db.close();
  const before = readFileSync(path);
  expect(() => openStore(path)).toThrow(expect.objectContaining({ code: 'store_too_new' }));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('reports a file that is not a database as damaged', () => {
  const path = join(createTempDirectory(), 'state.db');
  writeFileSync(path, 'not a database, '.repeat(500));
  expect(() => openStore(path)).toThrow(expect.objectContaining({ code: 'store_damaged' }));
});

test('reads records without optional fields, and preserves unknown fields', () => {
  const { store, createThread } = createTestStore();
  createThread('t1');
  store.db.run('UPDATE threads SET data = ?', JSON.stringify({ home: '/somewhere', created_at: 1, later: 'kept' }));
  store.db.run(
    `INSERT INTO runs (id, thread, number, status, data, admission) VALUES ('r1', 't1', 1, 'completed', ?, '')`,
    '{"prompt":"hi","later":1}',
  );
  expect(store.threads.update('t1', { title: 'New' })).toMatchObject({ settings: {}, worktree: null, later: 'kept' });
  expect(store.runs.updateEvidence('r1', () => ({ undone: true }))).toMatchObject({
    later: 1,
    usage: { requests: 0 },
    evidence: { notices: [] },
  });
});

test('a body is stored once, is readable only through its threads, and is erased from the file with the last one', () => {
  const { dir, store, createThread } = createTestStore();
  for (const id of ['t1', 't2', 't3']) createThread(id);
  const body = 'BODY-CANARY '.repeat(2000);
  const digest = store.bodies.put('t1', body);
  store.bodies.put('t2', body);
  expect(store.db.get('SELECT count(*) AS n FROM bodies').n).toBe(1);
  expect(() => store.bodies.get('t3', digest)).toThrow(/has no stored body/);
  expect(store.bodies.get('t3', store.bodies.put('t3', new Uint8Array()))).toHaveLength(0);

  store.threads.delete('t1', () => undefined);
  expect(store.bodies.getText('t2', digest)).toBe(body);
  store.threads.delete('t2', () => undefined);
  for (const name of ['state.db', 'state.db-wal'])
    expect(readFileSync(join(dir, name)).includes('BODY-CANARY')).toBe(false);
});

test('rejects a write under a superseded lease', () => {
  const { store, createThread } = createTestStore();
  createThread('t1');
  const supersededLease = store.leases.acquire('t1', `${process.pid}.a`);
  store.leases.acquire('t1', `${process.pid}.b`);
  expect(() =>
    store.leases.runFenced(supersededLease, () => store.messages.append('t1', null, { role: 'user', text: 'late' })),
  ).toThrow(/taken over the lease on thread t1/);
  expect(store.messages.listActive('t1')).toEqual([]);
});

test('pagination returns every thread once, newest first, for any page size and with equal timestamps', async () => {
  let clock = 0;
  const { store, project, createThread } = createTestStore(() => Math.floor(clock++ / 3));
  const ids = Array.from(
    { length: 40 },
    (_, index) => createThread(`t${String(index).padStart(2, '0')}`).id,
  ).toReversed();
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 45 }), (limit) => {
      const seen = [];
      let cursor;
      do {
        const page = store.threads.list(project, { limit, cursor });
        seen.push(...page.items.map(({ id }) => id));
        cursor = page.cursor;
      } while (cursor);
      expect(seen).toEqual(ids);
    }),
    { numRuns: 25 },
  );
});
