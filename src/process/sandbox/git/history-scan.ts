import { basename } from 'node:path';
import type { JsonCache } from '../../../util/json-cache.ts';
import { decodeRecords } from '../paths.ts';
import { type ObjectFiles, readPackIds } from './object-files.ts';
import type { GitRunner, Repository } from './repository.ts';

/** Bounds the output of one git process. */
const COMMITS_PER_BATCH = 2000;
const OBJECTS_PER_BATCH = 200_000;

const DIFF_ARGUMENTS = ['diff-tree', '--stdin', '-z', '-r', '-m', '--root', '--no-renames', '--no-commit-id'];

export interface HistoryScan {
  /** The names of the packs and the IDs of the loose objects that have been examined. */
  objectFiles: string[];
  commits: string[];
  /** The regular files that a commit stores under a withheld path. */
  blobs: [id: string, path: string][];
}

/**
 * Finds the withheld blobs of every commit in `files`, including stashes and unreachable commits. Commits never change,
 * so only those that are not in `cache` are read.
 */
export async function scanHistory(
  repository: Repository,
  files: ObjectFiles,
  options: { runGit: GitRunner; isWithheld(path: string): boolean; cache: JsonCache<HistoryScan> },
): Promise<HistoryScan['blobs']> {
  const { runGit, cache } = options;
  const previous = cache.read() ?? { objectFiles: [], commits: [], blobs: [] };
  const examinedFiles = new Set(previous.objectFiles);
  const newIds = [
    ...files.looseObjects.keys().filter((id) => !examinedFiles.has(id)),
    ...files.packs
      .filter((pack) => !examinedFiles.has(basename(pack)))
      .flatMap((pack) => readPackIds(repository, pack)),
  ];
  if (newIds.length === 0) return previous.blobs;

  const examinedCommits = new Set(previous.commits);
  const newCommits: string[] = [];
  for (const input of formatBatches(newIds, OBJECTS_PER_BATCH)) {
    const types = await runGit(['cat-file', '--buffer', '--batch-check=%(objecttype) %(objectname)'], { input });
    for (const [, id] of types.toString().matchAll(/^commit (\w+)$/gm))
      if (!examinedCommits.has(id!)) newCommits.push(id!);
  }

  const blobs = new Map(previous.blobs.map((blob) => [blob.join(), blob]));
  const verdicts = new Map<string, boolean>();
  const readChanges = async (commits: string[]): Promise<void> => {
    for (const input of formatBatches(commits, COMMITS_PER_BATCH)) {
      const records = decodeRecords(await runGit(DIFF_ARGUMENTS, { input }));
      for (let index = 0; index < records.length; index += 2) {
        const path = records[index + 1]!;
        if (!verdicts.getOrInsertComputed(path, options.isWithheld)) continue;
        const [oldMode, newMode, oldId, newId] = records[index]!.slice(1).split(' ');
        if (isRegularFileMode(oldMode)) blobs.set(`${oldId},${path}`, [oldId!, path]);
        if (isRegularFileMode(newMode)) blobs.set(`${newId},${path}`, [newId!, path]);
      }
    }
  };
  try {
    await readChanges(newCommits);
  } catch {
    // The parent or a tree of an unreachable commit may have been pruned.
    await readChanges((await runGit(['rev-list', '--all', '--reflog'])).toString().split('\n').slice(0, -1));
  }
  const scan = {
    objectFiles: [...files.looseObjects.keys(), ...files.packs.map((pack) => basename(pack))],
    commits: [...previous.commits, ...newCommits],
    blobs: [...blobs.values()],
  };
  cache.write(scan);
  return scan.blobs;
}

export function isRegularFileMode(mode: string | undefined): boolean {
  return mode?.startsWith('100') ?? false;
}

function* formatBatches(ids: string[], size: number): Generator<string> {
  for (let start = 0; start < ids.length; start += size) yield `${ids.slice(start, start + size).join('\n')}\n`;
}
