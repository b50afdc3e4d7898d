// Times the chat and the HTTP API, in a typical project and in one with 50,000 files, 10,000 threads and 1,000 runs in
// a thread.
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { createThread } from '../src/app/threads/threads.ts';
import { timeApi } from './front-ends/api.ts';
import { timeChat } from './front-ends/chat.ts';
import { computeMedian, printTableHeader, type Times } from './measure.ts';
import { ensureGeneratedRepository, type BenchmarkFixture, createThreadFixture, withModelServer } from './fixtures.ts';

const SIZES = [
  { files: 500, threads: 100, runs: 10 },
  { files: 50_000, threads: 10_000, runs: 1000 },
];
const PINS = Array.from({ length: 30 }, (_, index) => `part-0/file-${index}.ts`);

export function runSuite([only]: string[]): Promise<void> {
  return withModelServer(async (address) => {
    const settings: Required<BenchmarkFixture>[] = [];
    for (const size of SIZES) settings.push(await createProject(size, address));
    for (const [frontEnd, timeFrontEnd] of Object.entries({ api: timeApi, chat: timeChat })) {
      if (only && only !== frontEnd) continue;
      const columns: Times[] = [];
      for (const setting of settings) columns.push(await timeFrontEnd(setting));
      const printRow = printTableHeader(frontEnd, 'Usual, ms', 'Large, ms');
      for (const step of Object.keys(columns[0]!))
        printRow(step, ...columns.map((times) => computeMedian(times[step]!).toFixed(0)));
      console.log();
    }
  });
}

async function createProject(
  { files, threads, runs }: (typeof SIZES)[number],
  address: string,
): Promise<Required<BenchmarkFixture>> {
  const setting = await createThreadFixture(`front-ends-${files}`, {
    cwd: ensureGeneratedRepository(files),
    pins: PINS,
    runs,
    address,
  });
  const app = openApp({ env: setting.env });
  const location = resolveProjectLocation(app, setting.cwd);
  app.store.db.transaction(() => {
    for (let count = 1; count < threads; count++) createThread(app, location, { title: `Thread ${count}` });
  });
  await app.close();
  return setting;
}
