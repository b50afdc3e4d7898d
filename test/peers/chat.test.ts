import { expect, test } from 'vitest';
import { createTestApp, countOccurrences } from '../support/app.ts';
import { openTerminal } from './terminal.ts';

const editReply = { calls: [{ name: 'edit', input: { path: 'src/sum.js', old: 'a - b', new: 'a + b' } }] };
const FILES = { 'src/sum.js': 'exports.sum = (a, b) => a - b;\n', 'notes/q3 road map.md': 'ROADMAP\n' };

async function openChat(options = {}, args = [], columns = 100) {
  const testApp = await createTestApp({ files: FILES, ...options });
  const terminal = openTerminal(testApp, args, columns);
  await terminal.waitForInput('');
  return { testApp, terminal };
}

test('pins, prompts, approves the diff, verifies, inspects and undoes in one chat', async () => {
  const verify = `verify = 'node -e "process.exit(require(\\"./src/sum.js\\").sum(1, 2) - 3)"'\n`;
  const { testApp, terminal } = await openChat({ files: { ...FILES, '.waybill/project.toml': verify } });
  await testApp.cli(['trust', '--yes']);
  await terminal.enter('/pin src/sum.js');
  testApp.model.reply(editReply, { text: 'Fixed:\n\n- the **sign**\n\n```js\na + b\n```' });
  await terminal.enter('Fix sum');
  await terminal.shows(
    /1 item \(1 sent\) · \d+ of 128k tokens.* 0 omitted\n[^]*\+exports\.sum = \(a, b\) => a \+ b;\n\nApprove edit.*src\/sum\.js/,
  );
  await terminal.enter('y');
  await terminal.shows('Approve verify');
  await terminal.enter('y');
  await terminal.shows(/• edit src\/sum\.js[^]*- the sign[^]*Edited: src\/sum\.js\nVerify passed \(exit code 0\)/);
  expect(countOccurrences(testApp.model.requests[0].text, 'a - b')).toBe(1);

  await terminal.enter('/context');
  await terminal.shows(/Admitted run 1[^]*changed on disk[^]*Next draft/);
  await terminal.enter('/undo');
  await terminal.shows('restored src/sum.js');
  expect(testApp.repo.read('src/sum.js')).toBe(FILES['src/sum.js']);
  expect(terminal.screen()).not.toMatch(/Working…|\[y\] Approve/);
  terminal.press('C-d');
  await terminal.shows(/waybill --thread t\w+\nexit code 0/);
});

test('a paste is one message, and is available from the history in a later chat', async () => {
  const { testApp, terminal } = await openChat();
  const pasted = '/not a command\n\tsecond line\nthird';
  terminal.type('Read: ');
  terminal.paste(pasted);
  await terminal.shows(/Read: \/not a command\n.*second line\n +third/);
  expect(testApp.model.requests).toEqual([]);
  terminal.press('Enter');
  expect((await testApp.model.received(1)).text).toContain(`Read: ${pasted}`);
  await terminal.shows('Reported');

  const laterTerminal = openTerminal(testApp, ['--continue']);
  await laterTerminal.shows('Ctrl-D leaves');
  laterTerminal.press('Up', 'Enter');
  expect(countOccurrences((await testApp.model.received(2)).text, `Read: ${pasted}`)).toBe(2);
  await terminal.shows('From elsewhere › Read:');
});

test('Tab completes commands and paths', async () => {
  const { testApp, terminal } = await openChat();
  terminal.type('/instr');
  await terminal.shows(/→ \/instructions +Show which agent/);
  terminal.press('Tab');
  await terminal.waitForInput('/instructions');
  terminal.press('C-c');
  terminal.type('See @q3map');
  await terminal.shows('→ notes/q3 road map.md');
  terminal.press('Tab');
  await terminal.shows('See @notes/q3\\ road\\ map.md');
  terminal.press('Enter');
  expect(countOccurrences((await testApp.model.received(1)).text, 'ROADMAP')).toBe(1);
});

