// Compares `waybill pack` with repomix. Both read every file, count tokens, scan for secrets and write one file.
// Arguments: corpus names or the paths of other repositories, `--view full|skeleton` and `--rounds N`.
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { installNpmPeer } from '../test/peers/install.ts';
import { CORPORA, ensureCorpus, type CorpusName } from './corpora.ts';
import {
  measureInterleaved,
  measureProgram,
  computeMedianRatio,
  TEMP_DIRECTORY,
  formatSamples,
  printTableHeader,
  buildWaybillCommand,
  type Program,
} from './measure.ts';

const REPOMIX = 'repomix@1.19.0';
const ROUNDS = { small: 7, other: 3 };

interface Packer {
  cold: Program;
  warm: Program;
  output: string;
}

export function runSuite(args: string[]): void {
  const options = { view: { type: 'string' }, rounds: { type: 'string' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  // Fetch all corpora first, and run each program once so that one-time setup, such as creating its store, is not
  // measured.
  const directories = new Map(
    (positionals.length > 0 ? positionals : CORPORA).map((name) => [name, resolveCorpusDirectory(name)]),
  );
  for (const packer of [createRepomixPacker, createWaybillPacker])
    measureProgram(packer(ensureCorpus('small'), 'skeleton').cold);

  console.log(`Against ${REPOMIX}. Times are wall s / CPU s / peak MiB. Cold: that tool's cache was deleted.\n`);
  const printRow = printTableHeader(
    'Corpus',
    'View',
    'Cache',
    'repomix',
    'Waybill',
    'Speed-up',
    'CPU ratio',
    'Memory share',
    'Output MB',
  );
  for (const [name, directory] of directories) {
    for (const view of values.view ? [values.view] : ['full', 'skeleton']) {
      const [repomixPacker, waybillPacker] = [
        createRepomixPacker(directory, view),
        createWaybillPacker(directory, view),
      ];
      const samples = measureInterleaved(
        [repomixPacker.cold, waybillPacker.cold, repomixPacker.warm, waybillPacker.warm],
        Number(values.rounds ?? ROUNDS[name === 'small' ? name : 'other']),
      );
      const sizes = [repomixPacker, waybillPacker]
        .map(({ output }) => (statSync(output).size / 1e6).toFixed(2))
        .join(' / ');
      for (const [index, cache] of ['cold', 'warm'].entries()) {
        const [repomixSamples, waybillSamples] = [samples[index * 2]!, samples[index * 2 + 1]!];
        const ratios = [
          computeMedianRatio(repomixSamples, waybillSamples).toFixed(1),
          computeMedianRatio(repomixSamples, waybillSamples, 'cpuSeconds').toFixed(1),
        ];
        printRow(
          name,
          view,
          cache,
          formatSamples(repomixSamples),
          formatSamples(waybillSamples),
          ...ratios,
          computeMedianRatio(waybillSamples, repomixSamples, 'peakMiB').toFixed(2),
          sizes,
        );
      }
    }
  }
}

function resolveCorpusDirectory(name: string): string {
  if (CORPORA.includes(name as CorpusName)) return ensureCorpus(name as CorpusName);
  const directory = resolve(process.env.INIT_CWD ?? '.', name);
  if (existsSync(directory)) return directory;
  throw new Error(`There is no directory or corpus "${name}". The corpora are: ${CORPORA.join(', ')}.`);
}

function createWaybillPacker(cwd: string, view: string): Packer {
  const [home, output] = [join(TEMP_DIRECTORY, 'pack'), join(TEMP_DIRECTORY, 'waybill.txt')];
  const command = buildWaybillCommand('pack', '.', '--view', view, '-o', output);
  return createPacker({ command, cwd, env: { WAYBILL_HOME: home } }, join(home, 'cache'), output);
}

function createRepomixPacker(cwd: string, view: string): Packer {
  const directory = join(installNpmPeer(REPOMIX), 'repomix');
  const { bin } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8')) as { bin: string };
  const [cache, output] = [join(TEMP_DIRECTORY, 'repomix-tokens.json'), join(TEMP_DIRECTORY, 'repomix.txt')];
  // With `--no-default-patterns`, repomix packs the same files as Waybill, but `.git` must be ignored explicitly.
  const flags = ['--no-default-patterns', '-i', '.git/**', ...(view === 'full' ? [] : ['--compress']), '-o', output];
  return createPacker(
    { command: [process.execPath, join(directory, bin), ...flags], cwd, env: { REPOMIX_TOKEN_CACHE_PATH: cache } },
    cache,
    output,
  );
}

function createPacker(warm: Program, cache: string, output: string): Packer {
  return { warm, cold: { ...warm, before: () => rmSync(cache, { recursive: true, force: true }) }, output };
}
