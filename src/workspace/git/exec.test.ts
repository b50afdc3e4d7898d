import { chmodSync, existsSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createTestRepo } from '../../../test/support/repo.ts';
import { runGit, readGitRecords } from './exec.ts';

it('uses the specified repository when running inside a hook of another repository', async () => {
  const [repo, outer] = [createTestRepo({ 'mine.txt': '' }), createTestRepo({ 'outer.txt': '' })];
  vi.stubEnv('GIT_DIR', outer.path('.git'));
  vi.stubEnv('GIT_INDEX_FILE', outer.path('.git/index'));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await readGitRecords(repo.root, ['ls-files', '-z'])).toEqual(['mine.txt']);
});

it('runs no hook or file system monitor', async () => {
  const repo = createTestRepo({ 'a.txt': '' });
  repo.write({ '.git/hooks/post-checkout': `#!/bin/sh\ntouch "${repo.path('ran')}"\n` });
  chmodSync(repo.path('.git/hooks/post-checkout'), 0o755);
  repo.git('config', 'core.fsmonitor', repo.path('.git/hooks/post-checkout'));
  await runGit(repo.root, ['checkout', '--detach']);
  expect(existsSync(repo.path('ran'))).toBe(false);
});

it("reports git's error output, or that git is missing", async () => {
  const { root } = createTestRepo();
  await expect(runGit(root, ['show', 'nothing'])).rejects.toThrow(/git show failed.*nothing/);
  await expect(runGit(root, ['status'], { env: { PATH: root } })).rejects.toMatchObject({ code: 'git_missing' });
});
