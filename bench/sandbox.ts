// The time that the sandbox adds to one command, relative to `node -e 0`.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { createRunShell } from '../src/app/wiring/run-shell.ts';
import { loadCommandContext } from '../src/app/wiring/run-context.ts';
import { ACCESS_LEVELS } from '../src/contracts/commands.ts';
import { createThreadFixture, ensureGeneratedRepository, withModelServer } from './fixtures.ts';
import { computeMedian, measureDuration, printTableHeader, TEMP_DIRECTORY } from './measure.ts';

const ROUNDS = 21;
const SANDBOX_LEVELS = ['read', 'write', 'host'] as const;

/** `args` are the repository sizes, in files. */
export async function runSuite(args: string[]): Promise<void> {
  const printRow = printTableHeader(
    'Files',
    'node -e 0',
    'No sandbox',
    ...SANDBOX_LEVELS.map((level) => `Added: ${level}`),
    'First command',
  );
  await withModelServer(async (address) => {
    for (const count of args.length > 0 ? args.map(Number) : [5000, 50_000])
      printRow(String(count), ...(await measureRepository(count, address)));
  });
}

/** Returns a repository with the sandbox's slowest features: a withheld file on disk, and another in git's history. */
function createRepository(count: number): string {
  const root = join(TEMP_DIRECTORY, `sandbox-${count}`);
  cpSync(ensureGeneratedRepository(count), root, { recursive: true });
  mkdirSync(join(root, 'test'));
  writeFileSync(join(root, 'test', 'server.key'), 'not a real key\n');
  const identity = ['-c', 'user.name=Benchmark', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0'];
  for (const args of [
    ['add', '-A'],
    [...identity, 'commit', '-qm', 'Key'],
    ['gc', '-q'],
  ])
    execFileSync('git', args, { cwd: root });
  writeFileSync(join(root, '.env'), 'PORT=8080\n');
  return root;
}

async function measureRepository(count: number, address: string): Promise<string[]> {
  const cwd = createRepository(count);
  const { env, thread } = await createThreadFixture(`sandbox-home-${count}`, { cwd, pins: [], runs: 1, address });
  // The real home directory is used so that its toolchains are mounted, as they are for a user.
  const app = openApp({ env: { ...env, PATH: process.env.PATH, HOME: homedir() } });
  const context = await loadCommandContext(app, resolveProjectLocation(app, cwd), thread);
  const run = app.store.runs.list(thread)[0]!;
  const shell = createRunShell(app, context, { run, signal: new AbortController().signal });
  if (!(await shell.resolveAccess('true'))) throw new Error('This suite needs a working sandbox. See: waybill doctor');
  const measureCommand = (access: (typeof ACCESS_LEVELS)[number]): Promise<number> =>
    measureDuration(async () => {
      const { record, output } = await shell.runCommand({
        command: 'true',
        title: 'true',
        access,
        background: false,
        timeoutMs: 60_000,
      });
      if (record.exit_code !== 0) throw new Error(output);
    });

  const firstMs = await measureCommand('write');
  const times = {
    node: [] as number[],
    read: [] as number[],
    write: [] as number[],
    host: [] as number[],
    unsandboxed: [] as number[],
  };
  for (let round = 0; round < ROUNDS; round++) {
    times.node.push(await measureDuration(async () => spawnSync(process.execPath, ['-e', '0'], { env: {} })));
    for (const access of ACCESS_LEVELS) times[access].push(await measureCommand(access));
  }
  await app.close();
  const [nodeMs, baseMs] = [computeMedian(times.node), computeMedian(times.unsandboxed)];
  const formatAdded = (addedMs: number): string => `${addedMs.toFixed(0)} ms (${(addedMs / nodeMs).toFixed(2)}x)`;
  return [
    `${nodeMs.toFixed(0)} ms`,
    `${baseMs.toFixed(0)} ms`,
    ...SANDBOX_LEVELS.map((level) => formatAdded(computeMedian(times[level]) - baseMs)),
    `${firstMs.toFixed(0)} ms`,
  ];
}
