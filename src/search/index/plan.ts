// Compares the index with the file system, without reading any file.
import type { IndexDatabase } from './database.ts';
import { DOCUMENT_STATE, loadSegments, type Segment } from './segments.ts';
import { getStatSignature, type IndexSource } from './source.ts';

const SMALL_SEGMENT_WORD_COUNT = 200_000;
const MAX_SMALL_SEGMENTS = 8;

export interface UpdatePlan {
  /** The files to read. `checksum` is that of the indexed version, if that version may be kept. */
  changedFiles: { path: string; checksum?: number }[];
  removedPaths: string[];
  /** The fraction of the indexable files that are not yet in the index. */
  newFraction: number;
  /** The value to store once the plan is applied, if it differs from the stored one. See `getTreeSignature`. */
  treeSignature?: number | null;
}

export async function planUpdate(database: IndexDatabase, source: IndexSource): Promise<UpdatePlan> {
  const treeSignature = source.getTreeSignature();
  const { segments, storedSignature } = database.readTransaction(() => ({
    segments: loadSegments(database),
    storedSignature: database.get<{ signature: number | null }>('SELECT signature FROM tree')?.signature,
  }));
  const isSameTree = treeSignature !== null && treeSignature === storedSignature;
  // The listing runs in a child process while this one calls lstat.
  const listing = isSameTree ? null : source.listFiles();
  const modifiedPaths = findModifiedPaths(source.root, segments);
  if (isSameTree && modifiedPaths.size === 0) return { changedFiles: [], removedPaths: [], newFraction: 0 };

  const checksums = new Map<string, number>();
  for (const { paths, states, checksums: values } of segments) {
    for (const [index, path] of paths.entries())
      if (states[index] !== DOCUMENT_STATE.deleted) checksums.set(path, values[index]!);
  }
  const hasNewIgnoreRules = modifiedPaths.values().some((path) => path.endsWith('.gitignore'));
  const listedPaths = await (listing ?? (hasNewIgnoreRules ? source.listFiles() : [...checksums.keys()]));
  const paths = new Set(listedPaths.filter((path) => checksums.has(path) || source.isIndexable(path)));
  const newPaths = paths.difference(checksums);
  const removedPaths = [...checksums.keys()].filter((path) => !paths.has(path));

  let changedPaths = modifiedPaths.intersection(paths).union(newPaths);
  // Attributes decide which files count as generated, so every file is checked again.
  if ([...changedPaths, ...removedPaths].some((path) => path.endsWith('.gitattributes'))) changedPaths = paths;
  const mergedPaths = new Set(changedPaths.size > 0 ? findFragmentedPaths(segments) : []).intersection(paths);
  return {
    changedFiles: [...changedPaths.union(mergedPaths)].map((path) => ({
      path,
      checksum: mergedPaths.has(path) ? undefined : checksums.get(path),
    })),
    removedPaths,
    newFraction: newPaths.size / Math.max(1, paths.size),
    treeSignature: treeSignature === storedSignature ? undefined : treeSignature,
  };
}

function findModifiedPaths(root: string, segments: Segment[]): Set<string> {
  const modifiedPaths = new Set<string>();
  for (const { paths, states, statSignatures } of segments) {
    for (let index = 0; index < paths.length; index++) {
      if (states[index] === DOCUMENT_STATE.deleted) continue;
      if (getStatSignature(root, paths[index]!) !== statSignatures[index]) modifiedPaths.add(paths[index]!);
    }
  }
  return modifiedPaths;
}

/** Returns the files of mostly deleted segments, and of small ones if there are many. Indexing them again merges those. */
function findFragmentedPaths(segments: Segment[]): string[] {
  const sizes = segments.map((segment) => {
    let liveWordCount = 0;
    let totalWordCount = 0;
    for (const [index, wordCount] of segment.wordCounts.entries()) {
      totalWordCount += wordCount;
      if (segment.states[index] === DOCUMENT_STATE.live) liveWordCount += wordCount;
    }
    return { segment, isSparse: liveWordCount * 3 < totalWordCount, isSmall: liveWordCount < SMALL_SEGMENT_WORD_COUNT };
  });
  const hasManySmallSegments = sizes.filter(({ isSmall }) => isSmall).length > MAX_SMALL_SEGMENTS;
  return sizes
    .filter(({ isSparse, isSmall }) => isSparse || (isSmall && hasManySmallSegments))
    .flatMap(({ segment }) => segment.paths.filter((_, index) => segment.states[index] !== DOCUMENT_STATE.deleted));
}
