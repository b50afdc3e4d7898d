// Measures commands at a typical size and at ten times that size, for files per repository and runs per thread.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { formatBytes } from '../src/contracts/text/format.ts';
import { ensureCorpus } from './corpora.ts';
import {
  measureInterleaved,
  measureProgram,
  type Program,
  computeMedianRatio,
  TEMP_DIRECTORY,
  formatSamples,
  printTableHeader,
  buildWaybillCommand,
} from './measure.ts';
import {
  createHomeEnv,
  ensureGeneratedRepository,
  type BenchmarkFixture,
  createThreadFixture,
  withModelServer,
} from './fixtures.ts';

const FILE_COUNTS = [5000, 50_000];
const RUN_COUNTS = [100, 1000];
const ROUNDS = 3;

export function runSuite([selectedPart]: string[]): Promise<void> {
  return withModelServer(async (baseUrl) => {
    if (selectedPart !== 'runs') benchmarkFileScaling(baseUrl);
    if (selectedPart !== 'files') await benchmarkRunScaling(baseUrl);
  });
}

function benchmarkFileScaling(baseUrl: string): void {
  const fixtures = FILE_COUNTS.map((count): BenchmarkFixture => ({
    cwd: ensureGeneratedRepository(count),
    env: createHomeEnv(`files-${count}`, baseUrl),
  }));
  compareCommands(
    FILE_COUNTS.map((count) => `${count} files`),
    fixtures,
    {
      'context, one file pinned': () => ['context', '--pin', 'part-0/file-0.ts'],
      'context, all pinned, over budget': () => ['context', '--pin', '.'],
      'pack, all': () => ['pack', '.', '-o', join(TEMP_DIRECTORY, 'pack.txt')],
      'pack, all as skeletons': () => ['pack', '.', '--view', 'skeleton', '-o', join(TEMP_DIRECTORY, 'pack.txt')],
      instructions: () => ['instructions'],
      'run, one file pinned': () => ['run', 'hello', '--pin', 'part-0/file-0.ts'],
      'run, with a search of all': () => ['run', 'search'],
    },
  );
}

async function benchmarkRunScaling(baseUrl: string): Promise<void> {
  const fixtures: BenchmarkFixture[] = [];
  for (const runs of RUN_COUNTS)
    fixtures.push(
      await createThreadFixture(`runs-${runs}`, { cwd: ensureCorpus('small'), pins: ['.'], runs, address: baseUrl }),
    );
  const sizes = fixtures.map(({ env }) => formatBytes(statSync(join(env.WAYBILL_HOME, 'state.db')).size));
  console.log(`\nWith 30 files pinned and never changed, the stores take ${sizes.join(' and ')}.\n`);
  compareCommands(
    RUN_COUNTS.map((count) => `${count} runs`),
    fixtures,
    {
      run: (thread) => ['run', 'more', '--thread', thread],
      context: (thread) => ['context', '--thread', thread],
      'thread read': (thread) => ['thread', 'read', thread],
      'thread runs': (thread) => ['thread', 'runs', thread],
      'thread fork': (thread) => ['thread', 'fork', thread],
      'thread export': (thread) => ['thread', 'export', thread],
    },
  );
}

function compareCommands(
  sizes: string[],
  fixtures: BenchmarkFixture[],
  commands: Record<string, (thread: string) => string[]>,
): void {
  const printRow = printTableHeader('Warm command', ...sizes.map((size) => `${size}: s / CPU s / MiB`), 'Time ratio');
  for (const [name, args] of Object.entries(commands)) {
    const programs = fixtures.map(({ thread = '', ...spawnOptions }): Program => ({
      ...spawnOptions,
      command: buildWaybillCommand(...args(thread)),
    }));
    for (const program of programs) measureProgram(program);
    const [typical = [], large = []] = measureInterleaved(programs, ROUNDS);
    printRow(name, formatSamples(typical), formatSamples(large), computeMedianRatio(large, typical).toFixed(1));
  }
}
