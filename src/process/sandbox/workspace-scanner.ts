import { type Dirent, lstatSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { getErrorCode } from '../../contracts/errors.ts';
import { yieldToEventLoop } from '../../util/event-loop.ts';
import { ignoreErrors } from '../../util/ignore-errors.ts';
import { decodePath, encodePath, findRealPath, findStats, getChangeSignature, isAtOrUnder } from './paths.ts';
import { DEPENDENCY_DIRECTORY_PATTERN, type WithheldKind, type WithheldRules } from './policy.ts';
import { PROTECTED_NAMES } from './protected-paths.ts';

const PACKAGE_SAMPLE_SIZE = 200;
/** Bytecode and metadata are not linked, and a few packages link one of their own files. */
const MIN_LINKED_FRACTION = 0.1;

/** Names that only a rule for everything in a directory matches. */
const PROBE_NAMES = ['\u0001', '\u0002\u0002.\u0003'];

export interface WithheldEntry {
  /** The absolute real path. The target of a withheld symlink can be outside the workspace. */
  path: string;
  kind: WithheldKind;
  isDirectory: boolean;
  /** Identifies the inode, to which a mask is attached. */
  identity: string;
}

export interface WorkspaceScan {
  withheld: WithheldEntry[];
  /** The absolute paths of `.git`, `.waybill` and other agents' settings, at any depth. */
  protectedPaths: string[];
  /** Files, and directories of installed packages, with hard links elsewhere. A write would change those files too. */
  externallyLinkedPaths: string[];
}

/** The relevant entries of one directory, as workspace-relative paths. */
interface Listing {
  signature: string;
  directories: string[];
  withheld: [path: string, kind: WithheldKind][];
  protectedPaths: string[];
  linkedFiles: [path: string, identity: string][];
  /** Where pnpm and uv would put hard links to their global stores. */
  packageDirectories: string[];
}

/** Finds the paths that a sandbox masks or protects. After the first scan, it lists only directories that changed. */
export class WorkspaceScanner {
  readonly #root: string;
  readonly #rules: WithheldRules;
  #listings = new Map<string, Listing>();
  /** A target stays withheld after a command has deleted the symlink that led to it. */
  readonly #symlinkTargets = new Map<string, WithheldKind>();
  readonly #storeLinkVerdicts = new Map<string, boolean>();
  #aliasSearch = { key: '', aliases: [] as [path: string, identity: string][] };

  constructor(root: string, rules: WithheldRules) {
    this.#root = root;
    this.#rules = rules;
  }

  async scan(): Promise<WorkspaceScan> {
    const listings = new Map<string, Listing>();
    const pending = [''];
    for (const directory of pending) {
      const signature = getChangeSignature(directory ? `${this.#root}/${directory}` : this.#root);
      let listing = this.#listings.get(directory);
      if (listing?.signature !== signature) {
        listing = this.#listDirectory(directory, signature);
        await yieldToEventLoop();
      }
      listings.set(directory, listing);
      for (const child of listing.directories) pending.push(child);
    }
    this.#listings = listings;

    const all = [...listings.values()];
    return {
      withheld: await this.#resolveWithheld(all.flatMap((listing) => listing.withheld)),
      protectedPaths: all.flatMap((listing) => listing.protectedPaths).map((path) => join(this.#root, path)),
      externallyLinkedPaths: [
        ...all
          .flatMap((listing) => listing.packageDirectories)
          .map((path) => join(this.#root, path))
          .filter((path) => this.#isLinkedToStore(path)),
        ...this.#findExternallyLinked(all.flatMap((listing) => listing.linkedFiles)),
      ],
    };
  }

  #listDirectory(directory: string, signature: string): Listing {
    const listing: Listing = {
      signature,
      directories: [],
      withheld: [],
      protectedPaths: [],
      linkedFiles: [],
      packageDirectories: [],
    };
    const { classifyPath, scansDependencies } = this.#rules;
    let entries: DirectoryEntry[] = [];
    try {
      entries = readDirectory(join(this.#root, directory));
    } catch (error) {
      // A command could restore the permissions of a directory that cannot be listed now.
      if (getErrorCode(error) !== 'ENOENT') listing.withheld.push([directory, 'secret']);
    }
    for (const { name, dirent } of entries) {
      const path = directory ? `${directory}/${name}` : name;
      if (PROTECTED_NAMES.includes(name)) listing.protectedPaths.push(path);
      if (name === '.git') continue;
      const isWithheldDirectory = () => PROBE_NAMES.every((probe) => classifyPath(`${path}/${probe}`));
      if (dirent.isDirectory()) {
        if (name === 'site-packages') listing.packageDirectories.push(path);
        if (name === 'node_modules') listing.packageDirectories.push(`${path}/.pnpm`);
        if (isWithheldDirectory()) listing.withheld.push([path, 'secret']);
        else if (scansDependencies || !DEPENDENCY_DIRECTORY_PATTERN.test(name)) listing.directories.push(path);
        continue;
      }
      const kind = classifyPath(path) ?? (dirent.isSymbolicLink() && isWithheldDirectory() ? 'secret' : null);
      if (kind) listing.withheld.push([path, kind]);
      const identity = dirent.isFile() && findLinkedIdentity(`${this.#root}/${path}`);
      if (identity) listing.linkedFiles.push([path, identity]);
    }
    return listing;
  }

  /** Replaces symlinks by their targets, and adds the other hard links of withheld files. */
  async #resolveWithheld(candidates: Listing['withheld']): Promise<WithheldEntry[]> {
    const kinds = new Map(candidates.map(([path, kind]) => [join(this.#root, path), kind]));
    for (const [path, kind] of kinds) {
      const target = findStats(path)?.isSymbolicLink() && findRealPath(path);
      if (target && !isAtOrUnder(this.#root, target)) this.#symlinkTargets.set(target, kind);
    }
    for (const [path, kind] of this.#symlinkTargets) if (kinds.get(path) !== 'secret') kinds.set(path, kind);

    const entries: WithheldEntry[] = [];
    for (const [path, kind] of kinds) {
      const stats = findStats(path);
      if (stats?.isFile() || stats?.isDirectory())
        entries.push({ path, kind, isDirectory: stats.isDirectory(), identity: `${stats.dev}:${stats.ino}` });
    }
    const aliases = await this.#findAliases(entries);
    return [...entries, ...aliases.filter(({ path }) => !kinds.has(path))];
  }

  /** Searches the whole workspace, but only when a withheld file has several names and their number has changed. */
  async #findAliases(entries: WithheldEntry[]): Promise<WithheldEntry[]> {
    const linkedFiles = entries.flatMap(({ path, kind, isDirectory }) => {
      const files = isDirectory ? this.#listLinkedFilesIn(path) : [[path, findLinkedIdentity(path)] as const];
      return files.flatMap(([file, identity]) => (identity ? [{ file, identity, kind }] : []));
    });
    if (linkedFiles.length === 0) return [];
    const kinds = new Map(linkedFiles.map(({ identity, kind }) => [identity, kind]));
    const key = linkedFiles.map(({ file }) => getChangeSignature(file)).join();
    const hasMoved = this.#aliasSearch.aliases.some(([path, identity]) => findLinkedIdentity(path) !== identity);
    if (key !== this.#aliasSearch.key || hasMoved) {
      const aliases: [string, string][] = [];
      for (const path of walkFiles(this.#root)) {
        const identity = findLinkedIdentity(path);
        if (identity && kinds.has(identity)) aliases.push([path, identity]);
        await yieldToEventLoop();
      }
      this.#aliasSearch = { key, aliases };
    }
    const directories = entries.filter((entry) => entry.isDirectory);
    return this.#aliasSearch.aliases
      .filter(([path]) => !directories.some((directory) => isAtOrUnder(path, directory.path)))
      .map(([path, identity]) => ({ path, identity, kind: kinds.get(identity)!, isDirectory: false }));
  }

  /** Returns the files in the withheld `directory` that are known to share an inode with a scanned file. */
  #listLinkedFilesIn(directory: string): (readonly [string, string | undefined])[] {
    const hasCandidates = this.#listings.values().some((listing) => listing.linkedFiles.length > 0);
    if (!hasCandidates || !isAtOrUnder(directory, this.#root)) return [];
    return Array.from(walkFiles(directory), (path) => [path, findLinkedIdentity(path)] as const);
  }

  /** A package manager links all of its files or none, so a sample decides. */
  #isLinkedToStore(directory: string): boolean {
    if (!findStats(directory)?.isDirectory()) return false;
    return this.#storeLinkVerdicts.getOrInsertComputed(directory + getChangeSignature(directory), () => {
      const sample = walkFiles(directory).take(PACKAGE_SAMPLE_SIZE).toArray();
      return sample.filter(findLinkedIdentity).length > sample.length * MIN_LINKED_FRACTION;
    });
  }

  #findExternallyLinked(linkedFiles: Listing['linkedFiles']): string[] {
    return [...Map.groupBy(linkedFiles, ([, identity]) => identity).values()].flatMap((links) => {
      const paths = links.map(([path]) => join(this.#root, path));
      const linkCount = findStats(paths[0]!)?.nlink ?? 0n;
      const isDependency = DEPENDENCY_DIRECTORY_PATTERN.test(relative(this.#root, paths[0]!));
      return linkCount > paths.length && !isDependency ? paths : [];
    });
  }
}

interface DirectoryEntry {
  name: string;
  dirent: Dirent<string | Buffer>;
}

function readDirectory(path: string): DirectoryEntry[] {
  const entries = readdirSync(encodePath(path), { withFileTypes: true });
  if (!entries.some(({ name }) => name.includes('\ufffd')))
    return entries.map((dirent) => ({ name: dirent.name, dirent }));
  const rawEntries = readdirSync(encodePath(path), { withFileTypes: true, encoding: 'buffer' });
  return rawEntries.map((dirent) => ({ name: decodePath(dirent.name), dirent }));
}

/** Yields the absolute paths of the regular files under `root`, outside `.git`. */
export function* walkFiles(root: string): Generator<string> {
  const pending = [root];
  for (const directory of pending) {
    for (const { name, dirent } of ignoreErrors(() => readDirectory(directory)) ?? []) {
      if (dirent.isFile()) yield `${directory}/${name}`;
      else if (dirent.isDirectory() && name !== '.git') pending.push(`${directory}/${name}`);
    }
  }
}

/** Returns the device and inode of a file with several hard links, or undefined. */
function findLinkedIdentity(path: string): string | undefined {
  const linkCount = ignoreErrors(() => lstatSync(encodePath(path), { throwIfNoEntry: false }))?.nlink ?? 0;
  const stats = linkCount > 1 ? findStats(path) : undefined;
  return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
}
