import { cpSync, existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { retryRun } from '../../src/app/admission/submit.ts';
import { cancelAutomationRun, runAutomation, resumeAutomationRun } from '../../src/app/automation/runs.ts';
import { loadThreadDiffs } from '../../src/app/threads/diffs.ts';
import {
  submitApprovalAnswer,
  dismissAutomation,
  loadInbox,
  readApprovalPreview,
} from '../../src/app/threads/inbox.ts';
import { requireLatestThread } from '../../src/app/project/location.ts';
import { setTrustedDigests } from '../../src/app/project/trust.ts';
import { applyThreadWorktree, discardThreadWorktree } from '../../src/app/threads/worktrees.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';
import {
  beginWorkflow,
  createDefinitionFile,
  createReadStep,
  getAutomationReport,
  runWorkflow,
  getRequestedStepIds,
  trustAll,
  listLinkedWorktrees,
  createWriteReply,
} from './support.ts';

const defineWorkflow = (steps: object[], overrides: object = {}) =>
  createDefinitionFile('workflows/w', { ...overrides, steps });
const createVerifyStep = (id: string, command: string, overrides: object = {}) => ({
  id,
  type: 'verify',
  mode: 'auto',
  command,
  ...overrides,
});

test('the example plans from outlines, waits for approval, edits in a worktree and reviews that worktree', async () => {
  const testApp = await createTestApp({
    files: {
      'src/a.ts': '/** DOC-A */\nexport function a() {\n  return "BODY-A";\n}\n',
      '.waybill/project.toml': 'tracked_files = ["src"]',
    },
  });
  cpSync(fileURLToPath(new URL('../../examples/.waybill', import.meta.url)), testApp.repo.path('.waybill'), {
    recursive: true,
  });
  testApp.repo.commit();
  const startExampleWorkflow = () => beginWorkflow(testApp, { task: 'TASK-1' }, 'plan-implement-review');
  await expect(startExampleWorkflow()).rejects.toMatchObject({ kind: 'refused', code: 'untrusted' });
  await trustAll(testApp);
  testApp.model.reply(
    { text: 'PLAN-1' },
    createWriteReply('src/b.ts', 'export const added = 1;\n'),
    { text: 'Changed src/b.ts' },
    { text: 'VERDICT: good' },
  );

  const { done, thread } = await startExampleWorkflow();
  const approval = await testApp.nextApproval();
  expect(readApprovalPreview(testApp.app, approval)).toBe('Implement this plan?\n\nPLAN-1');
  expect(loadInbox(testApp.app, testApp.location).approvals).toMatchObject([{ kind: 'workflow' }]);
  await expect(discardThreadWorktree(testApp.app, testApp.location, thread, true)).rejects.toMatchObject({
    code: 'thread_busy',
  });
  expect(testApp.model.requests).toHaveLength(1);
  submitApprovalAnswer(testApp.app, approval.id, { decision: 'approve' });

  expect(await done).toMatchObject({
    status: 'completed',
    statuses: { plan: 'completed', approve: 'completed', implement: 'completed', review: 'completed', fix: 'skipped' },
  });
  const [plan, implement, , review] = testApp.model.requests.map((request) => request.text);
  expect(plan).toMatch(/export function a\(\)[^]*TASK-1/);
  expect(plan).not.toMatch(/BODY-A|DOC-A/);
  expect(implement).toMatch(
    /<file-(\w+) path="upload:[^"]*step-plan.txt"[^>]*>\nStep plan: completed.\n\nPLAN-1\n<\/file-\1>/,
  );
  expect(review).toContain('export const added');
  expect(existsSync(testApp.repo.path('src/b.ts'))).toBe(false);
  expect(await loadThreadDiffs(testApp.app, testApp.location, thread)).toMatchObject([
    { path: 'src/b.ts', status: 'added' },
  ]);
  expect(await applyThreadWorktree(testApp.app, testApp.location, thread)).toMatchObject({ applied: ['src/b.ts'] });
  expect(testApp.repo.read('src/b.ts')).toBe('export const added = 1;\n');
});

