// Benchmarks the workbench in a real browser against the built server. `npm run bench -- web PART` runs one part.
import { spawnSync } from 'node:child_process';
import { formatBytes } from '../src/contracts/text/format.ts';
import { launchBrowser } from '../test/web/browser.ts';
import { ensureCorpus } from './corpora.ts';
import { computeMedian, printTableHeader } from './measure.ts';
import { createHomeEnv } from './fixtures.ts';
import { benchmarkScrolling } from './web/scrolling.ts';
import { type WebBenchmarkContext, createMinimalEnv, UNUSED_MODEL_URL, openPage, startServer } from './web/harness.ts';
import { benchmarkStreaming } from './web/streaming.ts';
import { benchmarkTableUpdates } from './web/table.ts';

const START_COUNT = 15;

const PARTS: Record<string, (bench: WebBenchmarkContext) => Promise<void>> = {
  start: benchmarkStartup,
  table: benchmarkTableUpdates,
  scrolling: benchmarkScrolling,
  streaming: benchmarkStreaming,
};

export async function runSuite([selectedPart]: string[]): Promise<void> {
  await using browser = await launchBrowser();
  const printRow = printTableHeader('What', 'Measured', 'Target');
  for (const [name, part] of Object.entries(PARTS))
    if (!selectedPart || selectedPart === name) await part({ browser, printRow });
}

async function benchmarkStartup({ browser, printRow }: WebBenchmarkContext): Promise<void> {
  const [cwd, env] = [ensureCorpus('small'), createHomeEnv('web-start', UNUSED_MODEL_URL)];
  const [nodeStartTimes, serverReadyTimes]: [number[], number[]] = [[], []];
  for (let round = 0; round < START_COUNT; round++) {
    const startTime = performance.now();
    spawnSync(process.execPath, ['-e', '0'], { env: createMinimalEnv({}) });
    nodeStartTimes.push(performance.now() - startTime);
    const server = await startServer(cwd, env);
    serverReadyTimes.push(server.readyMs);
    await server.stop();
  }
  const startupRatio = computeMedian(serverReadyTimes.map((ms, round) => ms / nodeStartTimes[round]!));
  printRow(
    'Server ready, to its first answer',
    `${computeMedian(serverReadyTimes).toFixed(0)} ms, ${startupRatio.toFixed(1)} times \`node -e 0\``,
    '10 times',
  );

  const server = await startServer(cwd, env);
  const page = await openPage(browser, server, '/web/work');
  await page.getByRole('region', { name: 'Before sending' }).waitFor();
  const bytes = await page.evaluate<number>(
    `performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('.js')).reduce((sum, entry) => sum + entry.encodedBodySize, 0)`,
  );
  printRow('Compressed script before Work is usable', formatBytes(bytes), '250 KB');
  await page.close();
  await server.stop();
}
