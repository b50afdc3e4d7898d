// Captures the state of a workspace. Nothing is written to the project or its repository.
import { join } from 'node:path';
import { LIMITS } from '../../contracts/limits.ts';
import { DEPENDENCY_DIRECTORY_PATTERN } from '../../process/sandbox/policy.ts';
import { statEntry } from '../fs/entry.ts';
import { listIgnoredFiles } from '../fs/ignored-files.ts';
import { type IndexEntry, listIndexEntries } from '../git/index-entries.ts';
import { readGitIndex, type SavedIndex } from '../git/scratch-index.ts';
import { readGitStatus } from '../git/status.ts';
import { findGitDirectory } from '../locate.ts';
import {
  type CaptureContext,
  captureFiles,
  createCaptureContext,
  type FileCapture,
  PERMISSION_BITS,
} from './capture.ts';
import { isFilePath, listDirectory, runWithLimits, type SnapshotLimits, splitAtFileLimit } from './limits.ts';

export interface Snapshot {
  root: string;
  /** Null in a directory that is not a repository. `nested` has the submodules and the untracked repositories. */
  repository: { index: SavedIndex | null; modes: Map<string, number>; nested: Map<string, Snapshot> } | null;
  /** The files whose content cannot be recovered from git. Null for a deleted file. */
  captures: Map<string, FileCapture | null>;
  /** A file among these paths is never reported as new, even if the ignore rules change. */
  excludedPaths: string[];
  /** The ignored directories whose files were not captured. Only their deletion is detected. */
  unlistedDirectories: string[];
  /** Whether files were left out because of `LIMITS.snapshotFiles`. */
  isPartial: boolean;
}

/** Takes a snapshot of `root`. Throws `snapshot_too_large` if listing it exceeds the snapshot limits. */
export function takeSnapshot(root: string, context: CaptureContext = createCaptureContext()): Promise<Snapshot> {
  return runWithLimits(LIMITS.snapshotBytes, context, (limits) => captureSnapshot(root, limits));
}

async function captureSnapshot(root: string, limits: SnapshotLimits): Promise<Snapshot> {
  const gitDirectory = findGitDirectory(root);
  if (gitDirectory === null) {
    const { files, ignored } = await listDirectory(root, limits.signal);
    return { root, repository: null, ...captureListedFiles(root, files, ignored, limits) };
  }
  const index = readGitIndex(gitDirectory);
  const [{ dirty, ignored }, { entries, modes }] = await Promise.all([
    readGitStatus(root, limits.signal),
    readTrackedFiles(root, limits),
  ]);
  const directories = new Map<string, boolean>();
  const unchecked = entries.filter((entry) => entry.isUnchecked).map((entry) => entry.path);
  const { present = [], absent = [] } = Object.groupBy(unchecked, (path) =>
    statEntry(root, path, directories) ? 'present' : 'absent',
  );
  const listed = captureListedFiles(root, [...present, ...dirty.filter(isFilePath)], ignored, limits);
  for (const path of absent) listed.captures.set(path, null);

  const nested = new Map<string, Snapshot>();
  const untrackedRepositories = dirty.filter((path) => !isFilePath(path));
  const submodules = entries.filter((entry) => entry.isSubmodule).map((entry) => entry.path);
  // The sandbox does not check repositories inside installed packages, so their git configuration is untrusted.
  const checkedRepositories = untrackedRepositories.filter((path) => !DEPENDENCY_DIRECTORY_PATTERN.test(path));
  for (const path of [...submodules, ...checkedRepositories.map((directory) => directory.slice(0, -1))]) {
    if (statEntry(root, path)?.isDirectory() && findGitDirectory(join(root, path)) !== null)
      nested.set(path, await captureSnapshot(join(root, path), limits));
  }
  return {
    ...listed,
    root,
    repository: { index, modes, nested },
    excludedPaths: [...listed.excludedPaths, ...untrackedRepositories],
    isPartial: listed.isPartial || nested.values().some((snapshot) => snapshot.isPartial),
  };
}

function captureListedFiles(
  root: string,
  files: string[],
  ignoredEntries: string[],
  { budget, ignoredBudget, context }: SnapshotLimits,
): Omit<Snapshot, 'root' | 'repository'> {
  const [included, overflow] = splitAtFileLimit(files);
  const ignored = listIgnoredFiles(root, ignoredEntries, LIMITS.snapshotIgnoredFiles);
  return {
    captures: new Map([
      ...captureFiles(root, ignored.files, ignoredBudget, context),
      ...captureFiles(root, included, budget, context),
    ]),
    excludedPaths: [...ignoredEntries, ...overflow],
    unlistedDirectories: ignored.directories,
    isPartial: overflow.length > 0,
  };
}

/** Lists the index, and reads the modes of its files once for each context. */
async function readTrackedFiles(
  root: string,
  { signal, context }: SnapshotLimits,
): Promise<{ entries: IndexEntry[]; modes: Map<string, number> }> {
  const entries = await listIndexEntries(root, signal);
  const modes = context.trackedModes.getOrInsertComputed(root, () => {
    const directories = new Map<string, boolean>();
    const result = new Map<string, number>();
    for (const { path } of entries) {
      try {
        const stats = statEntry(root, path, directories);
        if (stats?.isFile()) result.set(path, stats.mode & PERMISSION_BITS);
      } catch {
        // A file in an unreadable directory is restored with the mode that git records.
      }
    }
    return result;
  });
  return { entries, modes };
}
