import { measureDuration, type Times } from '../measure.ts';
import type { BenchmarkFixture } from '../fixtures.ts';
import { startServer } from '../web/harness.ts';

const ROUNDS = 9;

/** Times each API call, from sending the request to the end of its response. */
export async function timeApi({ cwd, env, thread }: Required<BenchmarkFixture>): Promise<Times> {
  const server = await startServer(cwd, env);
  const calls: Record<string, [path: string, body?: object]> = {
    'List threads': ['/threads'],
    'Search threads, with no match': ['/threads?search=absent'],
    "A thread's timeline": [`/threads/${thread}/timeline`],
    "A run's waybill": [`/runs/1?thread=${thread}`],
    Inbox: ['/inbox'],
    'Read a thread, as the relay does': [`/relay/${thread}`],
    'Preview the next run': ['/context', { thread }],
    'List all files': ['/files'],
    'Weigh a folder of 100 files': ['/files/weights', { paths: ['part-1/'] }],
    'Effective Instructions': ['/project/effective-instructions'],
  };
  const times: Times = {};
  for (const [name, [path, body]] of Object.entries(calls)) {
    times[name] = [];
    for (let round = 0; round < ROUNDS; round++)
      times[name].push(await measureDuration(() => server.request(path, body)));
  }
  await server.stop();
  return times;
}
