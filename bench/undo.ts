// Measures undo and redo of a command that rewrote many files, and what a snapshot adds to each command.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { submitPrompt } from '../src/app/admission/submit.ts';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { waitForRun } from '../src/runs/follow.ts';
import { createCaptureContext } from '../src/workspace/snapshot/capture.ts';
import { compareWithSnapshot } from '../src/workspace/snapshot/compare.ts';
import { takeSnapshot } from '../src/workspace/snapshot/snapshot.ts';
import { startFakeModel } from '../test/support/model/server.ts';
import { createHomeEnv, ensureGeneratedRepository } from './fixtures.ts';
import {
  buildWaybillCommand,
  computeMedian,
  formatSamples,
  measureDuration,
  measureInterleaved,
  printTableHeader,
  TEMP_DIRECTORY,
} from './measure.ts';

const FILE_COUNTS = [1000, 15_000];
const ROUNDS = 3;
const REWRITE_COMMAND = `find part-* -type f -exec sh -c 'for f; do echo changed >> "$f"; done' sh {} +`;

export async function runSuite(): Promise<void> {
  const model = await startFakeModel();
  const env = createHomeEnv('undo', model.baseUrl('openai-chat'));
  const printRow = printTableHeader(
    'Files',
    'Undo: s / CPU s / MiB',
    'Redo: s / CPU s / MiB',
    'Added to a command: ms',
  );
  for (const fileCount of FILE_COUNTS) {
    // Other suites use the generated repository, so a clone is modified.
    const cwd = join(TEMP_DIRECTORY, `undo-${fileCount}`);
    execFileSync('git', ['clone', '-q', ensureGeneratedRepository(fileCount), cwd]);
    const commandOverheadMs = await measureSnapshotOverhead(cwd);
    const app = openApp({ env: { ...process.env, ...env } });
    model.reply({ calls: [{ name: 'shell', input: { command: REWRITE_COMMAND } }] });
    const { id } = await submitPrompt(app, resolveProjectLocation(app, cwd), {
      prompt: 'Go.',
      settings: { mode: 'auto' },
    });
    const { thread, evidence } = await waitForRun(app, id);
    await app.close();
    if (evidence.changed_files.length !== fileCount)
      throw new Error(`The run recorded ${evidence.changed_files.length} changed files; expected ${fileCount}.`);

    const commands = [
      buildWaybillCommand('thread', 'undo', thread, '--all'),
      buildWaybillCommand('thread', 'redo', thread),
    ];
    const samples = measureInterleaved(
      commands.map((command) => ({ command, cwd, env })),
      ROUNDS,
    );
    printRow(String(fileCount), ...samples.map(formatSamples), commandOverheadMs.toFixed(0));
  }
  await model.close();
}

async function measureSnapshotOverhead(root: string): Promise<number> {
  const context = createCaptureContext();
  const durations: number[] = [];
  for (let round = 0; round < ROUNDS; round++)
    durations.push(await measureDuration(async () => compareWithSnapshot(await takeSnapshot(root, context), context)));
  return computeMedian(durations);
}
