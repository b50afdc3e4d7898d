// Crash scenarios for commands that write the user's files.
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { createToolCall } from '../../agent/support.ts';
import { createTestDirectory } from '../../support/repo.ts';
import type { CrashScenario } from './harness.ts';
import { listDirectoryNames, type CrashFixture } from './fixture.ts';

const FILE_NAMES = ['a.txt', 'b.txt', 'c.txt', 'd.txt'];
/** Long enough that a kill can occur during a write. */
const FILLER = 'A line that stays as it is.\n'.repeat(4000);

const buildFileText = (firstLine: string, lastLine: string = 'end') => `${firstLine}\n${FILLER}${lastLine}\n`;
const buildFiles = (text: string) => Object.fromEntries(FILE_NAMES.map((name) => [name, text]));
/**
 * Returns each file's text with `FILLER` replaced by `/`. A partially written file does not contain the whole filler.
 */
const readFileVersions = (fixture: CrashFixture) =>
  FILE_NAMES.map((name) => fixture.repo.read(name).replace(`\n${FILLER}`, '/').trim().slice(0, 80));

/** Scripts model replies that edit every file twice. */
function scriptEdits(fixture: CrashFixture): void {
  const createEditReply = (old: string, text: string) => ({
    calls: FILE_NAMES.map((path) => createToolCall('edit', { path, old, new: text })),
  });
  fixture.script(createEditReply('v0', 'v1'), createEditReply('v1', 'v2'));
}

function expectFilesIntact(fixture: CrashFixture, allowedVersions: string[]): void {
  expect(readFileVersions(fixture).filter((text) => !allowedVersions.includes(text))).toEqual([]);
}

export const editScenario: CrashScenario = {
  files: buildFiles(buildFileText('v0')),
  async setUp(fixture) {
    const { thread } = await fixture.succeed('run', 'Start.');
    return (roundIndex) => {
      const prompt = `<edit ${roundIndex}>`;
      scriptEdits(fixture);
      return {
        args: ['run', prompt, '--thread', thread, '--mode', 'edit'],
        async check() {
          expectFilesIntact(fixture, ['v0/end', 'v1/end', 'v2/end']);
          const changed = FILE_NAMES.filter((_, index) => readFileVersions(fixture)[index] !== 'v0/end');
          if (changed.length > 0) {
            expect(await fixture.succeed('thread', 'undo', thread)).toMatchObject({ restored: changed, skipped: [] });
            expectFilesIntact(fixture, ['v0/end']);
          }
          await fixture.goOn(thread);
        },
      };
    };
  },
};

export const undoScenario: CrashScenario = {
  files: buildFiles(buildFileText('v0')),
  async setUp(fixture) {
    const { thread } = await fixture.succeed('run', 'Start.');
    return async (roundIndex) => {
      scriptEdits(fixture);
      const { run } = await fixture.succeed('run', `<edit ${roundIndex}>`, '--thread', thread, '--mode', 'edit');
      expect(fixture.model.requests.at(-1)!.text).not.toContain(`<edit ${roundIndex - 1}>`);
      const args = ['thread', 'undo', thread, '--run', run];
      return {
        args,
        async check(stdout) {
          expectFilesIntact(fixture, stdout ? ['v0/end'] : ['v0/end', 'v2/end']);
          expect((await fixture.succeed(...args)).skipped).toEqual([]);
          expectFilesIntact(fixture, ['v0/end']);
        },
      };
    };
  },
};

/** The worktree changes each file's first line and the user its last, so every file needs a merge. */
export const applyScenario: CrashScenario = {
  files: buildFiles(buildFileText('theirs0', 'ours0')),
  async setUp(fixture) {
    const { thread, waybill } = await fixture.succeed('run', 'Start.', '--worktree');
    const worktree = createTestDirectory({}, waybill.workspace.root);
    const readGitState = () => fixture.repo.git('ls-files', '--stage') + fixture.repo.git('for-each-ref');
    const initialGitState = readGitState();
    return (roundIndex) => {
      const [old, theirs, ours] = [`theirs${roundIndex}`, `theirs${roundIndex + 1}`, `ours${roundIndex + 1}`];
      worktree.write(buildFiles(buildFileText(theirs, 'ours0')));
      fixture.repo.write(buildFiles(buildFileText(old, ours)));
      return {
        args: ['thread', 'apply', thread],
        async check(stdout) {
          expectFilesIntact(fixture, [`${theirs}/${ours}`, ...(stdout ? [] : [`${old}/${ours}`])]);
          await fixture.succeed('thread', 'apply', thread);
          expectFilesIntact(fixture, [`${theirs}/${ours}`]);
          expect(readGitState()).toBe(initialGitState);
          await fixture.goOn(thread);
        },
      };
    };
  },
};

/**
 * Rounds alternate between creating and discarding a worktree. No worktree may remain that the thread does not
 * reference.
 */
export const worktreeScenario: CrashScenario = {
  files: Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`.${index}/file`, `${index}\n`])),
  async setUp(fixture) {
    const { thread } = await fixture.succeed('run', 'Start.', '--worktree');
    const findWorktreeRoot = () => fixture.inspect(({ threads }) => threads.require(thread).worktree?.root);
    return async (roundIndex) => {
      const discardArgs = ['thread', 'discard', thread];
      const isCreateRound = roundIndex % 2 === 0;
      if (isCreateRound) await fixture.succeed(...discardArgs);
      return {
        args: isCreateRound ? ['run', 'Move.', '--thread', thread, '--worktree'] : discardArgs,
        async check() {
          // Files removed by an interrupted discard must not be treated as unapplied changes.
          if (!isCreateRound && findWorktreeRoot()) await fixture.succeed(...discardArgs);
          await fixture.goOn(thread, '--worktree');
          expect(listDirectoryNames(join(fixture.home, 'worktrees'))).toEqual([basename(findWorktreeRoot()!)]);
          expect(fixture.repo.git('worktree', 'list').trim().split('\n')).toHaveLength(2);
        },
      };
    };
  },
};
