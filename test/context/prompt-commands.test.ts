import { expect, test } from 'vitest';
import { runSlashCommand } from '../../src/app/slash/dispatch.ts';
import { expandCommandTemplate } from '../../src/context/instructions/commands/template.ts';
import { createTestApp } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';
import { sendAndInspect } from './support.ts';

const FILES = {
  '.claude/commands/fix-issue.md':
    '\uFEFF---\r\ndescription: Fix a report\r\nargument-hint: [number]\r\n---\r\nFix issue $ARGUMENTS, following @docs/style.md.\r\n',
  '.claude/commands/web/diff.md': 'PROJECT-DIFF',
  'docs/style.md': 'STYLE-TEXT',
  'src/a.ts': 'SOURCE-TEXT',
};

test('a command is expanded, with its own mentions relative to the root and those of its arguments to the directory', async () => {
  const testApp = await createTestApp({ files: FILES });
  expect((await testApp.cli(['-C', 'src', 'run', '/fix-issue 12 in @a.ts'])).code).toBe(0);
  const { text } = testApp.model.requests[0]!;
  expect(text).toMatch(/STYLE-TEXT[^]*SOURCE-TEXT[^]*Fix issue 12 in @a\.ts, following @docs\/style\.md\./);
  expect(text).not.toMatch(/argument-hint|Selected but not sent/);
});

test('the chat runs a command, sends a sentence that starts with a slash, and refuses a typo', async () => {
  const testApp = await createTestApp({ files: FILES });
  const { stdout } = await testApp.cli([], {
    input: '/fixissue 12\n/fix-issue 12\n/login returns 500, find out why\n',
  });
  expect(stdout).toContain('Did you mean /fix-issue?');
  expect(testApp.model.requests).toHaveLength(2);
  expect(testApp.model.requests[1]!.text).toMatch(/Fix issue 12,[^]*\/login returns 500, find out why/);
});

test.for(['/fix-issue 12', '/fixissue 12', '/pinn a.ts b.ts'])('%s is refused if it is not defined', async (prompt) => {
  const testApp = await createTestApp();
  await expect(testApp.start(prompt)).rejects.toMatchObject({ code: 'unknown_command' });
});

test('a name goes to the built-in, project and personal command in that order, and each stays reachable', async () => {
  const testApp = await createTestApp({ files: FILES });
  createTestDirectory({ 'commands/fix-issue.md': 'MY-FIX', 'commands/standup.md': '# My standup' }, testApp.home);
  const { lines } = await runSlashCommand(testApp.app, { location: testApp.location, draft: {} }, '/help');
  expect(lines.slice(-4).map((line) => line.trim().split(/ {2,}/))).toEqual([
    ['/fix-issue [number]', 'Fix a report'],
    ['/web:diff', 'PROJECT-DIFF'],
    ['/user:fix-issue', 'MY-FIX'],
    ['/standup', 'My standup'],
  ]);
  expect((await sendAndInspect(testApp, {}, '/user:fix-issue 7')).request.text).toContain('MY-FIX\n\nARGUMENTS: 7');
});

test.for([
  ['Move $1 to $2, for $5.00 and \\$1', 'Move a to b c, for $5.00 and $1'],
  ['Move $0 to $1', 'Move a to b c'],
  ['$ARGUMENTS[1]|$ARGUMENTS[2]|$ARGUMENTS', 'b c||a "b c" $&'],
  ['---\narguments: [from, to]\n---\n$to $from $HOME', 'b c a $HOME'],
  ["awk '{print $3}'", `awk '{print $3}'\n\nARGUMENTS: a "b c" $&`],
])('substitutes the arguments into %j', async ([template, expected]) => {
  expect(await expandCommandTemplate(template!, 'a "b c" $&', ['a', 'b c'])).toBe(expected);
});
