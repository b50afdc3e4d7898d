import { existsSync, type FSWatcher, statSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PROJECT_CONFIG_DIRECTORY } from '../config/project.ts';
import { getItemPath, type Waybill, type Workspace } from '../contracts/waybill.ts';
import { MAX_WATCHED_DIRECTORIES, WorkspaceWatcher } from './workspace-watcher.ts';

/** The number of selections watched at once: about one for each open tab. */
const MAX_SELECTIONS = 16;
const MAX_WORKSPACES = 8;
/** The user's own instructions, skills and prompt commands in the home directory. */
const PERSONAL_ENTRIES = ['AGENTS.md', 'skills', 'commands'];
const DEFINITION_DIRECTORIES = ['rules', 'agents', 'skills', 'workflows', 'schedules', 'evaluations'];
/** File timestamps come from a coarser clock than `Date.now()`. */
const CLOCK_TOLERANCE_MS = 10;

interface WatchedSelection {
  /** The joined paths, for a cheap check that a selection has the same files as before. */
  pathsKey: string;
  files: Set<string>;
  directories: Set<string>;
}

/**
 * Reports when a recently previewed selection may have changed on disk. It watches directories, so it detects atomic
 * saves.
 */
export class SelectionWatcher {
  /** Incremented on each change to a selected file, an instruction file or a definition. */
  version = 0;
  /** Incremented on each change in a watched workspace, whether or not the file is selected. */
  workspaceVersion = 0;
  readonly #workspaces = new Map<string, WorkspaceWatcher>();
  readonly #configPath: string;
  readonly #onChange: () => void;
  readonly #selections = new Map<string, WatchedSelection>();
  readonly #watchers = new Map<string, FSWatcher>();
  #closed = false;

  constructor(configPath: string, onChange: () => void) {
    this.#configPath = configPath;
    this.#onChange = onChange;
  }

  /**
   * Watches the files of a waybill whose composition began at `since`, replacing the previous selection with the same
   * `key`.
   */
  watchSelection(key: string, { workspace, items }: Pick<Waybill, 'workspace' | 'items'>, since: number): void {
    if (this.#closed) return;
    const paths = items.flatMap(
      (item) => (item.omission?.code === 'outside_workspace' ? null : getItemPath(item)) ?? [],
    );
    const pathsKey = [workspace.root, ...paths].join('\0');
    const previous = this.#selections.get(key);
    const watched =
      previous?.pathsKey === pathsKey
        ? previous
        : { pathsKey, ...collectWatchTargets(workspace, paths, this.#configPath) };
    const newFiles = watched === previous ? [] : [...watched.files].filter((file) => !this.#isSelected(file));

    this.#selections.delete(key);
    this.#selections.set(key, watched);
    for (const evictedKey of [...this.#selections.keys()].slice(0, -MAX_SELECTIONS))
      this.#selections.delete(evictedKey);
    this.#syncWatchers();
    // A file may have been saved after it was read and before it was watched.
    if (newFiles.some((file) => hasChangedSince(file, since))) this.#notifyChange();
  }

  /** Watches only the project's `.waybill` definitions. */
  watchDefinitions(workspace: Workspace): void {
    this.watchSelection(`definitions ${workspace.origin}`, { workspace, items: [] }, Date.now());
  }

  /** Watches all of the workspace at `root`. The least recently requested workspace is evicted first. */
  watchWorkspace(root: string): void {
    if (this.#closed) return;
    const watcher =
      this.#workspaces.get(root) ??
      new WorkspaceWatcher(root, (affectsInstructions) => {
        this.workspaceVersion++;
        if (affectsInstructions) this.version++;
        this.#onChange();
      });
    this.#workspaces.delete(root);
    this.#workspaces.set(root, watcher);
    for (const [evictedRoot, evicted] of [...this.#workspaces].slice(0, -MAX_WORKSPACES)) {
      evicted.close();
      this.#workspaces.delete(evictedRoot);
    }
  }

  close(): void {
    this.#closed = true;
    for (const watcher of this.#workspaces.values()) watcher.close();
    this.#selections.clear();
    this.#syncWatchers();
  }

  #syncWatchers(): void {
    const required = new Set([...this.#selections.values()].flatMap(({ directories }) => [...directories]));
    for (const directory of this.#watchers.keys()) if (!required.has(directory)) this.#unwatchDirectory(directory);
    for (const directory of required)
      if (!this.#watchers.has(directory) && existsSync(directory)) this.#watchDirectory(directory);
  }

  #watchDirectory(directory: string): void {
    try {
      const watcher = watch(directory, { persistent: false }, (kind, name) => this.#handleEvent(directory, kind, name));
      this.#watchers.set(
        directory,
        watcher.on('error', () => this.#unwatchDirectory(directory)),
      );
    } catch {
      // The directory was removed, or the system's watch limit was reached. The next preview tries again.
    }
  }

  #unwatchDirectory(directory: string): void {
    this.#watchers.get(directory)?.close();
    this.#watchers.delete(directory);
  }

  #handleEvent(directory: string, kind: 'change' | 'rename', name: string | null): void {
    const path = join(directory, name ?? '');
    // A watcher stays attached to the old directory when a new one replaces it, as on a branch switch.
    if (kind === 'rename') this.#unwatchDirectory(path);
    // A new entry may match a pinned directory or glob. The home directory also contains the store's own files.
    const home = dirname(this.#configPath);
    const isNewEntry = kind === 'rename' && directory !== home;
    const isDefinition =
      basename(dirname(directory)) === PROJECT_CONFIG_DIRECTORY ||
      PERSONAL_ENTRIES.some((entry) => [path, directory].includes(join(home, entry)));
    if (isNewEntry || isDefinition || name === null || this.#isSelected(path)) this.#notifyChange();
  }

  #isSelected(file: string): boolean {
    for (const { files } of this.#selections.values()) if (files.has(file)) return true;
    return false;
  }

  #notifyChange(): void {
    this.version++;
    this.#onChange();
  }
}

function collectWatchTargets(
  { root, origin }: Workspace,
  paths: string[],
  configPath: string,
): Omit<WatchedSelection, 'pathsKey'> {
  const settingsDirectory = join(origin, PROJECT_CONFIG_DIRECTORY);
  const files = paths.map((path) => join(root, path));
  const directories = new Set([
    root,
    settingsDirectory,
    ...DEFINITION_DIRECTORIES.map((name) => join(settingsDirectory, name)),
  ]);
  for (const file of files) {
    for (
      let directory = dirname(file);
      !directories.has(directory) && directories.size < MAX_WATCHED_DIRECTORIES;
      directory = dirname(directory)
    ) {
      directories.add(directory);
    }
  }
  return {
    files: new Set([...files, join(settingsDirectory, 'project.toml'), configPath]),
    directories: directories.union(new Set(['', ...PERSONAL_ENTRIES].map((entry) => join(dirname(configPath), entry)))),
  };
}

function hasChangedSince(file: string, since: number): boolean {
  try {
    return statSync(file).ctimeMs >= since - CLOCK_TOLERANCE_MS;
  } catch {
    return false;
  }
}
