// Walks a project for nested settings and withheld files. Git's listing cannot be used, since git ignores most of them.
import { type Dirent, readdirSync, statSync } from 'node:fs';
import { LIMITS } from '../contracts/limits.ts';
import { type JsonCache, openJsonCache } from '../util/json-cache.ts';
import { ignoreErrors } from '../util/ignore-errors.ts';

export interface DirectoryListing {
  /** The path relative to the root, with a trailing slash. It is empty for the root. */
  directory: string;
  fileNames: string[];
  directoryNames: string[];
  readAt: number;
}

const EXCLUDED_DIRECTORIES = new Set(['.git', 'node_modules', 'venv', '.venv', '__pycache__']);
/** Marks a build cache, such as Cargo's `target` (https://bford.info/cachedir/). */
const CACHE_MARKER = 'CACHEDIR.TAG';

/** The coarsest resolution of a common file system, FAT. */
const TIMESTAMP_RESOLUTION_MS = 2000;
/** Enough for a worktree and its origin checkout. */
const MAX_CACHED_WALKS = 2;
/** A smaller tree is read again in less time than its cache file takes. */
const MIN_SAVED_DIRECTORIES = 100;
const latestWalks = new Map<string, DirectoryListing[]>();

/**
 * Lists the directories under `root`, breadth-first, except for git's own, installed dependencies and build caches. A
 * directory that has not changed since the latest walk is not read again. With `cacheDirectory`, that also holds for a
 * walk by another process: checking a directory takes a quarter of the time of reading it.
 */
export function walkProjectTree(root: string, cacheDirectory?: string): DirectoryListing[] {
  const savedWalk = cacheDirectory && !latestWalks.has(root) ? openSavedWalk(cacheDirectory, root) : undefined;
  const previousWalk = latestWalks.get(root) ?? savedWalk?.read();
  const previous = new Map(previousWalk?.map((listing) => [listing.directory, listing]));
  const listings: DirectoryListing[] = [];
  let readCount = 0;
  const queue = [{ directory: '', mayBeUnchanged: true }];
  for (const { directory, mayBeUnchanged } of queue) {
    const cached = mayBeUnchanged ? previous.get(directory) : undefined;
    const listing = cached && isUnchanged(root, cached) ? cached : readListing(root, directory);
    listings.push(listing);
    if (listing !== cached) readCount++;
    for (const name of listing.directoryNames.slice(0, LIMITS.projectDirectories - queue.length)) {
      // A changed directory may have been replaced by another, whose subdirectories have old timestamps.
      queue.push({ directory: `${directory}${name}/`, mayBeUnchanged: listing === cached || directory === '' });
    }
  }
  if (readCount >= MIN_SAVED_DIRECTORIES) savedWalk?.write(listings);
  latestWalks.delete(root);
  latestWalks.set(root, listings);
  if (latestWalks.size > MAX_CACHED_WALKS) latestWalks.delete(latestWalks.keys().next().value!);
  return listings;
}

/** The key includes the identity of `root`, because another directory moved to that path keeps its old timestamps. */
function openSavedWalk(cacheDirectory: string, root: string): JsonCache<DirectoryListing[]> {
  const { dev, ino, birthtimeMs } = ignoreErrors(() => statSync(root)) ?? {};
  return openJsonCache(cacheDirectory, 'trees', [root, dev, ino, birthtimeMs]);
}

function readListing(root: string, directory: string): DirectoryListing {
  const listing: DirectoryListing = { directory, fileNames: [], directoryNames: [], readAt: Date.now() };
  for (const entry of readDirectoryEntries(`${root}/${directory}`)) {
    if (!entry.isDirectory()) listing.fileNames.push(entry.name);
    else if (!EXCLUDED_DIRECTORIES.has(entry.name)) listing.directoryNames.push(entry.name);
  }
  if (directory !== '' && listing.fileNames.includes(CACHE_MARKER)) listing.directoryNames = [];
  return listing;
}

/** Uses the change time, which no program can set, unlike the modification time. */
function isUnchanged(root: string, { directory, readAt }: DirectoryListing): boolean {
  const changedAt = ignoreErrors(() => statSync(`${root}/${directory}`).ctimeMs) ?? Infinity;
  return changedAt < readAt - TIMESTAMP_RESOLUTION_MS;
}

/** Like `walkProjectTree`, but reuses a recent walk of `root`. Loading the project settings makes one. */
export function getLatestProjectTree(root: string): DirectoryListing[] {
  return latestWalks.get(root) ?? walkProjectTree(root);
}

/** Returns an empty list on error: a command may have removed `directory`, or it may be unreadable. */
export function readDirectoryEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}
