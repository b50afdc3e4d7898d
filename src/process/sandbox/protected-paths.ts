import { hash } from 'node:crypto';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { ignoreErrors } from '../../util/ignore-errors.ts';
import { isProcessAlive } from '../spawn.ts';
import { encodePath, findStats } from './paths.ts';

const OWN_DIRECTORIES = ['.git', '.waybill'];
const AGENT_DIRECTORIES = ['.agents', '.claude', '.codex', '.cursor', '.gemini', '.opencode'];
const AGENT_FILES = ['.mcp.json', 'opencode.json', 'opencode.jsonc'];

/** What a command with write access may not change, because programs outside the sandbox run what these configure. */
export const PROTECTED_NAMES: string[] = [...OWN_DIRECTORIES, ...AGENT_DIRECTORIES, ...AGENT_FILES];

const CREATED_MARKER_PREFIX = 'created';

export interface ProtectedRoot {
  /** The empty directories that stand in for missing protected ones. The sandbox mounts them read-only. */
  placeholders: string[];
  /** Moves the protected paths that have appeared since the start into quarantine, and describes each move. */
  quarantineNewPaths(): string[];
  release(): void;
}

/**
 * Protects the names in `root` that do not exist yet, since only an existing path can be mounted read-only. `.git` and
 * `.waybill` get an empty directory, which git does not list. Other names stay absent, so that a listing is accurate,
 * and are moved away if they appear. During a background command the user may well start another agent, so those
 * agents' directories get a placeholder too.
 */
export function protectMissingPaths(
  root: string,
  options: { background: boolean; stateDirectory: string; quarantineDirectory: string },
): ProtectedRoot {
  // Removing a mount point detaches it in every sandbox, so the last command of any process removes the placeholders.
  const leaseDirectory = join(options.stateDirectory, hash('sha256', root).slice(0, 16));
  const leasePath = join(leaseDirectory, `${process.pid}-${crypto.randomUUID()}`);
  mkdirSync(leaseDirectory, { recursive: true });
  writeFileSync(leasePath, '');
  const getMarkerPath = (name: string): string => join(leaseDirectory, CREATED_MARKER_PREFIX + name);
  for (const name of options.background ? [...OWN_DIRECTORIES, ...AGENT_DIRECTORIES] : OWN_DIRECTORIES) {
    if (findStats(join(root, name))) continue;
    writeFileSync(getMarkerPath(name), '');
    // A workspace in which this fails is not writable for the command either.
    ignoreErrors(() => mkdirSync(join(root, name)));
  }

  // A symlink cannot be a mount point either.
  const unmountedNames = PROTECTED_NAMES.filter((name) => findStats(join(root, name))?.isSymbolicLink() ?? true);
  const linkTargets = new Map(unmountedNames.map((name) => [name, findLinkTarget(join(root, name))]));
  return {
    placeholders: PROTECTED_NAMES.filter((name) => findStats(getMarkerPath(name))).map((name) => join(root, name)),
    quarantineNewPaths: () =>
      [...linkTargets].flatMap(([name, target]) => {
        const path = join(root, name);
        const exists = findStats(path) !== undefined;
        const isPlaceholder = findStats(getMarkerPath(name)) && ignoreErrors(() => readdirSync(path))?.length === 0;
        if (isPlaceholder || (target === undefined ? !exists : findLinkTarget(path) === target)) return [];
        const destination = exists && moveToQuarantine(path, options.quarantineDirectory);
        if (target !== undefined) symlinkSync(target, path);
        const action = exists ? `was moved to ${destination}` : 'was restored';
        return [`${name} holds agent settings, which a command with write access may not change. It ${action}.`];
      }),
    release() {
      rmSync(leasePath, { force: true });
      const entries = ignoreErrors(() => readdirSync(leaseDirectory)) ?? [];
      if (entries.some((entry) => isProcessAlive(Number.parseInt(entry)))) return;
      for (const entry of entries) {
        if (entry.startsWith(CREATED_MARKER_PREFIX))
          ignoreErrors(() => rmdirSync(join(root, entry.slice(CREATED_MARKER_PREFIX.length))));
        rmSync(join(leaseDirectory, entry), { force: true });
      }
    },
  };
}

/** Moves `path` into a new subdirectory of `quarantineDirectory`, and returns its new path. */
export function moveToQuarantine(path: string, quarantineDirectory: string): string {
  mkdirSync(quarantineDirectory, { recursive: true });
  const destination = join(mkdtempSync(join(quarantineDirectory, `${Date.now()}-`)), basename(path));
  // Renaming first disables the path even if it cannot be copied, and frees its name atomically.
  const disabledPath = `${path}.${crypto.randomUUID()}.disabled`;
  renameSync(encodePath(path), encodePath(disabledPath));
  try {
    cpSync(disabledPath, destination, { recursive: true, verbatimSymlinks: true });
  } catch {
    return disabledPath;
  }
  ignoreErrors(() => rmSync(disabledPath, { recursive: true }));
  return destination;
}

function findLinkTarget(path: string): string | undefined {
  return ignoreErrors(() => readlinkSync(path));
}