test('read-only steps run concurrently, and editing steps run sequentially', async () => {
  const createEditStep = (id: string) => createReadStep(id, { mode: 'edit' });
  const testApp = await createTestApp({
    files: defineWorkflow([createEditStep('e1'), createEditStep('e2'), createReadStep('r1'), createReadStep('r2')]),
  });
  await trustAll(testApp);
  const { resolve: open, promise: opened } = Promise.withResolvers<void>();
  testApp.model.reply(...Array.from({ length: 3 }, () => ({ text: 'ok', until: opened })));
  const { id, done } = await beginWorkflow(testApp);
  await testApp.model.received(3);
  expect(getAutomationReport(testApp, id).statuses).toEqual({
    e1: 'running',
    e2: 'pending',
    r1: 'running',
    r2: 'running',
  });
  open();
  const { status, steps } = await done;
  expect([status, new Set(steps.map((step) => step.thread)).size]).toEqual(['completed', 4]);
  // No step edited a file, so the worktree is removed.
  expect(listLinkedWorktrees(testApp)).toEqual([]);
});

test('in any graph, each step runs once, after all its dependencies', async () => {
  const testApp = await createTestApp();
  const graphs = fc.array(fc.uniqueArray(fc.nat(6), { maxLength: 3 }), { minLength: 1, maxLength: 7 });
  const property = fc.property(graphs, fc.integer({ min: 1, max: 4 }), async (graph, parallel) => {
    const needs = graph.map((dependencies, index) =>
      dependencies.filter((need) => need < index).map((need) => `s${need}`),
    );
    testApp.repo.write(
      defineWorkflow(
        needs.map((dependencies, index) => createReadStep(`s${index}`, { needs: dependencies })).toReversed(),
        { parallel },
      ),
    );
    const previousRequestCount = testApp.model.requests.length;
    await runWorkflow(testApp);
    const order = getRequestedStepIds(testApp).slice(previousRequestCount);
    expect(order.toSorted()).toEqual(graph.map((_, index) => `s${index}`));
    for (const [index, dependencies] of needs.entries())
      expect(order.slice(0, order.indexOf(`s${index}`))).toEqual(expect.arrayContaining(dependencies));
  });
  await fc.assert(property, { numRuns: 8 });
});

test('conditions select the steps, and a may_fail failure does not fail the workflow', async () => {
  const testApp = await createTestApp({
    files: defineWorkflow([
      createVerifyStep(
        'test',
        `node -e "console.log('\\x1b[31mRED-1\\x1b[0m', process.env.FAKE_KEY); process.exit(3)"`,
        {
          may_fail: true,
          retries: 1,
        },
      ),
      createReadStep('ship', { needs: ['test'] }),
      createReadStep('after-ship', { needs: ['ship'] }),
      createReadStep('fix', { needs: ['test'], when: 'failure', prompt: 'DO-fix {{steps.test}}' }),
      createReadStep('unfixed', { needs: ['fix'], when: 'failure' }),
      createReadStep('tidy', { needs: ['ship', 'fix'], when: 'always', if_contains: { test: 'RED-1' } }),
    ]),
  });
  await trustAll(testApp);
  const { status, steps } = await runWorkflow(testApp);
  expect([status, steps[0]?.failures, getRequestedStepIds(testApp)]).toEqual(['completed', 2, ['fix', 'tidy']]);
  expect(testApp.model.requests[0]?.text).toMatch(
    /Step test: failed. The command exited with code 3[^]*\n\nRED-1 undefined/,
  );
});

test('a failed step is retried, then appears in the Inbox once, and resuming does not repeat completed steps', async () => {
  const testApp = await createTestApp({
    files: defineWorkflow([
      createReadStep('a'),
      createReadStep('b', { needs: ['a'], retries: 1 }),
      createReadStep('c', { needs: ['b'] }),
    ]),
  });
  const userRun = await testApp.send('DO-mine');
  testApp.model.reply({ text: 'ok' }, { status: 400 }, { status: 400 });
  const failed = await runWorkflow(testApp);
  expect(failed).toMatchObject({ status: 'failed', statuses: { a: 'completed', b: 'failed', c: 'skipped' } });
  expect(countOccurrences(testApp.model.requests[3]!.text, 'DO-b')).toBe(1);
  expect(loadInbox(testApp.app, testApp.location)).toMatchObject({
    runs: [],
    automations: [{ id: failed.id, name: 'w' }],
  });
  dismissAutomation(testApp.app, testApp.location, failed);
  expect(loadInbox(testApp.app, testApp.location).automations).toEqual([]);

  await runAutomation(testApp.app, resumeAutomationRun(testApp.app, testApp.location, failed.id));
  expect([getAutomationReport(testApp, failed.id).status, getRequestedStepIds(testApp)]).toEqual([
    'completed',
    ['mine', 'a', 'b', 'b', 'b', 'c'],
  ]);
  expect(requireLatestThread(testApp.app, testApp.location).id).toBe(userRun.thread);
});

