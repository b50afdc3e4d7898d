import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { submitApprovalAnswer, loadInbox, readApprovalPreview } from '../../src/app/threads/inbox.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { createTestApp } from '../support/app.ts';

const createShellReply = (command) => ({ calls: [{ name: 'shell', input: { command } }] });
const editReply = { calls: [{ name: 'edit', input: { path: 'a.txt', old: 'old', new: 'new' } }] };
const createProjectFiles = (toml) => ({ 'a.txt': 'old\n', '.waybill/project.toml': toml });

test('an approval shows the exact diff, identifies it by digest, and is single-use', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'old\n' } });
  testApp.model.reply(editReply);
  const run = await testApp.start('fix', { approvals: 'wait' });
  const approval = await testApp.nextApproval();
  expect(readApprovalPreview(testApp.app, approval)).toContain('-old\n+new');
  expect(loadInbox(testApp.app, testApp.location).approvals).toMatchObject([{ id: approval.id, kind: 'edit' }]);
  expect(testApp.app.store.threads.get(run.thread).status).toBe('waiting');
  expect(() =>
    submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve', preview: 'sha256:other' }),
  ).toThrow(/has the preview digest .+; expected /);
  expect(testApp.repo.read('a.txt')).toBe('old\n');

  submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve', preview: approval.preview });
  expect(() => submitApprovalAnswer(testApp.app, approval.id, { decision: 'deny' })).toThrow(/already approved/);
  expect((await testApp.finish(run)).evidence.approvals).toMatchObject([{ status: 'approved' }]);
  expect(testApp.repo.read('a.txt')).toBe('new\n');
});

test('an approval expires', async () => {
  let now = Date.now();
  const testApp = await createTestApp({ now: () => now });
  testApp.model.reply(createShellReply('touch made'));
  const run = await testApp.start('go', { approvals: 'wait' });
  const { id } = await testApp.nextApproval();
  now += LIMITS.approvalTimeoutMs;
  expect(() => submitApprovalAnswer(testApp.app, id, { decision: 'approve' })).toThrow(/expired/);
  expect((await testApp.finish(run)).evidence.approvals).toMatchObject([{ status: 'expired' }]);
  expect(existsSync(testApp.repo.path('made'))).toBe(false);
});

test('"always" covers that exact command, in that thread only', async () => {
  const testApp = await createTestApp();
  testApp.model.reply(createShellReply('echo one'), createShellReply('echo one'), { text: 'done' });
  const started = await testApp.start('go', { approvals: 'wait' });
  submitApprovalAnswer(testApp.app, (await testApp.nextApproval()).id, { decision: 'always' });
  expect(await testApp.finish(started)).toMatchObject({
    status: 'completed',
    evidence: { approvals: [{ status: 'approved' }] },
  });

  testApp.model.reply(createShellReply('echo one; echo two'), createShellReply('echo one'));
  expect((await testApp.send('more', { thread: started.thread })).error.code).toBe('approval_needed');
  expect((await testApp.send('elsewhere')).error.code).toBe('approval_needed');
});

test('with no approver a command denies and exits with 1, and approving requires a terminal', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'old\n' } });
  testApp.model.reply(editReply, editReply);
  const result = await testApp.cli(['run', '--json', 'fix']);
  expect([result.code, result.json.error.code, testApp.repo.read('a.txt')]).toEqual([1, 'approval_needed', 'old\n']);

  const run = await testApp.start('fix', { approvals: 'wait' });
  const { id } = await testApp.nextApproval();
  expect((await testApp.cli(['approve', id], { input: 'y\n' })).code).toBe(3);
  expect((await testApp.cli(['deny', id])).code).toBe(0);
  expect((await testApp.finish(run)).evidence.approvals).toMatchObject([{ status: 'denied' }]);
  expect(testApp.repo.read('a.txt')).toBe('old\n');
});

test("the verify command runs only when trusted, and its exit code overrides the model's claim", async () => {
  const testApp = await createTestApp({ files: createProjectFiles('verify = "echo checked $FAKE_KEY; exit 4"\n') });
  testApp.model.reply(editReply, { text: 'All tests pass.' });
  const untrusted = await testApp.send('fix', { settings: { mode: 'auto' } });
  expect(untrusted).toMatchObject({
    status: 'completed',
    evidence: { verify: { status: 'untrusted', exit_code: null } },
  });

  expect((await testApp.cli(['trust', '--yes'])).code).toBe(0);
  testApp.repo.write({ 'a.txt': 'old\n' });
  testApp.model.reply(editReply, { text: 'All tests pass.' });
  const result = await testApp.cli(['run', '--json', '--mode', 'auto', 'fix']);
  expect(result.code).toBe(1);
  expect(result.json).toMatchObject({
    text: 'All tests pass.',
    evidence: { verify: { status: 'failed', exit_code: 4 } },
  });
  expect(testApp.app.store.bodies.getText(result.json.thread, result.json.evidence.verify.output).trim()).toBe(
    'checked',
  );

  testApp.model.reply(() => (testApp.repo.write({ 'a.txt': 'typed meanwhile\n' }), { text: 'Just an answer.' }));
  expect((await testApp.send('only talk', { settings: { mode: 'auto' } })).evidence).toMatchObject({
    changed_files: [],
    verify: null,
  });
});

test('the verify command requires approval like any shell command, unless it is in allow_commands', async () => {
  for (const [config, status] of [
    ['', 'denied'],
    ['allow_commands = ["exit 0"]', 'passed'],
  ]) {
    const testApp = await createTestApp({ files: createProjectFiles('verify = "exit 0"\n'), config });
    await testApp.cli(['trust', '--yes']);
    testApp.model.reply(editReply);
    expect((await testApp.send('fix', { settings: { mode: 'edit' } })).evidence.verify.status).toBe(status);
  }
});

test("a project's mode requires trust, which an edit revokes and a run cannot grant", async () => {
  const testApp = await createTestApp({ files: createProjectFiles('mode = "edit"\n') });
  expect((await testApp.preview()).waybill.mode).toBe('ask');
  expect((await testApp.cli(['trust'])).code).toBe(3);
  expect((await testApp.cli(['trust', '--yes'], { env: { WAYBILL_THREAD: 't1' } })).code).toBe(3);
  await testApp.cli(['trust', '--yes']);
  expect((await testApp.preview()).waybill.mode).toBe('edit');
  testApp.repo.write(createProjectFiles('mode = "auto"\n'));
  expect((await testApp.preview()).waybill.mode).toBe('ask');
});

test("a run's mode does not carry over to the thread's next run", async () => {
  const testApp = await createTestApp();
  const { thread } = await testApp.send('one', { settings: { mode: 'auto' } });
  expect((await testApp.send('two', { thread })).mode).toBe('ask');
});
