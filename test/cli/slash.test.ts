import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSlashArguments } from '../../src/app/slash/parse.ts';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { WaybillError } from '../../src/contracts/errors.ts';
import { SLASH_COMMANDS, parseSlashCommandName } from '../../src/contracts/ui/slash.ts';
import { createTestApp, countOccurrences } from '../support/app.ts';

async function createSlashSession(options) {
  const testApp = await createTestApp(options);
  const session = { location: testApp.location, draft: {} };
  return {
    testApp,
    session,
    async type(line) {
      const result = await runSlashCommand(testApp.app, session, line);
      session.draft = result.draft;
      if (result.run) await testApp.finish(result.run);
      return result.lines.join('\n');
    },
    /** Sends a message, and returns all the text of its request. */
    async say(prompt) {
      session.draft = { thread: (await testApp.send(prompt, session.draft)).thread };
      return testApp.model.requests.at(-1).text;
    },
  };
}

const SKILL = '---\nname: tidy\ndescription: Tidies.\n---\nSKILL-BODY\n';

test('/context separates the last run from the next draft, marks drift, shows no content and calls no model', async () => {
  const { testApp, type, say } = await createSlashSession({
    files: { 'a.txt': 'BODY\n', '.agents/skills/tidy/SKILL.md': SKILL },
  });
  await type('/pin a.txt');
  await type('/skill tidy');
  expect(await say('hi')).toContain('SKILL-BODY');
  testApp.repo.write({ 'a.txt': 'EDITED\n' });

  const [last, next] = (await type('/context')).split('Next draft');
  expect(last).toMatch(/^Admitted run 1[^]*a\.txt \(changed on disk since\)/);
  expect(last).toMatch(/skill +included.*tidy/);
  expect(next).not.toMatch(/skill +included.*tidy/);
  expect(last + next).not.toMatch(/BODY|EDITED/);
  expect(await type('/context --show a.txt')).toBe('EDITED\n');
  expect(await type('/context --last --show a.txt')).toBe('BODY\n');
  expect(testApp.model.requests).toHaveLength(1);
});

test('a path with spaces resolves to the same file whether bare, quoted, escaped or mentioned', async () => {
  const { type } = await createSlashSession({ files: { 'notes/q3 road map.md': 'x\n' } });
  for (const rawPath of [
    'notes/q3 road map.md',
    '"notes/q3 road map.md"',
    'notes/q3\\ road\\ map.md',
    '@"notes/q3 road map.md"',
  ]) {
    expect(await type(`/pin ${rawPath}`)).toBe('Pinned for this thread: notes/q3 road map.md');
  }
  expect((await type('/pin')).split('\n')).toHaveLength(1);
});

test("/drop in a thread removes a project pin or note from that thread's requests only", async () => {
  const { type, say } = await createSlashSession({ files: { 'src/a.txt': 'AAA\n', 'src/b.txt': 'BBB\n' } });
  await type('/pin src --project');
  const note = /note-\w+/.exec(await type('/note --project NNN'))[0];
  expect(await say('one')).toMatch(/NNN[^]*AAA[^]*BBB/);
  expect(await type(`/drop src/a.txt ${note}`)).toContain('file tools can still read');
  expect((await say('two')).match(/AAA|BBB|NNN/g)).toEqual(['BBB']);
  await type('/pin src/a.txt');
  expect(countOccurrences(await say('three'), 'AAA')).toBe(1);
  await type('/drop --all');
  expect(await say('four')).not.toMatch(/AAA|BBB/);
  await type('/new');
  expect(await say('five')).toMatch(/NNN[^]*AAA[^]*BBB/);
});

test('an injection keeps its content, is deduplicated with a pin, persists after /forget and can be removed', async () => {
  const { testApp, type, say } = await createSlashSession({ files: { 'a.txt': 'THEN\n' }, route: 'updates = "whole"' });
  await say('CHATTER');
  const id = /message (\d+)/.exec(await type('/inject a.txt'))[1];
  testApp.repo.write({ 'a.txt': 'NOW\n' });
  expect((await say('one')).match(/THEN|NOW/g)).toEqual(['THEN']);
  await type('/pin a.txt');
  expect((await say('two')).match(/THEN|NOW/g)).toEqual(['NOW']);
  await type('/drop a.txt');
  await type('/forget');
  expect((await say('three')).match(/THEN|NOW|CHATTER/g)).toEqual(['THEN']);
  await type(`/remove ${id}`);
  expect(await say('four')).not.toMatch(/THEN|NOW/);
});

test('/fork continues from the current conversation or an earlier run, and does not modify the original thread', async () => {
  const { session, type, say } = await createSlashSession({ files: { 'a.txt': 'AAA\n' } });
  await type('/pin a.txt');
  await say('ONE');
  await say('TWO');
  const { thread } = session.draft;
  const sendAndFindMarkers = async (prompt) => (await say(prompt)).match(/AAA|ONE|TWO|FORK\d/g);
  await type('/fork');
  expect(await sendAndFindMarkers('FORK1')).toEqual(['AAA', 'ONE', 'TWO', 'FORK1']);
  await type(`/threads ${thread}`);
  await type('/fork 1');
  expect(await sendAndFindMarkers('FORK2')).toEqual(['AAA', 'ONE', 'FORK2']);
  await type(`/threads ${thread}`);
  expect(await sendAndFindMarkers('end')).toEqual(['AAA', 'ONE', 'TWO']);
});

