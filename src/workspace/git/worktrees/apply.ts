import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasHardLinks, writeAtomic } from '../../../util/atomic-write.ts';
import { reserveTempPath } from '../../../util/temp-files.ts';
import { createOperationError, getErrorMessage, type WaybillError } from '../../../contracts/errors.ts';
import {
  type FileEntry,
  statEntry,
  getAncestorDirectories,
  resolveFileMode,
  readEntry,
  removeEntry,
} from '../../fs/entry.ts';
import { listIndexEntries } from '../index-entries.ts';
import { findGitDirectory } from '../../locate.ts';
import { mergeEntry, hasSameContent } from './merge.ts';
import type { PendingChange } from './pending-changes.ts';

const MAX_REPORTED_CONFLICTS = 20;

/**
 * Applies `changes` and returns the modified paths. All changes are merged in memory first, so that a conflict modifies
 * nothing.
 */
export async function applyChanges(checkoutRoot: string, changes: PendingChange[]): Promise<string[]> {
  const nested = changes.find(({ before, after }) => before?.kind === 'folder' || after?.kind === 'folder');
  if (nested) {
    throw createOperationError(
      'nested_repository',
      `Nothing was applied: the worktree has changes in ${nested.path}, a submodule or a nested git repository.`,
      'For a new repository, remove its .git directory. For a submodule, move those changes out manually.',
    );
  }
  const nonUtf8Change = changes.find(({ after }) => after?.kind === 'other');
  if (nonUtf8Change) {
    throw createOperationError(
      'unsupported',
      `Nothing was applied: the worktree has a change to ${nonUtf8Change.path}, whose name is not UTF-8.`,
      'Copy that change manually, revert it in the worktree, and apply again.',
    );
  }
  const readOurs = createCheckoutReader(checkoutRoot, changes);
  const sparsePaths = await listSparsePaths(checkoutRoot, changes);
  const writes: PendingChange[] = [];
  const conflicts: string[] = [];
  for (const { path, before: base, after: theirs } of changes) {
    const ours = readOurs(path);
    const merged = await mergeEntry(checkoutRoot, { base, ours: sparsePaths.has(path) ? base : ours, theirs });
    if (merged === 'conflict') conflicts.push(path);
    else if (!hasSameContent(merged, ours) || merged?.executable !== ours?.executable) {
      writes.push({ path, before: ours, after: merged });
    }
  }

  // Nothing is awaited from here on, so a file that was saved during the merges is still detected.
  const deleted = new Set(writes.filter((write) => write.after === null).map((write) => write.path));
  for (const { path, before, after } of writes) {
    if (!hasSameContent(readOurs(path), before) || (after && isPathBlocked(checkoutRoot, path, deleted)))
      conflicts.push(path);
  }
  if (conflicts.length > 0) throw createConflictError(conflicts.sort());
  const linked = writes.find(
    ({ path, before, after }) => after && before?.kind === 'file' && hasHardLinks(join(checkoutRoot, path)),
  );
  if (linked) {
    throw createOperationError(
      'hard_link',
      `Nothing was applied, because replacing ${linked.path} would break its hard links.`,
      "Copy the worktree's file onto it to change them all, or replace it with a copy of itself. Then apply again.",
    );
  }
  writeChanges(checkoutRoot, writes);
  return writes.map((write) => write.path);
}

/** Returns the edited paths that the checkout lacks only because it is sparse, which is not a deletion. */
async function listSparsePaths(checkoutRoot: string, changes: PendingChange[]): Promise<Set<string>> {
  const missing = changes.filter(({ path, before, after }) => before && after && !statEntry(checkoutRoot, path));
  if (missing.length === 0 || findGitDirectory(checkoutRoot) === null) return new Set();
  const unchecked = (await listIndexEntries(checkoutRoot)).filter((entry) => entry.isUnchecked);
  return new Set(unchecked.map(({ path }) => path)).intersection(new Set(missing.map(({ path }) => path)));
}

/**
 * Creates a reader for the checkout's entries. On a case-insensitive file system, a file renamed from `a` to `A` would
 * otherwise appear to exist already, and then be deleted.
 */
