// Compares Waybill with real agents, all against one loopback model that responds immediately.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { submitPrompt } from '../src/app/admission/submit.ts';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { AppServerClient } from '../src/runners/codex/app-server.ts';
import { waitForRun } from '../src/runs/follow.ts';
import { spawnProcessGroup } from '../src/process/spawn.ts';
import { Redactor } from '../src/secrets/redactor.ts';
import { AGENT_PACKAGES, createAgentSetup, isTurnRequest, buildOneShotCommand } from '../test/peers/agent-setups.ts';
import { installNpmPeer } from '../test/peers/install.ts';
import { getLoopbackOnlyPrefix } from '../test/peers/loopback.ts';
import { type FakeModel, startFakeModel } from '../test/support/model/server.ts';
import { computeMedian, TEMP_DIRECTORY, printTableHeader, buildWaybillCommand } from './measure.ts';

const PEERS = ['codex', 'gemini', 'opencode'] as const;
const ISOLATED_FLAG = '--isolated';
const TURN_COUNT = 30;
const START_COUNT = 5;

/** `npm run bench -- agents [overhead | start]` */
export async function runSuite(args: string[]): Promise<void> {
  if (!args.includes(ISOLATED_FLAG)) {
    for (const name of PEERS) installNpmPeer(AGENT_PACKAGES[name]);
    const selfCommand = [process.execPath, ...process.execArgv, process.argv[1]!, 'agents', ISOLATED_FLAG, ...args];
    const [program, ...rest] = [...getLoopbackOnlyPrefix(), ...selfCommand];
    const { status, stdout } = spawnSync(program!, rest, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
    console.log(stdout.split('## agents\n\n').at(-1));
    if (status !== 0) throw new Error(`The agents benchmark exited with status ${status}.`);
    return;
  }
  if (!args.includes('start')) await measureOverhead();
  if (!args.includes('overhead')) await measureFirstRequests();
}

async function measureOverhead(): Promise<void> {
  console.log(
    `One Codex turn, from sending to its end, in ms: medians of ${TURN_COUNT} pairs, both processes running.\n`,
  );
  const printRow = printTableHeader('Context', 'Codex directly', 'Through Waybill', 'Added (target: under 50)');
  const plan = Array.from(
    { length: 4000 },
    (_, line) => `Line ${line} of the plan, with words enough to fill it.\n`,
  ).join('');
  for (const [label, pinnedText] of [
    ['none', ''],
    ['a 200 KB pin', plan],
  ] as const) {
    const model = await startFakeModel();
    const cwd = createRepository({ 'plan.md': pinnedText });
    const drivers = [await createDirectDriver(model, cwd, pinnedText), createWaybillDriver(model, cwd, pinnedText)];
    const times = drivers.map((): number[] => []);
    for (let turn = -2; turn < TURN_COUNT; turn++) {
      for (const [index, driver] of drivers.entries()) {
        const start = performance.now();
        await driver.runTurn();
        if (turn >= 0) times[index]!.push(performance.now() - start);
      }
    }
    const [directTimes = [], waybillTimes = []] = times;
    const overheads = waybillTimes.map((time, turn) => time - directTimes[turn]!);
    printRow(label, ...[directTimes, waybillTimes, overheads].map((values) => computeMedian(values).toFixed(0)));
    for (const driver of drivers) await driver.close();
    await model.close();
  }
}

interface Driver {
  runTurn(): Promise<void>;
  close(): Promise<void>;
}

/** Creates a driver that uses only the Codex protocol: `pinnedText` is injected once, and each turn is awaited. */
async function createDirectDriver(model: FakeModel, cwd: string, pinnedText: string): Promise<Driver> {
  const { program, args, env, home } = createAgentSetup('codex', model);
  const server = new AppServerClient({
    label: 'Codex',
    command: [program, ...args],
    cwd,
    env: createTempEnv(home, env),
    redactor: new Redactor(),
  });
  await server.initialize();
  const threadId = (await server.call('thread/start', { cwd, approvalPolicy: 'untrusted', sandbox: 'workspace-write' }))
    .thread.id;
  const items = [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: pinnedText }] }];
  if (pinnedText) await server.call('thread/inject_items', { threadId, items });
  return {
    async runTurn() {
      const status = new Promise((resolve) => {
        server.listener = {
          onNotification: ({ method, params }) => method === 'turn/completed' && resolve(params.turn.status),
          onRequest: async () => undefined,
        };
      });
      await server.call('turn/start', { threadId, input: [{ type: 'text', text: 'hi' }] });
      if ((await server.program.wait(status)) !== 'completed') throw new Error('A Codex turn failed.');
    },
    close: () => server.program.stop(),
  };
}

