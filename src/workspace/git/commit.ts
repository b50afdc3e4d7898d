import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { reserveTempPath } from '../../util/temp-files.ts';
import { encodeRawPath } from '../fs/raw-path.ts';
import { readGitRecords, runGit, tryRunGit } from './exec.ts';

const PATHSPEC_ARGS = ['--pathspec-from-file=-', '--pathspec-file-nul'];

/**
 * Commits the working tree's version of `paths`, with the user's hooks. Other index entries are unchanged, and so are
 * these if the commit fails. `output` is what the hooks, and git on a failure, printed.
 */
export async function commitPaths(
  root: string,
  paths: string[],
  message: string,
  signal?: AbortSignal,
): Promise<{ ok: boolean; output: string }> {
  const untracked = new Set(await readGitRecords(root, ['ls-files', '-z', '--others', '--exclude-standard']));
  const newPaths = paths.filter((path) => untracked.has(path));
  const messageFile = reserveTempPath(tmpdir());
  let ok = false;
  try {
    writeFileSync(messageFile.path, message, { mode: 0o600 });
    // `commit --only` accepts only paths that are in the index or in HEAD.
    if (newPaths.length > 0)
      await runGit(root, ['add', '--intent-to-add', ...PATHSPEC_ARGS], { input: encodePathspecs(newPaths) });
    const { code, stdout, stderr } = await tryRunGit(
      root,
      ['commit', '--quiet', '--only', '--cleanup=whitespace', `--file=${messageFile.path}`, ...PATHSPEC_ARGS],
      { input: encodePathspecs(paths), hooks: true, signal },
    );
    ok = code === 0;
    return { ok, output: `${stdout.toString()}${stderr}`.trim() };
  } finally {
    messageFile.remove();
    // After an abort in a post-commit hook, HEAD has these paths, and a reset keeps them in the index.
    if (!ok && newPaths.length > 0)
      await tryRunGit(root, ['reset', '--quiet', ...PATHSPEC_ARGS], { input: encodePathspecs(newPaths) });
  }
}

/** `--literal-pathspecs` would be inherited by the hooks, so each path has its own prefix. */
function encodePathspecs(paths: string[]): Uint8Array | string {
  return encodeRawPath(paths.map((path) => `:(literal)${path}\0`).join(''));
}
