import { existsSync, watch } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { createCrashFixture, type CrashFixture } from './fixture.ts';

export interface CrashScenario {
  files: Record<string, string>;
  /** Sets up `fixture` once, and returns the function that prepares each round. */
  setUp(fixture: CrashFixture): Promise<(roundIndex: number) => Promise<CrashRound> | CrashRound>;
}

export interface CrashRound {
  /** The command to kill. */
  args: string[];
  /**
   * Checks the state that the command left, and continues as a user would. `stdout` is the output that it printed
   * before the kill.
   */
  check(stdout: string): Promise<void>;
}

/**
 * A kill point is the nth change in one of the watched directories, plus a short delay, so no kill occurs during Node's
 * startup.
 */
const KILL_POINT_ARBITRARY = fc.record({
  directoryIndex: fc.nat(),
  change: fc.nat(),
  delayMs: fc.constantFrom(0, 0, 0, 0.3, 1, 3, 10),
});
type KillPoint = typeof KILL_POINT_ARBITRARY extends fc.Arbitrary<infer Value> ? Value : never;

/** A command may finish before it is killed. That round is checked too, but does not count as a kill. */
const MAX_ATTEMPTS_PER_KILL = 5;

/**
 * Kills the command of `scenario` `killCount` times, and asserts after each that nothing is lost, corrupted or leaked.
 */
export async function expectCrashRecovery(scenario: CrashScenario, killCount: number): Promise<void> {
  const fixture = await createCrashFixture(scenario.files);
  const prepareRound = await scenario.setUp(fixture);
  const killPoints = await fc.sample(KILL_POINT_ARBITRARY, {
    numRuns: killCount * MAX_ATTEMPTS_PER_KILL,
    unbiased: true,
  });
  let baselineChangeCounts = new Map<string, number>();
  let completedKillCount = 0;

  // The first round is not killed. It records how many changes the command makes in each directory.
  for (const [roundIndex, killPoint] of [undefined, ...killPoints].entries()) {
    if (completedKillCount === killCount) break;
    const round = await prepareRound(roundIndex);
    const { killed, changes, stdout } = await runUntilKilled(
      fixture,
      round.args,
      killPoint && resolveKillPoint(killPoint, baselineChangeCounts),
    );
    if (killed) completedKillCount++;
    else baselineChangeCounts = changes;

    fixture.script();
    await expect.poll(fixture.processes).toEqual([]);
    await round.check(stdout);
    expect(fixture.strays(), `round ${roundIndex}`).toEqual([]);
    fixture.inspect(({ db, runs }) => {
      expect(db.all('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
      expect([db.all('PRAGMA foreign_key_check'), runs.listUnfinished()]).toEqual([[], []]);
    });
  }
  expect(completedKillCount).toBe(killCount);
}

function resolveKillPoint({ directoryIndex, change, delayMs }: KillPoint, baselineChangeCounts: Map<string, number>) {
  const [directory, count] = [...baselineChangeCounts].toSorted()[directoryIndex % baselineChangeCounts.size]!;
  return { folder: directory, change: 1 + (change % count), delayMs };
}

async function runUntilKilled(
  fixture: CrashFixture,
  args: string[],
  target: ReturnType<typeof resolveKillPoint> | undefined,
) {
  const changes = new Map<string, number>();
  const directories = [fixture.home, join(fixture.home, 'worktrees'), fixture.repo.root, fixture.temp, fixture.aside];
  const watchers = directories.filter(existsSync).map((directory) =>
    watch(directory, (_event, name) => {
      if (name?.endsWith('-shm')) return;
      changes.set(directory, (changes.get(directory) ?? 0) + 1);
      if (directory !== target?.folder || changes.get(directory) !== target.change) return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, target.delayMs);
      child.kill('SIGKILL');
    }),
  );
  const { child, done } = fixture.spawn(args);
  const { code, stdout, stderr } = await done;
  for (const watcher of watchers) watcher.close();
  const killed = child.signalCode === 'SIGKILL';
  if (!killed) expect(code, stdout + stderr).toBe(0);
  return { killed, changes, stdout };
}
