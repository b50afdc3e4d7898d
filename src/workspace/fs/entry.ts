// File system entries with git's semantics: a symlink is an entry itself, and paths through it do not exist.
import { lstatSync, readFileSync, readlinkSync, rmdirSync, type Stats, unlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { joinRawPath } from './raw-path.ts';

export interface FileEntry {
  kind: 'file' | 'link' | 'folder' | 'other';
  /** A file's content or a symlink's target. */
  bytes: Buffer;
  executable: boolean;
}

/**
 * Returns the `lstat` result of `path`, or null if it is missing or an ancestor is not a real directory. `directories`
 * caches the ancestor checks across calls.
 */
export function statEntry(root: string, path: string, directories: Map<string, boolean> = new Map()): Stats | null {
  const parent = posix.dirname(path);
  if (parent !== '.' && !directories.has(parent)) {
    directories.set(parent, statEntry(root, parent, directories)?.isDirectory() ?? false);
  }
  if (directories.get(parent) === false) return null;
  return lstatSync(joinRawPath(root, path), { throwIfNoEntry: false }) ?? null;
}

export function readEntry(root: string, path: string): FileEntry | null {
  const stats = statEntry(root, path);
  if (!stats) return null;
  const absolutePath = joinRawPath(root, path);
  if (stats.isFile()) return { kind: 'file', bytes: readFileSync(absolutePath), executable: isExecutable(stats.mode) };
  if (stats.isSymbolicLink()) return { kind: 'link', bytes: readlinkSync(absolutePath, 'buffer'), executable: false };
  return { kind: stats.isDirectory() ? 'folder' : 'other', bytes: Buffer.alloc(0), executable: false };
}

/** Removes a file or symlink and, as git does, the parent directories that become empty. */
export function removeEntry(root: string, path: string): void {
  if (statEntry(root, path)) unlinkSync(joinRawPath(root, path));
  removeEmptyAncestors(root, path);
}

export function removeEmptyAncestors(root: string, path: string): void {
  for (const directory of getAncestorDirectories(path)) {
    if (join(root, directory) === process.cwd()) return;
    try {
      rmdirSync(joinRawPath(root, directory));
    } catch {
      return;
    }
  }
}

/** Returns the ancestor directories of `path`, nearest first, excluding the root. */
export function getAncestorDirectories(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' || parent === path ? [] : [parent, ...getAncestorDirectories(parent)];
}

function isExecutable(mode: number): boolean {
  return (mode & 0o100) !== 0;
}

/**
 * Returns the mode for the file at `absolutePath`: its current mode, or the default for a new file. The execute bits
 * are set for every reader if `executable`, and cleared otherwise.
 */
export function resolveFileMode(absolutePath: string, executable: boolean): number | undefined {
  const mode = lstatSync(absolutePath, { throwIfNoEntry: false })?.mode;
  if (mode === undefined) return executable ? 0o777 & ~process.umask() : undefined;
  if (isExecutable(mode) === executable) return mode;
  return executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
}