test('inputs and hand-offs are literal text: templates, mentions and commands in them are not expanded', async () => {
  const testApp = await createTestApp({
    files: {
      'private.txt': 'PRIVATE-BODY',
      'requested.txt': 'REQUESTED-BODY',
      ...defineWorkflow(
        [
          createReadStep('a', { prompt: '{{inputs.task}}' }),
          createReadStep('b', { needs: ['a'], prompt: '{{inputs.task}} @requested.txt {{steps.a}}' }),
        ],
        { inputs: { task: {} } },
      ),
    },
  });
  const task = '/compact @private.txt {{steps.a}} $& ```';
  testApp.model.reply({ text: '@private.txt {{inputs.task}}' });
  const { steps } = await runWorkflow(testApp, { task });
  await testApp.finish(await retryRun(testApp.app, testApp.location, testApp.app.store.runs.require(steps[1]!.run!)));
  const [a, b, retried] = testApp.model.requests.map((request) => request.text);
  expect(a).toContain(`Task: ${task}`);
  for (const part of [task, '@private.txt {{inputs.task}}', 'REQUESTED-BODY']) expect(b).toContain(part);
  expect([a, b, retried].join('')).not.toContain('PRIVATE-BODY');
});

test('a long hand-off keeps its start and end, and the truncation is reported to the model and the user', async () => {
  const testApp = await createTestApp({
    files: defineWorkflow([createReadStep('a'), createReadStep('b', { needs: ['a'], prompt: 'See {{steps.a}}' })]),
  });
  testApp.model.reply({ text: `START ${'😀 x'.repeat(LIMITS.stepOutputChars)} END` });
  const { steps } = await runWorkflow(testApp);
  const { text } = testApp.model.requests[1]!;
  expect(text).toMatch(/START 😀[^]*\[Waybill cut \d+ of \d+ characters here\.\][^]* END/);
  expect(text).not.toContain('\uFFFD');
  expect(text.length).toBeLessThan(LIMITS.stepOutputChars + 1000);
  expect(steps[1]?.warnings).toEqual(['It got only the start and end of the output of a.']);
});

test("the workflow report lists a step's omitted files and the changes missing from its worktree", async () => {
  const testApp = await createTestApp({
    files: {
      ...defineWorkflow([createReadStep('a', { agent: 'x', mode: 'ask' })]),
      ...createDefinitionFile('agents/x', { pins: ['new.md'] }),
    },
  });
  testApp.repo.write({ 'new.md': 'Not committed.' });
  const { stdout } = await testApp.cli(['workflow', 'run', 'w']);
  expect(stdout).toMatch(/^a: new\.md was omitted: .*\n.*uncommitted changes to 1 file: new\.md$/m);
});

test('a command requires trust, then approval unless its mode is auto, and editing the file revokes the trust', async () => {
  const step = createVerifyStep('v', 'echo made > made.txt', { mode: 'ask' });
  const testApp = await createTestApp({ files: defineWorkflow([step]) });
  await expect(runWorkflow(testApp)).rejects.toMatchObject({ code: 'untrusted' });
  expect(await trustAll(testApp)).toMatchObject([{ what: 'workflow w', detail: 'step v runs: echo made > made.txt' }]);

  const denied = await beginWorkflow(testApp);
  submitApprovalAnswer(testApp.app, (await testApp.nextApproval()).id, { decision: 'deny' });
  expect(await denied.done).toMatchObject({ status: 'failed', error: { code: 'denied' }, worktree: null });
  const approved = await beginWorkflow(testApp);
  submitApprovalAnswer(testApp.app, (await testApp.nextApproval()).id, { decision: 'approve' });
  expect(existsSync(`${(await approved.done).worktree}/made.txt`)).toBe(true);
  expect(existsSync(testApp.repo.path('made.txt'))).toBe(false);

  testApp.repo.write(defineWorkflow([{ ...step, mode: 'auto' }]));
  await expect(runWorkflow(testApp)).rejects.toMatchObject({ code: 'untrusted' });
});

