import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { SandboxAccess } from '../../../contracts/commands.ts';
import type { JsonCache } from '../../../util/json-cache.ts';
import { ignoreErrors } from '../../../util/ignore-errors.ts';
import { decodeRecords, encodePath, encodeRecords, getChangeSignature } from '../paths.ts';
import { isWithheldAt, type WithheldKind } from '../policy.ts';
import { buildFilteredObjects, findStoredIds } from './filtered-objects.ts';
import { type HistoryScan, isRegularFileMode, scanHistory } from './history-scan.ts';
import { computeBlobId, getObjectsSignature, listObjectFiles } from './object-files.ts';
import type { GitRunner, Repository } from './repository.ts';

const MAX_HASHED_FILE_BYTES = 8 * 1024 * 1024;
const MAX_PATHSPECS = 100;

/** What a sandbox shows of one repository, so that git neither reveals withheld files nor misreports them. */
export interface RepositoryView {
  /** The object directory in which withheld blobs are placeholders. Absent if the repository stores none. */
  filteredObjects?: string;
  withheldIds: Set<string>;
  withheldLooseObjects: string[];
  /** The repository-relative paths under which withheld blobs are stored. */
  withheldPaths: string[];
  /** Tracked, masked files that git would report as modified because it cannot read them. */
  maskedPaths: string[];
  /** The masked files that really are modified or deleted. */
  modifiedPaths: string[];
  /** A copy of the index in which the unmodified masked files are marked assume-unchanged. */
  indexCopy?: string;
}

interface ViewOptions {
  access: SandboxAccess;
  runGit: GitRunner;
  /** Classifies a repository-relative path by its name. */
  classifyPath(path: string): WithheldKind | null;
  historyCache: JsonCache<HistoryScan>;
  directory: string;
  packCacheDirectory: string;
}

interface IndexEntry {
  path: string;
  id: string;
  /** False if the entry is unmerged, or is already marked assume-unchanged or skip-worktree. */
  isCompared: boolean;
}

/** Keeps the view of one repository at one access level. It starts git only when a relevant file has changed. */
export class RepositoryViewBuilder {
  readonly #options: ViewOptions;
  #signature = '';
  #view: RepositoryView | undefined;
  #indexCopyCount = 0;

  constructor(options: ViewOptions) {
    this.#options = options;
  }

  /** `maskedFiles` are the absolute paths of the files that are masked on disk, including aliases of withheld ones. */
  async update(repository: Repository, maskedFiles: string[]): Promise<RepositoryView> {
    const signature = [
      getObjectsSignature(repository),
      ...[join(repository.gitDirectory, 'index'), ...maskedFiles].map((path) => path + getChangeSignature(path)),
    ].join();
    if (!this.#view || signature !== this.#signature) this.#view = await this.#build(repository, maskedFiles);
    this.#signature = signature;
    return this.#view;
  }

  async #build(repository: Repository, maskedFiles: string[]): Promise<RepositoryView> {
    const { access, runGit, classifyPath, historyCache, directory } = this.#options;
    const files = listObjectFiles(repository);
    const [history, entries] = await Promise.all([
      scanHistory(repository, files, {
        runGit,
        isWithheld: (path) => classifyPath(path) !== null,
        cache: historyCache,
      }),
      readIndex(runGit),
    ]);
    const pathsOnDisk = new Set(maskedFiles.map((path) => relative(repository.root, path)));
    const { masked = [], readable = [] } = Object.groupBy(entries, ({ path }) =>
      pathsOnDisk.has(path) || isWithheldAt(access, classifyPath(path)) ? 'masked' : 'readable',
    );

    // Hashing the files on disk finds a blob that was staged and never committed.
    const candidates = new Set([
      ...history.map(([id]) => id),
      ...masked.map(({ id }) => id),
      ...maskedFiles.flatMap((path) => hashFile(repository, path) ?? []),
    ]);
    // Content that is also tracked under a readable name, as `.env.example` may be, is not secret.
    for (const { id } of readable) candidates.delete(id);
    candidates.delete(computeBlobId(repository, Buffer.alloc(0)));
    const withheldIds = findStoredIds(repository, files, candidates);
    const filteredObjects = withheldIds.size > 0 ? join(directory, 'objects') : undefined;
    if (filteredObjects)
      await buildFilteredObjects(repository, files, withheldIds, { ...this.#options, directory: filteredObjects });

    const maskedPaths = masked.filter((entry) => entry.isCompared).map(({ path }) => path);
    const modifiedPaths = await listModifiedPaths(runGit, maskedPaths);
    const unmodifiedPaths = new Set(maskedPaths).difference(new Set(modifiedPaths));
    return {
      filteredObjects,
      withheldIds,
      withheldLooseObjects: [...withheldIds].flatMap((id) => files.looseObjects.get(id) ?? []),
      withheldPaths: [...new Set([...history.map(([, path]) => path), ...masked.map(({ path }) => path)])],
      maskedPaths,
      modifiedPaths,
      // Seatbelt cannot show a placeholder for a modified file, and git fails on one that it cannot read.
      indexCopy: await this.#copyIndex(repository, process.platform === 'linux' ? [...unmodifiedPaths] : maskedPaths),
    };
  }

  async #copyIndex(repository: Repository, unchangedPaths: string[]): Promise<string | undefined> {
    if (unchangedPaths.length === 0) return undefined;
    const { runGit, directory } = this.#options;
    const source = join(repository.gitDirectory, 'index');
    // Replacing a file detaches the mounts of running commands, so each copy has a new name.
    const indexFile = join(directory, `index-${this.#indexCopyCount++}`);
    mkdirSync(directory, { recursive: true });
    copyFileSync(source, indexFile);
    // Git compares the index's timestamp with its entries' to decide which files it must read.
    const { mtime } = statSync(source);
    utimesSync(indexFile, mtime, mtime);
    const args = ['-c', 'core.splitIndex=false', 'update-index', '-z', '--assume-unchanged', '--stdin'];
    await runGit(args, { input: encodeRecords(unchangedPaths), indexFile });
    return indexFile;
  }
}

async function readIndex(runGit: GitRunner): Promise<IndexEntry[]> {
  return decodeRecords(await runGit(['ls-files', '-z', '--stage', '-v'])).flatMap((record) => {
    const separator = record.indexOf('\t');
    const [tag, mode, id = '', stage] = record.slice(0, separator).split(' ');
    const entry = { path: record.slice(separator + 1), id, isCompared: tag === 'H' && stage === '0' };
    return isRegularFileMode(mode) ? [entry] : [];
  });
}

async function listModifiedPaths(runGit: GitRunner, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const pathspecs = paths.length <= MAX_PATHSPECS && paths.every((path) => path.isWellFormed()) ? paths : [];
  const modifiedPaths = decodeRecords(
    await runGit(['--literal-pathspecs', 'ls-files', '-z', '-m', '--', ...pathspecs]),
  );
  return [...new Set(modifiedPaths).intersection(new Set(paths))];
}

function hashFile(repository: Repository, path: string): string | undefined {
  const file = encodePath(path);
  if (!existsSync(file)) return undefined;
  return ignoreErrors(() =>
    statSync(file).size <= MAX_HASHED_FILE_BYTES ? computeBlobId(repository, readFileSync(file)) : undefined,
  );
}
