// Crash scenarios for commands that copy or replace the whole store.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { CrashScenario } from './harness.ts';
import { listDirectoryNames } from './fixture.ts';

const FILES = { 'plan.md': 'A line of the plan.\n'.repeat(5000) };

/**
 * The home directory contains either the old state or the backup's. If the backup's, it also contains a complete copy
 * of the old state.
 */
export const restoreScenario: CrashScenario = {
  files: FILES,
  async setUp(fixture) {
    const backup = join(fixture.aside, 'backup');
    const { thread } = await fixture.succeed('run', 'In the backup.', '--pin', 'plan.md');
    await fixture.succeed('state', 'backup', backup);
    let latestPrompt = 'In the backup.';
    const listReplacedCopies = () => listDirectoryNames(fixture.home).filter((name) => name.startsWith('replaced-'));
    return (roundIndex) => {
      const config = `${fixture.config}# Round ${roundIndex}\n`;
      writeFileSync(join(fixture.home, 'config.toml'), config);
      return {
        args: ['state', 'restore', backup, '--replace'],
        async check(stdout) {
          const { text, messages } = await fixture.goOn(thread);
          // In the first round, the two stores have the same content.
          if (latestPrompt !== 'In the backup.')
            expect(readFileSync(join(fixture.home, 'config.toml'), 'utf8')).toBe(
              text.includes(latestPrompt) ? config : fixture.config,
            );
          expect(text).toContain('In the backup.');
          if (stdout) expect(text.match(/Go on/g)).toHaveLength(1);
          if (!text.includes(latestPrompt)) expect(listReplacedCopies()).toHaveLength(1);
          for (const copy of listReplacedCopies().map((name) => join(fixture.home, name))) {
            expect(readFileSync(join(copy, 'state.db')).includes(latestPrompt)).toBe(true);
            expect(readFileSync(join(copy, 'config.toml'), 'utf8')).toBe(config);
            rmSync(copy, { recursive: true });
          }
          latestPrompt = /Go on \(\d+\)\.$/.exec(messages.at(-1)!.text)![0];
        },
      };
    };
  },
};

/** A backup file is either complete or absent. */
export const backupScenario: CrashScenario = {
  files: FILES,
  async setUp(fixture) {
    const { thread } = await fixture.succeed('run', 'Start.', '--pin', 'plan.md');
    return (roundIndex) => {
      const file = join(fixture.aside, `backup-${roundIndex}`);
      return {
        args: ['state', 'backup', file],
        async check(stdout) {
          if (stdout || existsSync(file)) await fixture.succeed('state', 'verify', file);
          await fixture.goOn(thread);
        },
      };
    };
  },
};
