// A project and a home directory that only the built CLI opens, so each process sees the state that the previous one
// left.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openStore, type Store } from '../../../src/store/store.ts';
import { spawnCli } from '../../support/app.ts';
import { type ScriptedReply, startFakeModel } from '../../support/model/server.ts';
import { createTestRepo, createTempDirectory } from '../../support/repo.ts';

export type CrashFixture = Awaited<ReturnType<typeof createCrashFixture>>;

export async function createCrashFixture(files: Record<string, string>) {
  const [repo, home, tempDirectory, scratchDirectory] = [
    createTestRepo(files),
    createTempDirectory(),
    createTempDirectory(),
    createTempDirectory(),
  ];
  let script: ScriptedReply[] = [];
  const model = await startFakeModel({ intercept: () => script.shift() });
  onTestFinished(model.close);
  const config = `default_model = "fake/test-model"\n[routes.fake]\nprotocol = "anthropic"\nbase_url = "${model.baseUrl('anthropic')}"\n`;
  writeFileSync(join(home, 'config.toml'), config);
  const env = { ...process.env, WAYBILL_HOME: home, TMPDIR: tempDirectory };
  let copyCount = 0;

  const spawn = (args: string[]) => spawnCli(args, { cwd: repo.root, env });
  async function runSuccessfully(...args: string[]) {
    const result = await spawn([...args, '--json']).done;
    expect(result.code, `${args.join(' ')}: ${result.stdout}${result.stderr}`).toBe(0);
    return result.json;
  }

  return {
    repo,
    home,
    temp: tempDirectory,
    /** A scratch directory outside both the project and Waybill's home. */
    aside: scratchDirectory,
    config,
    model,
    spawn,
    succeed: runSuccessfully,
    /** Replaces the replies that are left over from a killed run. */
    script: (...replies: ScriptedReply[]) => void (script = replies),

    /** Sends the thread's next message, and returns the request that the provider accepted for it. */
    async goOn(thread: string, ...options: string[]) {
      const prompt = `Go on (${model.requests.length}).`;
      await runSuccessfully('run', prompt, '--thread', thread, ...options);
      return model.requests.findLast((request) => request.text.includes(prompt))!;
    },

    /** Calls `read` on a copy of the store, because opening the original would recover its WAL before Waybill does. */
    inspect<T>(read: (store: Store) => T): T {
      const copy = join(scratchDirectory, `copy-${copyCount++}.db`);
      for (const suffix of ['', '-wal'])
        if (existsSync(join(home, `state.db${suffix}`))) copyFileSync(join(home, `state.db${suffix}`), copy + suffix);
      const store = openStore(copy);
      try {
        return read(store);
      } finally {
        store.db.close();
      }
    },

    /** Returns the command lines of running processes that mention one of this fixture's directories. */
    processes: () =>
      execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
        .split('\n')
        .filter((line) =>
          [repo.root, home, tempDirectory, scratchDirectory].some((directory) => line.includes(directory)),
        ),

    /** Returns unexpected files in the project, the home directory or the temporary directory. */
    strays: () => [
      ...repo
        .git('ls-files', '--others')
        .split('\n')
        .filter((path) => path && !(path in files)),
      ...listDirectoryNames(home).filter(
        (name) => !/^(config\.toml|state\.db(-wal|-shm)?|cache|worktrees|snapshots|tmp|replaced-.*)$/.test(name),
      ),
      ...[...listDirectoryNames(join(home, 'cache', 'models')), ...listDirectoryNames(scratchDirectory)].filter(
        (name) => /^\.|partial/.test(name),
      ),
      ...listDirectoryNames(join(home, 'snapshots')),
      ...listDirectoryNames(join(home, 'tmp')),
      ...listDirectoryNames(tempDirectory),
    ],
  };
}

export function listDirectoryNames(directory: string): string[] {
  return existsSync(directory) ? readdirSync(directory) : [];
}
