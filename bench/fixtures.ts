// Fixtures for the benchmark suites: a fake model, a home directory, a generated repository and a long thread.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { submitPrompt } from '../src/app/admission/submit.ts';
import { openApp } from '../src/app/open-app.ts';
import { resolveProjectLocation } from '../src/app/project/location.ts';
import { waitForRun } from '../src/runs/follow.ts';
import { TEMP_DIRECTORY } from './measure.ts';

export interface BenchmarkFixture {
  cwd: string;
  env: { WAYBILL_HOME: string };
  thread?: string;
}

export async function withModelServer(callback: (baseUrl: string) => Promise<void>): Promise<void> {
  const script = fileURLToPath(new URL('serve-model.ts', import.meta.url));
  const server = spawn(process.execPath, [...process.execArgv, script], { stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    await callback(String((await once(server.stdout, 'data'))[0]).trim());
  } finally {
    server.stdin.end();
  }
}

export function createHomeEnv(name: string, baseUrl: string): BenchmarkFixture['env'] {
  const home = join(TEMP_DIRECTORY, name);
  mkdirSync(home);
  writeFileSync(
    join(home, 'config.toml'),
    `default_model = "fake/m"\n[routes.fake]\nprotocol = "openai-chat"\nbase_url = "${baseUrl}"\n`,
  );
  return { WAYBILL_HOME: home };
}

/**
 * Returns a repository of `count` distinct generated files of about 500 bytes, 100 per directory. Creates it once for
 * each `count`.
 */
export function ensureGeneratedRepository(count: number): string {
  const root = join(TEMP_DIRECTORY, `repository-${count}`);
  if (existsSync(root)) return root;
  for (let index = 0; index < count; index++) {
    const directory = join(root, `part-${Math.floor(index / 100)}`);
    if (index % 100 === 0) mkdirSync(directory, { recursive: true });
    const body = Array.from({ length: 12 }, (_, line) => `  total += input * ${index + line} - ${line};\n`).join('');
    writeFileSync(
      join(directory, `file-${index}.ts`),
      `export function value_${index}(input: number): number {\n  let total = 0;\n${body}  return total;\n}\n`,
    );
  }
  const identity = ['-c', 'user.name=Benchmark', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0'];
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    [...identity, 'commit', '-qm', 'Files'],
  ])
    execFileSync('git', args, { cwd: root });
  return root;
}

/** Creates a home directory with one thread of `runs` runs. */
export async function createThreadFixture(
  name: string,
  { cwd, pins, runs, address: baseUrl }: { cwd: string; pins: string[]; runs: number; address: string },
): Promise<Required<BenchmarkFixture>> {
  const env = createHomeEnv(name, baseUrl);
  const app = openApp({ env });
  const location = resolveProjectLocation(app, cwd);
  let thread: string | undefined;
  for (let index = 0; index < runs; index++) {
    const started = await submitPrompt(app, location, {
      thread,
      prompt: `Question ${index}`,
      pins,
      settings: { mode: 'read' },
    });
    const { error } = await waitForRun(app, started.id);
    if (error) throw new Error(error.message);
    thread = started.thread;
  }
  app.store.db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  await app.close();
  return { cwd, env, thread: thread! };
}
