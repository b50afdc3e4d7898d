import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadThreadDiffs } from '../../src/app/threads/diffs.ts';
import { deleteThread } from '../../src/app/threads/threads.ts';
import { redoThread, undoThread } from '../../src/app/threads/undo.ts';
import { createWriteReply, trustAll } from '../automation/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { AUTO, createShellReply, readFiles, runSlashLine } from './support.ts';

const undoAll = ({ app, location }: TestApp, thread: string) => undoThread(app, location, thread, { others: true });

async function runCommand(testApp: TestApp, command: string) {
  testApp.model.reply(createShellReply(command));
  return testApp.send('go', AUTO);
}

test('undo moves ignored and withheld files back, stores no withheld content, and redo moves them again', async () => {
  const testApp = await createTestApp({
    files: {
      '.gitignore': 'local.ini\n.env\n',
      '.env.example': 'KEY=\n',
      '.waybill/project.toml': '[context]\nnever_send = ["customers/**"]',
    },
  });
  const { app, location, repo } = testApp;
  repo.write({ 'local.ini': 'LOCAL', '.env': 'KEY=canary-1\n', 'customers/a.csv': 'canary-2' });
  const { thread } = await runCommand(testApp, 'mv local.ini settings.ini; mv .env .env.example; mv customers archive');
  const paths = ['local.ini', 'settings.ini', '.env', '.env.example', 'customers/a.csv', 'archive/a.csv'];
  const moved = readFiles(repo, ...paths);
  expect(JSON.stringify(await loadThreadDiffs(app, location, thread))).not.toContain('canary');

  expect(await undoAll(testApp, thread)).toMatchObject({
    restored: paths.toSorted(),
    deleted: ['archive/a.csv', 'settings.ini'],
    skipped: [],
  });
  expect(readFiles(repo, ...paths)).toEqual(['LOCAL', null, 'KEY=canary-1\n', 'KEY=\n', 'canary-2', null]);
  expect(app.store.db.all(`SELECT 1 FROM bodies WHERE instr(data, CAST('canary' AS BLOB))`)).toEqual([]);
  expect((await redoThread(app, location, thread)).skipped).toEqual([]);
  expect(readFiles(repo, ...paths)).toEqual(moved);
});

test('undo keeps a new file that may have the content of a deleted withheld file', async () => {
  const testApp = await createTestApp();
  testApp.repo.write({ '.env': 'KEY=1\n' });
  const { thread } = await runCommand(testApp, 'mv .env notes.txt; echo more >> notes.txt');
  const { text } = await runSlashLine(testApp, thread, '/undo --all');
  expect(text).toMatch(
    /0 files restored.*skipped \.env: the run deleted it.*skipped notes\.txt: it may have the only copy of \.env/s,
  );
  expect(testApp.repo.read('notes.txt')).toBe('KEY=1\nmore\n');
});

test('a deletion is reported as one, redo reverts it with the messages, and deleting the only copy asks', async () => {
  const testApp = await createTestApp();
  const { thread } = await runCommand(testApp, 'echo MADE > run.sh; chmod 750 run.sh');
  expect((await runSlashLine(testApp, thread, '/undo --all')).text).toMatch(
    /0 files restored, 1 deleted.*deleted run\.sh.*\/redo/s,
  );
  await expect(deleteThread(testApp.app, testApp.location, thread, false)).rejects.toThrow(/only copy.*run\.sh/);

  expect((await testApp.cli(['thread', 'redo', thread, '--json'])).json).toMatchObject({
    restored: ['run.sh'],
    messages: 4,
  });
  expect([testApp.repo.read('run.sh'), statSync(testApp.repo.path('run.sh')).mode & 0o777]).toEqual(['MADE\n', 0o750]);
  await testApp.send('next', { thread });
  expect(testApp.model.requests.at(-1)!.text).toContain('[exit code 0]');
  await expect(runSlashLine(testApp, thread, '/redo')).rejects.toMatchObject({ code: 'nothing_to_redo' });
});

