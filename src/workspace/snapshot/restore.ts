import { chmodSync, chownSync, mkdirSync, readFileSync, renameSync, type Stats, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { getErrorCode, getErrorMessage } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Digest, Workspace } from '../../contracts/waybill.ts';
import { computeDigest } from '../../util/digest.ts';
import { reserveTempPath, type TempPath } from '../../util/temp-files.ts';
import { getAncestorDirectories, removeEmptyAncestors, removeEntry, statEntry } from '../fs/entry.ts';
import { resolveConfinedPath } from '../fs/paths.ts';
import { joinRawPath } from '../fs/raw-path.ts';
import { PERMISSION_BITS } from './capture.ts';

export interface RestoreEntry {
  path: string;
  /** The content to write. Null to delete the file. */
  before: Uint8Array | null;
  /** The expected digest of the file's current content. Null if the file is expected to be missing. */
  after: Digest | null;
  /** The permission bits to set if the file is missing, or has `expectedMode`. Otherwise it keeps its own. */
  mode?: number;
  expectedMode?: number;
}

export interface RestoreResult {
  restored: string[];
  skipped: { path: string; reason: string }[];
  /** Files that could not be written, as on a full disk. */
  failed: { path: string; cause: string }[];
}

export const CHANGED_SINCE_REASON = 'it has changed since the run';

/** A larger batch is not flushed to the disk file by file, which would take most of its time. */
const MAX_FLUSHED_FILES = 100;

/** Writes or deletes each of `files` atomically. A file that does not have the expected content is skipped. */
export function restoreFiles(workspace: Workspace, files: RestoreEntry[]): RestoreResult {
  const result: RestoreResult = { restored: [], skipped: [], failed: [] };
  const flush = files.length <= MAX_FLUSHED_FILES;
  // Deletions run first, because a new file may occupy the path of an old directory, and vice versa.
  const sorted = files.toSorted((a, b) => Number(a.before !== null) - Number(b.before !== null));
  const batches = Map.groupBy(sorted, ({ path, before }) => `${before === null} ${posix.dirname(path)}`);
  for (const batch of batches.values()) {
    const directories = new Map<string, boolean>();
    const pathError = findPathError(workspace, batch[0]!.path);
    let temporary: TempPath | undefined;
    for (const file of batch) {
      try {
        const stats = statEntry(workspace.root, file.path, directories);
        const reason = pathError ?? findSkipReason(workspace, file, stats);
        if (reason !== null) {
          result.skipped.push({ path: file.path, reason });
          continue;
        }
        if (file.before === null) removeEntry(workspace.root, file.path);
        else {
          temporary ??= reserveTempPathNear(workspace.root, file.path);
          writeFile(workspace.root, file, stats, { temporaryPath: temporary.path, flush });
        }
        result.restored.push(file.path);
      } catch (error) {
        result.failed.push({ path: file.path, cause: getErrorCode(error) ?? getErrorMessage(error) });
        temporary?.remove();
        temporary = undefined;
      }
    }
    temporary?.remove();
  }
  result.restored.sort();
  return result;
}

/** Renames `source` to `target` if it has `digest` and `target` is missing. Returns null, or the reason for not doing so. */
export function moveFile(workspace: Workspace, source: string, target: string, digest: Digest): string | null {
  const { root } = workspace;
  if (readCurrentDigest(workspace, source) !== digest) return CHANGED_SINCE_REASON;
  if (statEntry(root, target)) return `it has the only copy of the earlier ${target}, which exists again`;
  const pathError = findPathError(workspace, target);
  if (pathError) return pathError;
  mkdirSync(joinRawPath(root, posix.dirname(target)), { recursive: true });
  renameSync(joinRawPath(root, source), joinRawPath(root, target));
  removeEmptyAncestors(root, source);
  return null;
}

/** Returns the digest of the regular file at `path`, null if there is none, or a word that equals no digest. */
export function readCurrentDigest({ root }: Workspace, path: string, knownStats?: Stats | null): string | null {
  try {
    const stats = knownStats === undefined ? statEntry(root, path) : knownStats;
    if (!stats || stats.isDirectory()) return null;
    const isReadable = stats.isFile() && stats.size <= LIMITS.fileOnDiskBytes;
    return isReadable ? computeDigest(readFileSync(joinRawPath(root, path))) : 'unsupported';
  } catch {
    return 'unreadable';
  }
}

/** Returns why nothing can be written in the directory of `path`, or null. */
function findPathError(workspace: Workspace, path: string): string | null {
  const { root } = workspace;
  const blocker = getAncestorDirectories(path).find((parent) => statEntry(root, parent)?.isDirectory() === false);
  if (blocker === undefined) return null;
  return statEntry(root, blocker)?.isSymbolicLink() ? describeSymlink(workspace, path) : `${blocker} is now a file`;
}

function findSkipReason(
  workspace: Workspace,
  { path, before, after }: RestoreEntry,
  stats: Stats | null,
): string | null {
  if (stats?.isSymbolicLink()) return describeSymlink(workspace, path);
  if (stats?.isDirectory()) return 'it is now a directory';
  if (readCurrentDigest(workspace, path, stats) !== after) return CHANGED_SINCE_REASON;
  return before !== null && stats && stats.nlink > 1 ? 'replacing it would break its hard links' : null;
}

function describeSymlink(workspace: Workspace, path: string): string {
  const target = resolveConfinedPath(workspace, path, { create: true });
  return !target.ok && target.omission.code === 'outside_workspace'
    ? 'it resolves outside the workspace'
    : 'it now resolves through a symlink';
}

/** Creates the directory of `path`, and reserves a temporary path in it, or in its nearest ancestor with a UTF-8 name. */
function reserveTempPathNear(root: string, path: string): TempPath {
  mkdirSync(joinRawPath(root, posix.dirname(path)), { recursive: true });
  const directory = getAncestorDirectories(path).find((parent) => parent.isWellFormed()) ?? '.';
  return reserveTempPath(posix.join(root, directory));
}

function writeFile(
  root: string,
  { path, before, mode, expectedMode }: RestoreEntry,
  stats: Stats | null,
  { temporaryPath, flush }: { temporaryPath: string; flush: boolean },
): void {
  const currentMode = stats ? stats.mode & PERMISSION_BITS : undefined;
  const targetMode = currentMode === undefined || currentMode === expectedMode ? (mode ?? currentMode) : currentMode;
  writeFileSync(temporaryPath, before!, { flag: 'wx', mode: targetMode === undefined ? 0o666 : 0o600, flush });
  // In a container, root would otherwise become the owner of a mounted project's files.
  if (stats && stats.uid !== 0 && process.getuid?.() === 0) chownSync(temporaryPath, stats.uid, stats.gid);
  if (targetMode !== undefined) chmodSync(temporaryPath, targetMode);
  renameSync(temporaryPath, joinRawPath(root, path));
}
