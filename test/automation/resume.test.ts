import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runAutomation, resumeAutomationRun, startWorkflow } from '../../src/app/automation/runs.ts';
import { submitApprovalAnswer } from '../../src/app/threads/inbox.ts';
import { runSchedulerTick } from '../../src/app/automation/schedules.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';
import {
  createDefinitionFile,
  createReadStep,
  getAutomationReport,
  runWorkflow,
  getRequestedStepIds,
  trustAll,
  createWriteReply,
} from './support.ts';

const getLatestAutomationRun = ({ app, location }: Awaited<ReturnType<typeof createTestApp>>) =>
  app.store.automations.list(location.project.id, 1)[0]!;

test('a workflow killed mid-step resumes from its snapshot, in one process, with its edits', async () => {
  const steps = [
    createReadStep('a', { mode: 'edit' }),
    createReadStep('b', { needs: ['a'], prompt: 'DO-b {{steps.a}}' }),
    createReadStep('c', { needs: ['b'], prompt: 'DO-c @made.txt' }),
  ];
  const testApp = await createTestApp({ files: createDefinitionFile('workflows/w', { steps }) });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('made.txt', 'MADE-BY-A'), { text: 'SAID-BY-A' }, { hang: true });
  const first = testApp.spawn(['workflow', 'run', 'w']);
  await testApp.model.received(3);
  first.child.kill('SIGKILL');
  await first.done;
  const { id } = getLatestAutomationRun(testApp);
  expect(getAutomationReport(testApp, id)).toMatchObject({
    status: 'interrupted',
    statuses: { a: 'completed', c: 'pending' },
  });

  testApp.repo.write(createDefinitionFile('workflows/w', { steps: [createReadStep('other')] }));
  await trustAll(testApp);
  const resumeResults = await Promise.all([
    testApp.cli(['workflow', 'run', 'w', '--resume', id, '--json']),
    testApp.cli(['workflow', 'resume', id, '--json']),
  ]);
  for (const { code, json } of resumeResults) expect([code, json.status]).toEqual([0, 'completed']);
  expect(getRequestedStepIds(testApp)).toEqual(['a', 'a', 'b', 'b', 'c']);
  const [b, c] = testApp.model.requests.slice(3).map((request) => request.text);
  expect([countOccurrences(b!, 'DO-b'), countOccurrences(b!, 'SAID-BY-A'), countOccurrences(c!, 'MADE-BY-A')]).toEqual([
    1, 1, 1,
  ]);
});

test('the next scheduler tick resumes a workflow whose process shut down', async () => {
  const testApp = await createTestApp({
    files: createDefinitionFile('workflows/w', { steps: [createReadStep('a'), createReadStep('b', { needs: ['a'] })] }),
  });
  testApp.model.reply({ text: 'ok' }, { hang: true });
  const run = await startWorkflow(testApp.app, testApp.location, 'w');
  const runPromise = runAutomation(testApp.app, run);
  await testApp.model.received(2);
  await Promise.all([testApp.restart(), runPromise]);
  await (
    await runSchedulerTick(testApp.app)
  ).done;
  expect([getAutomationReport(testApp, run.id).status, getRequestedStepIds(testApp)]).toEqual([
    'completed',
    ['a', 'b', 'b'],
  ]);
});

test('an approval persists after the requesting process exits, and is requested once', async () => {
  const steps = [{ id: 'ask', type: 'approval', prompt: 'Go?' }, createReadStep('a', { needs: ['ask'] })];
  const testApp = await createTestApp({ files: createDefinitionFile('workflows/w', { steps }) });
  expect((await testApp.cli(['workflow', 'run', 'w', '--no-wait', '--json'])).json.status).toBe('waiting');
  await (
    await runSchedulerTick(testApp.app, { park: true })
  ).done;
  const pending = testApp.app.store.approvals.listPending();
  expect([pending.length, testApp.model.requests.length]).toEqual([1, 0]);
  submitApprovalAnswer(testApp.app, pending[0]!.id, { decision: 'approve' });
  expect(await testApp.cli(['schedule', 'tick'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('workflow w: completed'),
  });
  expect(getRequestedStepIds(testApp)).toEqual(['a']);
});

test('a failed workflow keeps the output of its completed steps, including git-ignored files', async () => {
  const steps = [
    { id: 'build', type: 'verify', mode: 'auto', command: 'echo 1 > out.bin' },
    createReadStep('a', { needs: ['build'] }),
    { id: 'use', type: 'verify', mode: 'auto', needs: ['a'], command: `node -e "fs.statSync('out.bin')"` },
  ];
  const testApp = await createTestApp({
    files: { '.gitignore': '*.bin', ...createDefinitionFile('workflows/w', { steps }) },
  });
  await trustAll(testApp);
  testApp.model.reply({ status: 400 });
  const { id } = await runWorkflow(testApp);
  await runAutomation(testApp.app, resumeAutomationRun(testApp.app, testApp.location, id));
  expect([getAutomationReport(testApp, id).status, getRequestedStepIds(testApp)]).toEqual(['completed', ['a', 'a']]);
});

test('a workflow that was active in a backup does not restart automatically after a restore', async () => {
  const testApp = await createTestApp({ files: createDefinitionFile('workflows/w', { steps: [createReadStep('a')] }) });
  await startWorkflow(testApp.app, testApp.location, 'w');
  const backup = join(createTempDirectory(), 'backup');
  const env = { WAYBILL_HOME: createTempDirectory() };
  await testApp.cli(['state', 'backup', backup]);
  await testApp.cli(['state', 'restore', backup], { env });
  const { json } = await testApp.cli(['schedule', 'tick', '--json'], { env });
  expect([json.runs[0].status, testApp.model.requests]).toEqual(['cancelled', []]);
});

test('the commands list, cancel and show a run, and report an invalid file while listing the valid ones', async () => {
  const testApp = await createTestApp({
    files: {
      ...createDefinitionFile('workflows/w', { steps: [createReadStep('a')] }),
      ...createDefinitionFile('workflows/bad', { steps: [createReadStep('a', { needs: ['a'] })] }),
    },
  });
  testApp.model.reply({ hang: true });
  const running = testApp.spawn(['workflow', 'run', 'w']);
  await testApp.model.received(1);
  const { json } = await testApp.cli(['workflow', 'list', '--json']);
  expect(json).toMatchObject({
    workflows: [
      {
        id: 'bad',
        problem: { message: expect.stringMatching(/bad\.toml:\d+: steps\[0\]\.needs makes a cycle: a needs a/) },
      },
      { id: 'w', problem: null },
    ],
    runs: [{ name: 'w', status: 'running' }],
  });
  expect((await testApp.cli(['workflow', 'cancel', json.runs[0].id, '--json'])).json.status).toBe('cancelled');
  expect(await running.done).toMatchObject({ code: 1, stdout: expect.stringContaining('workflow w: cancelled') });
});
