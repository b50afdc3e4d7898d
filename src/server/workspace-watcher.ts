import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { listIgnoredPaths } from '../workspace/fs/list-files.ts';

/** Operating systems limit watches per user. Beyond this limit, a page still refreshes when it regains focus. */
export const MAX_WATCHED_DIRECTORIES = 4000;
/** A build writes many files, so changes are reported at most once in this interval. */
const THROTTLE_MS = 300;
/** Instruction files, definitions and their directories, which take effect even when git ignores them. */
const INSTRUCTION_PATH =
  /\.(?:md|mdc)$|(?:^|\/)(?:\.(?:waybill|agents|claude|codex|cursor|gemini|github|opencode)\/|\.cursorrules$|opencode\.jsonc?$)/;

const UNWATCHED_DIRECTORY = /(?:^|\/)(?:\.git|node_modules|\.claude\/worktrees)\/$/;

/** Reports changes to the files of one workspace that git does not ignore, and to its instruction files. */
export class WorkspaceWatcher {
  readonly #root: string;
  readonly #onChange: (affectsInstructions: boolean) => void;
  #affectsInstructions = true;
  /** Keyed by project-relative directory with a trailing slash. The root is the empty string. */
  readonly #watchers = new Map<string, FSWatcher>();
  #ignoredPaths = new Set<string>();
  #needsScan = true;
  #hasChanges = true;
  #isFlushing = false;
  #closed = false;

  /** Calls `onChange` after the first scan too, since a file may have changed before it was watched. */
  constructor(root: string, onChange: (affectsInstructions: boolean) => void) {
    this.#root = root;
    this.#onChange = onChange;
    void this.#flushChanges();
  }

  close(): void {
    this.#closed = true;
    this.#unwatchTree('');
  }

  async #flushChanges(): Promise<void> {
    if (this.#isFlushing) return;
    this.#isFlushing = true;
    while (this.#hasChanges && !this.#closed) {
      this.#hasChanges = false;
      const affectsInstructions = this.#affectsInstructions || this.#needsScan;
      this.#affectsInstructions = false;
      if (this.#needsScan) await this.#scanDirectories();
      this.#onChange(affectsInstructions);
      await new Promise((resolve) => setTimeout(resolve, THROTTLE_MS).unref());
    }
    this.#isFlushing = false;
  }

  /** Watches directories breadth first, each before it is read, so that no new subdirectory is missed. */
  async #scanDirectories(): Promise<void> {
    this.#needsScan = false;
    const ignored = await listIgnoredPaths(this.#root).catch(() => []);
    this.#ignoredPaths = new Set(ignored.map(({ path }) => path).filter((path) => !INSTRUCTION_PATH.test(path)));
    const directories = new Set(['']);
    for (const directory of directories) {
      if (this.#closed) return;
      this.#watchDirectory(directory);
      for (const entry of await readdir(join(this.#root, directory), { withFileTypes: true }).catch(() => [])) {
        const path = `${directory}${entry.name}/`;
        const isWatchable = entry.isDirectory() && !UNWATCHED_DIRECTORY.test(path) && !this.#ignoredPaths.has(path);
        if (isWatchable && directories.size < MAX_WATCHED_DIRECTORIES) directories.add(path);
      }
    }
    for (const directory of this.#watchers.keys()) if (!directories.has(directory)) this.#unwatchTree(directory);
  }

  #watchDirectory(directory: string): void {
    if (this.#watchers.has(directory)) return;
    try {
      const watcher = watch(join(this.#root, directory), { persistent: false }, (kind, name) =>
        this.#handleEvent(kind, directory + (name ?? '')),
      );
      watcher.on('error', () => this.#unwatchTree(directory));
      this.#watchers.set(directory, watcher);
    } catch {
      // The directory was removed, or the system's watch limit was reached. The next scan tries again.
    }
  }

  #unwatchTree(prefix: string): void {
    for (const [directory, watcher] of this.#watchers) {
      if (!directory.startsWith(prefix)) continue;
      watcher.close();
      this.#watchers.delete(directory);
    }
  }

  #handleEvent(kind: 'change' | 'rename', path: string): void {
    if (path === '.git' || this.#ignoredPaths.has(path) || this.#ignoredPaths.has(`${path}/`)) return;
    // A watcher stays attached to the old directory when a new one replaces it, as on a branch switch.
    const wasDirectory = kind === 'rename' && this.#watchers.has(`${path}/`);
    if (wasDirectory) this.#unwatchTree(`${path}/`);
    this.#affectsInstructions ||= wasDirectory || INSTRUCTION_PATH.test(path);
    this.#needsScan ||= path.endsWith('.gitignore') || (kind === 'rename' && isDirectory(join(this.#root, path)));
    this.#hasChanges = true;
    void this.#flushChanges();
  }
}

function isDirectory(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}
