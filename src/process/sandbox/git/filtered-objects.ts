import { hash } from 'node:crypto';
import { constants, copyFileSync, existsSync, linkSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { writeAtomic } from '../../../util/atomic-write.ts';
import { yieldToEventLoop } from '../../../util/event-loop.ts';
import { ignoreErrors } from '../../../util/ignore-errors.ts';
import { findStats } from '../paths.ts';
import { buildPlaceholderPack, listNames, type ObjectFiles, readPackIds } from './object-files.ts';
import type { GitRunner, Repository } from './repository.ts';

interface FilterOptions {
  runGit: GitRunner;
  /** Where the result is built. It is updated in place, because running commands have it mounted. */
  directory: string;
  /** Keeps rewritten packs between processes. */
  packCacheDirectory: string;
}

/** Returns the IDs among `candidates` that `files` stores. */
export function findStoredIds(repository: Repository, files: ObjectFiles, candidates: Set<string>): Set<string> {
  if (candidates.size === 0) return candidates;
  return new Set([
    ...candidates.values().filter((id) => files.looseObjects.has(id)),
    ...files.packs.flatMap((pack) => readPackIds(repository, pack, candidates)),
  ]);
}

/**
 * Builds an object directory with the content of `files`, in which `withheldIds` are placeholders. A pack that holds a
 * withheld blob is rewritten without it, and every other file is a hard link.
 */
export async function buildFilteredObjects(
  repository: Repository,
  files: ObjectFiles,
  withheldIds: Set<string>,
  options: FilterOptions,
): Promise<void> {
  const { directory, packCacheDirectory } = options;
  const sources = new Map<string, string>();
  for (const [id, path] of files.looseObjects)
    if (!withheldIds.has(id)) sources.set(`${id.slice(0, 2)}/${id.slice(2)}`, path);
  for (const pack of files.packs) {
    const excludedIds = readPackIds(repository, pack, withheldIds);
    const name = excludedIds.length > 0 ? `${basename(pack)}-${hashIds(excludedIds)}` : basename(pack);
    const source = excludedIds.length > 0 ? await rewritePack(repository, pack, name, withheldIds, options) : pack;
    if (!source) continue;
    for (const extension of ['pack', 'idx']) sources.set(`pack/${name}.${extension}`, `${source}.${extension}`);
    if (existsSync(`${pack}.promisor`)) sources.set(`pack/${name}.promisor`, `${pack}.promisor`);
  }

  const placeholderName = `pack/pack-withheld-${hashIds([...withheldIds])}`;
  for (const subdirectory of listNames(directory)) {
    for (const name of listNames(join(directory, subdirectory))) {
      const path = `${subdirectory}/${name}`;
      if (!sources.delete(path) && !path.startsWith(placeholderName)) rmSync(join(directory, path));
    }
  }
  for (const [path, source] of sources) {
    linkOrCopyFile(source, join(directory, path));
    await yieldToEventLoop();
  }
  if (!existsSync(join(directory, `${placeholderName}.idx`))) {
    const { pack, index } = buildPlaceholderPack(repository, [...withheldIds]);
    writeAtomic(join(directory, `${placeholderName}.pack`), pack, { disposable: true });
    writeAtomic(join(directory, `${placeholderName}.idx`), index, { disposable: true });
  }
  for (const name of listNames(packCacheDirectory))
    if (name.startsWith('pack-') && !files.packs.some((pack) => name.startsWith(basename(pack))))
      rmSync(join(packCacheDirectory, name), { force: true });
}

/** Returns the cached copy of `pack` without `withheldIds`, or undefined if it holds nothing else. */
async function rewritePack(
  repository: Repository,
  pack: string,
  name: string,
  withheldIds: Set<string>,
  { runGit, packCacheDirectory }: FilterOptions,
): Promise<string | undefined> {
  const target = join(packCacheDirectory, name);
  if (existsSync(`${target}.idx`)) return target;
  const ids = readPackIds(repository, pack).filter((id) => !withheldIds.has(id));
  if (ids.length === 0) return undefined;
  mkdirSync(packCacheDirectory, { recursive: true });
  const staging = mkdtempSync(join(packCacheDirectory, 'staging-'));
  try {
    mkdirSync(join(staging, 'pack'));
    // Existing deltas are reused, and none is searched for. Git writes its temporary files in the object directory.
    const args = ['-c', 'pack.packSizeLimit=0', 'pack-objects', '-q', '--window=0', join(staging, 'pack', 'new')];
    const checksum = (await runGit(args, { input: `${ids.join('\n')}\n`, objectDirectory: staging })).toString().trim();
    for (const extension of ['pack', 'idx'])
      renameSync(join(staging, 'pack', `new-${checksum}.${extension}`), `${target}.${extension}`);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return target;
}

function linkOrCopyFile(source: string, target: string): void {
  // Git may have just packed the object. A symlink could name any file of the user's.
  if (!findStats(source)?.isFile()) return;
  mkdirSync(dirname(target), { recursive: true });
  const isLinked = ignoreErrors(() => (linkSync(source, target), true));
  if (!isLinked) copyFileSync(source, target, constants.COPYFILE_FICLONE);
}

function hashIds(ids: string[]): string {
  return hash('sha256', ids.toSorted().join()).slice(0, 16);
}
