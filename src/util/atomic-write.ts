import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { reserveTempPath } from './temp-files.ts';

interface WriteOptions {
  mode?: number;
  /** Skips fsync, for a file that can be regenerated. A power failure may lose its content. */
  disposable?: boolean;
}

export interface AtomicFile {
  /** Call this at least once. */
  write(data: Uint8Array | string): void;
  /** Replaces the target file with the written data. */
  commit(): void;
  /** Always call this last. Uncommitted data is discarded. */
  close(): void;
}

export function writeAtomic(path: string, data: Uint8Array | string, options?: WriteOptions): void {
  const file = openAtomic(path, options);
  try {
    file.write(data);
    file.commit();
  } finally {
    file.close();
  }
}

/**
 * Returns whether `path` has other hard links. Replacing such a file breaks the links, and writing in place silently
 * modifies every linked path.
 */
export function hasHardLinks(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && stats.nlink > 1;
}

/**
 * Opens `path` for atomic replacement: a concurrent reader or a crash sees either all the old bytes or all the new
 * ones. Creates missing directories and preserves a symlink. The file keeps its mode unless `options.mode` is set.
 */
export function openAtomic(path: string, options: WriteOptions = {}): AtomicFile {
  // This also throws on a symlink loop, before the links are followed below.
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) return openInPlace(path);

  const target = resolveSymlinkTarget(path);
  const mode = options.mode ?? existing?.mode;
  mkdirSync(dirname(target), { recursive: true });
  const temporaryFile = reserveTempPath(dirname(target));
  let fd: number | undefined;
  const ensureOpen = (): number => (fd ??= openSync(temporaryFile.path, 'wx', mode === undefined ? 0o666 : 0o600));
  const closeDescriptor = (): void => {
    const openFd = fd;
    fd = undefined;
    if (openFd !== undefined) closeSync(openFd);
  };
  return {
    write: (data) => writeFileSync(ensureOpen(), data),
    commit() {
      if (existing) preserveOwner(ensureOpen(), existing);
      if (mode !== undefined) fchmodSync(ensureOpen(), mode & 0o7777);
      if (!options.disposable) fsyncSync(ensureOpen());
      closeDescriptor();
      renameSync(temporaryFile.path, target);
    },
    close() {
      try {
        closeDescriptor();
      } finally {
        temporaryFile.remove();
      }
    },
  };
}

/** Opens `path` for direct writing. Renaming over /dev/null or a pipe would replace it with a regular file. */
function openInPlace(path: string): AtomicFile {
  const fd = openSync(path, 'w');
  return { write: (data) => writeFileSync(fd, data), commit() {}, close: () => closeSync(fd) };
}

/**
 * Restores the original `uid` and `gid`. In a container, root would otherwise become the owner of a mounted project's
 * files.
 */
function preserveOwner(fd: number, { uid, gid }: Stats): void {
  try {
    fchownSync(fd, uid, gid);
  } catch {
    // Only root may change a file's owner, and some mounts do not support ownership.
  }
}

/** Resolves the symlinks at `path`. Unlike `realpath`, this also works if the target does not exist yet. */
function resolveSymlinkTarget(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return resolveSymlinkTarget(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}