/** Creates a driver that takes the same path as the chat and the workbench: admission, queue, snapshot and store. */
function createWaybillDriver(model: FakeModel, cwd: string, pinnedText: string): Driver {
  const { program, args, env, home } = createAgentSetup('codex', model);
  const runner = `protocol = "codex"\ncommand = ${JSON.stringify([program, ...args])}\npass_env = ["MOCK_KEY"]`;
  const WAYBILL_HOME = createTempDirectory({ 'config.toml': `default_agent = "codex"\n[runners.codex]\n${runner}\n` });
  const app = openApp({ env: createTempEnv(home, { ...env, WAYBILL_HOME }), resident: true });
  const location = resolveProjectLocation(app, cwd);
  let thread: string | undefined;
  return {
    async runTurn() {
      const started = await submitPrompt(app, location, {
        thread,
        prompt: 'hi',
        pins: pinnedText && !thread ? ['plan.md'] : [],
      });
      thread = started.thread;
      const { error } = await waitForRun(app, started.id);
      if (error) throw new Error(error.message);
    },
    close: () => app.close(),
  };
}

async function measureFirstRequests(): Promise<void> {
  console.log(
    `\n"hi" in an empty repository, from starting the command to its first model request. Warm is the median of ${START_COUNT}.\n`,
  );
  let arrival: { at: number; bytes: number } | undefined;
  const model = await startFakeModel({
    intercept: (request) =>
      void (isTurnRequest(request) && (arrival ??= { at: performance.now(), bytes: Buffer.byteLength(request.raw) })),
  });
  const cwd = createRepository({});
  const route = `protocol = "openai-responses"\nbase_url = "${model.baseUrl('openai-responses')}"`;
  const WAYBILL_HOME = createTempDirectory({
    'config.toml': `default_model = "mock/gpt-5.5"\n[routes.mock]\n${route}\n`,
  });
  const programs = [
    {
      name: 'Waybill, builtin agent',
      command: buildWaybillCommand('run', 'hi'),
      env: createTempEnv({}, { WAYBILL_HOME }),
    },
    ...PEERS.map((name) => {
      const setup = createAgentSetup(name, model);
      return {
        name: AGENT_PACKAGES[name],
        command: buildOneShotCommand(name, setup, 'hi'),
        env: createTempEnv(setup.home, setup.env),
      };
    }),
  ].map((program) => ({ ...program, times: [] as number[], bytes: 0 }));

  for (let round = 0; round <= START_COUNT; round++) {
    for (const program of programs) {
      const start = performance.now();
      const { child, stop } = spawnProcessGroup(program.command, { cwd, env: program.env, stdio: 'ignore' });
      const [code] = await once(child, 'exit');
      await stop();
      if (code !== 0 || !arrival)
        throw new Error(`${program.command.join(' ')} exited with ${code}, or sent no request.`);
      program.times.push(arrival.at - start);
      program.bytes = arrival.bytes;
      arrival = undefined;
    }
  }
  await model.close();
  const printRow = printTableHeader('Program', 'First start, ms', 'Warm, ms', 'Request, bytes');
  for (const { name, times, bytes } of programs)
    printRow(name, times[0]!.toFixed(0), computeMedian(times.slice(1)).toFixed(0), String(bytes));
}

function createTempEnv(home: Record<string, string>, env: Record<string, string>): Record<string, string> {
  return { PATH: process.env.PATH ?? '', HOME: createTempDirectory(home), ...env };
}

function createRepository(files: Record<string, string>): string {
  const cwd = createTempDirectory(files);
  const runGit = (...args: string[]) => execFileSync('git', args, { cwd, env: createTempEnv({}, {}), stdio: 'ignore' });
  runGit('init');
  runGit('add', '-A');
  runGit('-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', 'commit', '--allow-empty', '-m', 'Start');
  return cwd;
}

function createTempDirectory(files: Record<string, string>): string {
  const root = realpathSync(mkdtempSync(join(TEMP_DIRECTORY, 'agents-')));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}
