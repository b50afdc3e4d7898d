import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runAutomation, startEvaluation } from '../../src/app/automation/runs.ts';
import { formatAutomationReport } from '../../src/app/format/automation.ts';
import { createTestApp } from '../support/app.ts';
import type { ReceivedRequest } from '../support/model/types.ts';
import {
  createDefinitionFile,
  getAutomationReport,
  runEvaluation,
  trustAll,
  listLinkedWorktrees,
  createWriteReply,
} from './support.ts';

const defineEvaluation = (cases: object[], overrides: object = {}) =>
  createDefinitionFile('evaluations/e', { ...overrides, cases });

test('waybill checks validate the context without a model, key or config', async () => {
  const waybill = {
    included: ['AGENTS.md', '.\\docs\\a.md'],
    sent: ['src/a.ts'],
    absent: ['data/', '**/*.lock'],
    max_tokens: 500,
  };
  const testApp = await createTestApp({
    files: {
      'AGENTS.md': 'Use tabs.',
      'docs/a.md': 'Docs.',
      'src/a.ts': 'export function a() {\n  const one = 1;\n  const two = 2;\n  return one + two;\n}\n',
      'data/big.txt': 'word '.repeat(2000),
      '.waybill/project.toml': 'tracked_files = ["src"]',
      ...defineEvaluation([{ id: 'context', pins: ['docs'], prompt: 'Hi', reply: { contains: ['x'] }, waybill }]),
    },
  });
  writeFileSync(join(testApp.home, 'config.toml'), '');
  const runEvalCommand = (...args: string[]) => testApp.cli(['eval', 'run', 'e', '--waybill-only', ...args]);
  expect(await runEvalCommand()).toMatchObject({ code: 0, stdout: expect.stringMatching(/default +1\/1 +100%/) });

  testApp.repo.write({ '.waybill/project.toml': 'tracked_files = ["data"]\n[context]\nnever_send = ["AGENTS.md"]' });
  const { code, json } = await runEvalCommand('--json');
  expect([code, json.error.code, testApp.model.requests]).toEqual([1, 'evaluation_failed', []]);
  expect(json.steps[0].checks.filter((check: { passed: boolean }) => !check.passed)).toMatchObject([
    { what: 'AGENTS.md is included', found: 'omitted (never_send)' },
    { what: 'src/a.ts is sent', found: 'no file of that name is selected' },
    { what: 'data is absent', found: 'sent: data/big.txt' },
    { what: 'at most 500 tokens' },
  ]);
});

test('models are compared by pass rate, tokens and cost, and an unknown cost stays unknown', async () => {
  const cases = [
    {
      id: 'sum',
      prompt: 'Add 2 and 2.',
      reply: { contains: ['FOUR'], lacks: ['five'], matches: ['^it is'], ignore_case: true },
    },
  ];
  const testApp = await createTestApp({
    files: defineEvaluation(cases, { models: ['fake/good', 'priced/bad'], repeat: 2 }),
  });
  const formatRouteConfig = (name: string) =>
    `[routes.${name}]\nprotocol = "anthropic"\nbase_url = "${testApp.model.baseUrl('anthropic')}"\napi_key_env = "FAKE_KEY"\n`;
  writeFileSync(
    join(testApp.home, 'config.toml'),
    `${formatRouteConfig('fake')}${formatRouteConfig('priced')}[routes.priced.prices]\nbad = { input = 1, output = 10 }`,
  );
  const usage = { input_tokens: 1000, cache_read_tokens: 0, cache_write_tokens: 0, output_tokens: 100 };
  const replyByModel = ({ body }: ReceivedRequest) => ({
    text: body.model === 'good' ? 'It is four.' : 'It is five.',
    usage,
  });
  testApp.model.reply(replyByModel, replyByModel, replyByModel, replyByModel);
  const { status, scores } = await runEvaluation(testApp);
  const tokens = { tried: 2, unscored: 0, waybill_only: false, input_tokens: 2000, output_tokens: 200 };
  expect([status, scores]).toEqual([
    'failed',
    [
      { subject: 'fake/good', passed: 2, ...tokens, cost_usd: null },
      { subject: 'priced/bad', passed: 0, ...tokens, cost_usd: expect.closeTo(0.004, 6) },
    ],
  ]);
});

const buildOnlyFileCommand = (expectedFile: string, absentFile: string) =>
  `node -e "process.exit(fs.existsSync('${expectedFile}') && !fs.existsSync('${absentFile}') ? 0 : 4)"`;

