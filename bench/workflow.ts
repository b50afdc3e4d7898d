// Measures workflow overhead: a chain of steps compared with the same runs submitted sequentially, in this process.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { submitPrompt } from '../src/app/admission/submit.ts';
import type { App } from '../src/app/app.ts';
import { openApp } from '../src/app/open-app.ts';
import { runAutomation, startWorkflow } from '../src/app/automation/runs.ts';
import { resolveProjectLocation, type ProjectLocation } from '../src/app/project/location.ts';
import { LIMITS } from '../src/contracts/limits.ts';
import { waitForRun } from '../src/runs/follow.ts';
import { startFakeModel } from '../test/support/model/server.ts';
import { computeMedian, TEMP_DIRECTORY, printTableHeader } from './measure.ts';

const ROUNDS = 3;
const STEP_COUNT = LIMITS.workflowSteps;
/** In a mode that can edit, the workflow creates a worktree and every run takes a snapshot. */
const MODES = ['read', 'ask'] as const;

export async function runSuite(): Promise<void> {
  const model = await startFakeModel();
  const home = join(TEMP_DIRECTORY, 'workflow-home');
  mkdirSync(home);
  const route = { protocol: 'anthropic', base_url: model.baseUrl('anthropic'), api_key_env: 'KEY' };
  writeFileSync(join(home, 'config.toml'), stringify({ default_model: 'fake/model', routes: { fake: route } }));
  const app = openApp({ env: { PATH: process.env.PATH, WAYBILL_HOME: home, KEY: 'dummy' } });
  const location = resolveProjectLocation(app, createProject());

  const printRow = printTableHeader(
    `${STEP_COUNT} steps`,
    'Runs: ms / CPU ms',
    'Workflow: ms / CPU ms',
    'Added to a step: ms / CPU ms',
  );
  for (const mode of MODES) {
    const [runs, workflows]: [number[][], number[][]] = [[], []];
    // The first round loads the code, and is not counted.
    for (let round = 0; round <= ROUNDS; round++) {
      const pair = [
        await measureWallAndCpuTime(() => submitSequentialRuns(app, location, mode)),
        await measureWallAndCpuTime(() => runWorkflow(app, location, mode)),
      ];
      if (round > 0) [runs, workflows].forEach((samples, index) => samples.push(pair[index]!));
    }
    const overheadPerStep = workflows.map((sample, round) =>
      sample.map((ms, field) => (ms - runs[round]![field]!) / STEP_COUNT),
    );
    printRow(`Mode ${mode}`, formatMedians(runs, 0), formatMedians(workflows, 0), formatMedians(overheadPerStep, 1));
  }
  await app.close();
  await model.close();
}

function createProject(): string {
  const root = join(TEMP_DIRECTORY, 'workflow-project');
  mkdirSync(join(root, '.waybill', 'workflows'), { recursive: true });
  for (const mode of MODES) {
    const steps = Array.from({ length: STEP_COUNT }, (_, index) => ({
      id: `s${index}`,
      type: 'agent',
      mode,
      ...(index === 0
        ? { prompt: 'Begin.' }
        : { needs: [`s${index - 1}`], prompt: `Go on from {{steps.s${index - 1}}}.` }),
    }));
    writeFileSync(join(root, '.waybill', 'workflows', `${mode}.toml`), stringify({ steps }));
  }
  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@localhost', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '-A'], [...identity, 'commit', '-m', 'Start']])
    execFileSync('git', args, { cwd: root, stdio: 'ignore' });
  return root;
}

/** Submits the runs without hand-offs, so composing a hand-off counts as workflow overhead. */
async function submitSequentialRuns(app: App, location: ProjectLocation, mode: (typeof MODES)[number]): Promise<void> {
  for (let count = 0; count < STEP_COUNT; count++) {
    const { id } = await submitPrompt(app, location, { prompt: 'Go on.', settings: { mode } });
    const { error } = await waitForRun(app, id);
    if (error) throw new Error(error.message);
  }
}

async function runWorkflow(app: App, location: ProjectLocation, name: string): Promise<void> {
  const started = await startWorkflow(app, location, name);
  await runAutomation(app, started);
  const { status, error } = app.store.automations.get(started.id)!;
  if (status !== 'completed') throw new Error(error?.message);
}

/** Returns the wall time and this process's CPU time for `callback`, in milliseconds. */
async function measureWallAndCpuTime(callback: () => Promise<void>): Promise<number[]> {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  await callback();
  const { user, system } = process.cpuUsage(cpu);
  return [performance.now() - start, (user + system) / 1000];
}

function formatMedians(samples: number[][], digits: number): string {
  return [0, 1].map((field) => computeMedian(samples.map((sample) => sample[field]!)).toFixed(digits)).join(' / ');
}
