// Measures the startup time of short commands relative to `node -e 0`.
import { join } from 'node:path';
import { ensureCorpus } from './corpora.ts';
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

const ROUNDS = 21;

export function runSuite(): void {
  // A preview sends no request, but with an API key set it includes model selection.
  const env = {
    WAYBILL_HOME: join(TEMP_DIRECTORY, 'startup'),
    ANTHROPIC_API_KEY: 'unused',
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:9',
  };
  const createCorpusProgram = (...args: string[]): Program => ({
    command: buildWaybillCommand(...args),
    cwd: ensureCorpus('small'),
    env,
  });
  measureProgram(createCorpusProgram('pin', '.'));
  measureProgram(createCorpusProgram('context'));

  const cases: [name: string, target: string, Program][] = [
    ['node -e 0', '', { command: [process.execPath, '-e', '0'] }],
    ['waybill --version', '1.5', createCorpusProgram('--version')],
    ['waybill context, 30 pinned files, warm', '4, under 100 MB', createCorpusProgram('context')],
  ];
  const samples = measureInterleaved(
    cases.map(([, , program]) => program),
    ROUNDS,
  );
  const printRow = printTableHeader('Command', 'Wall s / CPU s / MiB', 'Times bare Node', 'Target');
  cases.forEach(([name, target], index) => {
    printRow(name, formatSamples(samples[index]!), computeMedianRatio(samples[index]!, samples[0]!).toFixed(2), target);
  });
}
