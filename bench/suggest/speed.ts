// Times the index and its queries against the programs that they are compared with.
import { spawnSync } from 'node:child_process';
import { globSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { formatBytes } from '../../src/contracts/text/format.ts';
import { ensureGeneratedRepository } from '../fixtures.ts';
import {
  buildWaybillCommand,
  computeMedian,
  computeMedianRatio,
  formatSamples,
  measureDuration,
  measureInterleaved,
  printTableHeader,
  type Program,
  TEMP_DIRECTORY,
} from '../measure.ts';
import { startServer } from '../web/harness.ts';

const SHORT_QUERY = 'where are cached values invalidated';
const LONG_QUERY = `Saving a record with a unique constraint fails inside a transaction
After the upgrade, calling save() on a model with a conditional constraint raises an error when the connection is in an
atomic block. The validation should exclude fields that are not in the form, and the query should not be executed twice.
It worked in the previous release with the same settings, database backend and migrations. Steps to reproduce: create a
model with a foreign key and a default value, add an index, run the command, then send a request with an empty header.`;
const FILE_COUNTS = [5000, 50_000];
const COLD_ROUNDS = 3;
const WARM_ROUNDS = 15;

export async function measureSpeed(cwd: string): Promise<void> {
  const env = { WAYBILL_HOME: join(TEMP_DIRECTORY, 'suggest-home') };
  const clearCache = (): void => rmSync(join(env.WAYBILL_HOME, 'cache'), { recursive: true, force: true });
  const createProgram = (...args: string[]): Program => ({ command: buildWaybillCommand(...args), cwd, env });
  const printRow = printTableHeader(
    'Command',
    'Wall s / CPU s / MiB',
    'Compared with',
    'Wall s / CPU s / MiB',
    'Wall ratio',
  );
  const compare = (name: string, program: Program, baselineName: string, baseline: Program, rounds: number): void => {
    const [baselineSamples = [], samples = []] = measureInterleaved([baseline, program], rounds);
    printRow(
      name,
      formatSamples(samples),
      baselineName,
      formatSamples(baselineSamples),
      computeMedianRatio(samples, baselineSamples).toFixed(2),
    );
  };

  const pack = createProgram('pack', '.', '--view', 'skeleton', '-o', join(TEMP_DIRECTORY, 'pack.txt'));
  compare(
    'First index',
    { ...createProgram('suggest', SHORT_QUERY), before: clearCache },
    'Cold skeleton pack',
    { ...pack, before: clearCache },
    COLD_ROUNDS,
  );
  const emptyScript = { command: [process.execPath, '-e', '0'] };
  compare('Warm suggest, short query', createProgram('suggest', SHORT_QUERY), 'node -e 0', emptyScript, WARM_ROUNDS);
  compare('Warm suggest, issue report', createProgram('suggest', LONG_QUERY), 'node -e 0', emptyScript, WARM_ROUNDS);
  compare(
    'Preview with a map',
    createProgram('context', '--draft', SHORT_QUERY),
    'Preview without one',
    createProgram('context'),
    WARM_ROUNDS,
  );
  console.log(`\nThe index takes ${formatBytes(measureIndexSize(env.WAYBILL_HOME))}.\n`);
  await measureWorkbench(cwd, env);
}

/** Measures generated repositories of two sizes. */
export function measureScaling(): void {
  const printRow = printTableHeader('Files', 'First index: wall s / CPU s / MiB', 'Warm suggest', 'Index size');
  for (const fileCount of FILE_COUNTS) {
    const home = join(TEMP_DIRECTORY, `suggest-home-${fileCount}`);
    const program = {
      command: buildWaybillCommand('suggest', 'total of value_1234'),
      cwd: ensureGeneratedRepository(fileCount),
      env: { WAYBILL_HOME: home },
    };
    const [cold = []] = measureInterleaved([program], 1);
    const [warm = []] = measureInterleaved([program], 5);
    printRow(String(fileCount), formatSamples(cold), formatSamples(warm), formatBytes(measureIndexSize(home)));
  }
}

async function measureWorkbench(cwd: string, env: { WAYBILL_HOME: string }): Promise<void> {
  const server = await startServer(cwd, env);
  const searchWithRipgrep = async (): Promise<void> => {
    const { error } = spawnSync('rg', ['-l', 'invalidated', '.'], { cwd, stdio: ['ignore', 'pipe', 'ignore'] });
    if (error) throw new Error('This benchmark needs ripgrep on PATH as "rg".', { cause: error });
  };
  const operations: [string, () => Promise<unknown>][] = [
    ['Workbench query, short', () => server.request('/search/suggest', { query: SHORT_QUERY })],
    ['Workbench query, issue report', () => server.request('/search/suggest', { query: LONG_QUERY })],
    ['rg -l', searchWithRipgrep],
  ];
  const times = operations.map((): number[] => []);
  try {
    for (let round = 0; round < WARM_ROUNDS; round++) {
      for (const [index, [, operation]] of operations.entries()) times[index]!.push(await measureDuration(operation));
    }
  } finally {
    await server.stop();
  }
  const printRow = printTableHeader('Operation', 'Median ms');
  for (const [index, [name]] of operations.entries()) printRow(name, computeMedian(times[index]!).toFixed(1));
}

function measureIndexSize(home: string): number {
  return globSync('cache/search/*/*.db*', { cwd: home }).reduce(
    (sum, path) => sum + statSync(join(home, path)).size,
    0,
  );
}
