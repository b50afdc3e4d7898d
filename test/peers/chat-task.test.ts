import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { countOccurrences, createTestApp } from '../support/app.ts';
import { openTerminal } from './terminal.ts';

const FILES = {
  'src/cart.js': 'export function applyDiscount(total, percent) {\n  return total - percent;\n}\n',
  'src/login.js': 'export function logIn(user) {\n  return user.name;\n}\n',
  'README.md': '# Shop\n',
};

function createEditReply(replacement: string) {
  return { calls: [{ name: 'edit', input: { path: 'src/cart.js', old: 'total - percent', new: replacement } }] };
}

test('a whole task: suggest, send, steer, deny, approve, review, commit, quit, search and resume', async () => {
  const testApp = await createTestApp({ files: FILES });
  const { model, repo } = testApp;
  repo.git('config', 'user.name', 'Test');
  repo.git('config', 'user.email', 'test@example.com');
  const terminal = openTerminal(testApp, [], 88);
  await terminal.waitForInput('');
  await terminal.enter('/suggest the discount is wrong');
  await terminal.shows(/src\/cart\.js[^]*Pinned/i);

  const firstStep = Promise.withResolvers<void>();
  const search = { name: 'search', input: { pattern: 'applyDiscount' } };
  model.reply(
    { text: 'I will check the callers first.', calls: [search], until: firstStep.promise },
    createEditReply('total * (1 - percent)'),
    createEditReply('total * (1 - percent / 100)'),
    { text: '`applyDiscount` now treats **percent** as a share of the total.' },
  );
  await terminal.enter('A 10% discount takes off $10. Fix it.');
  await terminal.shows('I will check the callers first.');
  expect(countOccurrences(model.requests[0].text, 'return total - percent')).toBe(1);
  await terminal.enter('Keep the signature.');
  await terminal.shows('Steering: Keep the signature.');
  firstStep.resolve();

  await terminal.shows(/› Keep the signature\.[^]*\(1 - percent\);[^]*Approve edit[^]*\[e\] Allow edits/);
  expect(model.requests[1].text).toContain('Keep the signature.');
  await terminal.enter('percent runs from 0 to 100');
  await terminal.shows(/percent \/ 100\);[^]*Approve edit/);
  expect(model.requests[2].text).toContain('percent runs from 0 to 100');
  expect(repo.read('src/cart.js')).toBe(FILES['src/cart.js']);
  await terminal.enter('y');
  await terminal.shows(/share of the total[^]*Edited: src\/cart\.js/);

  model.reply({ text: 'No rounding problems found.' });
  await terminal.enter('/review');
  await terminal.shows(/No rounding problems found\.[^]*Reported/);
  expect(model.requests[4].text).toContain('+  return total * (1 - percent / 100);');

  repo.write({ 'README.md': '# Shop, edited\n', 'notes.txt': 'private\n' });
  await terminal.enter('/commit');
  await terminal.shows(/Commit 1 of 3 changed files[^]*\[x\] modified src\/cart\.js/);
  terminal.press('Tab');
  const readmeIndex = terminal
    .screen()
    .match(/\[[ x]\] \w+ +\S+/g)!
    .findIndex((row) => row.endsWith('README.md'));
  terminal.press(...Array<string>(readmeIndex).fill('Down'), 'Space', 'Tab', 'C-u');
  await terminal.enter('Apply discounts as percentages');
  await terminal.shows(/Committed \w{7}/);
  expect(repo.git('show', '--name-only', '--format=%s').trim()).toBe(
    'Apply discounts as percentages\n\nREADME.md\nsrc/cart.js',
  );
  expect(repo.git('status', '--short').trim()).toBe('?? notes.txt');

  await terminal.enter('/clear');
  await terminal.shows('New thread.');
  model.reply({ text: 'An unrelated answer.' });
  await terminal.enter('Explain the login');
  await terminal.shows(/An unrelated answer\.[^]*Reported/);
  await terminal.enter('/quit');
  await terminal.shows(/waybill --thread t\w+\nexit code 0/);

  const laterTerminal = openTerminal(testApp, [], 88);
  await laterTerminal.waitForInput('');
  await laterTerminal.enter('/resume');
  await laterTerminal.shows('Explain the login');
  laterTerminal.type('signature');
  await laterTerminal.shows(/→ A 10% discount[^]*Keep the signature/);
  laterTerminal.press('Enter');
  await laterTerminal.shows(
    /› A 10% discount[^]*• edit src\/cart\.js[^]*\+total \* \(1 - percent \/ 100\)[^]*share of the total/,
  );
  await laterTerminal.enter('Thanks');
  expect((await model.received(7)).text).toContain('Keep the signature.');
}, 90_000);

test('!COMMAND calls no model, and its output can be attached to the next message', async () => {
  const testApp = await createTestApp({ files: FILES });
  const terminal = openTerminal(testApp, []);
  await terminal.waitForInput('');
  await terminal.enter('!echo OUTPUT$((6 * 7))');
  await terminal.shows(/OUTPUT42[^]*Attach this output/);
  await terminal.enter('y');
  await terminal.shows('1 attachment');
  expect(testApp.model.requests).toEqual([]);
  await terminal.enter('Explain it');
  expect(countOccurrences((await testApp.model.received(1)).text, 'OUTPUT42')).toBe(1);
});

test('a rejected commit keeps the edited message', async () => {
  const testApp = await createTestApp({ files: FILES });
  const { repo } = testApp;
  repo.git('config', 'user.name', 'Test');
  repo.git('config', 'user.email', 'test@example.com');
  repo.write({ 'README.md': 'changed\n', '.git/hooks/pre-commit': '#!/bin/sh\necho HOOK FAILED\nexit 1\n' });
  chmodSync(join(repo.root, '.git/hooks/pre-commit'), 0o755);
  const terminal = openTerminal(testApp, []);
  await terminal.waitForInput('');
  await terminal.enter('/commit README.md');
  await terminal.shows('Commit 1 of 1');
  terminal.press('C-u');
  await terminal.enter('My message');
  await terminal.shows(/HOOK FAILED[^]*Commit 1 of 1/);
  await terminal.waitForInput('My message');
  terminal.press('Escape');
  await terminal.shows(/Nothing was committed\.\n\n─/);
  expect(repo.git('status', '--short').trim()).toBe('M README.md');
});
