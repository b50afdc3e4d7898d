import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { countOccurrences, createTestApp } from '../support/app.ts';

async function createGitApp(files: Record<string, string>) {
  const testApp = await createTestApp({ files });
  const runLine = (line: string, draft = {}) =>
    runSlashCommand(testApp.app, { location: testApp.location, draft }, line);
  const review = async (line: string, draft = {}) => {
    const { run, lines } = await runLine(line, draft);
    return { ...(await testApp.finish(run!)), lines, request: JSON.stringify(testApp.model.requests.at(-1)!.body) };
  };
  const addHook = (script: string) => {
    testApp.repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${script}\n` });
    chmodSync(testApp.repo.path('.git/hooks/pre-commit'), 0o755);
  };
  return { ...testApp, runLine, review, addHook };
}

test('/review sends the diff and the files in mode read, and nothing of a withheld file, even a renamed one', async () => {
  const { repo, review } = await createGitApp({
    '.waybill/project.toml': '[context]\nnever_send = ["private/**"]\n',
    'private/rows.csv': 'CUSTOMER one\nCUSTOMER two\n',
    'a.ts': 'old line\n',
  });
  repo.remove('private');
  repo.write({
    'a.ts': 'new line\n',
    'b.ts': 'untracked text\n',
    'moved.csv': 'CUSTOMER one\nCUSTOMER two\n',
    '.env': 'A=ENVVALUE\n',
  });
  const status = repo.git('status', '--porcelain');
  const { mode, waybill, request } = await review('/review --focus error handling');
  expect(mode).toBe('read');
  expect(waybill.items.map(({ id }) => id)).toEqual(
    expect.arrayContaining(['a.ts', 'b.ts', expect.stringMatching(/changes\.diff$/)]),
  );
  expect(request).toContain('-old line\\n+new line');
  expect(request).toContain('Focus: error handling');
  expect(countOccurrences(request, 'untracked text')).toBe(1);
  expect(request).not.toMatch(/CUSTOMER|ENVVALUE|rows\.csv/);
  expect(repo.git('status', '--porcelain')).toBe(status);
});

test('/review of a branch or a commit sends that revision of the files', async () => {
  const { repo, review, runLine } = await createGitApp({ 'a.ts': 'base\n' });
  await expect(runLine('/review')).rejects.toMatchObject({ code: 'nothing_to_review' });
  await expect(runLine('/review absent')).rejects.toMatchObject({ code: 'unknown_revision' });
  repo.git('checkout', '-qb', 'feature');
  repo.write({ 'a.ts': 'feature\n' });
  repo.commit();
  repo.write({ 'a.ts': 'UNCOMMITTED\n' });
  for (const target of ['main', 'feature', 'HEAD', 'main..feature']) {
    const { request } = await review(`/review ${target}`);
    expect(request).toContain('-base\\n+feature');
    expect(request).not.toContain('UNCOMMITTED');
  }
});

test('/review sends only the diff of a file that exceeds the budget', async () => {
  const text = Array.from({ length: 3000 }, (_, index) => `line ${index}\n`).join('');
  const { repo, review } = await createGitApp({ 'big.txt': text });
  repo.write({ 'big.txt': `${text}appended\n` });
  const { request, lines } = await review('/review', { settings: { budget: 3000 } });
  expect(request).toContain('+appended');
  expect(lines).toContain('Sent only as diffs, to fit the budget: big.txt');
});

test('/commit runs hooks, commits only the chosen files, and keeps the rest of the index', async () => {
  const { repo, runLine, addHook } = await createGitApp({ 'a.ts': '1\n', 'gone.ts': '1\n', 'staged.ts': '1\n' });
  repo.write({ 'a.ts': '2\n', 'staged.ts': '2\n', '[a].ts': 'new\n', '.env': 'A=1\n' });
  repo.remove('gone.ts');
  repo.git('add', 'staged.ts');
  const status = repo.git('status', '--porcelain');
  const { commit } = await runLine('/commit');
  expect(commit!.files.filter(({ selected }) => selected)).toMatchObject([{ path: 'staged.ts' }]);

  addHook('echo lint failed; exit 1');
  await expect(runLine('/commit [a].ts -m No')).rejects.toMatchObject({
    code: 'commit_failed',
    message: expect.stringContaining('lint failed'),
  });
  expect(repo.git('status', '--porcelain')).toBe(status);

  addHook('echo hook ran');
  expect((await runLine(`/commit [a].ts gone.ts --message #1 Don't "fail"`)).lines[0]).toBe('hook ran');
  expect(repo.git('show', '--name-status', '--format=%s')).toBe(`#1 Don't "fail"\n\nA\t[a].ts\nD\tgone.ts\n`);
  expect(repo.git('status', '--porcelain')).toBe(' M a.ts\nM  staged.ts\n?? .env\n');
});

test('!COMMAND calls no model, and its redacted output can be attached', async () => {
  const { model, runLine, send } = await createGitApp({ '.env': 'DB_PASSWORD=hunter2hunter2xyz\n' });
  expect((await runLine('!echo hi; exit 3')).shell).toMatchObject({ output: 'hi', exit_code: 3 });
  const { draft } = await runLine('!+echo $((40 + 2))nd; cat .env');
  expect(model.requests).toEqual([]);
  await send('Explain.', draft);
  const request = JSON.stringify(model.requests.at(-1)!.body);
  expect(request).toContain('42nd');
  expect(request).not.toContain('hunter2');
});
