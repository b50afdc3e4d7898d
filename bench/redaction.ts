// The share of `pack` and of a run's start that redaction takes. Arguments: corpus names or the paths of repositories.
// Redaction cannot be turned off, so redaction-steps.ts repeats its steps in a process of their own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startFakeModel } from '../test/support/model/server.ts';
import { CORPORA, type CorpusName, ensureCorpus } from './corpora.ts';
import { buildWaybillCommand, computeMedian, measureProgram, printTableHeader, TEMP_DIRECTORY } from './measure.ts';

const ROUNDS = 5;
const HOME = join(TEMP_DIRECTORY, 'redaction');
const ENV = {
  WAYBILL_HOME: HOME,
  ...Object.fromEntries(
    Array.from({ length: 20 }, (_, index) => [`SERVICE_${index}_TOKEN`, crypto.randomUUID().slice(0, 12 + index)]),
  ),
};

export async function runSuite(args: string[]): Promise<void> {
  let onRequest = (): void => {};
  const model = await startFakeModel({ intercept: () => void onRequest() });
  mkdirSync(HOME);
  const route = `protocol = "anthropic"\nbase_url = "${model.baseUrl('anthropic')}"\napi_key_env = "SERVICE_0_TOKEN"`;
  writeFileSync(join(HOME, 'config.toml'), `default_model = "fake/model"\n[routes.fake]\n${route}\n`);

  async function measureRunStart(cwd: string): Promise<number> {
    const [program, ...programArgs] = buildWaybillCommand('run', 'Hello.');
    const start = performance.now();
    let duration = NaN;
    onRequest = () => (duration = performance.now() - start);
    await once(spawn(program!, programArgs, { cwd, env: { PATH: process.env.PATH, ...ENV }, stdio: 'ignore' }), 'exit');
    return duration;
  }

  console.log('With 20 known values. Each cell is redaction ms / total ms. A pack is measured in CPU time.\n');
  const printRow = printTableHeader('Corpus', 'Cold pack', 'Warm pack', 'Run, until its first request');
  for (const name of args.length > 0 ? args : CORPORA) {
    const cwd = CORPORA.includes(name as CorpusName) ? ensureCorpus(name as CorpusName) : resolve(name);
    const rounds: [redaction: number, total: number][][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const measurePack = (): number =>
        1000 * measureProgram({ command: buildWaybillCommand('pack', '.'), cwd, env: ENV }).cpuSeconds;
      const stepsScript = join(import.meta.dirname, 'redaction-steps.ts');
      const { setup, reload, knownValues, formats } = JSON.parse(
        execFileSync(process.execPath, [stepsScript, cwd], { env: { PATH: process.env.PATH, ...ENV } }).toString(),
      );
      rmSync(join(HOME, 'cache'), { recursive: true, force: true });
      rounds.push([
        [setup + knownValues + formats, measurePack()],
        [setup, measurePack()],
        [setup + reload, await measureRunStart(cwd)],
      ]);
    }
    const cells = rounds[0]!.map((_, column) => {
      const [redaction, total] = [0, 1].map((part) => computeMedian(rounds.map((round) => round[column]![part]!)));
      return `${redaction!.toFixed(1)} / ${total!.toFixed(0)} (${((100 * redaction!) / total!).toFixed(1)}%)`;
    });
    printRow(name, ...cells);
  }
  await model.close();
}
