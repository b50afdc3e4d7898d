import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statEntry, getAncestorDirectories } from '../fs/entry.ts';
import { readGitRecords } from './exec.ts';

export interface GitStatus {
  /** Files that differ from HEAD, then untracked ones. A nested repository ends in a slash. */
  dirty: string[];
  /** An ignored directory is one entry, ending in a slash. */
  ignored: string[];
}

const STATUS_ARGS = [
  'status',
  '--porcelain',
  '-z',
  '-uall',
  '--ignored=matching',
  '--no-renames',
  '--ignore-submodules',
];

export async function readGitStatus(root: string, signal?: AbortSignal): Promise<GitStatus> {
  const status: GitStatus = { dirty: [], ignored: [] };
  for (const record of await readGitRecords(root, STATUS_ARGS, { signal })) {
    status[record.startsWith('!!') ? 'ignored' : 'dirty'].push(record.slice(3));
  }
  return status;
}

/** Creates a matcher for paths that are in `entries`, or under an entry that ends in a slash. */
export function createPathSetMatcher(entries: string[]): (path: string) => boolean {
  const entrySet = new Set(entries);
  return (path) =>
    entrySet.has(path) || getAncestorDirectories(path).some((directory) => entrySet.has(`${directory}/`));
}

/**
 * Lists the submodule directories, which `readGitStatus` does not inspect. `.gitmodules` is untrusted, so paths outside
 * `root` are skipped.
 */
export function listSubmoduleDirectories(root: string): string[] {
  if (!statEntry(root, '.gitmodules')?.isFile()) return [];
  return [...readFileSync(join(root, '.gitmodules'), 'utf8').matchAll(/^[ \t]*path *= *"?(.*[^"\s])/gm)]
    .map((match) => match[1]!)
    .filter((path) => !/(^|[/\\])\.{0,2}([/\\]|$)/.test(path) && statEntry(root, path)?.isDirectory());
}
