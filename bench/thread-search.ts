// Measures whether the latency of a thread search depends on the number of stored messages.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { listProjectThreads } from '../src/app/threads/thread-records.ts';
import { createThread } from '../src/app/threads/threads.ts';
import {
  buildWaybillCommand,
  computeMedian,
  computeMedianRatio,
  measureDuration,
  measureInterleaved,
  printTableHeader,
  TEMP_DIRECTORY,
} from './measure.ts';

const MESSAGES_PER_THREAD = 20;
const PAGE_SIZE = 50;
const QUERIES = {
  'A word in one message': 'zeppelin',
  'A word in every message': 'parser',
  'A prefix': 'par',
  'No match': 'absent',
};

export async function runSuite([rounds = '11']: string[]): Promise<void> {
  const stores = [1000, 100_000].map(createPopulatedStore);
  const printRow = printTableHeader(
    'Search',
    'In 1,000, ms',
    'In 100,000, ms',
    'Ratio',
    'Ratio of the command',
    'Target',
  );
  for (const [name, search] of Object.entries(QUERIES)) {
    const times = stores.map((): number[] => []);
    for (let round = 0; round < 101; round++)
      for (const [index, { app, location }] of stores.entries())
        times[index]!.push(
          await measureDuration(async () => listProjectThreads(app, location.project.id, { search, limit: PAGE_SIZE })),
        );
    const [small, large] = times.map(computeMedian) as [number, number];
    const command = buildWaybillCommand('thread', 'list', '--search', search);
    const [smallSamples, largeSamples] = measureInterleaved(
      stores.map(({ app, location }) => ({ command, cwd: location.directory, env: { WAYBILL_HOME: app.home.root } })),
      Number(rounds),
    );
    const commandRatio = computeMedianRatio(largeSamples!, smallSamples!);
    printRow(name, small.toFixed(2), large.toFixed(2), (large / small).toFixed(2), commandRatio.toFixed(2), 'under 2');
  }
  for (const { app } of stores) await app.close();
}

function createPopulatedStore(messageCount: number) {
  const directory = join(TEMP_DIRECTORY, `search-${messageCount}`);
  mkdirSync(directory);
  const app = openApp({ env: { WAYBILL_HOME: `${directory}-home` } });
  const location = resolveProjectLocation(app, directory);
  for (let first = 0; first < messageCount; first += MESSAGES_PER_THREAD)
    app.store.db.transaction(() => {
      const { id } = createThread(app, location);
      for (let index = first; index < first + MESSAGES_PER_THREAD; index++) {
        const words = Array.from(
          { length: 12 },
          (_, position) => `w${((index * 7919 + position * 104_729) % 50_021).toString(36)}`,
        );
        const text = `The parser drops a comment near ${words.join(' ')}${index === 7 ? ' zeppelin' : ''}.`;
        app.store.messages.append(id, null, { role: 'user', text });
      }
    });
  return { app, location };
}
