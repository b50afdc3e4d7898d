import { join } from 'node:path';
import { encodeRawPath } from '../../fs/raw-path.ts';
import { readGitRecords, runGit, tryRunGit } from '../exec.ts';
import type { ScratchIndex } from '../scratch-index.ts';

const PLACEHOLDER_NAME = '.waybill-placeholder';

/** Adds every file of the worktree at `root` that is not ignored to `scratch`, also outside a sparse checkout's cone. */
export async function stageAllFiles(root: string, base: string, scratch: ScratchIndex): Promise<void> {
  const { env } = scratch;
  // Git cannot add a nested repository that has no commit, but it treats a directory with an index entry as an ordinary
  // one. `git add` then removes the placeholder entry, because no such file exists.
  for (let directories; (directories = await listRepositoriesWithoutCommit(root, scratch)).length > 0;) {
    const entries = directories.map((directory) => `100644 ${base}\t${directory}${PLACEHOLDER_NAME}`);
    await updateIndex(root, scratch, entries);
  }
  await runGit(root, ['-c', 'core.safecrlf=false', 'add', '--all', '--sparse'], { env });
}

/** Each of `entries` is "MODE OBJECT\tPATH". Mode 0 removes the path. */
export async function updateIndex(root: string, { env }: ScratchIndex, entries: string[]): Promise<void> {
  const input = encodeRawPath(entries.map((entry) => `${entry}\0`).join(''));
  await runGit(root, ['update-index', '-z', '--index-info'], { env, input });
}

async function listRepositoriesWithoutCommit(root: string, { env }: ScratchIndex): Promise<string[]> {
  const directories: string[] = [];
  for (const path of await readGitRecords(root, ['ls-files', '-z', '--others', '--exclude-standard'], { env })) {
    if (!path.endsWith('/')) continue;
    const { code } = await tryRunGit(join(root, path), ['rev-parse', '--quiet', '--verify', 'HEAD']);
    if (code === 1) directories.push(path);
  }
  return directories;
}
