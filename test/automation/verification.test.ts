import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { retryRun } from '../../src/app/admission/submit.ts';
import {
  cancelAutomationRun,
  resumeAutomationRun,
  runAutomation,
  startWorkflow,
} from '../../src/app/automation/runs.ts';
import { formatAutomationStatus } from '../../src/app/format/automation.ts';
import { submitApprovalAnswer } from '../../src/app/threads/inbox.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { waitUntil } from '../../src/util/wait.ts';
import { AUTO, createShellReply } from '../runs/support.ts';
import { createTestApp } from '../support/app.ts';
import type { ScriptedReply } from '../support/model/types.ts';
import {
  createDefinitionFile,
  createReadStep,
  createWriteReply,
  getAutomationReport,
  runWorkflow,
  trustAll,
} from './support.ts';

const VERIFY = 'cat state; grep -qx good state';
const PROJECT_FILES = { state: 'good\n', '.waybill/project.toml': `verify = "${VERIFY}"` };
const createStateReply = (text: string) => createShellReply(`echo ${text} > state`);

async function createWorkflowApp(steps: object[], files: Record<string, string> = PROJECT_FILES) {
  const testApp = await createTestApp({ files: { ...files, ...createDefinitionFile('workflows/w', { steps }) } });
  await trustAll(testApp);
  return testApp;
}

test('a retry and a resumed step get the failure, and fail too if they change nothing', async () => {
  const testApp = await createWorkflowApp([createReadStep('a', { mode: 'auto', retries: 1 })]);
  testApp.model.reply(createStateReply('$((6*7))-wrong'));
  const { id, status, error } = await runWorkflow(testApp);
  expect([status, error?.code]).toEqual(['failed', 'verify_failed']);
  expect(testApp.model.requests[2]!.text).toMatch(/verify command failed[^]*42-wrong/);

  testApp.model.reply({ text: 'Nothing to do.' }, createShellReply('echo good > state; touch new'));
  await runAutomation(testApp.app, resumeAutomationRun(testApp.app, testApp.location, id));
  expect(testApp.model.requests[3]!.text).toContain('42-wrong');
  expect(getAutomationReport(testApp, id)).toMatchObject({
    status: 'completed',
    verified: true,
    steps: [{ failures: 1 }],
  });
});

test('a workflow whose files changed after its last verify step is labelled unverified', async () => {
  const steps = [
    { id: 'test', type: 'verify', mode: 'auto', command: VERIFY },
    createReadStep('later', { mode: 'auto', needs: ['test'] }),
  ];
  const testApp = await createWorkflowApp(steps, { state: 'good\n' });
  testApp.model.reply(createStateReply('bad'));
  const report = await runWorkflow(testApp);
  expect([report.verified, formatAutomationStatus(report)]).toEqual([
    false,
    expect.stringContaining('completed, unverified'),
  ]);
});

test('after a failed verify, a follow-up without changes is unverified, and a retry verifies again', async () => {
  const testApp = await createWorkflowApp([createReadStep('a')]);
  testApp.model.reply(createStateReply('bad'));
  const failed = await testApp.send('go', AUTO);
  expect((await testApp.send('Why?', { ...AUTO, thread: failed.thread })).evidence.verify?.status).toBe('unverified');
  const retried = await testApp.finish(await retryRun(testApp.app, testApp.location, failed));
  expect([retried.status, retried.evidence.verify?.status]).toEqual(['failed', 'failed']);
  expect(testApp.model.requests.at(-1)!.text).toContain('verify command failed');
});

test('verify runs when the snapshot cannot cover the workspace, and when a nested repository appears', async () => {
  const testApp = await createTestApp({ files: { '.waybill/project.toml': 'verify = "exit 1"' } });
  await trustAll(testApp);
  testApp.model.reply(createShellReply('git init -q nested; touch nested/a'));
  expect((await testApp.send('go', AUTO)).error?.code).toBe('verify_failed');

  mkdirSync(testApp.repo.path('many'));
  for (let index = 0; index <= LIMITS.snapshotFiles; index++) symlinkSync('x', testApp.repo.path(`many/${index}`));
  testApp.model.reply(createShellReply('true'));
  expect((await testApp.send('go', AUTO)).error?.code).toBe('verify_failed');
});

