// Measures whether relay read latency depends on the store size, and the latency of `waybill mcp` for a client.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { listThreads, readThread } from '../src/app/relay/read.ts';
import { createThread } from '../src/app/threads/threads.ts';
import { ensureCorpus } from './corpora.ts';
import {
  measureInterleaved,
  computeMedian,
  computeMedianRatio,
  TEMP_DIRECTORY,
  printTableHeader,
  measureDuration,
  buildWaybillCommand,
} from './measure.ts';

const CALL_COUNT = 201;
const START_COUNT = 11;
const TEXT = 'The parser drops a trailing comment, so the round trip test fails. '.repeat(6);

export async function runSuite(): Promise<void> {
  await benchmarkReads();
  console.log();
  await benchmarkMcpServer();
}

async function benchmarkReads(): Promise<void> {
  const stores = [createPopulatedStore('small', 100, 100), createPopulatedStore('large', 10_000, 100_000)];
  const printRow = printTableHeader('Read', 'Of 100, ms', 'Of many, ms', 'Ratio', 'Target');
  const cases: [string, (store: PopulatedStore) => Promise<unknown>, (store: PopulatedStore) => string[]][] = [
    ['50 of 10,000 threads', ({ app, location }) => listThreads(app, location), () => ['list']],
    ['50 of 100,000 messages', ({ app, location, id }) => readThread(app, location, id), ({ id }) => ['read', id]],
  ];
  for (const [name, call, args] of cases) {
    const times = stores.map((): number[] => []);
    for (let round = 0; round < CALL_COUNT; round++)
      for (const [index, store] of stores.entries()) times[index]!.push(await measureDuration(() => call(store)));
    const [small, large] = times.map(computeMedian) as [number, number];
    printRow(
      `${name}, in a running Waybill`,
      small.toFixed(2),
      large.toFixed(2),
      (large / small).toFixed(2),
      'under 2',
    );

    const samples = measureInterleaved(
      stores.map((store) => ({
        command: buildWaybillCommand('thread', ...args(store), '--json'),
        cwd: store.root,
        env: store.env,
      })),
      START_COUNT,
    );
    const wallTimes = samples.map((storeSamples) =>
      (computeMedian(storeSamples.map(({ seconds }) => seconds)) * 1000).toFixed(0),
    );
    printRow(`${name}, as a command`, ...wallTimes, computeMedianRatio(samples[1]!, samples[0]!).toFixed(2), 'under 2');
  }
  for (const { app } of stores) await app.close();
}

type PopulatedStore = ReturnType<typeof createPopulatedStore>;

function createPopulatedStore(name: string, threadCount: number, messageCount: number) {
  const root = join(TEMP_DIRECTORY, `relay-${name}`);
  mkdirSync(root);
  const env = { WAYBILL_HOME: `${root}-home` };
  const app = openApp({ env });
  const location = resolveProjectLocation(app, root);
  const { id } = createThread(app, location, { title: 'The long one' });
  app.store.db.transaction(() => {
    for (let n = 1; n < threadCount; n++) createThread(app, location, { title: `Thread ${n}` });
    for (let n = 0; n < messageCount; n++) app.store.messages.append(id, null, { role: 'user', text: TEXT });
  });
  return { app, location, root, env, id };
}

async function benchmarkMcpServer(): Promise<void> {
  const [command, ...args] = buildWaybillCommand('-C', ensureCorpus('small'), 'mcp');
  const env = { HOME: TEMP_DIRECTORY, WAYBILL_HOME: join(TEMP_DIRECTORY, 'mcp-home') };
  const steps = { 'Start, to the list of tools': [], 'First pack of 30 files, warm cache': [], 'A later pack': [] };
  const [startupTimes, firstPackTimes, laterPackTimes] = Object.values<number[]>(steps);
  for (let round = 0; round < START_COUNT; round++) {
    const client = new Client({ name: 'bench', version: '1' });
    const transport = new StdioClientTransport({ command: command!, args, env });
    const callPackTool = async (): Promise<void> => {
      const result = await client.callTool({ name: 'pack', arguments: { selectors: ['.'] } });
      if (result.isError) throw new Error(JSON.stringify(result.content));
    };
    startupTimes!.push(await measureDuration(() => client.connect(transport).then(() => client.listTools())));
    firstPackTimes!.push(await measureDuration(callPackTool));
    laterPackTimes!.push(await measureDuration(callPackTool));
    await client.close();
  }
  const printRow = printTableHeader('waybill mcp', 'ms');
  for (const [name, times] of Object.entries(steps)) printRow(name, computeMedian(times).toFixed(0));
}