test('Tab queues a message during a run, and the screen shows each line once', async () => {
  const { testApp, terminal } = await openChat({}, [], 40);
  const deferred = Promise.withResolvers<void>();
  testApp.model.reply(
    { text: `FIRST LINE\n${'streamed words '.repeat(8)}TAIL`, until: deferred.promise },
    { text: 'SECOND REPLY' },
  );
  await terminal.enter('one');
  await terminal.shows('TAIL');
  terminal.type('a second message that is long enough to wrap around');
  terminal.press('Tab');
  await terminal.shows('Queued as run 2');
  terminal.type('half typed');
  deferred.resolve();
  await terminal.shows(/SECOND REPLY[^]*Reported[^]*› half typed\n─/);
  for (const text of ['FIRST LINE', 'TAIL', 'half typed', '› one', 'Waybill ·'])
    expect(countOccurrences(terminal.screen(), text), text).toBe(1);
});

test('Ctrl-C cancels the run but not the chat, and a refused draft is restored', async () => {
  const { testApp, terminal } = await openChat();
  testApp.model.reply({ text: 'Thinking about', hang: true });
  await terminal.enter('one');
  await terminal.shows('Thinking about');
  terminal.press('C-c');
  await terminal.shows('The run was cancelled.');
  await terminal.enter('/budget 5');
  await terminal.enter('see @src/sum.js');
  await terminal.shows(/src\/sum\.js[^]*budget[^]*\n› see @src\/sum\.js\n─/);
  expect(testApp.model.requests).toHaveLength(1);
});

test("a command's approval can be answered in another terminal", async () => {
  const testApp = await createTestApp({ files: FILES });
  testApp.model.reply(editReply);
  const runTerminal = openTerminal(testApp, ['run', 'Fix sum']);
  await runTerminal.shows('Approve edit');
  const approveTerminal = openTerminal(testApp, ['approve', (await testApp.nextApproval()).id]);
  await approveTerminal.shows(/-exports\.sum[^]*Approve edit/);
  await approveTerminal.enter('y');
  await runTerminal.shows(/Edited: src\/sum\.js[^]*exit code 0/);
});

test('a queued message can be edited or dropped, and Esc returns the rest to the editor', async () => {
  const { testApp, terminal } = await openChat();
  testApp.model.reply({ text: 'Started', hang: true });
  await terminal.enter('one');
  await terminal.shows('Started');
  for (const [index, text] of ['keep me', 'drop me', 'edit me'].entries()) {
    terminal.type(text);
    terminal.press('Tab');
    await terminal.shows(`Queued as run ${index + 2}: ${text}`);
  }
  terminal.press('Up');
  await terminal.waitForInput('edit me');
  terminal.press('C-u');
  await terminal.enter('/queue');
  await terminal.shows('Queued messages');
  await terminal.enter('drop');
  await terminal.shows('Do not send it');
  terminal.press('Down', 'Enter');
  await terminal.shows('Dropped run 3.');
  terminal.press('Escape');
  await terminal.shows('The run was cancelled.');
  await terminal.waitForInput('keep me');
  terminal.press('Enter');
  const { text } = await testApp.model.received(2);
  expect(countOccurrences(text, 'keep me')).toBe(1);
  expect(text).not.toMatch(/drop me|edit me/);
  await terminal.shows('Reported');
  expect(countOccurrences(terminal.screen(), 'The run was cancelled.')).toBe(1);
});

test('each result is shown under its own call, and Ctrl-O expands results and reasoning', async () => {
  const { testApp, terminal } = await openChat({ files: { 'a.txt': 'one\nALPHA\nthree\n' } });
  const calls = ['missing.txt', 'a.txt'].map((path) => ({ name: 'read', input: { path } }));
  testApp.model.reply({ reasoning: 'PRIVATE PLAN', calls }, { text: 'Done' });
  await terminal.enter('Read both');
  await terminal.shows(/∴ Reasoning[^]*• read missing\.txt\n +└ .*missing\.txt[^•]*• read a\.txt\n[^]*Reported/);
  expect(terminal.screen()).not.toMatch(/ALPHA|PRIVATE PLAN/);
  terminal.press('C-o');
  await terminal.shows(/PRIVATE PLAN[^]*• read a\.txt\n[^•]*ALPHA/);
});

test('Shift-Tab changes the mode, and an unasked edit is shown as a coloured diff', async () => {
  const { testApp, terminal } = await openChat({ files: { 'a.txt': 'old\r\n' } });
  terminal.press('BTab');
  await terminal.shows(/─\n.* · mode edit/);
  testApp.model.reply({ calls: [{ name: 'edit', input: { path: 'a.txt', old: 'old\r\n', new: 'new\r\n' } }] });
  await terminal.enter('Change it');
  await terminal.shows(/-old\n +\+new\n[^]*Reported[^]*mode edit · .*tokens.* · cache [\w ]+ · cost /);
  expect(terminal.getStyledScreen()).toContain('\u001b[32m+new');
  expect(testApp.repo.read('a.txt')).toBe('new\r\n');
});