test('the snapshot survives a kill during a command, and what cannot be restored is named', async () => {
  const testApp = await createTestApp({
    files: { 'a.txt': 'committed', '.gitignore': '.env\n*.db\nnode_modules\n' },
  });
  const { repo, app, location } = testApp;
  repo.write({ 'a.txt': 'uncommitted', '.env': 'KEY=canary\n', 'dev.db': 'rows', 'node_modules/x/index.js': '' });
  testApp.model.reply(createShellReply('git checkout a.txt; git clean -fdxq; touch .git/done; sleep 60'));
  const { child, done } = testApp.spawn(['run', 'go', '--mode', 'auto']);
  await expect.poll(() => existsSync(repo.path('.git/done')), { timeout: 20_000 }).toBe(true);
  child.kill('SIGKILL');
  await done;
  const snapshots = join(testApp.home, 'snapshots');
  const savedFiles = readdirSync(snapshots, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(savedFiles.map((file) => readFileSync(join(file.parentPath, file.name))).join('')).not.toContain('canary');

  const [thread] = app.store.threads.list(location.project.id, { limit: 1 }).items;
  expect(await undoAll(testApp, thread!.id)).toMatchObject({
    restored: ['a.txt', 'dev.db'],
    skipped: [{ path: '.env', reason: expect.stringContaining('no copy') }, { path: 'node_modules/' }],
  });
  expect([...readFiles(repo, 'a.txt', 'dev.db'), readdirSync(snapshots)]).toEqual(['uncommitted', 'rows', []]);
});

test('undo restores modes, files that git does not check, names that are not UTF-8, and nested repositories', async () => {
  const testApp = await createTestApp({ files: { assumed: '1', skipped: '1', private: '1' } });
  const { repo } = testApp;
  const rawPath = Buffer.concat([Buffer.from(repo.path('caf')), Buffer.of(0xe9)]);
  writeFileSync(rawPath, 'latin');
  repo.commit();
  repo.git('update-index', '--assume-unchanged', 'assumed');
  repo.git('update-index', '--skip-worktree', 'skipped');
  repo.write({ assumed: 'mine', skipped: 'mine', 'nested/a': 'mine' });
  repo.git('init', '-q', 'nested');
  chmodSync(repo.path('private'), 0o600);
  const { thread } = await runCommand(
    testApp,
    'for f in assumed skipped caf* nested/a; do echo x > "$f"; done; rm private',
  );

  expect((await undoAll(testApp, thread)).skipped).toEqual([]);
  expect(readFiles(repo, 'assumed', 'skipped', 'nested/a')).toEqual(['mine', 'mine', 'mine']);
  expect([readFileSync(rawPath, 'utf8'), statSync(repo.path('private')).mode & 0o777]).toEqual(['latin', 0o600]);
});

test("the verify command's rewrite of an edited file is undone with the edit", async () => {
  const testApp = await createTestApp({
    files: { 'a.txt': 'committed\n', '.waybill/project.toml': 'verify = "echo fixed >> a.txt"' },
  });
  await trustAll(testApp);
  testApp.repo.write({ 'a.txt': 'mine\n' });
  testApp.model.reply({ calls: [{ name: 'edit', input: { path: 'a.txt', old: 'mine', new: 'edited' } }] });
  const { thread, evidence } = await testApp.send('go', AUTO);
  expect(evidence.changed_files.map(({ by }) => by)).toEqual(['tool', 'verify']);
  await undoThread(testApp.app, testApp.location, thread);
  expect(testApp.repo.read('a.txt')).toBe('mine\n');
});

test("changes made while no tool runs are not the run's, and do not trigger verify", async () => {
  const testApp = await createTestApp({ files: { '.waybill/project.toml': 'verify = "exit 1"' } });
  await trustAll(testApp);
  testApp.model.reply(
    createShellReply('true'),
    () => (testApp.repo.write({ 'mine.txt': 'x' }), createShellReply('true')),
  );
  expect(await testApp.send('go', AUTO)).toMatchObject({
    status: 'completed',
    evidence: { changed_files: [], verify: null },
  });
});

test('/undo --ask changes nothing until the user has chosen', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(createWriteReply('edited', '1'), createShellReply('echo 2 > made'));
  const { thread } = await testApp.send('go', AUTO);
  const { text, confirm } = await runSlashLine(testApp, thread, '/undo --ask');
  expect([text, ...readFiles(testApp.repo, 'edited', 'made')]).toEqual([expect.stringContaining('made'), '1', '2\n']);
  await runSlashLine(testApp, thread, confirm!.alternative!.line);
  expect(readFiles(testApp.repo, 'edited', 'made')).toEqual([null, '2\n']);
});

test.each([
  ['/forget', '/undo'],
  ['/remove 1', '/undo'],
  ['/compact', '/undo 2'],
])('%s is reverted by %s, which changes no file', async (line, undoLine) => {
  const testApp = await createTestApp();
  testApp.model.reply(createWriteReply('a.txt', 'x'), { text: 'done' }, { text: 'SUMMARY' });
  const { thread } = await testApp.send('FIRST-PROMPT', AUTO);
  const { run } = await runSlashLine(testApp, thread, line);
  if (run) await testApp.finish(run);
  await runSlashLine(testApp, thread, undoLine);
  expect(await testApp.send('next', { thread })).toMatchObject({ status: 'completed' });
  expect(testApp.model.requests.at(-1)!.text).toMatch(/^(?!.*SUMMARY).*FIRST-PROMPT/s);
  expect(testApp.repo.read('a.txt')).toBe('x');
});
