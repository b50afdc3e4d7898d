import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { measureDuration, type Times, buildWaybillCommand } from '../measure.ts';
import type { BenchmarkFixture } from '../fixtures.ts';
import { createMinimalEnv } from '../web/harness.ts';
import { startStreamingModel } from './streaming-model.ts';

const ROUNDS = 5;
const PASTED_TEXT = 'One line of a long log, pasted into the chat.\r'.repeat(4500);
/** The editor's border. It is first drawn when the editor accepts keys. */
const PROMPT_MARKER = '─';
/** Characters that no reply contains, so that their appearance is the echo of a key. */
const ECHO_KEYS = [...'αβγδεζηθικ'];
const CLEAR_LINE = '\u0015';

/** The keys sent in each step, and the terminal output that marks its end. */
const STEPS: Record<string, [keys: string, shown: string]> = {
  'The first message, to the first word of the reply': ['hi\r', 'An ordinary'],
  'The rest of that run': ['', 'Reported:'],
  'A later message, to the end of its run': ['again\r', 'Reported:'],
  '/context': ['/context \r', 'Next draft'],
  '/cost': ['/cost \r', 'Thread total'],
  'Complete an @path at the root': ['@pa', 'part-'],
  'Paste 200 KB': [`\u001b[200~${PASTED_TEXT}\u001b[201~`, 'lines]'],
};

/** Times the chat on the long thread. */
export async function timeChat(fixture: Required<BenchmarkFixture>): Promise<Times> {
  using model = await startStreamingModel();
  const route = `stream${new URL(model.baseUrl).port}`;
  const routeTable = `\n[routes.${route}]\nprotocol = "openai-chat"\nbase_url = "${model.baseUrl}"\n`;
  appendFileSync(join(fixture.env.WAYBILL_HOME!, 'config.toml'), routeTable);
  const times: Times = {};
  const record = (name: string, value: number): void => void (times[name] ??= []).push(value);
  const threadArgs = { 'a new thread': ['--model', `${route}/model`], 'the long thread': ['--thread', fixture.thread] };
  const startChat = async (args: string[]): Promise<Terminal> => {
    const terminal = openTerminal(fixture, buildWaybillCommand(...args, '--mode', 'ask'));
    await terminal.timeKeys('', PROMPT_MARKER);
    return terminal;
  };
  // All starts are timed first, because the later steps add 100 KB replies to the conversation that a start displays.
  for (let round = 0; round < ROUNDS; round++) {
    const nodeMs = await measureDuration(() => openTerminal(fixture, [process.execPath, '-e', '0']).exited);
    record('`node -e 0` in the same terminal', nodeMs);
    for (const [name, args] of Object.entries(threadArgs)) {
      const start = performance.now();
      const terminal = await startChat(args);
      const startMs = performance.now() - start;
      record(`Start, to the prompt of ${name}`, startMs);
      record(`Start of ${name}, in percent of \`node -e 0\` (target 400)`, (100 * startMs) / nodeMs);
      await terminal.close();
    }
  }
  for (let round = 0; round < ROUNDS; round++) {
    await timeSteps(await startChat(threadArgs['the long thread']), record);
    await timeStreamingEcho(await startChat(threadArgs['a new thread']), record);
  }
  return times;
}

async function timeSteps(terminal: Terminal, record: RecordTime): Promise<void> {
  // The status line shows the cost when its first preview has been composed.
  await terminal.timeKeys('', ' · cost ');
  for (const key of ECHO_KEYS) record('A key, to its echo', await terminal.timeKeys(key, key));
  record('A reply of 100 KB of Markdown', await terminal.timeKeys(`${CLEAR_LINE}essay\r`, 'Reported:'));
  for (const key of ECHO_KEYS) record('A key, to its echo after that reply', await terminal.timeKeys(key, key));
  await terminal.timeKeys(CLEAR_LINE, '›');
  for (const [name, [keys, expected]] of Object.entries(STEPS)) record(name, await terminal.timeKeys(keys, expected));
  await terminal.close();
}

async function timeStreamingEcho(terminal: Terminal, record: RecordTime): Promise<void> {
  await terminal.timeKeys('essay\r', 'STREAMING');
  for (const key of ECHO_KEYS) {
    await terminal.timeKeys('', 'A heading');
    record('A key, to its echo while a reply of over 50 KB streams', await terminal.timeKeys(key, key));
  }
  await terminal.timeKeys(`${CLEAR_LINE}\u0003`, 'cancelled');
  await terminal.close();
}

type RecordTime = (name: string, value: number) => void;

interface Terminal {
  exited: Promise<unknown>;
  /** Sends `keys`, and returns the milliseconds until the output contains `expected`. */
  timeKeys(keys: string, expected: string): Promise<number>;
  close(): Promise<unknown>;
}

/** Runs `command` in a pseudo-terminal from util-linux's `script`. */
function openTerminal({ cwd, env }: BenchmarkFixture, command: string[]): Terminal {
  const line = `stty cols 120 rows 40; exec ${command.map((word) => `'${word}'`).join(' ')}`;
  const child = spawn('script', ['-qfc', line, '/dev/null'], { cwd, env: createMinimalEnv({ ...env, TERM: 'xterm' }) });
  const exited = once(child, 'exit');
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
  const timeKeys = (keys: string, expected: string): Promise<number> =>
    measureDuration(async () => {
      if (keys) output = '';
      child.stdin.write(keys);
      while (!output.includes(expected)) {
        await once(child.stdout, 'data', { signal: AbortSignal.timeout(60_000) }).catch(() => {
          child.kill();
          throw new Error(`The chat did not show "${expected}":\n${output.slice(-2000)}`);
        });
      }
      output = output.slice(output.indexOf(expected) + expected.length);
    });
  return { exited, timeKeys, close: () => (child.stdin.write('\u0003\u0004'), exited) };
}