test('settings persist per thread, and an invalid one changes nothing', async () => {
  const { testApp, type, say } = await createSlashSession();
  await expect(type('/model nowhere/x')).rejects.toMatchObject({ code: 'unknown_model' });
  await expect(type('/comapct')).rejects.toMatchObject({ remedy: 'Did you mean /compact?' });
  expect(testApp.app.store.threads.list(testApp.location.project.id, { limit: 1 }).items).toEqual([]);
  expect([await type('/model fake/other'), await type('/mode edit'), await type('/budget 64k')]).toEqual([
    'Model: fake/other',
    'Mode: edit',
    'Budget: 64000 tokens',
  ]);
  await say('one');
  await say('two');
  expect(testApp.model.requests.map(({ model }) => model)).toEqual(['other', 'other']);
  expect(await type('/cost')).toMatch(/Thread total.*2 requests · cost unknown/);
  expect(await type('/mode')).toBe('Mode: edit');
});

test('/compact is never sent as a prompt, including from waybill run', async () => {
  const { testApp, session, say } = await createSlashSession();
  await say('CHATTER');
  testApp.model.reply({ text: 'SUMMARY' });
  expect((await testApp.cli(['run', '--thread', session.draft.thread, '/compact'])).code).toBe(0);
  expect((await say('next')).match(/CHATTER|SUMMARY/g)).toEqual(['SUMMARY']);
  expect(testApp.model.requests.filter(({ text }) => text.includes('/compact'))).toEqual([]);
});

test('a path is not parsed as a slash command', () => {
  expect(['/usr/bin/env fails', 'use /pin', '/pin a', ' /HELP'].map(parseSlashCommandName)).toEqual([
    undefined,
    undefined,
    'pin',
    'help',
  ]);
});

test('quoted arguments round-trip through parseArguments', async () => {
  const wordArbitrary = fc.string().filter((text) => !text.includes('"'));
  await fc.assert(
    fc.property(
      fc.array(wordArbitrary),
      (words) => void expect(parseSlashArguments(words.map((text) => `"${text}"`).join(' '), []).words).toEqual(words),
    ),
  );
});

test('arbitrary arguments to any command produce a result or a WaybillError', async () => {
  const { type } = await createSlashSession({ files: { 'a.txt': 'a\n' } });
  const names = Object.keys(SLASH_COMMANDS).filter((name) => name !== 'worktree');
  const argumentArbitrary = fc.oneof(
    fc.constantFrom('a.txt', '--all', '--view', '--show', '1', '..', '"', '*', 'a.txt:0-9', '#', '__proto__', '\0'),
    fc.string({ unit: 'binary' }),
  );
  await fc.assert(
    fc.property(fc.constantFrom(...names), fc.array(argumentArbitrary, { maxLength: 3 }), async (name, args) => {
      const outcome = await type(`/${name} ${args.join(' ')}`).catch((error) => error);
      expect(typeof outcome === 'string' || outcome instanceof WaybillError, String(outcome?.stack)).toBe(true);
    }),
    { numRuns: 300 },
  );
});

test('/fork and /undo restore the conversation as it was before a compaction', async () => {
  const { testApp, session, type, say } = await createSlashSession({ files: { 'a.txt': 'AAA\n' } });
  const sendAndFindMarkers = async (prompt) => (await say(prompt)).match(/AAA|ONE|TWO|THREE|SUMMARY\d/g);
  const runCompaction = (text) => (testApp.model.reply({ text }), type('/compact'));
  await type('/pin a.txt');
  await say('ONE');
  await runCompaction('SUMMARY1');
  await say('TWO');
  await say('THREE');
  await runCompaction('SUMMARY2');
  const { thread } = session.draft;

  await type('/fork 1');
  expect(await sendAndFindMarkers('forked')).toEqual(['AAA', 'ONE']);
  await type(`/threads ${thread}`);
  await type('/undo');
  expect(await sendAndFindMarkers('next')).toEqual(['AAA', 'SUMMARY1', 'TWO']);
  for (const _ of ['next', 'TWO', 'ONE']) await type('/undo');
  expect(await sendAndFindMarkers('last')).toEqual(['AAA']);
});

test('drop removes an earlier attachment but keeps its message, and rejects a rule file', async () => {
  const testApp = await createTestApp({ files: { 'a.txt': 'ATTACHED', 'AGENTS.md': 'RULE' } });
  const attachments = [{ path: 'a.txt' }, { name: 'b.txt', bytes: Buffer.from('ATTACHED too') }];
  const { thread, waybill } = await testApp.send('FIRST', { attachments });
  const ids = waybill.items.flatMap(({ kind, id }) => (kind === 'attachment' ? [id] : []));

  expect((await testApp.cli(['drop', ...ids, '--thread', thread])).code).toBe(0);
  expect((await testApp.cli(['drop', 'AGENTS.md', '--json'])).json.error.code).toBe('is_a_rule');

  expect((await testApp.send('Second.', { thread })).waybill.carried).toEqual([]);
  const { text } = testApp.model.requests[1];
  expect(['ATTACHED', 'FIRST', 'RULE'].map((part) => countOccurrences(text, part))).toEqual([0, 1, 1]);
});
