import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { submitPrompt } from '../../src/app/admission/submit.ts';
import { openApp } from '../../src/app/open-app.ts';
import { resolveProjectLocation } from '../../src/app/project/location.ts';
import { previewDraft } from '../../src/app/context/preview.ts';
import { getDistPath } from '../../src/util/installation.ts';
import type { PromptDraft } from '../../src/contracts/admission.ts';
import type { Run } from '../../src/contracts/records.ts';
import type { RouteProtocol } from '../../src/contracts/settings.ts';
import { getFinalReply, waitForRun } from '../../src/runs/follow.ts';
import { startFakeModel } from './model/server.ts';
import { createTestRepo, createTempDirectory } from './repo.ts';

export interface TestAppOptions {
  files?: Record<string, string | Uint8Array>;
  protocol?: RouteProtocol;
  /** The model's name on the route `fake`. */
  modelName?: string;
  /** Additional lines for `[routes.fake]`. */
  route?: string;
  /** Additional content for `config.toml`: top-level keys first, then tables. */
  config?: string;
  env?: Record<string, string>;
  server?: Parameters<typeof startFakeModel>[0];
  /** The clock of both the app and the fake provider. */
  now?: () => number;
  resident?: boolean;
}

export type TestApp = Awaited<ReturnType<typeof createTestApp>>;

/**
 * Creates a real repository, home directory and store, with a loopback model as the default. All are cleaned up when
 * the test ends.
 */
export async function createTestApp(options: TestAppOptions = {}) {
  const { protocol = 'anthropic', modelName = 'test-model', now, resident } = options;
  const repo = createTestRepo(options.files);
  const home = createTempDirectory();
  const model = await startFakeModel({ now, ...options.server });
  // The built-in Ollama route also points to the fake server, so no test can reach a developer's own Ollama.
  const env = {
    ...process.env,
    WAYBILL_HOME: home,
    FAKE_KEY: 'dummy-key-0001',
    OLLAMA_HOST: model.baseUrl('ollama'),
    ...options.env,
  };
  const route = `protocol = "${protocol}"\nbase_url = "${model.baseUrl(protocol)}"\napi_key_env = "FAKE_KEY"\n${options.route ?? ''}`;
  writeFileSync(
    join(home, 'config.toml'),
    `default_model = "fake/${modelName}"\n${options.config ?? ''}\n[routes.fake]\n${route}\n`,
  );

  const app = openApp({ env, now, resident });
  const testApp = {
    repo,
    home,
    env,
    model,
    app,
    location: resolveProjectLocation(app, repo.root),

    /** Submits `prompt` and returns its queued run. Approvals are denied unless `draft.approvals` is `wait`. */
    start: (prompt: string, draft: Partial<PromptDraft> = {}) =>
      submitPrompt(testApp.app, testApp.location, { approvals: 'deny', ...draft, prompt }),

    async finish(started: Pick<Run, 'id'>) {
      const run = await waitForRun(testApp.app, started.id);
      return { ...run, text: getFinalReply(testApp.app.store, run), waybill: testApp.app.store.runs.getWaybill(run) };
    },

    /** Executes one run to completion in this process. Returns the run with its `text` and `waybill`. */
    send: async (prompt: string, draft: Partial<PromptDraft> = {}) =>
      testApp.finish(await testApp.start(prompt, draft)),

    preview: (draft: Partial<PromptDraft> = {}) =>
      previewDraft(testApp.app, testApp.location, { prompt: '', ...draft }),

    /** Waits for the next pending approval and returns it. */
    async nextApproval() {
      for (;;) {
        const [approval] = testApp.app.store.approvals.listPending();
        if (approval) return approval;
        await testApp.app.store.events.waitForChange();
      }
    },

    async restart() {
      await testApp.app.close();
      testApp.app = openApp({ env, now, resident });
    },

    /** Spawns the built CLI in a separate process. */
    spawn: (args: string[], extra: CliOptions = {}) =>
      spawnCli(args, { cwd: repo.root, ...extra, env: { ...env, ...extra.env } }),
    cli: (args: string[], extra: CliOptions = {}) => testApp.spawn(args, extra).done,
  };
  onTestFinished(async () => {
    await testApp.app.close();
    await model.close();
  });
  return testApp;
}

interface CliOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Uint8Array;
  /** A program that sets limits and then execs the command, such as `sh -c 'ulimit …; exec "$@"' sh`. */
  commandPrefix?: string[];
}

/** Spawns the built CLI. `done` resolves to the exit code and output; its `json` getter parses stdout. */
export function spawnCli(args: string[], { input, commandPrefix = [], ...options }: CliOptions) {
  const [program, ...programArgs] = [...commandPrefix, process.execPath, getDistPath('waybill.js'), ...args];
  const child = spawn(program!, programArgs, options);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => undefined).end(input);
  onTestFinished(() => void child.kill('SIGKILL'));
  const done = once(child, 'close').then(([code]) => ({
    code: code as number | null,
    ...output,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return { child, output, done };
}

export function countOccurrences(text: string, substring: string) {
  return text.split(substring).length - 1;
}