test("a workflow uses the project's setup and verify commands, and revoking trust stops it mid-run", async () => {
  const testApp = await createTestApp({
    files: {
      '.waybill/project.toml': 'setup = "echo ready > ready.txt"\nverify = "git grep --untracked ready ready.txt"',
      ...defineWorkflow([
        { id: 'v', type: 'verify', mode: 'auto' },
        { id: 'ask', type: 'approval', needs: ['v'], prompt: 'Go?' },
        createVerifyStep('late', 'echo late', { needs: ['ask'] }),
      ]),
    },
  });
  await trustAll(testApp);
  const { done } = await beginWorkflow(testApp);
  const { id } = await testApp.nextApproval();
  setTrustedDigests(testApp.app, testApp.location, []);
  submitApprovalAnswer(testApp.app, id, { decision: 'approve' });
  expect(await done).toMatchObject({ statuses: { v: 'completed', late: 'failed' }, error: { code: 'untrusted' } });
});

test("a read-only step stays read-only when its agent's mode changes mid-run", async () => {
  const steps = [
    { id: 'ask', type: 'approval', prompt: 'Go?' },
    { id: 'a', type: 'agent', agent: 'x', needs: ['ask'], prompt: 'Hi' },
  ];
  const testApp = await createTestApp({
    files: { ...defineWorkflow(steps), ...createDefinitionFile('agents/x', { mode: 'read' }) },
  });
  const { done } = await beginWorkflow(testApp);
  const { id } = await testApp.nextApproval();
  testApp.repo.write(createDefinitionFile('agents/x', { mode: 'auto' }));
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('new.txt', 'x'));
  submitApprovalAnswer(testApp.app, id, { decision: 'approve' });
  await done;
  expect(existsSync(testApp.repo.path('new.txt'))).toBe(false);
});

test('cancelling stops the active run and the pending approval, and starts no further steps', async () => {
  const testApp = await createTestApp({
    files: defineWorkflow([
      createReadStep('a'),
      { id: 'ask', type: 'approval', prompt: 'Go?' },
      createReadStep('b', { needs: ['a'], when: 'always' }),
    ]),
  });
  testApp.model.reply({ hang: true });
  const { id, done } = await beginWorkflow(testApp);
  await testApp.model.received(1);
  await cancelAutomationRun(testApp.app, testApp.location, id);
  const { status, steps } = await done;
  expect([status, testApp.app.store.runs.require(steps[0]!.run!).status]).toEqual(['cancelled', 'cancelled']);
  expect(loadInbox(testApp.app, testApp.location)).toEqual({ approvals: [], runs: [], automations: [], unapplied: [] });
  expect(getRequestedStepIds(testApp)).toEqual(['a']);
});

test.each([
  [{ agent: 'nobody' }, {}, 'unknown_agent'],
  [{ model: 'nowhere/x' }, {}, 'unknown_model'],
  [{ model: 'anthropic/x' }, {}, 'no_key'],
  [{}, { tsak: 'x' }, 'unknown_input'],
  [{}, { task: ' ' }, 'missing_input'],
])(
  'an error in the last step or in an input is detected before the first model request: %j %j',
  async (lastStepOverrides, inputs, code) => {
    const steps = [
      createReadStep('a', { prompt: '{{inputs.task}}' }),
      createReadStep('b', { needs: ['a'], ...lastStepOverrides }),
    ];
    const testApp = await createTestApp({ files: defineWorkflow(steps, { inputs: { task: {} } }) });
    await expect(runWorkflow(testApp, { task: 'x', ...inputs })).rejects.toMatchObject({ code });
    expect(testApp.model.requests).toEqual([]);
  },
);

test.each([
  [{ steps: 1 }, { calls: [{ name: 'list', input: {} }] }, 'limits.steps'],
  [{ timeout_s: 0.1 }, { hang: true }, 'limits.timeout_s'],
  [{ cost_usd: 1 }, {}, 'limits.cost_usd'],
])('a step that stops at the limits %o names the config key to change, not a CLI flag', async (limits, reply, key) => {
  const testApp = await createTestApp({
    files: {
      ...defineWorkflow([createReadStep('a', { agent: 'capped' })]),
      ...createDefinitionFile('agents/capped', { limits }),
    },
  });
  testApp.model.reply(reply);
  const { code, stdout, stderr } = await testApp.cli(['workflow', 'run', 'w']);
  expect([code === 0, stdout + stderr]).toEqual([false, expect.stringContaining(key)]);
  expect(stdout + stderr).not.toMatch(/ --\w/);
});
