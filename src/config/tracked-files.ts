import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { safeParse } from 'valibot';
import { createOperationError, createUsageError } from '../contracts/errors.ts';
import { projectPathSchema } from '../contracts/schemas/fields.ts';
import type { TrackedEntry } from '../contracts/settings.ts';
import { assertNoExternalSymlink, editSettings, type ExclusiveRunner } from './toml/edit-settings.ts';
import { createGlobMatcher, isGlob } from '../util/glob.ts';
import { parseProjectSettings, getProjectSettingsPath } from './project.ts';
import { findClosestMatch } from '../util/closest-match.ts';
import { applyTrackedFileChanges, DEFAULT_FLAGS, type TrackedChanges } from './toml/tracked-files-toml.ts';

export type TrackFlags = Partial<Omit<TrackedEntry, 'path'>>;

/**
 * Tracks project-relative files, directories or globs. A flag that is absent from `flags` keeps its effective value. If
 * a later, broader entry determines a path's flags, a new entry for the path is appended after it. The entries inside a
 * directory or glob keep their flags, because its entry is inserted before them.
 */
export function trackPaths(
  origin: string,
  paths: string[],
  flags: TrackFlags,
  runExclusive?: ExclusiveRunner,
): Promise<void> {
  return editTrackedFiles(origin, runExclusive, (entries, changes) => {
    const indexes = groupIndexesByPath(entries);
    const findCoveringIndex = createCoveringEntryFinder(origin, entries);
    for (const path of new Set(paths.map(parseEntryPath))) {
      const ownIndexes = indexes.get(path) ?? [];
      const effectiveIndex = Math.max(ownIndexes.at(-1) ?? -1, findCoveringIndex(path));
      const current = entries[effectiveIndex];
      const entry = {
        path,
        auto_aggregate: flags.auto_aggregate ?? current?.auto_aggregate ?? true,
        force_full: flags.force_full ?? current?.force_full ?? false,
      };
      if (ownIndexes.length > 0 && isDeepStrictEqual(entry, { ...current, path })) continue;
      if (current?.path === path) changes.updated.set(effectiveIndex, entry);
      else addEntry(entry, changes, listInnerIndexes(origin, entries, path, effectiveIndex), entries);
    }
  });
}

/** Returns the indexes, after `startIndex`, of the entries that select files inside the directory or glob `path`. */
function listInnerIndexes(origin: string, entries: TrackedEntry[], path: string, startIndex: number): number[] {
  const findCoveringIndex = createCoveringEntryFinder(origin, [{ ...DEFAULT_FLAGS, path }]);
  const isBroad = (entryPath: string): boolean => isGlob(entryPath) || isDirectory(origin, entryPath);
  if (!isBroad(path)) return [];
  const baseDirectory = getBaseDirectory(path);
  return entries.flatMap((entry, index) => {
    if (index <= startIndex) return [];
    if (findCoveringIndex(entry.path) === 0) return [index];
    // An entry such as `**/*.md` selects only some of the files in `path`, and keeps its flags for those too.
    const otherBase = hasFlags(entry) && isBroad(entry.path) ? getBaseDirectory(entry.path) : undefined;
    return otherBase !== undefined && (baseDirectory.startsWith(otherBase) || otherBase.startsWith(baseDirectory))
      ? [index]
      : [];
  });
}

/** Adds `entry` before the first inner entry that has flags. Inner entries without flags take those of `entry`. */
function addEntry(entry: TrackedEntry, changes: TrackedChanges, innerIndexes: number[], entries: TrackedEntry[]): void {
  const insertionIndex = innerIndexes.find((index) => hasFlags(entries[index]!));
  if (insertionIndex === undefined) return void changes.added.push(entry);
  changes.inserted.getOrInsert(insertionIndex, []).push(entry);
  for (const index of hasFlags(entry) ? innerIndexes : []) {
    const inner = entries[index]!;
    if (index > insertionIndex && !hasFlags(inner)) changes.updated.set(index, { ...entry, path: inner.path });
  }
}

function hasFlags({ auto_aggregate, force_full }: TrackedEntry): boolean {
  return !auto_aggregate || force_full;
}