function createCheckoutReader(checkoutRoot: string, changes: PendingChange[]): (path: string) => FileEntry | null {
  const deletedByLowerCase = new Map(
    changes.filter(({ after }) => !after).map(({ path }) => [path.toLowerCase(), path]),
  );
  return (path) => {
    const caseVariant = deletedByLowerCase.get(path.toLowerCase()) ?? path;
    return caseVariant !== path && statEntry(checkoutRoot, caseVariant)?.ino === statEntry(checkoutRoot, path)?.ino
      ? null
      : readNonDirectoryEntry(checkoutRoot, path);
  };
}

function readNonDirectoryEntry(checkoutRoot: string, path: string): FileEntry | null {
  const entry = readEntry(checkoutRoot, path);
  return entry?.kind === 'folder' ? null : entry;
}

/**
 * Returns whether `path` cannot be written: an ancestor is a file or symlink that is not in `deleted`, or `path` is a
 * directory that contains such files.
 */
function isPathBlocked(checkoutRoot: string, path: string, deleted: Set<string>): boolean {
  const containsFiles = (directory: string): boolean =>
    readdirSync(join(checkoutRoot, directory), { withFileTypes: true }).some((entry) =>
      entry.isDirectory() ? containsFiles(`${directory}/${entry.name}`) : !deleted.has(`${directory}/${entry.name}`),
    );
  if (statEntry(checkoutRoot, path)?.isDirectory()) return containsFiles(path);
  return getAncestorDirectories(path).some(
    (directory) => statEntry(checkoutRoot, directory)?.isDirectory() === false && !deleted.has(directory),
  );
}

/**
 * Performs `writes`, deletions first to free their paths. If a write fails, as on a full disk, the earlier ones are
 * rolled back.
 */
function writeChanges(checkoutRoot: string, writes: PendingChange[]): void {
  const attempted: PendingChange[] = [];
  for (const write of writes.toSorted((a, b) => Number(a.after !== null) - Number(b.after !== null))) {
    attempted.unshift(write);
    try {
      writeEntry(checkoutRoot, write.path, write.after);
    } catch (error) {
      const unrestoredPaths = attempted
        .filter((earlier) => !rollBackChange(checkoutRoot, earlier))
        .map((earlier) => earlier.path);
      const state =
        unrestoredPaths.length > 0
          ? `These files could not be rolled back: ${unrestoredPaths.join(', ')}.`
          : 'Nothing was applied.';
      const message = `${write.path} could not be written: ${getErrorMessage(error)}. ${state}`;
      throw createOperationError(
        'apply_failed',
        message,
        'Fix the cause and apply again. The worktree still contains all the changes.',
      );
    }
  }
}

function rollBackChange(checkoutRoot: string, { path, before }: PendingChange): boolean {
  try {
    const current = readNonDirectoryEntry(checkoutRoot, path);
    if (!hasSameContent(current, before) || current?.executable !== before?.executable)
      writeEntry(checkoutRoot, path, before);
    return true;
  } catch {
    return false;
  }
}

function writeEntry(checkoutRoot: string, path: string, entry: FileEntry | null): void {
  if (entry === null) return removeEntry(checkoutRoot, path);
  const absolutePath = join(checkoutRoot, path);
  const existingStats = statEntry(checkoutRoot, path);
  // A write would follow an existing symlink. A directory at this path is known to contain no files.
  if (entry.kind === 'file' ? !existingStats?.isFile() : existingStats?.isDirectory())
    rmSync(absolutePath, { recursive: true, force: true });
  if (entry.kind === 'file')
    return writeAtomic(absolutePath, entry.bytes, { mode: resolveFileMode(absolutePath, entry.executable) });
  mkdirSync(dirname(absolutePath), { recursive: true });
  const link = reserveTempPath(dirname(absolutePath));
  try {
    symlinkSync(entry.bytes, link.path);
    renameSync(link.path, absolutePath);
  } finally {
    link.remove();
  }
}

function createConflictError(paths: string[]): WaybillError {
  const suffix = paths.length > MAX_REPORTED_CONFLICTS ? ` and ${paths.length - MAX_REPORTED_CONFLICTS} more` : '';
  return createOperationError(
    'conflict',
    `Nothing was applied: the checkout and the worktree have conflicting changes in ${paths.slice(0, MAX_REPORTED_CONFLICTS).join(', ')}${suffix}.`,
    'Resolve the conflicts in either the checkout or the worktree, and apply again.',
  );
}
