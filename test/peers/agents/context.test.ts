// Tests that each file is sent once and in full, by inspecting the requests that the real agents make.
import { applyPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { clearThreadHistory } from '../../../src/app/threads/history.ts';
import { cancelThreadRuns } from '../../../src/app/threads/threads.ts';
import { countOccurrences } from '../../support/app.ts';
import type { ReceivedRequest } from '../../support/model/server.ts';
import { createAgentTestApp, type AgentTestApp, generateLargeText, PIXEL_PNG } from '../agents.ts';

const PLAN = generateLargeText(200_000);
const FILES = {
  'plan.md': PLAN,
  'other.txt': 'NEIGHBOUR\n',
  '.agents/skills/helper/SKILL.md': '---\nname: helper\ndescription: Helps.\n---\nSKILL-BODY\n',
};
const RULE_FILE_NAMES = { codex: 'AGENTS.md', gemini: 'GEMINI.md', opencode: 'AGENTS.md', claude: 'CLAUDE.md' };
const COMPACTION_TRIGGER_TOKENS = { codex: 260_000, gemini: 900_000, opencode: 995_000, claude: 995_000 };

type FinishedRun = Awaited<ReturnType<AgentTestApp['say']>>;

function expectPinSentOnce(testApp: AgentTestApp, run: FinishedRun, delivery: string, body = PLAN) {
  expect(run.error).toBeNull();
  const text = testApp.lastText();
  const counts = [body, 'line 00000 of', 'And @other.txt again', 'NEIGHBOUR', 'SKILL-BODY'].map((part) =>
    countOccurrences(text, part),
  );
  expect(counts).toEqual([1, 1, 1, 0, 0]);
  expect(run.waybill.items.find((item) => item.id === 'plan.md')?.delivery).toBe(delivery);
}

const getNoticeCodes = (run: FinishedRun) => run.evidence.notices.map((notice) => notice.code);

describe.each(['codex', 'gemini', 'opencode', 'claude'] as const)('%s', (name) => {
  test('a 200 KB pin appears once and in full: initially, in later runs, and after a restart, an edit and /forget', async () => {
    const testApp = await createAgentTestApp(name, { files: { ...FILES, [RULE_FILE_NAMES[name]]: 'THE-RULE\n' } });
    testApp.model.reply({ text: 'First answer.' });
    const first = await testApp.say('one', { pins: ['plan.md', RULE_FILE_NAMES[name]] });
    expectPinSentOnce(testApp, first, 'sent');
    expect(first.text).toBe('First answer.');
    expect(first.usage).toMatchObject({ requests: 1, input_tokens: testApp.turns()[0]!.usage.input_tokens });
    expect(first.waybill.items.find((item) => item.id === RULE_FILE_NAMES[name])?.delivery).toBe('native');
    expect((await testApp.preview({ thread: testApp.thread })).support?.level).toBe('tested');

    await testApp.say('two');
    expectPinSentOnce(testApp, await testApp.say('three'), 'held');

    await testApp.restart();
    const resumed = await testApp.say('four');
    expectPinSentOnce(testApp, resumed, 'held');
    expect([resumed.text, getNoticeCodes(resumed)]).toEqual(['ok', []]);
    expect(resumed.usage).toMatchObject({ requests: 1, input_tokens: testApp.turns().at(-1)!.usage.input_tokens });
    expect(['First answer.', 'THE-RULE'].map((part) => countOccurrences(testApp.lastText(), part))).toEqual([1, 1]);

    const edited = PLAN.replace('line 01000 of', 'LINE 1000, EDITED, of');
    testApp.repo.write({ 'plan.md': edited });
    expectPinSentOnce(testApp, await testApp.say('five'), 'patched');
    const diffs = [...testApp.lastText().matchAll(/<(file-\w+) [^\n]*patch=[^\n]*\n(.*?)<\/\1>/gs)];
    expect(diffs.map((diff) => applyPatch(PLAN, diff[2]!) === edited)).toEqual([true]);

    clearThreadHistory(testApp.app, testApp.location, testApp.thread!);
    const fresh = await testApp.say('six');
    expectPinSentOnce(testApp, fresh, 'sent', edited);
    expect(getNoticeCodes(fresh)).toEqual(['fresh_session']);
    expect(testApp.lastText()).not.toContain('First answer.');

    const auxiliaryRequests = testApp.model.requests.filter((request) => !testApp.turns().includes(request));
    expect(auxiliaryRequests.filter((request) => request.raw.includes('line 00000'))).toEqual([]);
  });

  test('a pin is neither lost nor duplicated by a cancel, a failed request or a mid-run compaction', async () => {
    const testApp = await createAgentTestApp(name, { files: FILES });
    testApp.model.reply({ text: 'Half an', hang: true });
    const started = await testApp.begin('one', { pins: ['plan.md'] });
    const { events, messages } = testApp.app.store;
    const getStreamedOutput = () => events.getStreamedText(started.id) + JSON.stringify(messages.listByRun(started.id));
    await expect.poll(getStreamedOutput, { timeout: 60_000 }).toContain('Half');
    cancelThreadRuns(testApp.app, testApp.location, started.thread);
    expect((await testApp.finish(started)).status).toBe('cancelled');
    expectPinSentOnce(testApp, await testApp.say('two'), name === 'gemini' ? 'sent' : 'held');

    testApp.repo.write({ 'note.txt': 'A-SECOND-FILE\n' });
    testApp.script.intercept = () => ({ status: 400 });
    expect((await testApp.say('three', { pins: ['note.txt'] })).error?.code).toBe('agent_failed');
    testApp.script.intercept = undefined;
    expectPinSentOnce(testApp, await testApp.say('four'), 'sent');
    expect(countOccurrences(testApp.lastText(), 'A-SECOND-FILE')).toBe(1);

    // A real model responds more slowly than an interrupt arrives. Gemini reports a compaction only in a reply.
    await testApp.say('five');
    const lacksFile = (request: ReceivedRequest) => !request.text.includes('line 00000');
    testApp.script.intercept = (request) =>
      lacksFile(request) ? (name === 'gemini' ? testApp.runs('sleep 20') : { hang: true }) : undefined;
    testApp.model.reply(
      { ...testApp.runs('echo working'), usage: { input_tokens: COMPACTION_TRIGGER_TOKENS[name] } },
      { text: 'Finished.' },
    );
    const compacted = await testApp.say('six', { settings: { mode: 'auto' } });
    expectPinSentOnce(testApp, compacted, name === 'codex' ? 'sent' : 'resent');
    expect(getNoticeCodes(compacted)).toContain('agent_compacted');
    const { json: shown } = await testApp.cli(['context', '--run', compacted.id, '--json']);
    // Codex is stopped before its next request. For the others, the waybill marks that request.
    expect(shown.remarks.join().includes('may have lacked the files')).toBe(name !== 'codex');
    if (name === 'codex') expect(testApp.turns().filter(lacksFile)).toEqual([]);
    expect(compacted.text).toContain('Finished.');
    await testApp.restart();
    expectPinSentOnce(testApp, await testApp.say('seven', { settings: { mode: 'auto' } }), 'held');
  });
});

test.each(['codex', 'claude'] as const)('%s compacts natively, and then receives the pin again', async (name) => {
  const testApp = await createAgentTestApp(name, { files: FILES });
  testApp.model.reply({ text: 'First answer.' });
  await testApp.say('one', { pins: ['plan.md'] });
  await testApp.say('two');
  await testApp.restart();
  const compaction = await testApp.compact();
  expect([compaction.error, compaction.text]).toEqual([null, '']);

  const next = await testApp.say('three');
  expectPinSentOnce(testApp, next, name === 'codex' ? 'sent' : 'resent');
  expect(getNoticeCodes(next)).toEqual([]);
  expect(testApp.lastText()).not.toContain('First answer.');
  expectPinSentOnce(testApp, await testApp.say('four'), 'held');
  if (name === 'codex')
    expect(testApp.model.requests.filter((request) => request.text.includes('/compact'))).toEqual([]);
  expect(JSON.stringify(testApp.app.store.threads.state.get(testApp.thread!, 'runner'))).not.toMatch(/summary|line 0/i);
});

test('Gemini CLI discards a prompt after a truncated reply, and keeps its files and images once they are resent', async () => {
  const testApp = await createAgentTestApp('gemini', { files: { ...FILES, 'dot.png': PIXEL_PNG } });
  testApp.script.intercept = () => ({ text: 'Half', cut: true });
  expect((await testApp.say('FIRST-MESSAGE', { pins: ['plan.md', 'dot.png'] })).error?.code).toBe('agent_stopped');
  testApp.script.intercept = undefined;
  expectPinSentOnce(testApp, await testApp.say('two'), 'sent');
  await testApp.say('? SECOND-MESSAGE');
  await testApp.restart();
  expectPinSentOnce(testApp, await testApp.say('four'), 'held');
  const messages = ['FIRST-MESSAGE', 'SECOND-MESSAGE'].map((part) => countOccurrences(testApp.lastText(), part));
  expect([...messages, testApp.turns().at(-1)!.images]).toEqual([1, 1, 1]);
});