test('each case that may edit gets a temporary worktree, in which its command runs once trusted', async () => {
  const cases = [
    { id: 'one', prompt: 'One', command: { run: buildOnlyFileCommand('one.txt', 'two.txt') } },
    { id: 'two', prompt: 'Two', command: { run: buildOnlyFileCommand('two.txt', 'one.txt') } },
    { id: 'idle', prompt: 'Three', command: { run: buildOnlyFileCommand('one.txt', 'two.txt') } },
  ];
  const testApp = await createTestApp({ files: defineEvaluation(cases, { mode: 'auto' }) });
  await expect(runEvaluation(testApp)).rejects.toMatchObject({ code: 'untrusted' });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('one.txt', '1'), { text: 'ok' }, createWriteReply('two.txt', '2'));
  const { statuses, steps } = await runEvaluation(testApp);
  expect(statuses).toEqual({ one: 'completed', two: 'completed', idle: 'failed' });
  expect(steps[2]?.checks).toMatchObject([{ found: 'it exited with code 4' }]);
  expect([listLinkedWorktrees(testApp), testApp.repo.git('status', '--porcelain')]).toEqual([[], '']);
});

test('outside mode auto, a command requires approval and fails when no approver is available', async () => {
  const testApp = await createTestApp({
    files: defineEvaluation([{ id: 'a', prompt: 'Hi', command: { run: 'echo x > ran.txt' } }]),
  });
  await trustAll(testApp);
  expect((await runEvaluation(testApp)).steps).toMatchObject([{ error: { code: 'approval_needed' } }]);
  expect([listLinkedWorktrees(testApp), existsSync(testApp.repo.path('ran.txt'))]).toEqual([[], false]);
});

test("an agent's mode does not bypass the trust check", async () => {
  const cases = [{ id: 'a', prompt: 'Hi', reply: { contains: ['ok'] } }];
  const testApp = await createTestApp({
    files: { ...defineEvaluation(cases, { agents: ['x'] }), ...createDefinitionFile('agents/x', { mode: 'auto' }) },
  });
  await expect(runEvaluation(testApp)).rejects.toMatchObject({ code: 'untrusted' });
});

test('a backtracking pattern fails its case instead of hanging, and a failed run never passes', async () => {
  const testApp = await createTestApp({
    files: defineEvaluation([
      { id: 'slow', prompt: 'Hi', reply: { matches: ['^(a+)+$'] } },
      { id: 'down', prompt: 'DOWN', reply: { lacks: ['x'] } },
    ]),
  });
  const reply = ({ text }: ReceivedRequest) =>
    text.includes('DOWN') ? { status: 400 } : { text: `${'a'.repeat(60)}!` };
  testApp.model.reply(reply, reply);
  expect((await runEvaluation(testApp)).steps).toMatchObject([
    { status: 'failed', checks: [{ found: expect.stringContaining('backtracks') }] },
    { status: 'failed', checks: [] },
  ]);
});

test('an interrupted attempt restarts in a clean worktree', async () => {
  const cases = [{ id: 'a', prompt: 'Hi', command: { run: buildOnlyFileCommand('two.txt', 'one.txt') } }];
  const testApp = await createTestApp({ files: defineEvaluation(cases, { mode: 'auto' }) });
  await trustAll(testApp);
  testApp.model.reply(createWriteReply('one.txt', '1'), { hang: true }, createWriteReply('two.txt', '2'));
  const run = await startEvaluation(testApp.app, testApp.location, 'e');
  const runPromise = runAutomation(testApp.app, run);
  await testApp.model.received(2);
  await Promise.all([testApp.restart(), runPromise]);
  await runAutomation(testApp.app, run);
  expect([getAutomationReport(testApp, run.id).status, listLinkedWorktrees(testApp)]).toEqual(['completed', []]);
});

test('a truncated reply makes output tokens and cost unknown instead of understating them', async () => {
  const testApp = await createTestApp({
    files: defineEvaluation([{ id: 'a', prompt: 'Hi', reply: { contains: ['ok'] } }], { repeat: 2 }),
    route: '[routes.fake.prices]\ntest-model = { input = 1, output = 1 }',
  });
  testApp.model.reply({ text: 'Half a', cut: true });
  expect((await runEvaluation(testApp)).scores).toMatchObject([
    { tried: 1, unscored: 1, output_tokens: null, cost_usd: null },
  ]);
});

test('an outage is not a score and can be resumed, and a score without a model call is labelled', async () => {
  const cases = [
    { id: 'context', waybill: { max_tokens: 1000 } },
    { id: 'reply', prompt: 'Hi', reply: { contains: ['fine'] } },
  ];
  const testApp = await createTestApp({ files: createDefinitionFile('evaluations/e', { cases }) });
  testApp.model.reply({ status: 401 }, { text: 'fine' });
  const report = await runEvaluation(testApp);
  expect(report).toMatchObject({
    error: { code: 'evaluation_incomplete' },
    scores: [{ passed: 1, tried: 1, unscored: 1, waybill_only: true }],
  });
  expect(formatAutomationReport(report).join('\n')).toMatch(/No result: reply.*no model was called.*eval resume/s);
  expect((await testApp.cli(['eval', 'resume', report.id, '--json'])).json).toMatchObject({
    status: 'completed',
    scores: [{ passed: 2, tried: 2, unscored: 0, waybill_only: false }],
  });
});
