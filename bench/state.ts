// Measures how the time and memory of the evidence report and a backup scale with the store size.
import { mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { previewDraft } from '../src/app/context/preview.ts';
import { createThread } from '../src/app/threads/threads.ts';
import { formatBytes } from '../src/contracts/text/format.ts';
import type { Admission } from '../src/contracts/admission.ts';
import {
  measureInterleaved,
  type Program,
  computeMedianRatio,
  TEMP_DIRECTORY,
  formatSamples,
  printTableHeader,
  buildWaybillCommand,
} from './measure.ts';

const MESSAGE_COUNTS = [10_000, 100_000];
const MESSAGES_PER_THREAD = 100;
const MESSAGES_PER_RUN = 4;
const TEXT = 'A line of an ordinary message. '.repeat(16);

export async function runSuite(): Promise<void> {
  const cwd = join(TEMP_DIRECTORY, 'state-project');
  const output = join(TEMP_DIRECTORY, 'state-output');
  mkdirSync(cwd);
  const homes = await Promise.all(MESSAGE_COUNTS.map((messages) => createPopulatedHome(cwd, messages)));
  console.log(`Stores of ${homes.map((home) => formatBytes(statSync(join(home, 'state.db')).size)).join(' and ')}.\n`);

  const printRow = printTableHeader(
    'Command',
    ...MESSAGE_COUNTS.map((size) => `${size} messages: s / CPU s / MiB`),
    'Time ratio',
    'Memory ratio',
  );
  for (const args of [
    ['evidence', 'report', '--output', output],
    ['state', 'backup', output],
  ]) {
    const programs = homes.map((home): Program => ({
      command: buildWaybillCommand(...args),
      cwd,
      env: { WAYBILL_HOME: home },
      before: () => rmSync(output, { force: true }),
    }));
    const [small = [], large = []] = measureInterleaved(programs, 5);
    printRow(
      args.slice(0, 2).join(' '),
      formatSamples(small),
      formatSamples(large),
      computeMedianRatio(large, small).toFixed(1),
      computeMedianRatio(large, small, 'peakMiB').toFixed(1),
    );
  }
}

async function createPopulatedHome(directory: string, messageCount: number): Promise<string> {
  const home = join(TEMP_DIRECTORY, `state-${messageCount}`);
  const app = openApp({ env: { WAYBILL_HOME: home } });
  const { store } = app;
  const location = resolveProjectLocation(app, directory);
  const { waybill: composed } = await previewDraft(app, location, { prompt: '' });
  const admission: Admission = {
    blocks: [],
    omissions: '',
    amnesia: false,
    retries: null,
    draft: { folder: '', attachments: [], skills: [], settings: {} },
  };
  const usage = {
    input_tokens: 9000,
    cache_read_tokens: 8000,
    cache_write_tokens: 500,
    output_tokens: 400,
    cost_usd: 0.01,
    requests: 2,
  };

  store.db.transaction(() => {
    let thread = '';
    for (let count = 0; count < messageCount; count += MESSAGES_PER_RUN) {
      if (count % MESSAGES_PER_THREAD === 0) thread = createThread(app, location).id;
      const runConfig = {
        agent: null,
        runner: 'builtin',
        model: 'anthropic/claude-sonnet-5-5',
        mode: 'ask',
        approvals: 'wait',
      } as const;
      const { id } = store.runs.enqueue(
        { ...runConfig, thread, kind: 'prompt', prompt: TEXT, limits: {}, source: { type: 'user' }, created_at: count },
        admission,
        composed,
        null,
      );
      for (let index = 0; index < MESSAGES_PER_RUN; index++)
        store.messages.append(thread, id, { role: 'user', text: TEXT });
      store.runs.update(id, () => ({ status: 'completed', usage, started_at: count + 1, ended_at: count + 900 }));
    }
  });
  store.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  await app.close();
  return home;
}
