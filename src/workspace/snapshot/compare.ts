// Finds the differences between a snapshot and the disk. A new file that git ignores is not a difference.
import { existsSync } from 'node:fs';
import { LIMITS } from '../../contracts/limits.ts';
import { isGeneratedOutput } from '../fs/ignored-files.ts';
import { joinRawPath } from '../fs/raw-path.ts';
import { withScratchIndex } from '../git/scratch-index.ts';
import { createPathSetMatcher } from '../git/status.ts';
import { findGitDirectory } from '../locate.ts';
import {
  type CaptureContext,
  captureFiles,
  createCaptureContext,
  type FileCapture,
  isSameCapture,
  type UnstoredReason,
} from './capture.ts';
import { compareWithIndex, recoverCleanFiles } from './clean-files.ts';
import { isFilePath, listDirectory, runWithLimits, type SnapshotLimits, splitAtFileLimit } from './limits.ts';
import type { Snapshot } from './snapshot.ts';

export interface ObservedChange {
  /** A directory ends in a slash. */
  path: string;
  /** Null where the file did not exist. */
  before: FileCapture | null;
  after: FileCapture | null;
}

export interface Comparison {
  /** Sorted by path. */
  changes: ObservedChange[];
  /** Whether there may be more changes, because of `LIMITS.snapshotFiles`. */
  isPartial: boolean;
}

export async function compareWithSnapshot(
  snapshot: Snapshot,
  context: CaptureContext = createCaptureContext(),
): Promise<Comparison> {
  // The captured files are read again, in addition to both versions of the files that were clean.
  const maxBytes = 2 * LIMITS.snapshotBytes + LIMITS.snapshotIgnoredBytes;
  const comparison = await runWithLimits(maxBytes, context, (limits) => compareDirectory(snapshot, limits));
  comparison.changes.sort((a, b) => (a.path < b.path ? -1 : 1));
  return comparison;
}

async function compareDirectory(snapshot: Snapshot, limits: SnapshotLimits): Promise<Comparison> {
  const { root, repository, captures } = snapshot;
  if (repository === null)
    return compareCaptures(snapshot, captures, (await listDirectory(root, limits.signal)).files, limits);
  const comparison = await withScratchIndex(repository.index, async (scratch) => {
    const { modified, others } = await compareWithIndex(root, scratch, limits.signal);
    const wasExcluded = createPathSetMatcher(snapshot.isPartial ? snapshot.excludedPaths : []);
    const clean = modified.filter(({ path }) => !captures.has(path) && !wasExcluded(path));
    const recovered = await recoverCleanFiles(root, scratch, clean, repository.modes, limits);
    return compareCaptures(snapshot, new Map([...captures, ...recovered]), others, limits);
  });
  for (const [directory, nested] of repository.nested) {
    const { changes, isPartial } = await compareNestedRepository(nested, limits);
    for (const change of changes) comparison.changes.push({ ...change, path: `${directory}/${change.path}` });
    comparison.isPartial ||= isPartial;
  }
  return comparison;
}

/** Once a repository is deleted, only its captured files can be recovered. */
async function compareNestedRepository(snapshot: Snapshot, limits: SnapshotLimits): Promise<Comparison> {
  if (findGitDirectory(snapshot.root) !== null) return compareDirectory(snapshot, limits);
  const comparison = compareCaptures(snapshot, snapshot.captures, [], limits);
  comparison.changes.push({ path: '', before: createDirectoryCapture('repository'), after: null });
  return comparison;
}

function compareCaptures(
  snapshot: Snapshot,
  previousCaptures: Snapshot['captures'],
  currentPaths: string[],
  { budget, context }: SnapshotLimits,
): Comparison {
  const { root } = snapshot;
  const wasExcluded = createPathSetMatcher(snapshot.excludedPaths);
  const newPaths = currentPaths.filter((path) => !previousCaptures.has(path) && !wasExcluded(path));
  const [newFiles, overflow] = splitAtFileLimit(newPaths.filter(isFilePath));
  const changes: ObservedChange[] = [];
  for (const [path, after] of captureFiles(root, [...previousCaptures.keys(), ...newFiles], budget, context)) {
    const before = previousCaptures.get(path) ?? null;
    if (!isSameCapture(before, after)) changes.push({ path, before, after });
  }
  for (const path of newPaths)
    if (!isFilePath(path)) changes.push({ path, before: null, after: createDirectoryCapture('repository') });
  for (const path of snapshot.unlistedDirectories) {
    const before = createDirectoryCapture(isGeneratedOutput(path) ? 'generated' : 'too_large');
    if (!existsSync(joinRawPath(root, path))) changes.push({ path, before, after: null });
  }
  return { changes, isPartial: snapshot.isPartial || overflow.length > 0 };
}

function createDirectoryCapture(unstoredReason: UnstoredReason): FileCapture {
  return { fingerprint: 'directory', unstoredReason };
}