test('the arrow keys choose an answer without losing the draft, and a command shows its live output', async () => {
  const { testApp, terminal } = await openChat();
  const command = 'echo LIVE$((1 + 1)); while [ ! -e release ]; do sleep 0.1; done';
  testApp.model.reply({ calls: [{ name: 'shell', input: { command } }] }, { text: 'Done' });
  await terminal.enter('Run it');
  await terminal.shows(/Approve shell[^]*\[a\] Allow this command[^]*\[n\] Deny/);
  terminal.type('my draft');
  terminal.press('Down', 'Enter');
  await terminal.shows(/• shell \(no sandbox\).*\n +LIVE2/);
  testApp.repo.write({ release: '' });
  await terminal.shows(/exit code 0\)\n[^]*LIVE2[^]*Done/);
  await terminal.waitForInput('my draft');
});

test('model text cannot control the terminal, and wide text survives resizing', async () => {
  const { testApp, terminal } = await openChat();
  const title = terminal.getTitle();
  const wideText = '日本語👩‍💻'.repeat(20);
  const controls = '\u001b]2;RAW\u0007 &#27;]2;ENTITY&#7; [link](https://example.com/&#27;]2;URL&#7;) \u009b2J';
  testApp.model.reply({ text: `${controls}\n\n${wideText}\n\n| a | b |\n|---|---|\n| 漢字 | x |\n\nEND` });
  await terminal.enter('one');
  await terminal.shows(/\\u001b\]2;RAW[^]*END[^]*Reported/);
  terminal.type('草稿');
  for (const width of [30, 5, 120]) {
    terminal.resize(width);
    await terminal.shows(new RegExp(`^─{${width}}$`, 'm'));
  }
  await terminal.waitForInput('草稿');
  expect(countOccurrences(terminal.screen(), 'END')).toBe(1);
  expect(countOccurrences(terminal.screen(), '日')).toBe(20);
  expect(terminal.getTitle()).toBe(title);
});

test('a command that is typed faster than its suggestions runs as typed', async () => {
  const { terminal } = await openChat();
  terminal.type('/');
  await terminal.shows('→ /pin');
  terminal.press('cost', 'Enter');
  await terminal.shows('This thread has no run yet.');
});

test('the model picker changes the model, and /add and /remove name their files', async () => {
  const { testApp, terminal } = await openChat();
  await terminal.enter('/model');
  await terminal.shows('Enter chooses');
  await terminal.enter('fake/other');
  await terminal.shows(/─\n +fake\/other · mode ask/);
  await terminal.enter('/add src/sum.js');
  testApp.model.reply({ calls: [{ name: 'read', input: { path: 'notes/q3 road map.md' } }] });
  await terminal.enter('one');
  await terminal.shows('Reported');
  expect(testApp.model.requests[0]).toMatchObject({ body: { model: 'other' }, text: expect.stringContaining('a - b') });
  await terminal.enter('/remove');
  await terminal.shows('result of read notes/q3 road map.md');
});

test('closing the terminal cancels its run', async () => {
  const { testApp, terminal } = await openChat();
  testApp.model.reply({ text: 'Started', hang: true });
  await terminal.enter('one');
  await terminal.shows('Started');
  const [run] = testApp.app.store.runs.listUnfinished();
  terminal.hangUp();
  await expect.poll(() => testApp.app.store.runs.require(run.id).status).toBe('cancelled');
});

test('a dumb terminal gets plain text, and can deny with a reason', async () => {
  const testApp = await createTestApp({ files: FILES });
  testApp.model.reply(editReply, { text: 'Understood' });
  const terminal = openTerminal(testApp, [], 100, ['TERM=dumb']);
  await terminal.shows(/›$/);
  await terminal.enter('Fix sum');
  await terminal.shows('Approve edit');
  await terminal.enter('rename it first');
  await terminal.shows(/Understood[^]*›$/);
  expect(testApp.model.requests[1].text).toContain('rename it first');
  expect(terminal.getStyledScreen()).not.toContain('\u001b');
});