test('no sequence of verify failures, denials, retries, restarts and resumes ends green and unverified', async () => {
  const steps = [
    createReadStep('a', { mode: 'edit', retries: 1 }),
    createReadStep('b', { mode: 'edit', needs: ['a'] }),
  ];
  // The agent creates files, and verify passes if `bad` is absent or `fixed` is present. It logs the files that it saw.
  const verify = 'test ! -e bad -o -e fixed && ls > "$(git rev-parse --git-dir)/verified"';
  const testApp = await createWorkflowApp(steps, { '.waybill/project.toml': `verify = '${verify}'` });
  const edits = fc.array(fc.constantFrom('bad', 'fixed', 'other', null), { minLength: 1, maxLength: 5 });
  const answers = fc.array(fc.constantFrom('approve', 'approve', 'deny', 'restart', 'cancel', 'edit-by-hand'), {
    maxLength: 5,
  });
  let pendingReplies: ScriptedReply[] = [];
  const outcomes = new Set<string>();

  const property = fc.asyncProperty(edits, answers, async (fileNames, plannedAnswers) => {
    pendingReplies = fileNames.flatMap((name) => [...(name ? [createWriteReply(name, 'x')] : []), { text: 'ok' }]);
    testApp.model.reply(...Array.from({ length: 40 }, () => () => pendingReplies.shift() ?? { text: 'ok' }));
    const remainingAnswers = [...plannedAnswers];
    const run = await startWorkflow(testApp.app, testApp.location, 'w');
    const getReport = () => getAutomationReport(testApp, run.id);
    let running = runAutomation(testApp.app, run);
    for (let resumeCount = 0; ;) {
      const { store } = testApp.app;
      const findEvent = () => store.approvals.listPending()[0] ?? (getReport().ended_at !== null && 'ended');
      const event = await waitUntil(findEvent, { source: store.events });
      const answer = remainingAnswers.shift() ?? 'approve';
      if (event === 'ended') {
        await running;
        const { status, worktree } = getReport();
        if (status === 'completed' || ++resumeCount > 2) break;
        if (answer === 'edit-by-hand' && worktree) writeFileSync(join(worktree, 'manual'), '');
        running = runAutomation(testApp.app, resumeAutomationRun(testApp.app, testApp.location, run.id));
      } else if (answer === 'restart') {
        await Promise.all([testApp.restart(), running]);
        running = runAutomation(testApp.app, run);
      } else if (answer === 'cancel') await cancelAutomationRun(testApp.app, testApp.location, run.id);
      else submitApprovalAnswer(testApp.app, event.id, { decision: answer === 'deny' ? 'deny' : 'approve' });
    }

    const { status, verified, worktree } = getReport();
    const isGreen = status === 'completed' && verified !== false;
    outcomes.add(isGreen && worktree ? 'verified' : status);
    if (!isGreen || !worktree) return;
    const logPath = join(testApp.repo.git('-C', worktree, 'rev-parse', '--absolute-git-dir').trim(), 'verified');
    const files = ['bad', 'fixed', 'manual', 'other'].filter((name) => existsSync(join(worktree, name)));
    expect(readFileSync(logPath, 'utf8').trim().split('\n')).toEqual(files);
  });
  await fc.assert(property, {
    numRuns: Number(process.env.WAYBILL_TEST_RUNS ?? 6),
    examples: [
      [['bad', null], []],
      [['other'], ['restart', 'cancel', 'approve', 'deny']],
    ],
  });
  expect([...outcomes]).toEqual(expect.arrayContaining(['verified', 'failed']));
});
