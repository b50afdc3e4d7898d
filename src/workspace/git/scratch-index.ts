// A private copy of git's index in a temporary directory, so that the user's index is never modified.
import { existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { reserveTempPath } from '../../util/temp-files.ts';
import type { Env } from '../../contracts/settings.ts';
import { type FileEntry, readEntry } from '../fs/entry.ts';
import { encodeRawPath } from '../fs/raw-path.ts';
import { runGit } from './exec.ts';

export interface SavedIndex {
  bytes: Buffer;
  /**
   * The index's mtime. Git compares the content of files that are no older than its index, so a copy must preserve it.
   */
  mtimeSeconds: number;
}

export interface ScratchIndex {
  directory: string;
  /** The environment variables that make git use the copy. */
  env: Env;
}

/** Reads the index in `gitDir`. Returns null if nothing has been added to the repository yet. */
export function readGitIndex(gitDir: string): SavedIndex | null {
  const path = join(gitDir, 'index');
  if (!existsSync(path)) return null;
  return { mtimeSeconds: Math.floor(statSync(path).mtimeMs / 1000), bytes: readFileSync(path) };
}

export async function withScratchIndex<T>(
  saved: SavedIndex | null,
  callback: (scratch: ScratchIndex) => Promise<T>,
): Promise<T> {
  const { path: directory, remove } = reserveTempPath(tmpdir());
  const indexPath = join(directory, 'index');
  try {
    mkdirSync(directory, { mode: 0o700 });
    if (saved) {
      writeFileSync(indexPath, saved.bytes);
      utimesSync(indexPath, saved.mtimeSeconds, saved.mtimeSeconds);
    }
    return await callback({ directory, env: { GIT_INDEX_FILE: indexPath } });
  } finally {
    remove();
  }
}

/**
 * Returns the entries for `paths` in the scratch index as a checkout would write them, after line ending conversion and
 * filters.
 */
export async function readCheckedOutEntries(
  root: string,
  scratch: ScratchIndex,
  paths: string[],
): Promise<Map<string, FileEntry | null>> {
  if (paths.length === 0) return new Map();
  const directory = join(scratch.directory, 'files');
  const input = encodeRawPath(`${paths.join('\0')}\0`);
  await runGit(root, ['checkout-index', '--force', `--prefix=${directory}/`, '-z', '--stdin'], {
    input,
    env: scratch.env,
  });
  return new Map(paths.map((path) => [path, readEntry(directory, path)]));
}