/** Returns the literal directories that `path` starts with, including a trailing slash. */
function getBaseDirectory(path: string): string {
  return path === '.' ? '' : `${path}/`.replace(/[^/]*[*?[{].*/s, '');
}

function isDirectory(origin: string, path: string): boolean {
  return existsSync(join(origin, path)) && statSync(join(origin, path)).isDirectory();
}

/** Removes the entries for exactly these `paths`. Throws without changing anything if a path has no entry. */
export function untrackPaths(origin: string, paths: string[], runExclusive?: ExclusiveRunner): Promise<void> {
  return editTrackedFiles(origin, runExclusive, (entries, changes) => {
    const indexes = groupIndexesByPath(entries);
    for (const path of paths.map(parseEntryPath)) {
      const ownIndexes = indexes.get(path);
      if (!ownIndexes)
        throw createNotTrackedError(
          path,
          entries[createCoveringEntryFinder(origin, entries)(path)],
          findClosestMatch(path, indexes.keys()),
        );
      for (const index of ownIndexes) changes.removed.add(index);
    }
  });
}

async function editTrackedFiles(
  origin: string,
  runExclusive: ExclusiveRunner | undefined,
  collectChanges: (entries: TrackedEntry[], changes: TrackedChanges) => void,
): Promise<void> {
  const path = getProjectSettingsPath(origin);
  assertNoExternalSymlink(origin, path);
  await editSettings(
    path,
    parseProjectSettings,
    async (text, settings) => {
      const changes: TrackedChanges = { updated: new Map(), removed: new Set(), inserted: new Map(), added: [] };
      collectChanges(settings.tracked_files, changes);
      const retainedEntries = settings.tracked_files.flatMap((entry, index) => [
        ...(changes.inserted.get(index) ?? []),
        ...(changes.removed.has(index) ? [] : [changes.updated.get(index) ?? entry]),
      ]);
      const edited = applyTrackedFileChanges(text, changes);
      const result = await parseProjectSettings({ path, text: edited }).catch(() => null);
      if (isDeepStrictEqual(result, { ...settings, tracked_files: [...retainedEntries, ...changes.added] }))
        return edited;
      throw createOperationError(
        'edit_failed',
        `${path} has a tracked_files layout that Waybill cannot edit safely.`,
        'Edit it manually.',
      );
    },
    { runExclusive },
  );
}

function parseEntryPath(rawPath: string): string {
  const result = safeParse(projectPathSchema, rawPath.startsWith('!') ? `./${rawPath}` : rawPath);
  const cause =
    result.issues?.[0].message ?? (/^!|^\s|\s$/.test(rawPath) && 'starts with "!", or starts or ends with a space');
  if (!cause && result.success) return result.output;
  throw createUsageError(
    'bad_path',
    `${JSON.stringify(rawPath)} cannot be tracked: the path ${cause}.`,
    'Pin it, or use a glob.',
  );
}

function groupIndexesByPath(entries: TrackedEntry[]): Map<string, number[]> {
  const indexes = new Map<string, number[]>();
  for (const [index, { path }] of entries.entries()) indexes.set(path, [...(indexes.get(path) ?? []), index]);
  return indexes;
}

/**
 * Creates a function that returns the index of the last directory or glob entry that matches a path, or -1. An existing
 * path is never treated as a glob.
 */
function createCoveringEntryFinder(origin: string, entries: TrackedEntry[]): (path: string) => number {
  const directories = new Map(entries.map(({ path }, index) => [path, index]));
  const globs = entries.flatMap(({ path }, index) =>
    isGlob(path) && !existsSync(join(origin, path)) ? [{ index, matches: createGlobMatcher(path) }] : [],
  );
  return (path) => {
    // A directory, or a glob with `**`, is covered only by a glob that matches to the same depth.
    const probePath = (globs.length > 0 && isDirectory(origin, path) ? `${path}/**` : path).replaceAll('**', '*/*');
    let lastIndex = globs.findLast(({ matches }) => matches(probePath))?.index ?? -1;
    for (let directory = path; directory !== '.';) {
      directory = dirname(directory);
      lastIndex = Math.max(lastIndex, directories.get(directory) ?? -1);
    }
    return lastIndex;
  };
}

function createNotTrackedError(path: string, covering: TrackedEntry | undefined, similar: string | undefined): Error {
  if (covering) {
    const remedy = `Untrack that entry, or leave this path out with: waybill track --no-auto-aggregate ${path}`;
    return createUsageError(
      'not_tracked',
      `${path} has no entry of its own: it is tracked through ${covering.path}.`,
      remedy,
    );
  }
  return createUsageError('not_tracked', `${path} is not tracked.`, similar && `Did you mean ${similar}?`);
}
